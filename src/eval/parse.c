// A recursive-descent parser. Nodes are built, and so checked, as they are parsed. From the loosest binding:
//
//     expression  binary [? expression : expression]
//     binary      unary {OPERATOR unary}, by precedence
//     unary       SIGN unary | sizeof (TYPE) | sizeof unary | (TYPE) unary | postfix
//     postfix     primary {[expression] | (arguments) | .NAME | ->NAME}
//     primary     LITERAL | NAME | NAME(arguments) | CAST(expression) | $N | $REGISTER | @threadIdx(...) | (expression)
#include "eval/parse.h"

#include <ctype.h>

#include "eval/calls.h"
#include "eval/literals.h"
#include "eval/lookup.h"
#include "eval/operators.h"
#include "eval/overloads.h"
#include "eval/parse_type.h"
#include "eval/presentation.h"
#include "eval/value_history.h"

// Evaluation recurses over the tree, which a long chain of operators makes deep without any nesting in the text.
enum { DEEPEST_TREE = 4 * DEEPEST_EXPRESSION };

static struct error *parse_unary(struct expression_parser *parser, node_t *result);

static bool is_struct(node_t node)
{
    return node->type->kind == TYPE_STRUCT;
}

// A struct that stands for a number or a pointer, as cute::Int<4> does, takes the built-in operators.
static bool needs_overload(struct expression_parser *parser, node_t node)
{
    error_free(presented_value(&parser->builder, node, &node));
    return is_struct(node);
}

// After a $. By itself that is the last value, $$ is the one before, and $N is number N.
static struct error *parse_history_value(struct expression_parser *parser, node_t *result)
{
    const struct value_history *history = parser->builder.environment->history;
    size_t count = history ? history->values.count : 0;
    size_t number = count;
    if (accept_token(parser, "$"))
        number--;
    else if (isdigit((unsigned char)*parser->at))
        number = strtoul(take_text(parser, strspn(parser->at, "0123456789")), NULL, 10);
    if (number == 0 || number > count)
        return error_new("The history has no such value.");

    const struct remembered *value = &history->values.items[number - 1];
    if (!value->bytes && value->host_number)
        return error_new("$%zu is a value of the host's, which device code cannot use.", number);
    if (!value->bytes)
        return error_new("$%zu was too large, or too little of it could be read, to be kept.", number);
    *result = make_from_bytes(&parser->builder, value->type, value->bytes);
    return NULL;
}

// After an @. `@threadIdx(x,y,z)` is true in that thread. Coordinates that are left out may have any value.
static struct error *parse_coordinate_test(struct expression_parser *parser, node_t *result)
{
    static const char *const axes[] = {"x", "y", "z"};
    const struct node_builder *builder = &parser->builder;
    node_t coordinates = NULL;
    TRY(build_name(builder, take_name(parser), &coordinates));
    TRY(expect_token(parser, "("));

    *result = make_constant(builder, type_builtin("bool"), true);
    for (size_t axis = 0; axis < COUNT_OF(axes); axis++) {
        if (axis > 0 && !accept_token(parser, ","))
            break;

        node_t wanted = NULL, actual = NULL, is_equal = NULL;
        TRY(parse_expression(parser, &wanted));
        TRY(build_member(builder, coordinates, axes[axis], &actual));
        TRY(build_binary(builder, OPERATION_EQUAL, actual, wanted, &is_equal));
        TRY(build_binary(builder, OPERATION_LOGICAL_AND, *result, is_equal, result));
    }
    return expect_token(parser, ")");
}

// The "(x)" of `int(x)` or `static_cast<int>(x)`.
static struct error *parse_cast_operand(struct expression_parser *parser, const struct type *type, bool reinterprets,
                                        node_t *result)
{
    TRY(expect_token(parser, "("));
    TRY(parse_expression(parser, result));

    // Going by way of a number keeps the address from being adjusted for a base class.
    if (reinterprets && type->kind == TYPE_POINTER)
        TRY(build_cast(&parser->builder, type_builtin("unsigned long"), *result, result));
    TRY(build_cast(&parser->builder, type, *result, result));
    return expect_token(parser, ")");
}

// After a keyword such as static_cast.
static struct error *parse_named_cast(struct expression_parser *parser, bool reinterprets, node_t *result)
{
    TRY(expect_token(parser, "<"));
    const struct type *type = parse_type(parser);
    if (!type)
        return error_new("No type is named by `%s'.", parser->at);
    TRY(expect_token(parser, ">"));
    return parse_cast_operand(parser, type, reinterprets, result);
}

// After the opening parenthesis. `object` is null unless a member function is meant.
static struct error *parse_call(struct expression_parser *parser, const char *name, node_t object, node_t *result)
{
    node_t arguments[MOST_ARGUMENTS];
    size_t count = 0;
    for (; !accept_token(parser, ")"); count++) {
        if (count == MOST_ARGUMENTS - 1)
            return error_new("A call can have up to %d arguments.", MOST_ARGUMENTS - 1);
        if (count > 0)
            TRY(expect_token(parser, ","));
        TRY(parse_expression(parser, &arguments[count]));
    }
    return build_call(&parser->builder, name, object, arguments, count, result);
}

// Takes the "<int>" of f<int>(x) into the name.
static const char *with_template_arguments(struct expression_parser *parser, const char *name)
{
    size_t length = template_arguments_length(parser);
    if (!length || *skip_spaces(parser->at + length) != '(')
        return name;
    return arena_format(parser->builder.arena, "%s%s", name, take_text(parser, length));
}

static struct error *parse_variable_or_call(struct expression_parser *parser, node_t *result)
{
    const char *name = take_name(parser);
    if (!*name)
        return syntax_error(parser);

    // A parenthesis after a struct calls its operator(), which parse_postfix handles.
    struct error *no_variable = build_name(&parser->builder, name, result);
    if (!no_variable && (*parser->at != '(' || is_struct(*result)))
        return NULL;

    name = with_template_arguments(parser, name);
    if (!accept_token(parser, "("))
        return no_variable;
    error_free(no_variable);
    return parse_call(parser, name, NULL, result);
}

// Whatever begins with a keyword, a type or a name.
static struct error *parse_word(struct expression_parser *parser, node_t *result)
{
    if (accept_token(parser, "reinterpret_cast"))
        return parse_named_cast(parser, true, result);
    if (accept_token(parser, "static_cast") || accept_token(parser, "const_cast"))
        return parse_named_cast(parser, false, result);

    const struct type *type = parse_type(parser);
    if (type)
        return parse_cast_operand(parser, type, false, result);
    return parse_variable_or_call(parser, result);
}

// $new or $old in a watchpoint's condition, or null.
static node_t accept_watched_value(struct expression_parser *parser)
{
    const struct environment *environment = parser->builder.environment;
    if (!environment->new_value)
        return NULL;
    if (accept_token(parser, "$new"))
        return environment->new_value;
    if (accept_token(parser, "$old"))
        return environment->old_value;
    return NULL;
}

static struct error *parse_primary(struct expression_parser *parser, node_t *result)
{
    char first = parser->at[0];
    if (isdigit((unsigned char)first) || (first == '.' && isdigit((unsigned char)parser->at[1])))
        return parse_number_literal(parser, result);
    if (first == '\'')
        return parse_character_literal(parser, result);

    *result = accept_watched_value(parser);
    if (*result)
        return NULL;
    if ((first == '$' || first == '%') && isalpha((unsigned char)parser->at[1])) {
        parser->at++;
        return build_register(&parser->builder, take_name(parser), result);
    }
    if (accept_token(parser, "$"))
        return parse_history_value(parser, result);
    if (accept_token(parser, "@"))
        return parse_coordinate_test(parser, result);

    if (accept_token(parser, "(")) {
        TRY(parse_expression(parser, result));
        return expect_token(parser, ")");
    }
    return parse_word(parser, result);
}

// After the opening bracket.
static struct error *parse_subscript(struct expression_parser *parser, node_t array, node_t *result)
{
    node_t index = NULL;
    TRY(parse_expression(parser, &index));
    TRY(expect_token(parser, "]"));

    if (needs_overload(parser, array))
        return build_operator_call(&parser->builder, "[]", array, index, result);
    return build_index(&parser->builder, array, index, result);
}

// After . or ->.
static struct error *parse_member(struct expression_parser *parser, node_t object, node_t *result)
{
    const char *name = take_name(parser);
    if (!*name)
        return syntax_error(parser);

    if (accept_token(parser, "("))
        return parse_call(parser, name, object, result);
    return build_member(&parser->builder, object, name, result);
}

static struct error *parse_postfix(struct expression_parser *parser, node_t *result)
{
    TRY(parse_primary(parser, result));
    for (;;) {
        if (accept_token(parser, "["))
            TRY(parse_subscript(parser, *result, result));
        else if (is_struct(*result) && accept_token(parser, "("))
            TRY(parse_call(parser, "operator()", *result, result));
        else if (accept_token(parser, ".") || accept_token(parser, "->"))
            TRY(parse_member(parser, *result, result));
        else
            return NULL;
    }
}

// Gives null, and leaves the parser where it was, unless "(TYPE)" is next.
static const struct type *parse_type_in_parentheses(struct expression_parser *parser)
{
    const char *start = parser->at;
    const struct type *type = accept_token(parser, "(") ? parse_type(parser) : NULL;
    if (type && accept_token(parser, ")"))
        return type;

    parser->at = start;
    return NULL;
}

// After the keyword.
static struct error *parse_sizeof(struct expression_parser *parser, node_t *result)
{
    const struct type *type = parse_type_in_parentheses(parser);
    if (!type) {
        TRY(parse_unary(parser, result));
        type = (*result)->type;
    }

    *result = make_constant(&parser->builder, type_builtin("unsigned long"), type->size);
    return NULL;
}

static struct error *parse_prefix_operator(struct expression_parser *parser, node_t *result)
{
    const char *sign = take_text(parser, 1);
    TRY(parse_unary(parser, result));

    if (*sign != '&' && needs_overload(parser, *result))
        return build_operator_call(&parser->builder, sign, *result, NULL, result);
    return build_unary(&parser->builder, *sign, *result, result);
}

static struct error *parse_prefixed(struct expression_parser *parser, node_t *result)
{
    if (starts_with(parser->at, "++") || starts_with(parser->at, "--"))
        return error_new("An assignment cannot be part of an expression. Write `set var x += 1`.");
    if (*parser->at && strchr("+-!~*&", *parser->at))
        return parse_prefix_operator(parser, result);
    if (accept_token(parser, "sizeof"))
        return parse_sizeof(parser, result);

    const struct type *cast_type = parse_type_in_parentheses(parser);
    if (!cast_type)
        return parse_postfix(parser, result);
    TRY(parse_unary(parser, result));
    return build_cast(&parser->builder, cast_type, *result, result);
}

static struct error *too_deep(void)
{
    return error_new("The expression is nested more than %d deep.", DEEPEST_EXPRESSION);
}

// Counts one level of recursion, so that no expression can overflow the stack. The caller counts it off on success.
static struct error *descend(struct expression_parser *parser)
{
    parser->depth++;
    return parser->depth > DEEPEST_EXPRESSION ? too_deep() : NULL;
}

static struct error *parse_unary(struct expression_parser *parser, node_t *result)
{
    TRY(descend(parser));
    TRY(parse_prefixed(parser, result));
    parser->depth--;
    return NULL;
}

enum { LOWEST_PRECEDENCE = 1 };

struct binary_operator {
    const char *spelling;
    int precedence;
    enum operation operation;
};

// Longer spellings come before their prefixes.
static const struct binary_operator binary_operators[] = {
    {"||", 1, OPERATION_LOGICAL_OR}, {"&&", 2, OPERATION_LOGICAL_AND}, {"|", 3, OPERATION_OR},
    {"^", 4, OPERATION_XOR},         {"&", 5, OPERATION_AND},          {"==", 6, OPERATION_EQUAL},
    {"!=", 6, OPERATION_UNEQUAL},    {"<<", 8, OPERATION_SHIFT_LEFT},  {">>", 8, OPERATION_SHIFT_RIGHT},
    {"<=", 7, OPERATION_AT_MOST},    {">=", 7, OPERATION_AT_LEAST},    {"<", 7, OPERATION_LESS},
    {">", 7, OPERATION_GREATER},     {"@", 9, OPERATION_REPEAT},       {"+", 10, OPERATION_ADD},
    {"-", 10, OPERATION_SUBTRACT},   {"*", 11, OPERATION_MULTIPLY},    {"/", 11, OPERATION_DIVIDE},
    {"%", 11, OPERATION_REMAINDER},
};

static const struct binary_operator *find_binary_operator(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++)
        if (starts_with(text, binary_operators[i].spelling))
            return &binary_operators[i];
    return NULL;
}

// Takes operators that bind at least as tightly as `least_precedence`, from left to right.
static struct error *parse_binary(struct expression_parser *parser, int least_precedence, node_t *result)
{
    TRY(parse_unary(parser, result));
    for (;;) {
        const struct binary_operator *next = find_binary_operator(parser->at);
        if (!next || next->precedence < least_precedence)
            return NULL;

        node_t left = *result, right = NULL;
        accept_token(parser, next->spelling);
        TRY(parse_binary(parser, next->precedence + 1, &right));

        bool is_overloaded = needs_overload(parser, left) || needs_overload(parser, right);
        if (next->operation != OPERATION_REPEAT && is_overloaded)
            TRY(build_operator_call(&parser->builder, next->spelling, left, right, result));
        else
            TRY(build_binary(&parser->builder, next->operation, left, right, result));
    }
}

// After the question mark.
static struct error *parse_choice(struct expression_parser *parser, node_t test, node_t *result)
{
    node_t yes = NULL, no = NULL;
    TRY(descend(parser));
    TRY(parse_expression(parser, &yes));
    TRY(expect_token(parser, ":"));
    TRY(parse_expression(parser, &no));
    parser->depth--;

    return build_choice(&parser->builder, test, yes, no, result);
}

struct error *parse_expression(struct expression_parser *parser, node_t *result)
{
    TRY(parse_binary(parser, LOWEST_PRECEDENCE, result));
    if (accept_token(parser, "?"))
        TRY(parse_choice(parser, *result, result));
    return (*result)->depth > DEEPEST_TREE ? too_deep() : NULL;
}
