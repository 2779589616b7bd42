// The tables of Triton's and Python's types.
#include "symbols/triton/types.h"

#include <ctype.h>

enum { LONGEST_SPELLING = 32 };

// clang-format off
static const struct {
    const char *spellings;
    struct type type;
} scalars[] = {
    {"i1|u1",   {TYPE_BOOL,    "int1",       1, .is_capitalized = true}},
    {"i8",      {TYPE_INTEGER, "int8",       1, .is_signed = true}},
    {"i16",     {TYPE_INTEGER, "int16",      2, .is_signed = true}},
    {"i32",     {TYPE_INTEGER, "int32",      4, .is_signed = true}},
    {"i64",     {TYPE_INTEGER, "int64",      8, .is_signed = true}},
    {"u8",      {TYPE_INTEGER, "uint8",      1}},
    {"u16",     {TYPE_INTEGER, "uint16",     2}},
    {"u32",     {TYPE_INTEGER, "uint32",     4}},
    {"u64",     {TYPE_INTEGER, "uint64",     8}},
    {"fp8e4nv", {TYPE_FLOAT,   "float8e4nv", 1, .is_signed = true}},
    {"fp8e5",   {TYPE_FLOAT,   "float8e5",   1, .is_signed = true, .is_brain_float = true}},
    {"fp16",    {TYPE_FLOAT,   "float16",    2, .is_signed = true}},
    {"bf16",    {TYPE_FLOAT,   "bfloat16",   2, .is_signed = true, .is_brain_float = true}},
    {"fp32",    {TYPE_FLOAT,   "float32",    4, .is_signed = true}},
    {"fp64",    {TYPE_FLOAT,   "float64",    8, .is_signed = true}},
};

static const struct type numbers[] = {
    [PYTHON_BOOL]  = {TYPE_BOOL,    "bool",  1, .is_capitalized = true},
    [PYTHON_INT]   = {TYPE_INTEGER, "int",   8, .is_signed = true},
    [PYTHON_FLOAT] = {TYPE_FLOAT,   "float", 8, .is_signed = true},
};
// clang-format on

static const struct type *find_scalar(const char *spelling)
{
    for (size_t i = 0; i < COUNT_OF(scalars); i++)
        if (word_index(scalars[i].spellings, spelling, strlen(spelling)) >= 0)
            return &scalars[i].type;
    return NULL;
}

const struct type *triton_type(struct arena *arena, const char *spelling)
{
    if (*spelling != '*')
        return find_scalar(spelling);

    // A pointer to constant data is spelt as in *kfp32. One to an unknown type can still be shown as an address.
    const char *rest = spelling + (spelling[1] == 'k' ? 2 : 1);
    const struct type *target = strlen(rest) > LONGEST_SPELLING ? NULL : triton_type(arena, rest);
    if (!target)
        target = type_builtin("void");

    struct type pointer = *type_pointer_to(arena, target);
    pointer.name = arena_format(arena, "pointer<%s>", target->name);
    return arena_copy(arena, &pointer, sizeof pointer);
}

const struct type *triton_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(scalars); i++)
        if (string_equal(scalars[i].type.name, name))
            return &scalars[i].type;
    return NULL;
}

const struct type *triton_tile_type(struct arena *arena, const struct type *element, const uint64_t *shape,
                                    unsigned rank)
{
    if (!rank)
        return element;

    AUTO_TEXT struct text sizes = {0};
    for (unsigned i = 0; i < rank; i++)
        text_format(&sizes, "%s%lu", i ? ", " : "", shape[i]);

    struct type tile = *type_array_of(arena, triton_tile_type(arena, element, shape + 1, rank - 1), shape[0]);
    tile.name = arena_format(arena, "%s[%s]", element->name, text_string(&sizes));
    return arena_copy(arena, &tile, sizeof tile);
}

const struct type *triton_element_type(const struct type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->target;
    return type;
}

const struct type *python_number_type(enum python_number number)
{
    return &numbers[number];
}

const struct type *python_text_type(struct arena *arena, const char *text)
{
    bool is_false = word_index("None|''|()|[]", text, strlen(text)) >= 0;
    struct enumerator only = {arena_format(arena, "%s", text), !is_false};
    struct type type = {TYPE_ENUM, "constexpr", 1, .count = 1, .enumerators = arena_copy(arena, &only, sizeof only)};
    return arena_copy(arena, &type, sizeof type);
}

const char *python_quote(struct arena *arena, const char *string)
{
    AUTO_TEXT struct text quoted = {0};
    for (const char *at = string; *at; at++) {
        if (iscntrl((unsigned char)*at))
            text_format(&quoted, "\\x%02x", (unsigned char)*at);
        else if (*at == '\'' || *at == '\\')
            text_format(&quoted, "\\%c", *at);
        else
            text_append(&quoted, at, 1);
    }
    return arena_format(arena, "'%s'", text_string(&quoted));
}
