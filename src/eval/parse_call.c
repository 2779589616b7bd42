// Parses calls.
#include "eval/parse_call.h"

#include "eval/builtins/builtins.h"
#include "eval/calls.h"
#include "eval/evaluate.h"
#include "eval/operators.h"
#include "eval/parse.h"
#include "eval/parse_cast.h"
#include "eval/presentation.h"
#include "eval/reinterpret.h"
#include "symbols/template_names.h"

struct error *parse_arguments(struct expression_parser *parser, const char *closer, struct argument_list *arguments)
{
    for (arguments->count = 0; !accept_token(parser, closer); arguments->count++) {
        if (arguments->count == MOST_ARGUMENTS - 1)
            return error_new("A call can have up to %d arguments.", MOST_ARGUMENTS - 1);
        if (arguments->count > 0)
            TRY(expect_token(parser, ","));
        if (*parser->at == '{')
            return error_new("A list in braces needs its type here, as in float2{1, 2}.");
        TRY(parse_expression(parser, &arguments->items[arguments->count]));
    }
    return NULL;
}

// A type, and whatever else is not a constant integer, keeps its spelling.
static void add_template_argument(const struct expression_parser *outer, const char *argument, struct text *name)
{
    struct expression_parser parser = *outer;
    parser.at = argument;
    parser.depth++;

    node_t node = NULL;
    struct error *error = parse_expression(&parser, &node);
    if (!error)
        error = presented_value(&parser.builder, node, &node);

    uint64_t number;
    bool is_integer = !error && !*parser.at && type_is_integral(node->type);
    if (is_integer && try_evaluate_scalar(node, (struct subject){0}, &number))
        text_format(name, node->type->is_signed ? "%ld" : "%lu", number);
    else
        text_add(name, argument);
    error_free(error);
}

static void take_template_arguments(struct expression_parser *parser, struct text *name)
{
    const char *written = take_text(parser, template_arguments_length(parser));
    struct template_name list = split_template_name(written, parser->builder.arena);

    text_add(name, "<");
    for (size_t i = 0; i < list.count; i++) {
        if (i > 0)
            text_add(name, ", ");

        // Evaluating each level of a nested name once for every level around it would take too long.
        if (parser->in_template_argument) {
            text_add(name, list.arguments[i]);
            continue;
        }
        parser->in_template_argument = true;
        add_template_argument(parser, list.arguments[i], name);
        parser->in_template_argument = false;
    }
    text_add(name, ">");
}

// The sign after the keyword `operator`.
static void take_operator_sign(struct expression_parser *parser, struct text *name)
{
    bool is_brackets = starts_with(parser->at, "()") || starts_with(parser->at, "[]");
    text_add(name, take_text(parser, is_brackets ? 2 : strspn(parser->at, "+-*/%&|^~!<>=")));
}

const char *take_callee(struct expression_parser *parser)
{
    const char *start = parser->at;
    AUTO_TEXT struct text name = {0};

    for (;;) {
        accept_token(parser, "template");
        const char *part = take_name(parser);
        if (ends_with(part, "::template")) {
            text_append(&name, part, strlen(part) - strlen("template"));
            continue;
        }

        text_add(&name, part);
        if (string_equal(part, "operator") || ends_with(part, "::operator"))
            take_operator_sign(parser, &name);
        else if (*part && *parser->at == '<')
            take_template_arguments(parser, &name);
        if (!*part || !starts_with(parser->at, "::"))
            break;
    }

    if (name.length && (*parser->at == '(' || *parser->at == '{'))
        return arena_string(parser->builder.arena, name.bytes, name.length);
    parser->at = start;
    return NULL;
}

// Gives the only template argument of a name such as std::bit_cast<float>, if its last word is `template_name`.
static const char *sole_argument_of(const char *name, const char *template_name, struct arena *arena)
{
    struct template_name parts = split_template_name(name, arena);
    const char *last_colon = strrchr(parts.base, ':');
    bool matches = string_equal(last_colon ? last_colon + 1 : parts.base, template_name);
    return matches && parts.count == 1 ? parts.arguments[0] : NULL;
}

// CuTe's Int<4>{} and _4{} compute as their numbers, also where the module has no such type.
static struct error *parse_static_integer(struct expression_parser *parser, const char *name, node_t *result)
{
    struct arena *arena = parser->builder.arena;
    const char *digits = sole_argument_of(name, "Int", arena);
    const char *word = starts_with(name, "cute::") ? name + strlen("cute::") : name;
    if (!digits && word[0] == '_')
        digits = word + 1;

    int64_t number;
    if (!digits || !template_argument_number(digits, &number) || number != (int32_t)number)
        return error_of_kind(ERROR_UNKNOWN_NAME, "No type named \"%s\" here.", name);
    TRY(expect_token(parser, "{"));
    *result = make_constant(&parser->builder, type_builtin("int"), (uint64_t)number);
    return expect_token(parser, "}");
}

// bit_cast<T>(x) and numeric_limits<T>::max(). The result is null for any other function.
static struct error *build_typed_builtin(const struct node_builder *builder, const char *name,
                                         const struct argument_list *arguments, node_t *result)
{
    *result = NULL;
    const char *cast_type = sole_argument_of(name, "bit_cast", builder->arena);
    if (cast_type && arguments->count == 1) {
        const struct type *type = type_spelt(builder, cast_type);
        if (!type)
            return error_new("No type is named by `%s'.", cast_type);
        return build_bit_cast(builder, type, arguments->items[0], result);
    }

    const char *last_colon = strrchr(name, ':');
    if (!last_colon || last_colon - name < 2 || arguments->count > 0)
        return NULL;
    const char *owner = arena_string(builder->arena, name, (size_t)(last_colon - 1 - name));
    const char *limited = sole_argument_of(owner, "numeric_limits", builder->arena);
    const struct type *type = limited ? type_spelt(builder, limited) : NULL;
    if (type)
        *result = numeric_limit(builder, type, last_colon + 1);
    return NULL;
}

struct error *parse_call(struct expression_parser *parser, const char *name, node_t object, node_t *result)
{
    if (*parser->at == '{' && !object)
        return parse_static_integer(parser, name, result);
    if (!object)
        TRY(refuse_collective(name));

    struct argument_list arguments;
    TRY(expect_token(parser, "("));
    TRY(parse_arguments(parser, ")", &arguments));

    if (!object) {
        TRY(build_typed_builtin(&parser->builder, name, &arguments, result));
        if (*result)
            return NULL;
    }
    return build_call(&parser->builder, name, object, arguments.items, arguments.count, result);
}

void make_calls_only_if(struct expression_parser *parser, node_t test, bool wanted)
{
    const struct environment *environment = parser->builder.environment;
    if (!environment->subject.thread.warp || environment->makes_no_calls || !strchr(parser->at, '('))
        return;

    uint64_t holds = wanted;
    struct error *error = build_cast(&parser->builder, type_builtin("bool"), test, &test);
    if (!error)
        error = evaluate_scalar(test, environment->subject, &holds);
    if (!error && (holds != 0) != wanted) {
        struct environment *without_calls = arena_copy(parser->builder.arena, environment, sizeof *environment);
        without_calls->makes_no_calls = true;
        parser->builder.environment = without_calls;
    }
    error_free(error);
}
