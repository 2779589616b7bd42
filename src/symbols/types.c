// C++'s own types, types that are made from others, and how types are spelt.
#include "symbols/types.h"

#include "symbols/dwarf_types.h"

enum { POINTER_SIZE = 8 };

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
    uint64_t size = kind == TYPE_ARRAY ? target->size * count : POINTER_SIZE;
    struct type *type = ARENA_NEW(arena, struct type);
    *type = (struct type){.kind = kind, .size = size, .target = target, .count = count};
    return type;
}

const struct type *type_keep(struct arena *arena, const struct type *type)
{
    struct type *kept = arena_copy(arena, type, sizeof *type);
    if (type->target)
        kept->target = type_keep(arena, type->target);

    // An enumeration may have been read from the source.
    if (type->kind == TYPE_ENUM) {
        struct enumerator *enumerators = ARENA_ARRAY(arena, struct enumerator, type->count);
        for (size_t i = 0; i < type->count; i++)
            enumerators[i] =
                (struct enumerator){arena_format(arena, "%s", type->enumerators[i].name), type->enumerators[i].value};
        kept->enumerators = enumerators;
        kept->name = type->name ? arena_format(arena, "%s", type->name) : NULL;
    }

    // Members that came from DWARF live as long as their symbols, and need no copy.
    const struct aggregate *aggregate = type->aggregate;
    if (aggregate && !aggregate->symbols) {
        kept->aggregate = arena_copy(arena, aggregate, sizeof *aggregate);
        kept->aggregate->members = arena_copy(arena, aggregate->members, aggregate->count * sizeof(struct member));
        if (aggregate->class_name)
            kept->aggregate->class_name = arena_format(arena, "%s", aggregate->class_name);
        if (type->name)
            kept->name = arena_format(arena, "%s", type->name);
    }
    return kept;
}

const struct member *type_members(const struct type *type, size_t *count)
{
    struct aggregate *aggregate = type->aggregate;
    if (!aggregate->members)
        read_members(aggregate);
    *count = aggregate->count;
    return aggregate->members;
}

// Wraps what has been said of a name so far in the pointer, reference, array or function that `type` is.
static void add_declarator(const struct type *type, const char *inner, struct text *declarator)
{
    if (type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE) {
        text_add(declarator, type->kind == TYPE_POINTER ? "*" : "&");
        if (type->is_const)
            text_add(declarator, *inner ? " const " : " const");
        text_add(declarator, inner);
        return;
    }

    // [] and () bind more tightly than * and &.
    bool needs_parentheses = *inner == '*' || *inner == '&';
    text_format(declarator, needs_parentheses ? "(%s)" : "%s", inner);

    if (type->kind == TYPE_FUNCTION)
        text_add(declarator, "()");
    else if (type->count)
        text_format(declarator, "[%lu]", type->count);
    else
        text_add(declarator, "[]");
}

// A declarator reads from the inside out, so each level of the type wraps `inner` and passes it down.
void type_declare(const struct type *type, const char *inner, struct text *name)
{
    if (!type->name && type->target) {
        AUTO_TEXT struct text declarator = {0};
        add_declarator(type, inner, &declarator);
        type_declare(type->target, text_string(&declarator), name);
        return;
    }

    if (type->is_const)
        text_add(name, "const ");
    if (type->is_volatile)
        text_add(name, "volatile ");
    text_add(name, type->name ? type->name : "{...}");
    if (*inner)
        text_format(name, " %s", inner);
}

void type_name(const struct type *type, struct text *name)
{
    type_declare(type, "", name);
}

static void describe_enumeration(const struct type *type, struct text *text)
{
    text_add(text, "enum ");
    type_name(type, text);

    text_add(text, " {");
    for (size_t i = 0; i < type->count; i++)
        text_format(text, "%s%s", i ? ", " : "", type->enumerators[i].name);
    text_add(text, "}");
}

static void describe_struct(const struct type *type, struct text *text)
{
    text_add(text, type->aggregate->is_union ? "union " : "struct ");
    type_name(type, text);

    size_t count;
    const struct member *members = type_members(type, &count);
    text_add(text, " {\n");
    for (size_t i = 0; i < count; i++) {
        text_add(text, "    ");
        type_declare(members[i].type, members[i].name ? members[i].name : "", text);
        if (members[i].bit_size)
            text_format(text, " : %u", members[i].bit_size);
        text_add(text, members[i].is_base ? "; // A base class.\n" : ";\n");
    }
    text_add(text, "}");
}

void type_describe(const struct type *type, struct text *text)
{
    if (type->kind == TYPE_ENUM)
        describe_enumeration(type, text);
    else if (type->kind == TYPE_STRUCT)
        describe_struct(type, text);
    else
        type_name(type, text);
}
