// A kernel has a host function of its own name and lines, its *launcher*, which calls a stub. A __device__ function may
// have a placeholder. No breakpoint belongs in either.
#include "doctor/host_functions.h"

#include "base/text.h"
#include "symbols/host.h"
#include "symbols/names.h"

// A template's launcher calls a function beside it, which is named with this and then the launcher's own name.
#define WRAPPER_PREFIX "__wrapper" LAUNCH_STUB_PREFIX

struct host_function_range {
    Dwarf_Addr low, high;
    Dwarf_Die entry;
    unsigned outer_line; // Where the entry that holds it is declared.
};

// Several overloads may have one name.
struct launch_stub {
    Dwarf_Die entry;
    struct launch_stub *next;
};

static const char *name_of(Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);
    return name ? name : "";
}

static unsigned declared_line(Dwarf_Die *entry)
{
    int line = 0;
    return dwarf_decl_line(entry, &line) == 0 ? (unsigned)line : 0;
}

static void add_stub(struct host_functions *functions, const char *kernel, Dwarf_Die *entry)
{
    struct launch_stub *stub = ARENA_NEW(&functions->arena, struct launch_stub);
    *stub = (struct launch_stub){*entry, name_map_find(&functions->kernels, kernel)};
    name_map_put(&functions->kernels, kernel, strlen(kernel), stub);
}

// A visitor is given the namespaces that the function is in, as in "a::b::".
typedef void function_visitor(struct host_functions *functions, Dwarf_Die *entry, const char *prefix);

static void visit_free_functions(struct host_functions *functions, Dwarf_Die *parent, const char *prefix,
                                 unsigned depth, function_visitor *visit)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        // A definition may lie outside its namespace, so a function is known by its declaration.
        bool refers = dwarf_hasattr(&child, DW_AT_specification) || dwarf_hasattr(&child, DW_AT_abstract_origin);
        if (dwarf_tag(&child) == DW_TAG_subprogram && !refers)
            visit(functions, &child, prefix);
        if (dwarf_tag(&child) != DW_TAG_namespace || depth == DEEPEST_ENTRY)
            continue;

        const char *name = dwarf_diename(&child);
        const char *inner = arena_format(&functions->arena, "%s%s::", prefix, name ? name : "(anonymous namespace)");
        visit_free_functions(functions, &child, inner, depth + 1, visit);
    }
}

static void note_stub(struct host_functions *functions, Dwarf_Die *entry, const char *prefix)
{
    const char *name = name_of(entry);
    if (starts_with(name, WRAPPER_PREFIX)) {
        add_stub(functions, arena_format(&functions->arena, "%s%s", prefix, name + strlen(WRAPPER_PREFIX)), entry);
    } else if (starts_with(name, LAUNCH_STUB_PREFIX)) {
        AUTO_FREE char *kernel = demangle_briefly(name + strlen(LAUNCH_STUB_PREFIX));
        add_stub(functions, arena_format(&functions->arena, "%s", kernel), entry);
    }
}

static size_t count_parameters(Dwarf_Die *function)
{
    size_t count = 0;
    Dwarf_Die child;
    EACH_CHILD(child, function)
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            count++;
    return count;
}

// Tells a kernel from a host function that overloads it. A static function's entry has no linkage name.
static bool is_launcher_for(Dwarf_Die *function, Dwarf_Die *stub)
{
    const char *stub_name = name_of(stub);
    if (starts_with(stub_name, WRAPPER_PREFIX))
        return true;

    const char *linkage_name = entry_linkage_name(function);
    if (linkage_name && string_equal(linkage_name, stub_name + strlen(LAUNCH_STUB_PREFIX)))
        return true;
    bool has_own_symbol = linkage_name && dwarf_hasattr_integrate(function, DW_AT_external);
    return !has_own_symbol && count_parameters(function) == count_parameters(stub);
}

static void note_launcher(struct host_functions *functions, Dwarf_Die *entry, const char *prefix)
{
    const char *name = arena_format(&functions->arena, "%s%s", prefix, name_of(entry));
    for (struct launch_stub *stub = name_map_find(&functions->kernels, name); stub; stub = stub->next)
        if (is_launcher_for(entry, &stub->entry))
            number_map_put(&functions->launchers, dwarf_dieoffset(entry), stub);
}

// libdw's own search passes over lambdas and the methods of local classes, which lie inside other functions' entries.
static void read_ranges(struct host_functions *functions, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        struct range_walk walk = {&child};
        while (dwarf_tag(&child) == DW_TAG_subprogram && range_walk_next(&walk))
            VEC_PUSH(functions->ranges, {walk.low, walk.high, child, depth ? declared_line(parent) : 0});
        if (depth < DEEPEST_ENTRY)
            read_ranges(functions, &child, depth + 1);
    }
}

static void read_functions(struct host_functions *functions)
{
    functions->is_read = true;
    visit_free_functions(functions, functions->unit, "", 0, note_stub);
    if (functions->kernels.count)
        visit_free_functions(functions, functions->unit, "", 0, note_launcher);
    read_ranges(functions, functions->unit, 0);
}

// An inlined copy refers to the definition, and that to the declaration.
static bool is_launcher(const struct host_functions *functions, Dwarf_Die function)
{
    enum { MOST_REFERENCES = 4 };
    for (unsigned i = 0; i < MOST_REFERENCES; i++) {
        if (number_map_get(&functions->launchers, dwarf_dieoffset(&function)))
            return true;

        Dwarf_Attribute reference;
        bool refers = dwarf_attr(&function, DW_AT_abstract_origin, &reference) ||
                      dwarf_attr(&function, DW_AT_specification, &reference);
        if (!refers || !dwarf_formref_die(&reference, &function))
            break;
    }
    return strstr(name_of(&function), LAUNCH_STUB_PREFIX) != NULL;
}

// A placeholder only exits, with the value of a variable named "___".
static bool is_placeholder(Dwarf_Die *function)
{
    Dwarf_Die child;
    EACH_CHILD(child, function)
        if (string_equal(name_of(&child), "___"))
            return true;
    return false;
}

static bool may_have_lines_in(Dwarf_Die *function, const char *file)
{
    const char *own = dwarf_decl_file(function);
    return !own || string_equal(base_name(own), base_name(file));
}

// Replaces `function` with the innermost call that is inlined at the address and is from the file, if there is one.
static void enter_inlined_calls(Dwarf_Die *parent, Dwarf_Addr address, const char *file, unsigned depth,
                                Dwarf_Die *function)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        if (depth == DEEPEST_ENTRY || dwarf_haspc(&child, address) != 1)
            continue;
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine && may_have_lines_in(&child, file))
            *function = child;
        enter_inlined_calls(&child, address, file, depth + 1, function);
        return;
    }
}

struct host_function host_function_at(struct host_functions *functions, Dwarf_Addr address, const char *file)
{
    if (!functions->is_read)
        read_functions(functions);

    VEC_EACH(range, functions->ranges) {
        if (address < range->low || address >= range->high)
            continue;

        Dwarf_Die function = range->entry;
        enter_inlined_calls(&range->entry, address, file, 0, &function);

        // A lambda's line is given only for its class.
        unsigned line = declared_line(&function);
        bool is_users = !is_placeholder(&function) && !is_launcher(functions, function);
        return (struct host_function){is_users, line ? line : range->outer_line};
    }
    return (struct host_function){.is_users = true};
}

void host_functions_release(struct host_functions *functions)
{
    VEC_FREE(functions->ranges);
    name_map_release(&functions->kernels);
    number_map_release(&functions->launchers);
    arena_release(&functions->arena);
}
