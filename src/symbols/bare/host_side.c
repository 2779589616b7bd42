// Searches the host's compilation units by name.
#include "symbols/bare/host_side.h"

#include <ctype.h>

#include "binary/executable.h"
#include "symbols/bare/signatures.h"
#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/host.h"
#include "symbols/host_types.h"

typedef VEC(struct member) member_list;

// A template's instance may have no mangled name on the host. The function that launches it has the kernel's name in
// its own, but has lost the names of the parameters. If a lambda is among the arguments, only the stub's address is of
// use.
struct kernel_search {
    struct symbols *host;
    const struct ptx_function *kernel;
    const char *own_name, *launcher_name;
    unsigned line;
    uint64_t stub; // Zero if it is not known.

    bool has_kernel; // The unit that is being searched has the kernel's own function, or its launcher.

    // Each is left empty until a function with as many parameters as the kernel has been found.
    member_list exact;    // Of the function with the kernel's very name.
    member_list instance; // Of any instance of its template.
    member_list launcher;
};

static void add_parameters(struct symbols *host, Dwarf_Die *function, member_list *parameters)
{
    Dwarf_Die child;
    EACH_CHILD(child, function) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            VEC_PUSH(*parameters, {dwarf_diename(&child), type_of_entry(host, &child)});
        else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && dwarf_tag(function) == DW_TAG_subprogram)
            add_parameters(host, &child, parameters);
    }
}

// Gives whether the function has as many parameters as the kernel.
static bool take_parameters(const struct kernel_search *search, Dwarf_Die *function, member_list *parameters)
{
    if (parameters->count)
        return true;

    add_parameters(search->host, function, parameters);
    if (parameters->count == search->kernel->parameter_count)
        return true;
    parameters->count = 0;
    return false;
}

static void consider_function(struct kernel_search *search, Dwarf_Die *function)
{
    // The parameters of a function's copy may be out of order, and those of a declaration have no names.
    Dwarf_Attribute attribute;
    Dwarf_Die original = *function;
    dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &original);
    if (search->stub && dwarf_haspc(function, search->stub) == 1)
        search->has_kernel |= take_parameters(search, &original, &search->exact);

    const char *name = dwarf_diename(function);
    if (!name || dwarf_hasattr(function, DW_AT_declaration) || dwarf_hasattr(function, DW_AT_abstract_origin))
        return;
    if (string_equal(name, search->launcher_name))
        search->has_kernel |= take_parameters(search, function, &search->launcher);
    if (!starts_with(name, search->own_name) || strcspn(name, "<") != strlen(search->own_name))
        return;

    int line = 0;
    dwarf_decl_line(function, &line);
    if (string_equal(entry_symbol_name(function), search->kernel->name))
        search->has_kernel |= take_parameters(search, function, &search->exact);
    else if ((unsigned)line == search->line)
        take_parameters(search, function, &search->instance);
}

static void search_functions(struct kernel_search *search, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            consider_function(search, &child);
        else if (dwarf_tag(&child) == DW_TAG_namespace && depth < DEEPEST_ENTRY)
            search_functions(search, &child, depth + 1);
    }
}

// The launcher takes a class by reference, and calls a lambda's wrapper by the mangled name of its closure.
static const struct type *type_in_launcher(const struct type *type)
{
    if (type->kind == TYPE_REFERENCE)
        type = type->target;

    bool has_made_up_name = type->kind == TYPE_STRUCT && type->name && starts_with(type->name, "_Z");
    return has_made_up_name ? type_at_offset(type->aggregate->symbols, type->aggregate->entry) : type;
}

// nvcc names a parameter that has no name, or whose name it has dropped, as in __T6 or __cuda_0.
static bool is_made_up(const char *name)
{
    return starts_with(name, "__cuda_") || (starts_with(name, "__T") && isdigit((unsigned char)name[strlen("__T")]));
}

static const struct member *combine_findings(const struct kernel_search *search, struct arena *arena)
{
    const member_list *named = search->exact.count ? &search->exact : &search->instance;
    struct member *parameters = ARENA_ARRAY(arena, struct member, search->kernel->parameter_count);

    for (size_t i = 0; i < search->kernel->parameter_count; i++) {
        const char *name = named->count ? named->items[i].name : NULL;
        if (name && !is_made_up(name))
            parameters[i].name = name;

        if (search->exact.count)
            parameters[i].type = search->exact.items[i].type;
        else
            parameters[i].type = type_in_launcher(search->launcher.items[i].type);
    }
    return parameters;
}

static struct symbols *open_host_side(const struct symbols *symbols)
{
    if (symbols->bare.host_file)
        return host_symbols_of_binary(symbols->bare.host_file);
    if (!symbols->executable || symbols->executable->capture)
        return NULL;
    return host_symbols_of_binary(symbols->executable->path);
}

struct host_kernel find_host_kernel(struct symbols *symbols, const struct ptx_function *kernel, unsigned line)
{
    AUTO_ARENA struct arena arena = {0};
    struct kernel_search search = {
        .host = open_host_side(symbols),
        .kernel = kernel,
        .own_name = read_signature(&arena, kernel->name).name,
        .launcher_name = arena_format(&arena, LAUNCH_STUB_PREFIX "%s", kernel->name),
        .line = line,
        .stub = (uintptr_t)number_map_get(&symbols->bare.stubs, (uintptr_t)kernel),
    };

    struct host_kernel found = {0};
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (search.host && !found.symbols &&
           dwarf_get_units(search.host->dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
        search.instance.count = 0;
        search_functions(&search, &root, 0);
        if (search.has_kernel)
            found =
                (struct host_kernel){search.host, dwarf_dieoffset(&root), combine_findings(&search, &symbols->arena)};
    }

    VEC_FREE(search.exact);
    VEC_FREE(search.instance);
    VEC_FREE(search.launcher);
    return found;
}

// Variables

static const struct type *search_variables(struct symbols *host, Dwarf_Die *parent, const char *name, unsigned depth)
{
    const struct type *type = NULL;
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_variable && tag != DW_TAG_namespace) || dwarf_hasattr(&child, DW_AT_specification))
            continue;

        const char *own = dwarf_diename(&child) ? dwarf_diename(&child) : "(anonymous namespace)";
        if (!starts_with(name, own))
            continue;

        const char *rest = name + strlen(own);
        if (tag == DW_TAG_variable && !*rest)
            type = type_of_entry(host, &child);
        else if (tag == DW_TAG_namespace && starts_with(rest, "::") && depth < DEEPEST_ENTRY)
            type = search_variables(host, &child, rest + strlen("::"), depth + 1);
        if (type)
            break;
    }
    return type;
}

const struct type *type_of_host_shadow(struct host_kernel kernel, const char *name)
{
    Dwarf_Die unit;
    if (!kernel.symbols || !find_entry(kernel.symbols, kernel.unit, &unit))
        return NULL;
    return search_variables(kernel.symbols, &unit, name, 0);
}
