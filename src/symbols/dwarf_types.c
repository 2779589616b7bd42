// Converts DWARF's type entries, and undoes the marks that nvcc's front end leaves on them.
#include "symbols/dwarf_types.h"

#include "symbols/debug_info.h"
#include "symbols/host_index.h"
#include "symbols/names.h"
#include "symbols/template_names.h"
#include "symbols/type_names.h"

enum { DEEPEST_TYPE = 64, MOST_DIMENSIONS = 16 };

static const struct type *read_type(struct symbols *symbols, Dwarf_Die *entry, unsigned depth);

// The type that the entry's DW_AT_type names.
static const struct type *read_target(struct symbols *symbols, Dwarf_Die *entry, unsigned depth)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (depth >= DEEPEST_TYPE || !dwarf_attr_integrate(entry, DW_AT_type, &attribute) ||
        !dwarf_formref_die(&attribute, &target))
        return type_builtin("void");
    if (!symbols->host)
        return read_type(symbols, &target, depth + 1);

    // Types are known by their offsets, so one in another section or another file would be taken for something else.
    Dwarf_Die at_offset;
    if (!find_entry(symbols, dwarf_dieoffset(&target), &at_offset) || at_offset.addr != target.addr)
        return type_builtin("void");

    host_resolve_declaration(symbols, &target);
    return read_type(symbols, &target, depth + 1);
}

bool is_base_part(Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);
    return name && starts_with(name, BASE_PART_PREFIX);
}

// nvcc gives a type in a namespace or a function a mangled name.
const char *type_entry_name(struct symbols *symbols, Dwarf_Die *entry)
{
    if (symbols->host)
        return host_entry_name(symbols, entry);

    const char *name = entry_name(symbols, entry);
    if (!name)
        return NULL;
    if (is_base_part(entry)) {
        AUTO_FREE char *whole = demangle(arena_format(&symbols->arena, "_Z%s", name + strlen(BASE_PART_PREFIX)));
        name = arena_format(&symbols->arena, "%s", whole);
    }

    // A function's local type, such as f(int)::Local, goes by its own name.
    const char *function_end = strstr(name, ")::");
    bool is_local = function_end && !strchr(function_end, '>') && !starts_with(name, "(anon");
    return is_local ? function_end + strlen(")::") : name;
}

static void read_base_type(Dwarf_Die *entry, struct type *type)
{
    uint64_t encoding = 0;
    entry_number(entry, DW_AT_encoding, &encoding);

    if (encoding == DW_ATE_boolean)
        type->kind = TYPE_BOOL;
    else if (encoding == DW_ATE_float)
        type->kind = TYPE_FLOAT;
    else if (encoding == DW_ATE_complex_float || encoding == DW_ATE_decimal_float)
        type->kind = TYPE_VOID;
    else
        type->kind = type->size ? TYPE_INTEGER : TYPE_VOID;

    type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char || encoding == DW_ATE_float;
    type->is_character = type->kind == TYPE_INTEGER && type->size == 1;
    type->is_brain_float = type->name && string_equal(type->name, "__bf16");
}

static void read_enumeration(struct symbols *symbols, Dwarf_Die *entry, struct type *type, unsigned depth)
{
    const struct type *underlying = read_target(symbols, entry, depth);
    type->kind = TYPE_ENUM;
    type->is_signed = underlying->kind == TYPE_VOID || underlying->is_signed;

    VEC(struct enumerator) enumerators = {0};
    Dwarf_Die child;
    EACH_CHILD(child, entry) {
        uint64_t value = 0;
        entry_number(&child, DW_AT_const_value, &value);

        // nvcc may leave the underlying type out. A positive value that uses the top bit shows that it is unsigned.
        if (underlying->kind == TYPE_VOID && type->size && type->size < 8 && value >> (type->size * 8 - 1) == 1)
            type->is_signed = false;

        const char *name = type_entry_name(symbols, &child);
        VEC_PUSH(enumerators, {name ? name : "?", low_bits(value, (unsigned)type->size * 8)});
    }

    type->enumerators = VEC_TO_ARENA(&symbols->arena, enumerators);
    type->count = enumerators.count;
    VEC_FREE(enumerators);
}

// Zero if the dimension has no size, or an absurd one.
static uint64_t read_dimension(Dwarf_Die *subrange)
{
    uint64_t count = 0, upper_bound;
    if (!entry_number(subrange, DW_AT_count, &count) && entry_number(subrange, DW_AT_upper_bound, &upper_bound))
        count = upper_bound + 1;
    return count < UINT32_MAX ? count : 0;
}

static const struct type *read_array(struct symbols *symbols, Dwarf_Die *entry, const struct type *element)
{
    uint64_t counts[MOST_DIMENSIONS] = {0};
    size_t dimensions = 0;
    Dwarf_Die child;
    EACH_CHILD(child, entry)
        if (dwarf_tag(&child) == DW_TAG_subrange_type && dimensions < MOST_DIMENSIONS)
            counts[dimensions++] = read_dimension(&child);

    // The last dimension is the innermost.
    const struct type *type = element;
    for (size_t i = MAX(dimensions, 1); i > 0; i--)
        type = type_array_of(&symbols->arena, type, counts[i - 1]);
    return type;
}

// __half and its kin are structs to the compiler, but numbers to the user, and __nv_fp8x4_e4m3 is four numbers.
static bool replace_small_float(struct symbols *symbols, struct type *type)
{
    if (!type->name)
        return false;

    const struct type *number = type_builtin(type->name);
    if (number && number->kind == TYPE_FLOAT) {
        *type = *number;
        return true;
    }

    if (!starts_with(type->name, "__nv_fp8x2_") && !starts_with(type->name, "__nv_fp8x4_"))
        return false;
    const char *format = type->name + strlen("__nv_fp8xN_");
    const struct type *element = type_builtin(arena_format(&symbols->arena, "__nv_fp8_%s", format));
    if (!element)
        return false;

    *type = (struct type){TYPE_ARRAY, type->name, type->size, .target = element, .count = type->size};
    return true;
}

static void read_aggregate(struct symbols *symbols, Dwarf_Die *entry, struct type *type)
{
    if (replace_small_float(symbols, type))
        return;

    type->kind = TYPE_STRUCT;
    type->aggregate = ARENA_NEW(&symbols->arena, struct aggregate);
    *type->aggregate = (struct aggregate){symbols, dwarf_dieoffset(entry), .class_name = type->name,
                                          .is_union = dwarf_tag(entry) == DW_TAG_union_type};
}

// A typedef or a qualifier makes a changed copy of the type beneath it.
static void read_alias(int tag, const struct type *target, struct type *type)
{
    const char *own_name = type->name;
    *type = *target;
    if (own_name)
        type->name = own_name;

    if (tag == DW_TAG_const_type) {
        type->is_const = true;
    } else if (tag == DW_TAG_volatile_type) {
        type->is_volatile = true;
    } else if (tag == DW_TAG_typedef) { // Its name stands for the qualifiers too.
        type->is_const = false;
        type->is_volatile = false;
    }
}

static const struct type *read_type(struct symbols *symbols, Dwarf_Die *entry, unsigned depth)
{
    struct arena *arena = &symbols->arena;
    struct type *type = number_map_get(&symbols->types, dwarf_dieoffset(entry));
    if (type)
        return type;

    type = ARENA_NEW(arena, struct type);
    type->name = type_entry_name(symbols, entry);
    entry_number(entry, DW_AT_byte_size, &type->size);

    int tag = dwarf_tag(entry);
    switch (tag) {
    case DW_TAG_base_type:
        read_base_type(entry, type);
        break;
    case DW_TAG_enumeration_type:
        read_enumeration(symbols, entry, type, depth);
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        read_aggregate(symbols, entry, type);
        break;
    case DW_TAG_pointer_type:
        *type = *type_pointer_to(arena, read_target(symbols, entry, depth));
        break;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        *type = *type_reference_to(arena, read_target(symbols, entry, depth));
        break;
    case DW_TAG_subroutine_type:
        *type = *type_derive(arena, TYPE_FUNCTION, read_target(symbols, entry, depth), 0);
        break;
    case DW_TAG_ptr_to_member_type:
        type->name = "pointer to member";
        break;
    case DW_TAG_array_type:
        *type = *read_array(symbols, entry, read_target(symbols, entry, depth));
        break;
    default:
        read_alias(tag, read_target(symbols, entry, depth), type);
    }

    number_map_put(&symbols->types, dwarf_dieoffset(entry), type);
    return type;
}

const struct type *type_of_entry(struct symbols *symbols, Dwarf_Die *entry)
{
    return read_target(symbols, entry, 0);
}

const struct type *type_at_offset(struct symbols *symbols, Dwarf_Off offset)
{
    Dwarf_Die entry;
    return find_entry(symbols, offset, &entry) ? read_type(symbols, &entry, 0) : type_builtin("void");
}

// nvcc does not say whether an enumeration is signed, but a field whose top bit an enumerator needs cannot be.
static bool enumerator_uses_top_bit(const struct type *type, unsigned bits)
{
    if (type->kind != TYPE_ENUM || bits >= type->size * 8)
        return false;

    for (size_t i = 0; i < type->count; i++)
        if (type->enumerators[i].value >> (bits - 1) == 1)
            return true;
    return false;
}

// Does nothing unless the member is a bit-field.
static void read_bit_field(struct symbols *symbols, Dwarf_Die *entry, struct member *member)
{
    uint64_t bits = 0;
    entry_number(entry, DW_AT_bit_size, &bits);
    if (!bits)
        return;

    // DWARF 2 counts from the highest bit of a storage unit, and later versions from the lowest bit.
    uint64_t position = 0, from_top;
    if (entry_number(entry, DW_AT_bit_offset, &from_top)) {
        uint64_t unit_size = member->type->size;
        entry_number(entry, DW_AT_byte_size, &unit_size);
        position = unit_size * 8 - from_top - bits;
    } else {
        entry_number(entry, DW_AT_data_bit_offset, &position);
    }
    member->offset += position / 8;
    member->bit_offset = position % 8;
    member->bit_size = (unsigned)MIN(bits, 64);

    if (enumerator_uses_top_bit(member->type, member->bit_size)) {
        struct type *without_sign = arena_copy(&symbols->arena, member->type, sizeof *member->type);
        without_sign->is_signed = false;
        member->type = without_sign;
    }
}

// Gives false if the offset is not a constant, as for a virtual base whose place takes a running thread to find.
static bool read_member_offset(Dwarf_Die *entry, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(entry, DW_AT_data_member_location, &attribute) || dwarf_formudata(&attribute, offset) == 0)
        return true;

    struct dwarf_expression expression;
    if (!read_single_location(&attribute, &expression) || expression.count != 1 ||
        expression.operations->atom != DW_OP_plus_uconst)
        return false;
    *offset = expression.operations->number;
    return true;
}

// Only the running program knows where a virtual base of a host class is, so nothing may be read from it.
static struct member unplaced_base(struct symbols *symbols, const struct type *base)
{
    struct type *unreadable = ARENA_NEW(&symbols->arena, struct type);
    *unreadable = (struct type){TYPE_VOID, base->name};
    return (struct member){.name = "<virtual base>", .type = unreadable, .is_virtual = true};
}

// Gives false for an entry that has no fixed place in the struct.
static bool read_member(struct symbols *symbols, Dwarf_Die *entry, struct member *member)
{
    int tag = dwarf_tag(entry);
    if (tag != DW_TAG_member && tag != DW_TAG_inheritance)
        return false;

    *member = (struct member){.name = entry_name(symbols, entry), .type = type_of_entry(symbols, entry)};
    if (symbols->host && tag == DW_TAG_inheritance && dwarf_hasattr(entry, DW_AT_virtuality)) {
        *member = unplaced_base(symbols, member->type);
        return true;
    }

    bool is_static = dwarf_hasattr(entry, DW_AT_external) || dwarf_hasattr(entry, DW_AT_declaration);
    if (is_static || !read_member_offset(entry, &member->offset))
        return false;

    const char *name = member->name && !symbols->host ? member->name : "";
    member->is_virtual = starts_with(name, VIRTUAL_BASE_PREFIX);
    member->is_base = tag == DW_TAG_inheritance || member->is_virtual || starts_with(name, BASE_PREFIX);
    if (member->is_base)
        member->name = NULL;

    read_bit_field(symbols, entry, member);
    return true;
}

// In a closure, the captured `this` or *this has no name. Nor has a pointer that nvcc adds to an extended lambda for
// the host's use, which is dropped. The members of a captured pack all have its name.
static size_t name_captures(struct arena *arena, struct member *members, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct type *type = members[i].type;
        if (!members[i].name && (type->kind == TYPE_POINTER ? type->target : type)->kind == TYPE_STRUCT)
            members[i].name = "this";
        if (members[i].name)
            members[kept++] = members[i];
    }

    for (size_t first = 0, end = 0; first < kept; first = end) {
        while (end < kept && string_equal(members[end].name, members[first].name))
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++)
            members[i].name = arena_format(arena, "%s#%zu", members[i].name, i - first);
    }
    return kept;
}

static bool is_closure_name(const char *name)
{
    if (!name || !ends_with(name, "}"))
        return false;

    AUTO_ARENA struct arena arena = {0};
    struct qualified_name split = split_qualifiers(name, &arena);
    return starts_with(split.parts[split.count - 1], "{lambda");
}

bool type_is_closure(const struct type *type)
{
    return type->kind == TYPE_STRUCT && is_closure_name(type->aggregate->class_name);
}

void read_members(struct aggregate *aggregate)
{
    Dwarf_Die entry;
    if (!find_entry(aggregate->symbols, aggregate->entry, &entry))
        return;

    VEC(struct member) members = {0};
    Dwarf_Die child;
    EACH_CHILD(child, &entry) {
        struct member member;
        if (read_member(aggregate->symbols, &child, &member))
            VEC_PUSH(members, member);
    }

    if (is_closure_name(aggregate->class_name))
        members.count = name_captures(&aggregate->symbols->arena, members.items, members.count);

    aggregate->members = VEC_TO_ARENA(&aggregate->symbols->arena, members);
    aggregate->count = members.count;
    VEC_FREE(members);
}
