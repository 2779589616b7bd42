// Parses the operators. From the loosest binding:
//
//     or, and, not, the comparisons, |, ^, &, the shifts, gdb's @, + and -, * / // and %, the signs
#include "eval/triton/parse.h"

#include "eval/parse.h"
#include "eval/triton/operators.h"
#include "symbols/triton/description.h"

bool environment_is_tritons(const struct environment *environment)
{
    return !environment->given && scope_triton_kernel(environment->scope);
}

enum { COMPARES = 1, LOOSEST_ARITHMETIC };

struct triton_operator {
    const char *spelling;
    int precedence;
    enum operation operation;
};

// Longer spellings come before their prefixes. && and || are here only so that they are not taken for & and |.
// clang-format off
static const struct triton_operator operators[] = {
    {"&&", 0}, {"||", 0},
    {"<<", 5, OPERATION_SHIFT_LEFT},       {">>", 5, OPERATION_SHIFT_RIGHT},
    {"==", COMPARES, OPERATION_EQUAL},     {"!=", COMPARES, OPERATION_UNEQUAL},
    {"<=", COMPARES, OPERATION_AT_MOST},   {">=", COMPARES, OPERATION_AT_LEAST},
    {"<", COMPARES, OPERATION_LESS},       {">", COMPARES, OPERATION_GREATER},
    {"is", COMPARES, OPERATION_EQUAL},
    {"|", 2, OPERATION_OR},                {"^", 3, OPERATION_XOR},      {"&", 4, OPERATION_AND},
    {"@", 6, OPERATION_REPEAT},
    {"+", 7, OPERATION_ADD},               {"-", 7, OPERATION_SUBTRACT},
    {"*", 8, OPERATION_MULTIPLY},          {"//", 8, OPERATION_DIVIDE},
    {"/", 8, OPERATION_DIVIDE},            {"%", 8, OPERATION_REMAINDER},
};
// clang-format on

// Takes the next operator, unless it binds less tightly than `least_precedence`.
static const struct triton_operator *accept_operator(struct expression_parser *parser, int least_precedence)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        struct expression_parser after = *parser;
        if (!accept_token(&after, operators[i].spelling))
            continue;
        if (operators[i].precedence < least_precedence)
            return NULL;

        *parser = after;
        return &operators[i];
    }
    return NULL;
}

static struct error *parse_signed(struct expression_parser *parser, node_t *result)
{
    char sign = *parser->at;
    if (!sign || !strchr("+-~", sign)) {
        TRY(parse_unary(parser, result));
        return starts_with(parser->at, "**") ? error_new("The operator ** is not supported.") : NULL;
    }

    take_text(parser, 1);
    TRY(expression_descend(parser));
    TRY(parse_signed(parser, result));
    parser->depth--;
    return build_triton_unary(&parser->builder, sign, *result, result);
}

static struct error *parse_arithmetic(struct expression_parser *parser, int least_precedence, node_t *result)
{
    TRY(parse_signed(parser, result));
    for (;;) {
        const struct triton_operator *next = accept_operator(parser, least_precedence);
        if (!next)
            return NULL;

        node_t right = NULL;
        TRY(parse_arithmetic(parser, next->precedence + 1, &right));
        if (string_equal(next->spelling, "//"))
            TRY(build_floor_division(&parser->builder, *result, right, result));
        else
            TRY(build_triton_binary(&parser->builder, next->operation, *result, right, result));
    }
}

// As in Triton, the result is a test, and not one of the operands.
static struct error *join(const struct node_builder *builder, bool needs_both, node_t left, node_t right,
                          node_t *result)
{
    TRY(build_triton_truth(builder, left, &left));
    TRY(build_triton_truth(builder, right, &right));

    node_t decided = make_constant(builder, left->type, !needs_both);
    if (needs_both)
        *result = make_choice(builder, left->type, left, right, decided);
    else
        *result = make_choice(builder, left->type, left, decided, right);
    return NULL;
}

// a < b < c means a < b and b < c.
static struct error *parse_comparisons(struct expression_parser *parser, node_t *result)
{
    node_t left = NULL;
    TRY(parse_arithmetic(parser, LOOSEST_ARITHMETIC, &left));
    *result = left;

    for (bool is_first = true;; is_first = false) {
        const struct triton_operator *next = accept_operator(parser, COMPARES);
        if (!next)
            return NULL;

        bool is_negated = string_equal(next->spelling, "is") && accept_token(parser, "not");
        node_t right = NULL, holds = NULL;
        TRY(parse_arithmetic(parser, LOOSEST_ARITHMETIC, &right));
        TRY(build_triton_binary(&parser->builder, is_negated ? OPERATION_UNEQUAL : next->operation, left, right,
                                &holds));

        if (is_first)
            *result = holds;
        else
            TRY(join(&parser->builder, true, *result, holds, result));
        left = right;
    }
}

static struct error *parse_negation(struct expression_parser *parser, node_t *result)
{
    if (!accept_token(parser, "not"))
        return parse_comparisons(parser, result);

    TRY(expression_descend(parser));
    TRY(parse_negation(parser, result));
    parser->depth--;

    const struct node_builder *builder = &parser->builder;
    TRY(build_triton_truth(builder, *result, result));
    return build_triton_binary(builder, OPERATION_EQUAL, *result, make_constant(builder, (*result)->type, false),
                               result);
}

static struct error *parse_conjunction(struct expression_parser *parser, node_t *result)
{
    TRY(parse_negation(parser, result));
    while (accept_token(parser, "and") || accept_token(parser, "&&")) {
        node_t right = NULL;
        TRY(parse_negation(parser, &right));
        TRY(join(&parser->builder, true, *result, right, result));
    }
    return NULL;
}

struct error *parse_triton_expression(struct expression_parser *parser, node_t *result)
{
    TRY(parse_conjunction(parser, result));
    while (accept_token(parser, "or") || accept_token(parser, "||")) {
        node_t right = NULL;
        TRY(parse_conjunction(parser, &right));
        TRY(join(&parser->builder, false, *result, right, result));
    }
    return NULL;
}
