// Parses a type such as `unsigned long`, `const Pair<int> *` or `float (*)[4]`.
#include "eval/parse_type.h"

#include "eval/lookup.h"
#include "eval/parse_cast.h"
#include "eval/vector_types.h"
#include "symbols/globals.h"

// The keywords may come in any order, as in `long unsigned int`.
static const struct type *parse_integer_type(struct expression_parser *parser)
{
    const char *start = parser->at;
    bool is_unsigned = false, is_short = false, is_char = false;
    unsigned longs = 0;

    for (;;) {
        if (accept_token(parser, "unsigned"))
            is_unsigned = true;
        else if (accept_token(parser, "long"))
            longs++;
        else if (accept_token(parser, "short"))
            is_short = true;
        else if (accept_token(parser, "char"))
            is_char = true;
        else if (!accept_token(parser, "int") && !accept_token(parser, "signed"))
            break;
    }
    if (parser->at == start)
        return NULL;

    const char *size = "int";
    if (is_char)
        size = "char";
    else if (is_short)
        size = "short";
    else if (longs > 1)
        size = "long long";
    else if (longs == 1)
        size = "long";
    return type_builtin(arena_format(parser->builder.arena, "%s%s", is_unsigned ? "unsigned " : "", size));
}

// The "<int>" after the name `Pair`. It is left alone unless the module has such a type, since < may be a comparison.
static const struct type *parse_template_instance(struct expression_parser *parser, const char *name)
{
    struct symbols *symbols = parser->builder.environment->scope.symbols;
    size_t length = template_arguments_length(parser);
    if (!symbols || !length)
        return NULL;

    const char *full_name = arena_format(parser->builder.arena, "%s%.*s", name, (int)length, parser->at);
    const struct type *type = symbols_find_type(symbols, full_name);
    if (type)
        parser->at = skip_spaces(parser->at + length);
    return type;
}

static bool names_variable(const struct expression_parser *parser, const char *name)
{
    node_t variable = NULL;
    error_free(build_name(&parser->builder, name, &variable));
    return variable != NULL;
}

static const struct type *parse_named_type(struct expression_parser *parser)
{
    bool has_keyword = accept_token(parser, "struct") || accept_token(parser, "class") ||
                       accept_token(parser, "union") || accept_token(parser, "enum");
    const char *name = take_name(parser);
    const struct type *type = parse_template_instance(parser, name);
    if (type)
        return type;

    struct symbols *symbols = parser->builder.environment->scope.symbols;
    type = type_builtin(name);
    if (!type && symbols && *name)
        type = symbols_find_type(symbols, name);
    if (!type)
        type = vector_type_named(parser->builder.arena, name);

    // A variable hides a type of the same name.
    if (type && !has_keyword && names_variable(parser, name))
        return NULL;
    return type;
}

static void skip_qualifiers(struct expression_parser *parser)
{
    while (accept_token(parser, "const") || accept_token(parser, "volatile"))
        continue;
}

// Any number of "[N]". Gives null if one is malformed.
static const struct type *parse_dimensions(struct expression_parser *parser, const struct type *element, unsigned depth)
{
    if (depth == DEEPEST_EXPRESSION || !accept_token(parser, "["))
        return element;

    char *end;
    uint64_t count = strtoull(parser->at, &end, 0);
    parser->at = skip_spaces(end);
    if (!accept_token(parser, "]") || count > UINT32_MAX)
        return NULL;

    element = parse_dimensions(parser, element, depth + 1);
    return element ? type_array_of(parser->builder.arena, element, count) : NULL;
}

// What follows the name of the base type: *, &, (*) and [N].
static const struct type *parse_declarator(struct expression_parser *parser, const struct type *type)
{
    struct arena *arena = parser->builder.arena;
    skip_qualifiers(parser);
    while (accept_token(parser, "*")) {
        type = type_pointer_to(arena, type);
        skip_qualifiers(parser);
    }
    if (accept_token(parser, "&"))
        return type_reference_to(arena, type);

    bool points_to_array = accept_token(parser, "(*)");
    type = parse_dimensions(parser, type, 0);
    if (type && points_to_array)
        return type_pointer_to(arena, type);
    return type;
}

const struct type *parse_type(struct expression_parser *parser)
{
    const char *start = parser->at;
    skip_qualifiers(parser);

    const struct type *type = parse_integer_type(parser);
    if (!type)
        type = parse_decltype(parser);
    if (!type)
        type = parse_named_type(parser);
    if (type)
        type = parse_declarator(parser, type);

    if (!type)
        parser->at = start;
    return type;
}
