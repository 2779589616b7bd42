// Parses what the operators work on: names, strings, the few functions that are known, subscripts and attributes.
#include <math.h>

#include "eval/lookup.h"
#include "eval/operators.h"
#include "eval/parse.h"
#include "eval/triton/names.h"
#include "eval/triton/operators.h"
#include "eval/triton/parse.h"
#include "eval/triton/tiles.h"
#include "symbols/bare/parameters.h"
#include "symbols/triton/types.h"

static node_t make_integer(const struct node_builder *builder, uint64_t value)
{
    return make_constant(builder, python_number_type(PYTHON_INT), value);
}

static node_t make_real(const struct node_builder *builder, double value)
{
    return make_constant(builder, python_number_type(PYTHON_FLOAT), double_bits(value));
}

static bool is_at_string(const struct expression_parser *parser)
{
    return *parser->at == '\'' || *parser->at == '"';
}

static struct error *take_string(struct expression_parser *parser, const char **string)
{
    const char *first = parser->at + 1;
    size_t length = strcspn(first, *parser->at == '"' ? "\"\\" : "'\\");
    if (first[length] != *parser->at)
        return error_new("A string needs its closing quote, and cannot have a backslash here.");

    *string = arena_string(parser->builder.arena, first, length);
    take_text(parser, length + 2);
    return NULL;
}

// Functions

static struct error *parse_argument(struct expression_parser *parser, node_t *result)
{
    TRY(expect_token(parser, "("));
    if (accept_token(parser, "axis"))
        TRY(expect_token(parser, "="));
    TRY(parse_expression(parser, result));
    return expect_token(parser, ")");
}

static struct error *parse_program_coordinate(struct expression_parser *parser, bool is_count, node_t *result)
{
    node_t axis = NULL;
    TRY(parse_argument(parser, &axis));
    if (axis->kind != NODE_CONSTANT || axis->type->kind != TYPE_INTEGER || axis->constant > 2)
        return error_new("The axis must be 0, 1 or 2.");

    *result = program_coordinate(&parser->builder, is_count, (unsigned)axis->constant);
    return NULL;
}

// After "tl.".
static struct error *parse_language_name(struct expression_parser *parser, node_t *result)
{
    const char *name = take_name(parser);
    if (string_equal(name, "program_id") || string_equal(name, "num_programs"))
        return parse_program_coordinate(parser, string_equal(name, "num_programs"), result);

    if (string_equal(name, "load")) {
        TRY(parse_argument(parser, result));
        if (is_tile(*result))
            return error_new("tl.load can take only one pointer here, such as one element of a tile of them.");
        return build_unary(&parser->builder, '*', *result, result);
    }

    if (!triton_type_named(name))
        return error_new("tl.%s is not supported in an expression. tl.program_id, tl.num_programs, tl.load and the "
                         "types are.",
                         name);
    *result = make_text_constant(&parser->builder, name);
    return NULL;
}

// After "float". Its use is to write an infinity.
static struct error *parse_float(struct expression_parser *parser, node_t *result)
{
    TRY(expect_token(parser, "("));
    if (is_at_string(parser)) {
        const char *string = "";
        char *end;
        TRY(take_string(parser, &string));
        *result = make_real(&parser->builder, strtod(string, &end));
        if (*end || end == string)
            return error_new("\"%s\" is not a number.", string);
    } else {
        TRY(parse_expression(parser, result));
        TRY(build_cast(&parser->builder, python_number_type(PYTHON_FLOAT), *result, result));
    }
    return expect_token(parser, ")");
}

// Names

// The length of the "[3]", ".name" or "@entry" that is next, or zero.
static size_t suffix_length(const char *at)
{
    if (starts_with(at, ENTRY_SUFFIX) && !is_word_character(at[strlen(ENTRY_SUFFIX)]))
        return strlen(ENTRY_SUFFIX);
    if (*at != '[' && *at != '.')
        return 0;

    size_t length = 1;
    while (is_word_character(at[length]))
        length++;
    if (*at == '.')
        return length;
    return at[length] == ']' ? length + 1 : 0;
}

// A tuple's items are variables with names such as "shape[0]", so the longest name that fits is taken.
static node_t accept_variable(struct expression_parser *parser)
{
    size_t length = 0;
    while (is_word_character(parser->at[length]))
        length++;

    node_t found = NULL;
    size_t found_length = 0;
    for (size_t added = length; added; added = suffix_length(parser->at + length), length += added) {
        node_t variable =
            find_triton_variable(&parser->builder, arena_string(parser->builder.arena, parser->at, length));
        if (variable) {
            found = variable;
            found_length = length;
        }
    }

    take_text(parser, found_length);
    return found;
}

bool is_at_triton_name(struct expression_parser parser)
{
    const struct environment *environment = parser.builder.environment;
    if (!environment || !environment_is_tritons(environment))
        return false;
    return accept_variable(&parser) || accept_token(&parser, "tl.") || starts_with(parser.at, "float(");
}

static node_t accept_constant(struct expression_parser *parser)
{
    const struct node_builder *builder = &parser->builder;
    if (accept_token(parser, "True"))
        return make_constant(builder, python_number_type(PYTHON_BOOL), true);
    if (accept_token(parser, "False"))
        return make_constant(builder, python_number_type(PYTHON_BOOL), false);
    if (accept_token(parser, "None"))
        return make_text_constant(builder, "None");
    if (accept_token(parser, "inf"))
        return make_real(builder, INFINITY);
    return NULL;
}

struct error *parse_triton_primary(struct expression_parser *parser, node_t *result)
{
    if (is_at_string(parser)) {
        const char *string = "";
        TRY(take_string(parser, &string));
        *result = make_text_constant(&parser->builder, python_quote(parser->builder.arena, string));
        return NULL;
    }

    *result = accept_variable(parser);
    if (!*result)
        *result = accept_constant(parser);
    if (*result)
        return NULL;

    if (accept_token(parser, "tl."))
        return parse_language_name(parser, result);
    if (accept_token(parser, "float"))
        return parse_float(parser, result);
    return NULL;
}

// Parts

static struct error *parse_index(struct expression_parser *parser, node_t *index)
{
    if (*parser->at != ':')
        TRY(parse_expression(parser, index));
    if (*parser->at == ':')
        return error_new("A slice is not supported. Give an index for each dimension, or for the first few.");
    return is_text_constant(*index) ? error_new("An index must be an integer.") : NULL;
}

struct error *parse_triton_subscript(struct expression_parser *parser, node_t object, node_t *result)
{
    *result = object;
    do {
        node_t index = NULL;
        TRY(parse_index(parser, &index));
        if (is_tile(*result))
            TRY(build_tile_index(&parser->builder, *result, index, result));
        else
            TRY(build_index(&parser->builder, *result, index, result));
    } while (accept_token(parser, ","));
    return expect_token(parser, "]");
}

// After "shape". It is a tuple, which can only be shown or indexed.
static struct error *parse_shape(struct expression_parser *parser, const struct type *type, node_t *result)
{
    uint64_t sizes[TRITON_HIGHEST_RANK];
    int64_t rank = 0;
    AUTO_TEXT struct text tuple = {0};
    for (; type->kind == TYPE_ARRAY && rank < TRITON_HIGHEST_RANK; type = type->target) {
        text_format(&tuple, "%s%lu", rank ? ", " : "", type->count);
        sizes[rank++] = type->count;
    }

    if (!accept_token(parser, "[")) {
        const char *text = arena_format(parser->builder.arena, "(%s%s)", text_string(&tuple), rank == 1 ? "," : "");
        *result = make_text_constant(&parser->builder, text);
        return NULL;
    }

    node_t index = NULL;
    TRY(parse_index(parser, &index));
    int64_t axis = (int64_t)index->constant;
    if (index->kind != NODE_CONSTANT || !type_is_integral(index->type) || axis < -rank || axis >= rank)
        return error_new("The index of a shape must be a constant below its length, %ld.", rank);

    *result = make_integer(&parser->builder, sizes[axis < 0 ? axis + rank : axis]);
    return expect_token(parser, "]");
}

struct error *parse_triton_attribute(struct expression_parser *parser, node_t object, node_t *result)
{
    const struct type *element = triton_element_type(object->type);
    if (object->kind == NODE_ABSENT && element->kind == TYPE_VOID)
        return error_new("The value of %s is unavailable: %s.", object->absent.name, object->absent.reason);

    const char *name = take_name(parser);
    if (string_equal(name, "shape"))
        return parse_shape(parser, object->type, result);

    if (string_equal(name, "dtype") && element->name)
        *result = make_text_constant(&parser->builder, element->name);
    else if (string_equal(name, "numel") && element->size)
        *result = make_integer(&parser->builder, object->type->size / element->size);
    else
        return error_new("The attribute \"%s\" is not supported. shape, dtype and numel are.", name);
    return NULL;
}
