// Types, from DWARF.
#include "symbols/internal.h"

enum { DEEPEST_TYPE = 64, MOST_DIMENSIONS = 16 };

// clang-format off
static const struct type builtins[] = {
    {TYPE_VOID,    "void",               1},
    {TYPE_BOOL,    "bool",               1},
    {TYPE_INTEGER, "char",               1, .is_signed = true, .is_character = true},
    {TYPE_INTEGER, "signed char",        1, .is_signed = true, .is_character = true},
    {TYPE_INTEGER, "unsigned char",      1, .is_character = true},
    {TYPE_INTEGER, "short",              2, .is_signed = true},
    {TYPE_INTEGER, "unsigned short",     2},
    {TYPE_INTEGER, "int",                4, .is_signed = true},
    {TYPE_INTEGER, "unsigned int",       4},
    {TYPE_INTEGER, "long",               8, .is_signed = true},
    {TYPE_INTEGER, "unsigned long",      8},
    {TYPE_INTEGER, "long long",          8, .is_signed = true},
    {TYPE_INTEGER, "unsigned long long", 8},
    {TYPE_INTEGER, "size_t",             8},
    {TYPE_INTEGER, "int8_t",             1, .is_signed = true, .is_character = true},
    {TYPE_INTEGER, "uint8_t",            1, .is_character = true},
    {TYPE_INTEGER, "int16_t",            2, .is_signed = true},
    {TYPE_INTEGER, "uint16_t",           2},
    {TYPE_INTEGER, "int32_t",            4, .is_signed = true},
    {TYPE_INTEGER, "uint32_t",           4},
    {TYPE_INTEGER, "int64_t",            8, .is_signed = true},
    {TYPE_INTEGER, "uint64_t",           8},
    {TYPE_INTEGER, "uintptr_t",          8},
    {TYPE_FLOAT,   "float",              4, .is_signed = true},
    {TYPE_FLOAT,   "double",             8, .is_signed = true},
    {TYPE_FLOAT,   "__half",             2, .is_signed = true},
    {TYPE_FLOAT,   "__nv_bfloat16",      2, .is_signed = true, .is_brain_float = true},
    {TYPE_FLOAT,   "__nv_fp8_e4m3",      1, .is_signed = true},
    {TYPE_FLOAT,   "__nv_fp8_e5m2",      1, .is_signed = true, .is_brain_float = true},
};
// clang-format on

const struct type *type_builtin(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (string_equal(builtins[i].name, name))
            return &builtins[i];
    return NULL;
}

const struct type *type_derive(struct arena *arena, enum type_kind kind, const struct type *target, uint64_t count)
{
    struct type *type = ARENA_NEW(arena, struct type);
    *type = (struct type){
        .kind = kind, .size = kind == TYPE_ARRAY ? target->size * count : 8, .target = target, .count = count};
    return type;
}

// A declarator reads from the inside out, so `inner` is what has been said of the name so far.
void type_declare(const struct type *type, const char *inner, struct text *name)
{
    const char *qualifier = type->is_const && type->is_volatile ? "const volatile "
                            : type->is_const                    ? "const "
                            : type->is_volatile                 ? "volatile "
                                                                : "";
    if (type->name || !type->target) {
        text_format(name, "%s%s%s%s", qualifier, type->name ? type->name : "{...}", *inner ? " " : "", inner);
        return;
    }
    AUTO_TEXT struct text declarator = {0};
    bool binds_loosely = *inner == '*' || *inner == '&';
    if (type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE)
        text_format(&declarator, "%c%s%s%s", type->kind == TYPE_POINTER ? '*' : '&', type->is_const ? " const" : "",
                    type->is_const && *inner ? " " : "", inner);
    else
        text_format(&declarator, binds_loosely ? "(%s)" : "%s", inner);
    if (type->kind == TYPE_ARRAY && type->count)
        text_format(&declarator, "[%lu]", type->count);
    else if (type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION)
        text_add(&declarator, type->kind == TYPE_ARRAY ? "[]" : "()");
    type_declare(type->target, text_string(&declarator), name);
}

void type_name(const struct type *type, struct text *name)
{
    type_declare(type, "", name);
}

static const struct type *convert(struct symbols *symbols, Dwarf_Die *entry, unsigned depth);

static const struct type *target_of(struct symbols *symbols, Dwarf_Die *entry, unsigned depth)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    bool has_one = depth < DEEPEST_TYPE && dwarf_attr_integrate(entry, DW_AT_type, &attribute) &&
                   dwarf_formref_die(&attribute, &target);
    return has_one ? convert(symbols, &target, depth + 1) : builtins;
}

#define BASE_PART_PREFIX "__SO__"

bool is_base_part(Dwarf_Die *entry)
{
    return dwarf_diename(entry) && starts_with(dwarf_diename(entry), BASE_PART_PREFIX);
}

// nvcc gives a type in a namespace or a function a mangled name.
static const char *name_of_type(struct symbols *symbols, Dwarf_Die *entry)
{
    const char *name = entry_name(symbols, entry);
    if (is_base_part(entry)) {
        AUTO_FREE char *whole = demangle(arena_format(&symbols->arena, "_Z%s", name + strlen(BASE_PART_PREFIX)));
        name = arena_format(&symbols->arena, "%s", whole);
    }
    const char *local = name ? strstr(name, ")::") : NULL;
    return local && !strchr(local, '>') && !starts_with(name, "(anon") ? local + 3 : name;
}

static void read_base(Dwarf_Die *entry, struct type *type)
{
    uint64_t encoding = 0;
    entry_number(entry, DW_AT_encoding, &encoding);
    type->kind = encoding == DW_ATE_boolean ? TYPE_BOOL
                 : encoding == DW_ATE_float ? TYPE_FLOAT
                 : type->size               ? TYPE_INTEGER
                                            : TYPE_VOID;
    type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char || encoding == DW_ATE_float;
    type->is_character = type->kind == TYPE_INTEGER && type->size == 1;
}

static void read_enumeration(struct symbols *symbols, Dwarf_Die *entry, struct type *type, unsigned depth)
{
    VEC(struct enumerator) enumerators = {0};
    const struct type *underlying = target_of(symbols, entry, depth);
    Dwarf_Die child;
    type->kind = TYPE_ENUM;
    type->is_signed = underlying->kind == TYPE_VOID || underlying->is_signed;
    EACH_CHILD(child, entry) {
        uint64_t value = 0;
        entry_number(&child, DW_AT_const_value, &value);
        const char *name = name_of_type(symbols, &child);
        VEC_PUSH(enumerators, {name ? name : "?", low_bits(value, (unsigned)type->size * 8)});
    }
    type->enumerators = VEC_TO_ARENA(&symbols->arena, enumerators);
    type->count = enumerators.count;
    VEC_FREE(enumerators);
}

static const struct type *read_array(struct symbols *symbols, Dwarf_Die *entry, const struct type *element)
{
    uint64_t counts[MOST_DIMENSIONS] = {0}, bound;
    size_t dimensions = 0;
    Dwarf_Die child;
    EACH_CHILD(child, entry) {
        if (dwarf_tag(&child) != DW_TAG_subrange_type || dimensions == MOST_DIMENSIONS)
            continue;
        if (!entry_number(&child, DW_AT_count, &counts[dimensions]) && entry_number(&child, DW_AT_upper_bound, &bound))
            counts[dimensions] = bound + 1;
        counts[dimensions] = counts[dimensions] >= UINT32_MAX ? 0 : counts[dimensions];
        dimensions++;
    }
    for (dimensions = MAX(dimensions, 1); dimensions-- > 0;)
        element = type_derive(&symbols->arena, TYPE_ARRAY, element, counts[dimensions]);
    return element;
}

static void read_aggregate(struct symbols *symbols, Dwarf_Die *entry, struct type *type)
{
    const struct type *number = type->name ? type_builtin(type->name) : NULL;
    if (number && number->kind == TYPE_FLOAT) { // __half is a struct to the compiler, and a number to the user.
        *type = *number;
        return;
    }
    if (type->name && (starts_with(type->name, "__nv_fp8x2_") || starts_with(type->name, "__nv_fp8x4_")) &&
        (number = type_builtin(arena_format(&symbols->arena, "__nv_fp8%s", type->name + strlen("__nv_fp8x2"))))) {
        *type = (struct type){TYPE_ARRAY, type->name, type->size, .target = number, .count = type->size};
        return;
    }
    type->kind = TYPE_STRUCT;
    type->aggregate = ARENA_NEW(&symbols->arena, struct aggregate);
    *type->aggregate =
        (struct aggregate){symbols, dwarf_dieoffset(entry), .is_union = dwarf_tag(entry) == DW_TAG_union_type};
}

static const struct type *convert(struct symbols *symbols, Dwarf_Die *entry, unsigned depth)
{
    struct type *type = number_map_get(&symbols->types, dwarf_dieoffset(entry));
    if (type)
        return type;
    type = ARENA_NEW(&symbols->arena, struct type);
    type->name = name_of_type(symbols, entry);
    entry_number(entry, DW_AT_byte_size, &type->size);
    int tag = dwarf_tag(entry);
    const char *name = type->name;
    switch (tag) {
    case DW_TAG_base_type:
        read_base(entry, type);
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
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_subroutine_type:
        *type = *type_derive(&symbols->arena,
                             tag == DW_TAG_pointer_type      ? TYPE_POINTER
                             : tag == DW_TAG_subroutine_type ? TYPE_FUNCTION
                                                             : TYPE_REFERENCE,
                             target_of(symbols, entry, depth), 0);
        break;
    case DW_TAG_array_type:
        *type = *read_array(symbols, entry, target_of(symbols, entry, depth));
        break;
    default:
        *type = *target_of(symbols, entry, depth);
        type->is_const = tag == DW_TAG_const_type || (type->is_const && tag != DW_TAG_typedef);
        type->is_volatile = tag == DW_TAG_volatile_type || (type->is_volatile && tag != DW_TAG_typedef);
        type->name = name ? name : type->name;
    }
    number_map_put(&symbols->types, dwarf_dieoffset(entry), type);
    return type;
}

const struct type *type_of(struct symbols *symbols, Dwarf_Die *entry)
{
    return target_of(symbols, entry, 0);
}

const struct type *type_at(struct symbols *symbols, Dwarf_Off offset)
{
    Dwarf_Die entry;
    return dwarf_offdie(symbols->dwarf, offset, &entry) ? convert(symbols, &entry, 0) : builtins;
}

// nvcc does not say whether an enumeration is signed, but a field whose top bit an enumerator needs cannot be.
static bool needs_sign_bit(const struct type *type, unsigned bits)
{
    bool needs = false;
    for (size_t i = 0; type->kind == TYPE_ENUM && bits < type->size * 8 && i < type->count; i++)
        needs |= type->enumerators[i].value >> (bits - 1) == 1;
    return needs;
}

// Gives false for a static member, and for a virtual base, whose place takes a running thread to find.
static bool read_member(struct symbols *symbols, Dwarf_Die *entry, struct member *member)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    *member = (struct member){.name = entry_name(symbols, entry), .type = type_of(symbols, entry)};
    if (dwarf_hasattr(entry, DW_AT_external) || dwarf_hasattr(entry, DW_AT_declaration))
        return false;
    if (dwarf_attr(entry, DW_AT_data_member_location, &attribute)) {
        if (dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1 ||
            operations->atom != DW_OP_plus_uconst)
            return false;
        member->offset = operations->number;
    }
    member->is_virtual = member->name && starts_with(member->name, "__v_");
    member->is_base = dwarf_tag(entry) == DW_TAG_inheritance || member->is_virtual ||
                      (member->name && starts_with(member->name, "__b_"));
    member->name = member->is_base ? NULL : member->name;
    uint64_t bits = 0, position = 0, unit = member->type->size;
    entry_number(entry, DW_AT_bit_size, &bits);
    entry_number(entry, DW_AT_byte_size, &unit);
    if (bits && entry_number(entry, DW_AT_bit_offset, &position))
        position = unit * 8 - position - bits; // DWARF 2 counts from the highest bit.
    else if (bits)
        entry_number(entry, DW_AT_data_bit_offset, &position);
    member->offset += position / 8;
    member->bit_offset = position % 8;
    member->bit_size = (unsigned)MIN(bits, 64);
    if (member->bit_size && needs_sign_bit(member->type, member->bit_size)) {
        struct type *without_sign = arena_copy(&symbols->arena, member->type, sizeof *member->type);
        without_sign->is_signed = false;
        member->type = without_sign;
    }
    return true;
}

const struct member *type_members(const struct type *type, size_t *count)
{
    struct aggregate *aggregate = type->aggregate;
    Dwarf_Die entry, child;
    if (!aggregate->members && dwarf_offdie(aggregate->symbols->dwarf, aggregate->entry, &entry)) {
        VEC(struct member) members = {0};
        EACH_CHILD(child, &entry) {
            struct member member;
            if ((dwarf_tag(&child) == DW_TAG_member || dwarf_tag(&child) == DW_TAG_inheritance) &&
                read_member(aggregate->symbols, &child, &member))
                VEC_PUSH(members, member);
        }
        aggregate->members = VEC_TO_ARENA(&aggregate->symbols->arena, members);
        aggregate->count = members.count;
        VEC_FREE(members);
    }
    *count = aggregate->count;
    return aggregate->members;
}

const struct type *symbols_find_type(struct symbols *symbols, const char *name)
{
    const struct type *found = NULL;
    symbols_open(symbols);
    VEC_EACH(named, symbols->named_types) {
        Dwarf_Die entry;
        if (!named->name && dwarf_offdie(symbols->dwarf, named->entry, &entry))
            named->name = name_of_type(symbols, &entry);
        if (!named->name || !is_qualified_as(named->name, name))
            continue;
        found = type_at(symbols, named->entry);
        if (dwarf_offdie(symbols->dwarf, named->entry, &entry) && !is_base_part(&entry))
            break;
    }
    return found;
}

bool symbols_find_enumerator(struct symbols *symbols, const char *name, struct variable *variable)
{
    bool found = false;
    symbols_open(symbols);
    VEC_EACH(entry, symbols->enumerations) {
        const struct type *type = type_at(symbols, *entry);
        for (size_t i = 0; i < type->count; i++) {
            const struct enumerator *each = &type->enumerators[i];
            AUTO_TEXT struct text scoped = {0}; // An unscoped enumerator may be named through its type too.
            text_format(&scoped, "%s::%s", type->name ? type->name : "", each->name);
            if (!is_qualified_as(scoped.bytes, name))
                continue;
            if (!found)
                *variable = (struct variable){each->name, type, {.kind = LOCATION_CONSTANT, .value = each->value}};
            else if (variable->location.kind == LOCATION_CONSTANT && variable->location.value != each->value)
                make_ambiguous(symbols, name, each->name, variable);
            found = true;
        }
    }
    return found;
}
