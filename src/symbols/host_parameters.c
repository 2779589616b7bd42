// Walks the host's DWARF beside the device's types. Whatever is in doubt counts as the same on both sides.
#include "symbols/host_parameters.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/host_types.h"

enum { DEEPEST_NESTING = 32, MOST_COMPARED_MEMBERS = 4096 };

typedef VEC(Dwarf_Die) entry_list;

static bool follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), target) != NULL;
}

// The type comes without its typedefs and qualifiers.
static bool find_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Die named;
    return follow(entry, DW_AT_type, &named) && dwarf_peel_type(&named, type) == 0;
}

static bool is_class(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

// Gives zero for a type that is only declared, and for a pointer, a reference or the like.
static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Word size = 0;
    int tag = dwarf_tag(type);
    if (is_class(type) || tag == DW_TAG_union_type || tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type)
        dwarf_formudata(dwarf_attr(type, DW_AT_byte_size, &attribute), &size);
    return size;
}

// Members

struct member_search {
    struct parameter_comparison *parameter;
    unsigned depth, members_left;
};

static bool note_difference(struct member_search *search, struct two_sided measure, bool has_moved)
{
    search->parameter->member_measure = measure;
    search->parameter->member_has_moved = has_moved;
    return true;
}

static bool contents_differ(struct member_search *search, Dwarf_Die *host, const struct type *device, uint64_t offset);

// Bases are told by their names, as members are.
static const struct member *find_counterpart(Dwarf_Die *entry, Dwarf_Die *type, const struct type *device)
{
    bool is_base = dwarf_tag(entry) == DW_TAG_inheritance;
    const char *name = dwarf_diename(is_base ? type : entry);
    size_t count;
    const struct member *members = type_members(device, &count);

    for (const struct member *member = members; name && member < members + count; member++) {
        const char *other = member->is_base ? member->type->name : member->name;
        if (member->is_base == is_base && other && string_equal(name, other))
            return member;
    }
    return NULL;
}

// Where an empty member lies makes no difference.
static bool holds_data(const struct type *type)
{
    return type->kind != TYPE_STRUCT || type->size > 1;
}

static bool member_differs(struct member_search *search, Dwarf_Die *entry, const struct type *device, uint64_t start)
{
    // A static member, a bit-field and a virtual base have no such plain offset.
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    Dwarf_Die type;
    if (dwarf_formudata(dwarf_attr(entry, DW_AT_data_member_location, &attribute), &offset) != 0)
        return false;
    if (dwarf_hasattr(entry, DW_AT_bit_size) || !find_type(entry, &type))
        return false;

    const struct member *other = find_counterpart(entry, &type, device);
    if (!other || other->bit_size || other->is_virtual || !holds_data(other->type))
        return false;

    struct text *path = &search->parameter->member;
    size_t length_before = path->length;
    if (other->name)
        text_format(path, ".%s", other->name);
    if (other->name && offset != other->offset)
        return note_difference(search, (struct two_sided){start + offset, start + other->offset}, true);
    if (offset == other->offset && contents_differ(search, &type, other->type, start + offset))
        return true;

    path->length = length_before;
    return false;
}

static bool members_differ(struct member_search *search, Dwarf_Die *host, const struct type *device, uint64_t offset)
{
    Dwarf_Die entry;
    for (int end = dwarf_child(host, &entry); !end && search->members_left; end = dwarf_siblingof(&entry, &entry)) {
        if (dwarf_tag(&entry) != DW_TAG_member && dwarf_tag(&entry) != DW_TAG_inheritance)
            continue;

        search->members_left--;
        if (member_differs(search, &entry, device, offset))
            return true;
    }
    return false;
}

// Both objects lie at `offset` in the parameter. If they differ, the path is left naming the member that does.
static bool contents_differ(struct member_search *search, Dwarf_Die *host, const struct type *device, uint64_t offset)
{
    // A long double has no use in device code but as padding.
    struct two_sided size = {size_of(host), device->size};
    bool is_number = dwarf_tag(host) == DW_TAG_base_type && size.host <= sizeof(uint64_t) && type_is_scalar(device);
    if (is_number && size.host != size.device)
        return note_difference(search, size, false);

    if (!is_class(host) || device->kind != TYPE_STRUCT || search->depth == DEEPEST_NESTING)
        return false;

    search->depth++;
    bool differs = members_differ(search, host, device, offset);
    search->depth--;
    return differs;
}

// Parameters

static bool find_function(Dwarf_Die *scope, Dwarf_Addr address, unsigned depth, Dwarf_Die *function)
{
    Dwarf_Die entry;
    for (int end = dwarf_child(scope, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        if (dwarf_tag(&entry) == DW_TAG_subprogram && dwarf_haspc(&entry, address) == 1) {
            *function = entry;
            return true;
        }

        bool may_descend = dwarf_tag(&entry) == DW_TAG_namespace && depth < DEEPEST_NESTING;
        if (may_descend && find_function(&entry, address, depth + 1, function))
            return true;
    }
    return false;
}

static void list_parameters(Dwarf_Die *function, entry_list *parameters)
{
    Dwarf_Die entry;
    for (int end = dwarf_child(function, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        if (dwarf_tag(&entry) == DW_TAG_formal_parameter)
            VEC_PUSH(*parameters, entry);
        else if (dwarf_tag(&entry) == DW_TAG_GNU_formal_parameter_pack && dwarf_tag(function) == DW_TAG_subprogram)
            list_parameters(&entry, parameters);
    }
}

static void compare_parameter(Dwarf_Die *entry, struct parameter_comparison *parameter)
{
    Dwarf_Die type;
    if (!find_type(entry, &type))
        return;

    parameter->size.host = size_of(&type);

    struct member_search search = {.parameter = parameter, .members_left = MOST_COMPARED_MEMBERS};
    if (parameter->device_type)
        contents_differ(&search, &type, parameter->device_type, 0);
}

static void list_stub_parameters(struct host_lines *lines, uint64_t stub, entry_list *parameters)
{
    Dwarf_Addr bias;
    Dwarf_Die function;
    Dwfl_Module *module = host_module_at(lines, stub);
    Dwarf_Die *unit = module ? dwfl_module_addrdie(module, stub, &bias) : NULL;
    if (!unit || !find_function(unit, stub - bias, 0, &function))
        return;

    // If the function is also inlined somewhere, only the entry that its copies share has the parameters in order.
    Dwarf_Die shared;
    if (follow(&function, DW_AT_abstract_origin, &shared))
        function = shared;

    list_parameters(&function, parameters);
}

const struct member *host_stub_parameters(struct host_lines *lines, uint64_t stub, struct arena *arena, size_t *count)
{
    entry_list entries = {0};
    struct symbols *symbols = host_scope_at(lines, stub).symbols;
    if (symbols)
        list_stub_parameters(lines, stub, &entries);

    // The entries are those of libdwfl's copy of the DWARF, which does not last.
    struct member *parameters = ARENA_ARRAY(arena, struct member, entries.count);
    *count = 0;
    VEC_EACH(listed, entries) {
        Dwarf_Die entry;
        if (find_entry(symbols, dwarf_dieoffset(listed), &entry))
            parameters[(*count)++] = (struct member){dwarf_diename(&entry), type_of_entry(symbols, &entry)};
    }
    VEC_FREE(entries);
    return parameters;
}

void host_compare_parameters(struct host_lines *lines, uint64_t stub, struct parameter_comparison *parameters,
                             size_t count)
{
    entry_list entries = {0};
    list_stub_parameters(lines, stub, &entries);
    for (size_t i = 0; entries.count == count && i < count; i++)
        compare_parameter(&entries.items[i], &parameters[i]);
    VEC_FREE(entries);
}
