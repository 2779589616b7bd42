// The ways to make an expression, and what can be asked of one without evaluating it.
#include "eval/expression.h"

#include <ctype.h>

#include "eval/convenience.h"
#include "eval/lookup.h"
#include "eval/operators.h"
#include "eval/parse.h"
#include "eval/parse_type.h"
#include "eval/prefilter.h"
#include "eval/reinterpret.h"
#include "eval/source/macros.h"
#include "eval/triton/operators.h"
#include "eval/triton/parse.h"

enum { LONGEST_EXPRESSION = 4096 };

struct error *expression_compile(const char *text, const struct environment *environment, struct arena *arena,
                                 const struct expression **result)
{
    if (strlen(text) > LONGEST_EXPRESSION)
        return error_new("The expression is longer than %d characters.", LONGEST_EXPRESSION);
    TRY(expand_source_macros(&text, environment, arena));

    // In Triton, // divides and begins no comment.
    bool is_tritons = environment_is_tritons(environment);
    struct expression_parser parser = {.builder = {environment, arena},
                                       .at = skip_spaces(is_tritons ? text : bare_expression(text, arena))};
    TRY(convenience_check(&parser.builder, text, result));
    if (*result)
        return NULL;

    TRY(parse_sequence(&parser, result));
    return *parser.at ? syntax_error(&parser) : require_addresses(*result);
}

struct error *condition_compile(const char *text, const struct environment *environment, struct arena *arena,
                                const struct expression **result)
{
    const struct node_builder builder = {environment, arena};
    TRY(expression_compile(text, environment, arena, result));
    if (environment_is_tritons(environment))
        TRY(build_triton_truth(&builder, *result, result));
    TRY(build_cast(&builder, type_builtin("bool"), *result, result));
    *result = with_prefilter(*result, arena);
    return NULL;
}

struct error *expression_type_of(const char *text, const struct environment *environment, struct arena *arena,
                                 const struct type **result)
{
    const char *expanded = text;
    TRY(expand_source_macros(&expanded, environment, arena));
    struct expression_parser parser = {.builder = {environment, arena}, .at = skip_spaces(expanded)};
    *result = strlen(text) <= LONGEST_EXPRESSION ? parse_type(&parser) : NULL;
    if (*result && !*parser.at)
        return NULL;

    struct environment without_calls = *environment;
    without_calls.makes_no_calls = true;
    node_t node = NULL;
    TRY(expression_compile(text, &without_calls, arena, &node));
    *result = node->type;
    return NULL;
}

const struct expression *expression_of_variable(const struct variable *variable, const struct environment *environment,
                                                struct arena *arena)
{
    return variable_node(&(struct node_builder){environment, arena}, variable);
}

const struct expression *expression_of_bytes(const struct type *type, const void *bytes, struct arena *arena)
{
    return make_from_bytes(&(struct node_builder){.arena = arena}, type, bytes);
}

const struct type *expression_type(const struct expression *expression)
{
    return expression->type;
}

bool expression_is_in_memory(const struct expression *expression)
{
    return expression->kind == NODE_MEMORY;
}

const struct expression *expression_converted_object(const struct expression *expression)
{
    node_t inner = expression;
    while (inner->kind == NODE_CONVERT && inner->keeps_bits)
        inner = inner->operands[0];
    return inner->kind == NODE_MEMORY ? inner : expression;
}

bool expression_is_constant(const struct expression *expression)
{
    if (!expression->operands[0])
        return expression->kind == NODE_CONSTANT;
    if (expression->kind == NODE_MEMORY || expression->kind == NODE_TILE)
        return false;

    for (size_t i = 0; i < COUNT_OF(expression->operands); i++)
        if (expression->operands[i] && !expression_is_constant(expression->operands[i]))
            return false;
    return true;
}

struct declaration expression_newest_variable(const struct expression *expression)
{
    return expression->newest_variable;
}

bool expression_absent_part(const struct expression *expression, const char **name, const char **reason)
{
    if (expression->kind == NODE_ABSENT) {
        *name = expression->absent.name;
        *reason = expression->absent.reason;
        return true;
    }

    // Only these operands are always evaluated. Either branch of a choice may not be.
    if (expression->operands[0] && expression_absent_part(expression->operands[0], name, reason))
        return true;
    return expression->kind == NODE_OPERATION && expression_absent_part(expression->operands[1], name, reason);
}

// The ' in 1'000 opens no quotation.
static bool is_digit_separator(const char *text, size_t position)
{
    size_t start = position;
    while (start > 0 && (is_word_character(text[start - 1]) || text[start - 1] == '\''))
        start--;
    return text[position] == '\'' && isdigit((unsigned char)text[start]);
}

size_t length_outside_brackets(const char *text, const char *enders)
{
    int depth = 0;
    char quote = 0;
    size_t length = 0;

    for (; text[length]; length++) {
        char c = text[length];
        if (quote) {
            if (c == '\\' && text[length + 1])
                length++;
            else if (c == quote)
                quote = 0;
        } else if (depth <= 0 && strchr(enders, c)) {
            break;
        } else if (c == '"' || (c == '\'' && !is_digit_separator(text, length))) {
            quote = c;
        } else if (strchr("([{", c)) {
            depth++;
        } else if (strchr(")]}", c)) {
            depth--;
        }
    }
    return length;
}

// The length of the comment or the literal at a position, or else 1. A /* that is never closed divides by a pointee.
static size_t element_length(const char *text, size_t position)
{
    const char *at = text + position;
    const char *comment_end = starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
    if (comment_end)
        return (size_t)(comment_end + 2 - at);
    if (starts_with(at, "//"))
        return strlen(at);
    if (*at != '"' && (*at != '\'' || is_digit_separator(text, position)))
        return 1;

    size_t length = 1;
    while (at[length] && at[length] != *at)
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return at[length] ? length + 1 : length;
}

const char *bare_expression(const char *text, struct arena *arena)
{
    char *bare = arena_string(arena, text, strlen(text));
    size_t end = 0;
    while (bare[end]) {
        size_t length = element_length(bare, end);
        if (bare[end] == '/' && length > 1)
            memset(bare + end, ' ', length);
        end += length;
    }

    while (end > 0 && (isspace((unsigned char)bare[end - 1]) || bare[end - 1] == ';'))
        end--;
    bare[end] = 0;
    return bare;
}
