// PTX's constant expressions.
#include "base/minifloat.h"
#include "base/text.h"
#include "ptx/parser.h"

struct constant {
    enum ptx_operand_kind kind;
    uint64_t bits;
    bool is_unsigned;
};

enum binary { OR, AND, BIT_OR, BIT_XOR, BIT_AND, EQ, NE, LT, GT, LE, GE, SHL, SHR, ADD, SUB, MUL, DIV, REM };

static const struct {
    const char *spelling;
    int precedence;
} binaries[] = {{"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
                {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};

static struct error *parse_conditional(struct parser *parser, struct constant *result);

static double as_double(enum ptx_operand_kind kind, uint64_t bits)
{
    if (kind == PTX_OPERAND_INTEGER)
        return (double)(int64_t)bits;
    return kind == PTX_OPERAND_SINGLE ? float_from_bits(bits) : double_from_bits(bits);
}

static struct error *parse_literal(struct parser *parser, struct constant *result)
{
    if (parser_accept(parser, "WARP_SZ")) {
        *result = (struct constant){PTX_OPERAND_INTEGER, 32, false};
        return NULL;
    }
    if (parser->token.kind != TOKEN_NUMBER)
        return parser_error(parser, "a number");
    const char *text = parser->token.text;
    int prefix = text[0] == '0' && parser->token.length > 2 ? text[1] | 0x20 : 0;
    char *end;
    *result = (struct constant){.kind = PTX_OPERAND_INTEGER};
    if (prefix == 'f' || prefix == 'd') {
        result->kind = prefix == 'f' ? PTX_OPERAND_SINGLE : PTX_OPERAND_DOUBLE;
        result->bits = strtoull(text + 2, &end, 16);
    } else {
        result->bits = prefix == 'b' ? strtoull(text + 2, &end, 2) : strtoull(text, &end, 0);
        result->is_unsigned = *end == 'U' || result->bits > INT64_MAX;
        end += *end == 'U';
        if (end != parser->next)
            *result = (struct constant){PTX_OPERAND_DOUBLE, double_bits(strtod(text, &end)), false};
    }
    if (end != parser->next)
        return parser_error(parser, "a number");
    parser_advance(parser);
    return NULL;
}

static struct error *parse_unary(struct parser *parser, struct constant *result);

static struct error *parse_parenthesised(struct parser *parser, struct constant *result)
{
    bool to_unsigned = parser_accept(parser, ".u64");
    if (!to_unsigned && !parser_accept(parser, ".s64")) {
        TRY(parse_conditional(parser, result));
        return parser_expect(parser, ")");
    }
    TRY(parser_expect(parser, ")"));
    TRY(parse_unary(parser, result));
    result->is_unsigned = to_unsigned;
    return NULL;
}

static struct error *parse_unary(struct parser *parser, struct constant *result)
{
    char sign = parser->token.text[0];
    if (parser->token.kind != TOKEN_PUNCTUATION || !strchr("+-!~(", sign))
        return parse_literal(parser, result);
    if (++parser->depth > PTX_DEEPEST_NESTING)
        return parser_error(parser, "less nesting");
    parser_advance(parser);
    TRY(sign == '(' ? parse_parenthesised(parser, result) : parse_unary(parser, result));
    parser->depth--;
    if (sign == '-' && result->kind != PTX_OPERAND_INTEGER)
        result->bits ^= UINT64_C(1) << (result->kind == PTX_OPERAND_SINGLE ? 31 : 63);
    else if (sign == '-')
        result->bits = -result->bits;
    else if (sign == '!' || sign == '~')
        *result = (struct constant){PTX_OPERAND_INTEGER, sign == '!' ? !result->bits : ~result->bits, sign == '~'};
    return NULL;
}

static bool order_satisfies(enum binary binary, bool less, bool equal)
{
    const bool results[] = {equal, !equal, less, !less && !equal, less || equal, !less};
    return results[binary - EQ];
}

static bool combine_floats(enum binary binary, struct constant *left, struct constant right)
{
    double a = as_double(left->kind, left->bits), b = as_double(right.kind, right.bits);
    if (binary >= EQ && binary <= GE)
        *left = (struct constant){PTX_OPERAND_INTEGER, order_satisfies(binary, a < b, a == b), false};
    else if (binary >= ADD && binary <= DIV)
        *left = (struct constant){PTX_OPERAND_DOUBLE, double_bits((double[]){a + b, a - b, a * b, a / b}[binary - ADD]),
                                  false};
    else
        return false;
    return true;
}

static bool combine(enum binary binary, struct constant *left, struct constant right)
{
    if (left->kind != PTX_OPERAND_INTEGER || right.kind != PTX_OPERAND_INTEGER)
        return combine_floats(binary, left, right);
    uint64_t a = left->bits, b = right.bits;
    bool is_unsigned = left->is_unsigned || (right.is_unsigned && binary != SHL && binary != SHR);
    if (binary >= EQ && binary <= GE) {
        left->bits = order_satisfies(binary, is_unsigned ? a < b : (int64_t)a < (int64_t)b, a == b);
        is_unsigned = false;
    } else if (binary == DIV || binary == REM) {
        if (!b || (a == (uint64_t)INT64_MIN && b == UINT64_MAX))
            return false;
        left->bits = binary == REM ? a % b : is_unsigned ? a / b : (uint64_t)((int64_t)a / (int64_t)b);
    } else {
        uint64_t shifted = is_unsigned ? a >> (b & 63) : (uint64_t)((int64_t)a >> (b & 63));
        const uint64_t results[] = {
            [OR] = a || b,         [AND] = a && b,  [BIT_OR] = a | b, [BIT_XOR] = a ^ b, [BIT_AND] = a & b,
            [SHL] = a << (b & 63), [SHR] = shifted, [ADD] = a + b,    [SUB] = a - b,     [MUL] = a * b};
        left->bits = results[binary];
    }
    left->is_unsigned = is_unsigned;
    return true;
}

static struct error *parse_binary(struct parser *parser, int lowest, struct constant *result)
{
    TRY(parse_unary(parser, result));
    while (parser->token.kind == TOKEN_PUNCTUATION && !strchr(",;]}", parser->token.text[0])) {
        size_t binary = 0;
        while (binary < COUNT_OF(binaries) && !parser_at(parser, binaries[binary].spelling))
            binary++;
        if (binary == COUNT_OF(binaries) || binaries[binary].precedence < lowest)
            break;
        parser_advance(parser);
        struct constant right = {0};
        TRY(parse_binary(parser, binaries[binary].precedence + 1, &right));
        if (!combine((enum binary)binary, result, right))
            return parser_error(parser, "a constant expression that has a value");
    }
    return NULL;
}

static struct error *parse_conditional(struct parser *parser, struct constant *result)
{
    TRY(parse_binary(parser, 1, result));
    if (!parser_accept(parser, "?"))
        return NULL;
    if (++parser->depth > PTX_DEEPEST_NESTING)
        return parser_error(parser, "less nesting");
    struct constant chosen[2] = {0};
    TRY(parse_conditional(parser, &chosen[1]));
    TRY(parser_expect(parser, ":"));
    TRY(parse_conditional(parser, &chosen[0]));
    parser->depth--;
    *result = chosen[result->bits != 0];
    return NULL;
}

struct error *parse_constant(struct parser *parser, struct ptx_operand *result)
{
    struct constant constant = {0};
    TRY(parse_conditional(parser, &constant));
    *result = (struct ptx_operand){.kind = constant.kind, .value = (int64_t)constant.bits};
    return NULL;
}

struct error *parse_integer(struct parser *parser, int64_t *result)
{
    struct ptx_operand constant;
    TRY(parse_constant(parser, &constant));
    *result = constant.value;
    return constant.kind == PTX_OPERAND_INTEGER ? NULL : parser_error(parser, "an integer before this");
}

struct error *parse_count(struct parser *parser, uint32_t *result)
{
    struct constant constant = {0};
    TRY(parse_literal(parser, &constant));
    *result = (uint32_t)constant.bits;
    bool fits = constant.kind == PTX_OPERAND_INTEGER && constant.bits <= UINT32_MAX;
    return fits ? NULL : parser_error(parser, "a 32-bit count before this");
}

uint64_t ptx_constant_bits(const struct ptx_operand *constant, enum ptx_type type)
{
    uint64_t bits = (uint64_t)constant->value;
    if (type == PTX_F32 && constant->kind != PTX_OPERAND_SINGLE)
        return float_bits((float)as_double(constant->kind, bits));
    if (type == PTX_F64 && constant->kind != PTX_OPERAND_DOUBLE)
        return double_bits(as_double(constant->kind, bits));
    return bits;
}
