// A recursive-descent parser. Nodes are built, and so checked, as they are parsed. From the loosest binding:
//
//     sequence    expression {, expression}
//     expression  binary [? sequence : expression]
//     binary      unary {OPERATOR unary}, by precedence
//     unary       SIGN unary | sizeof (TYPE) | sizeof unary | (TYPE) unary | postfix
//     postfix     primary {[expression] | (arguments) | .NAME | ->NAME}
//     primary     LITERAL | NAME | NAME(arguments) | CONVERSION | $N | %REGISTER | @threadIdx(...) | (sequence)
//
// parse_call.c has the calls, and parse_cast.c whatever takes a type. In a Triton kernel, triton/parse.h
// takes over the operators, the names and the subscripts.
#include "eval/parse.h"

#include <ctype.h>

#include "eval/builtins/builtins.h"
#include "eval/calls.h"
#include "eval/convenience.h"
#include "eval/literals.h"
#include "eval/lookup.h"
#include "eval/operators.h"
#include "eval/overloads.h"
#include "eval/parse_call.h"
#include "eval/parse_cast.h"
#include "eval/parse_type.h"
#include "eval/presentation.h"
#include "eval/qualified_names.h"
#include "eval/source/source_names.h"
#include "eval/special_registers.h"
#include "eval/triton/parse.h"
#include "eval/value_history.h"
#include "symbols/template_names.h"

// Evaluation recurses over the tree, which a long chain of operators makes deep without any nesting in the text.
enum { DEEPEST_TREE = 4 * DEEPEST_EXPRESSION };

static bool is_struct(node_t node)
{
    return node->type->kind == TYPE_STRUCT;
}

static bool is_in_triton(const struct expression_parser *parser)
{
    return environment_is_tritons(parser->builder.environment);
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

// cuda::std::ranges has objects named size, begin and so on, which would hide every function of the same name.
static bool stands_for_function(node_t variable)
{
    const char *class_name = type_class_name(variable->type);
    return class_name && ends_with(class_name, "__fn");
}

static struct error *parse_variable_or_call(struct expression_parser *parser, node_t *result)
{
    const char *start = parser->at;
    const char *name = take_value_name(parser);
    if (!*name)
        return syntax_error(parser);

    // A parenthesis after a struct calls its operator(), which parse_postfix handles.
    struct error *no_variable = build_name(&parser->builder, name, result);
    if (!no_variable && !stands_for_function(*result) && (*parser->at != '(' || is_struct(*result)))
        return NULL;

    const char *after_name = parser->at;
    parser->at = start;
    const char *callee = take_callee(parser);
    if (callee) {
        error_free(no_variable);
        return parse_call(parser, callee, NULL, result);
    }

    struct error *no_instance = error_is(no_variable, ERROR_UNKNOWN_NAME) ? check_instance_is_known(*parser) : NULL;
    if (no_instance) {
        error_free(no_variable);
        return no_instance;
    }

    parser->at = after_name;
    *result = error_is(no_variable, ERROR_UNKNOWN_NAME) ? standard_constant(&parser->builder, name) : NULL;
    if (!*result)
        return no_variable ? no_variable : syntax_error(parser);
    error_free(no_variable);
    return NULL;
}

// Whatever begins with a keyword, a type or a name.
static struct error *parse_word(struct expression_parser *parser, node_t *result)
{
    TRY(parse_conversion(parser, result));
    return *result ? NULL : parse_variable_or_call(parser, result);
}

// After the % or the $.
static struct error *parse_register(struct expression_parser *parser, node_t *result)
{
    const char *name = take_name(parser);
    *result = special_register_node(&parser->builder, name);
    return *result ? NULL : build_register(&parser->builder, name, result);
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

    if (is_in_triton(parser)) {
        TRY(parse_triton_primary(parser, result));
        if (*result)
            return NULL;
    }

    if (first == '\'')
        return parse_character_literal(parser, result);
    if (first == '"')
        return parse_string_literal(parser, result);

    // Inline assembly doubles the % of a special register.
    if (starts_with(parser->at, "%%"))
        parser->at++;

    *result = accept_watched_value(parser);
    if (*result)
        return NULL;
    if (dollar_word_length(parser->at))
        return parse_convenience(parser, result);
    if (first == '%' && isalpha((unsigned char)parser->at[1])) {
        parser->at++;
        return parse_register(parser, result);
    }
    if (accept_token(parser, "$"))
        return parse_history_value(parser, result);
    if (accept_token(parser, "@"))
        return parse_coordinate_test(parser, result);

    if (accept_token(parser, "(")) {
        TRY(parse_sequence(parser, result));
        return expect_token(parser, ")");
    }
    if (is_in_triton(parser))
        return parse_variable_or_call(parser, result);
    return parse_source_value(parser, parse_word, result);
}

// After the opening bracket.
// The rest of a[i, j], from the comma on. C++23 and Python both index an array of several dimensions so.
static struct error *parse_more_indices(struct expression_parser *parser, node_t array, node_t first, node_t *result)
{
    node_t indices[MOST_ARGUMENTS] = {first};
    size_t count = 1;
    while (count < MOST_ARGUMENTS - 1 && accept_token(parser, ","))
        TRY(parse_expression(parser, &indices[count++]));
    TRY(expect_token(parser, "]"));

    TRY(build_presented_call(&parser->builder, "operator[]", array, indices, count, result));
    return *result ? NULL : error_new("This value does not take several indices.");
}

static struct error *parse_subscript(struct expression_parser *parser, node_t array, node_t *result)
{
    if (is_in_triton(parser))
        return parse_triton_subscript(parser, array, result);

    node_t index = NULL;
    TRY(parse_expression(parser, &index));
    if (is_struct(array) && *parser->at == ',')
        return parse_more_indices(parser, array, index, result);
    TRY(expect_token(parser, "]"));

    if (needs_overload(parser, array))
        return build_operator_call(&parser->builder, "[]", array, index, result);
    return build_index(&parser->builder, array, index, result);
}

// After . or ->.
static struct error *parse_member(struct expression_parser *parser, node_t object, node_t *result)
{
    if (is_in_triton(parser) && !is_struct(object))
        return parse_triton_attribute(parser, object, result);
    if (object->type->kind == TYPE_POINTER && object->lacks_address)
        TRY(build_unary(&parser->builder, '*', object, &object));

    const char *start = parser->at;
    const char *name = take_value_name(parser);
    if (!*name)
        return syntax_error(parser);

    // A member that holds data may be compared with <, and if it is a struct it may have an operator().
    struct error *no_member = build_member(&parser->builder, object, name, result);
    if (!no_member && (*parser->at != '(' || is_struct(*result)))
        return NULL;

    parser->at = start;
    const char *callee = take_callee(parser);
    if (!callee)
        return no_member ? no_member : syntax_error(parser);
    error_free(no_member);
    return parse_call(parser, callee, object, result);
}

// After ->. As in gdb, it serves as a dot for a struct that is not like a pointer.
static struct error *parse_arrow(struct expression_parser *parser, node_t object, node_t *result)
{
    node_t pointer = object;
    error_free(presented_value(&parser->builder, object, &pointer));
    if (is_struct(pointer))
        error_free(build_operator_call(&parser->builder, "->", object, NULL, &pointer));

    bool is_pointer = pointer && pointer->type->kind == TYPE_POINTER;
    return parse_member(parser, is_pointer ? pointer : object, result);
}

static bool is_increment(const char *text)
{
    return starts_with(text, "++") || starts_with(text, "--");
}

static struct error *refuse_increment(void)
{
    return error_new("An assignment cannot be part of an expression. Write `set var x += 1`.");
}

static struct error *parse_postfix(struct expression_parser *parser, node_t *result)
{
    TRY(parse_primary(parser, result));
    for (;;) {
        if (accept_token(parser, "["))
            TRY(parse_subscript(parser, *result, result));
        else if (is_struct(*result) && *parser->at == '(')
            TRY(parse_call(parser, "operator()", *result, result));
        else if (accept_token(parser, "."))
            TRY(parse_member(parser, *result, result));
        else if (accept_token(parser, "->"))
            TRY(parse_arrow(parser, *result, result));
        else
            return is_increment(parser->at) ? refuse_increment() : NULL;
    }
}

// After the sign.
static struct error *parse_prefix_operator(struct expression_parser *parser, const char *sign, node_t *result)
{
    TRY(parse_unary(parser, result));
    if (*sign == '!')
        TRY(presented_truth(&parser->builder, *result, result));

    if (*sign != '&' && needs_overload(parser, *result))
        return build_operator_call(&parser->builder, sign, *result, NULL, result);
    return build_unary(&parser->builder, *sign, *result, result);
}

static struct error *parse_prefixed(struct expression_parser *parser, node_t *result)
{
    if (is_increment(parser->at))
        return refuse_increment();
    if (*parser->at && strchr("+-!~*&", *parser->at))
        return parse_prefix_operator(parser, take_text(parser, 1), result);
    if (accept_token(parser, "not"))
        return parse_prefix_operator(parser, "!", result);
    if (accept_token(parser, "compl"))
        return parse_prefix_operator(parser, "~", result);

    TRY(parse_type_prefix(parser, result));
    return *result ? NULL : parse_postfix(parser, result);
}

static struct error *too_deep(void)
{
    return error_new("The expression is nested more than %d deep.", DEEPEST_EXPRESSION);
}

struct error *expression_descend(struct expression_parser *parser)
{
    parser->depth++;
    return parser->depth > DEEPEST_EXPRESSION ? too_deep() : NULL;
}

struct error *parse_unary(struct expression_parser *parser, node_t *result)
{
    TRY(expression_descend(parser));
    TRY(parse_prefixed(parser, result));
    parser->depth--;
    return NULL;
}

enum { LOWEST_PRECEDENCE = 1 };

struct binary_operator {
    const char *spelling;
    int precedence;
    enum operation operation;
    const char *word; // C++'s other spelling, if it has one.
};

// Longer spellings come before their prefixes.
// clang-format off
static const struct binary_operator binary_operators[] = {
    {"||", 1, OPERATION_LOGICAL_OR, "or"},
    {"&&", 2, OPERATION_LOGICAL_AND, "and"},
    {"|", 3, OPERATION_OR, "bitor"},
    {"^", 4, OPERATION_XOR, "xor"},
    {"&", 5, OPERATION_AND, "bitand"},
    {"==", 6, OPERATION_EQUAL},      {"!=", 6, OPERATION_UNEQUAL, "not_eq"},
    {"<<", 8, OPERATION_SHIFT_LEFT}, {">>", 8, OPERATION_SHIFT_RIGHT},
    {"<=", 7, OPERATION_AT_MOST},    {">=", 7, OPERATION_AT_LEAST},
    {"<", 7, OPERATION_LESS},        {">", 7, OPERATION_GREATER},
    {"@", 9, OPERATION_REPEAT},
    {"+", 10, OPERATION_ADD},        {"-", 10, OPERATION_SUBTRACT},
    {"*", 11, OPERATION_MULTIPLY},   {"/", 11, OPERATION_DIVIDE},   {"%", 11, OPERATION_REMAINDER},
};
// clang-format on

// Takes the next operator, unless it binds less tightly than `least_precedence`.
static const struct binary_operator *accept_binary_operator(struct expression_parser *parser, int least_precedence)
{
    const char *start = parser->at;
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++) {
        const struct binary_operator *next = &binary_operators[i];
        if (!accept_token(parser, next->spelling) && !(next->word && accept_token(parser, next->word)))
            continue;
        if (next->precedence >= least_precedence)
            return next;
        break;
    }

    parser->at = start;
    return NULL;
}

// Takes operators that bind at least as tightly as `least_precedence`, from left to right.
static struct error *parse_binary(struct expression_parser *parser, int least_precedence, node_t *result)
{
    TRY(parse_unary(parser, result));
    for (;;) {
        const struct binary_operator *next = accept_binary_operator(parser, least_precedence);
        if (!next)
            return NULL;

        node_t left = *result, right = NULL;
        const struct environment *environment = parser->builder.environment;
        bool is_logical = next->operation == OPERATION_LOGICAL_AND || next->operation == OPERATION_LOGICAL_OR;
        if (is_logical)
            make_calls_only_if(parser, left, next->operation == OPERATION_LOGICAL_AND);
        TRY(parse_binary(parser, next->precedence + 1, &right));
        parser->builder.environment = environment;

        if (is_logical) {
            TRY(presented_truth(&parser->builder, left, &left));
            TRY(presented_truth(&parser->builder, right, &right));
        }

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
    TRY(expression_descend(parser));
    const struct environment *environment = parser->builder.environment;
    make_calls_only_if(parser, test, true);
    TRY(parse_sequence(parser, &yes));
    parser->builder.environment = environment;

    TRY(expect_token(parser, ":"));
    make_calls_only_if(parser, test, false);
    TRY(parse_expression(parser, &no));
    parser->builder.environment = environment;
    parser->depth--;

    return build_choice(&parser->builder, test, yes, no, result);
}

struct error *parse_expression(struct expression_parser *parser, node_t *result)
{
    if (is_in_triton(parser))
        TRY(parse_triton_expression(parser, result));
    else
        TRY(parse_binary(parser, LOWEST_PRECEDENCE, result));

    if (accept_token(parser, "?"))
        TRY(parse_choice(parser, *result, result));
    return (*result)->depth > DEEPEST_TREE ? too_deep() : NULL;
}

struct error *parse_sequence(struct expression_parser *parser, node_t *result)
{
    // No expression has an effect, so only the last one matters.
    TRY(parse_expression(parser, result));
    if (is_in_triton(parser) && *parser->at == ',')
        return error_new("A tuple is not supported in an expression.");

    while (accept_token(parser, ","))
        TRY(parse_expression(parser, result));
    return NULL;
}
