// Evaluates constant expressions as it parses them, by precedence climbing.
#include "ptx/constant.h"

#include <ctype.h>

#include "base/minifloat.h"

enum { DEEPEST_NESTING = 200, WARP_SZ = 32 };

struct ptx_constant {
    enum ptx_operand_kind kind;
    uint64_t bits;
    bool is_unsigned;
};

enum ptx_binary { OR, AND, BIT_OR, BIT_XOR, BIT_AND, EQ, NE, LT, GT, LE, GE, SHL, SHR, ADD, SUB, MUL, DIV, REM };

static const struct {
    const char *spelling;
    int precedence;
} binaries[] = {
    [OR] = {"||", 1},  [AND] = {"&&", 2}, [BIT_OR] = {"|", 3}, [BIT_XOR] = {"^", 4}, [BIT_AND] = {"&", 5},
    [EQ] = {"==", 6},  [NE] = {"!=", 6},  [LT] = {"<", 7},     [GT] = {">", 7},      [LE] = {"<=", 7},
    [GE] = {">=", 7},  [SHL] = {"<<", 8}, [SHR] = {">>", 8},   [ADD] = {"+", 9},     [SUB] = {"-", 9},
    [MUL] = {"*", 10}, [DIV] = {"/", 10}, [REM] = {"%", 10},
};

static struct ptx_constant integer_constant(uint64_t bits, bool is_unsigned)
{
    return (struct ptx_constant){PTX_OPERAND_INTEGER, bits, is_unsigned};
}

static struct ptx_constant double_constant(double value)
{
    return (struct ptx_constant){.kind = PTX_OPERAND_DOUBLE, .bits = double_bits(value)};
}

static struct error *parse_conditional(struct ptx_parser *parser, struct ptx_constant *result);

static double as_double(enum ptx_operand_kind kind, uint64_t bits)
{
    if (kind == PTX_OPERAND_INTEGER)
        return (double)(int64_t)bits;
    return kind == PTX_OPERAND_SINGLE ? float_from_bits(bits) : double_from_bits(bits);
}

// 0f and 0d are followed by the bits of a float and of a double. `end` gets where the number stops.
static struct ptx_constant read_number(struct ptx_token token, char **end)
{
    int prefix = token.text[0] == '0' && token.length > 2 ? tolower((unsigned char)token.text[1]) : 0;
    if (prefix == 'f' || prefix == 'd') {
        enum ptx_operand_kind kind = prefix == 'f' ? PTX_OPERAND_SINGLE : PTX_OPERAND_DOUBLE;
        return (struct ptx_constant){.kind = kind, .bits = strtoull(token.text + 2, end, 16)};
    }

    uint64_t bits = prefix == 'b' ? strtoull(token.text + 2, end, 2) : strtoull(token.text, end, 0);
    bool has_suffix = **end == 'U';
    if (has_suffix)
        *end += 1;
    if (*end == token.text + token.length)
        return integer_constant(bits, has_suffix || bits > INT64_MAX);
    return double_constant(strtod(token.text, end));
}

static struct error *parse_literal(struct ptx_parser *parser, struct ptx_constant *result)
{
    if (parser_accept(parser, "WARP_SZ")) {
        *result = integer_constant(WARP_SZ, false);
        return NULL;
    }
    if (parser->token.kind != TOKEN_NUMBER)
        return parser_error(parser, "a number");

    char *end;
    *result = read_number(parser->token, &end);
    if (end != parser->next)
        return parser_error(parser, "a number");
    parser_advance(parser);
    return NULL;
}

static struct error *parse_unary(struct ptx_parser *parser, struct ptx_constant *result);

// After an opening parenthesis comes an expression or a cast.
static struct error *parse_parenthesised(struct ptx_parser *parser, struct ptx_constant *result)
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

static void apply_unary(char sign, struct ptx_constant *value)
{
    if (sign == '-' && value->kind == PTX_OPERAND_INTEGER)
        value->bits = -value->bits;
    else if (sign == '-')
        value->bits ^= UINT64_C(1) << (value->kind == PTX_OPERAND_SINGLE ? 31 : 63);
    else if (sign == '!')
        *value = integer_constant(!value->bits, false);
    else if (sign == '~')
        *value = integer_constant(~value->bits, true);
}

static struct error *parse_unary(struct ptx_parser *parser, struct ptx_constant *result)
{
    char sign = parser->token.text[0];
    if (parser->token.kind != TOKEN_PUNCTUATION || !strchr("+-!~(", sign))
        return parse_literal(parser, result);

    TRY(parser_descend(parser, DEEPEST_NESTING));
    parser_advance(parser);
    if (sign == '(')
        TRY(parse_parenthesised(parser, result));
    else
        TRY(parse_unary(parser, result));
    parser->depth--;

    apply_unary(sign, result);
    return NULL;
}

static bool is_comparison(enum ptx_binary binary)
{
    return binary >= EQ && binary <= GE;
}

static struct ptx_constant compare(enum ptx_binary binary, bool less, bool equal)
{
    const bool results[] = {
        [EQ] = equal, [NE] = !equal, [LT] = less, [GT] = !less && !equal, [LE] = less || equal, [GE] = !less};
    return integer_constant(results[binary], false);
}

static bool combine_floats(enum ptx_binary binary, struct ptx_constant *left, struct ptx_constant right)
{
    double a = as_double(left->kind, left->bits);
    double b = as_double(right.kind, right.bits);
    if (is_comparison(binary)) {
        *left = compare(binary, a < b, a == b);
        return true;
    }
    if (binary < ADD || binary > DIV)
        return false;

    const double results[] = {[ADD] = a + b, [SUB] = a - b, [MUL] = a * b, [DIV] = a / b};
    *left = double_constant(results[binary]);
    return true;
}

// A divisor has been checked. A remainder is always unsigned.
static uint64_t integer_result(enum ptx_binary binary, uint64_t a, uint64_t b, bool is_unsigned)
{
    if (binary == DIV)
        return is_unsigned ? a / b : (uint64_t)((int64_t)a / (int64_t)b);
    if (binary == REM)
        return a % b;
    if (binary == SHR)
        return is_unsigned ? a >> (b & 63) : (uint64_t)((int64_t)a >> (b & 63));

    const uint64_t results[] = {
        [OR] = a || b,         [AND] = a && b, [BIT_OR] = a | b, [BIT_XOR] = a ^ b, [BIT_AND] = a & b,
        [SHL] = a << (b & 63), [ADD] = a + b,  [SUB] = a - b,    [MUL] = a * b};
    return results[binary];
}

// Replaces `left` with the result. Gives false if there is none.
static bool combine(enum ptx_binary binary, struct ptx_constant *left, struct ptx_constant right)
{
    if (left->kind != PTX_OPERAND_INTEGER || right.kind != PTX_OPERAND_INTEGER)
        return combine_floats(binary, left, right);

    uint64_t a = left->bits;
    uint64_t b = right.bits;
    bool is_shift = binary == SHL || binary == SHR;
    bool is_unsigned = left->is_unsigned || (right.is_unsigned && !is_shift);
    if (is_comparison(binary)) {
        *left = compare(binary, is_unsigned ? a < b : (int64_t)a < (int64_t)b, a == b);
        return true;
    }

    bool quotient_overflows = a == (uint64_t)INT64_MIN && b == UINT64_MAX;
    if ((binary == DIV || binary == REM) && (!b || quotient_overflows))
        return false;
    *left = integer_constant(integer_result(binary, a, b, is_unsigned), is_unsigned);
    return true;
}

static bool find_binary(const struct ptx_parser *parser, enum ptx_binary *binary)
{
    // Nearly every constant is a lone number, so the usual endings are ruled out first.
    if (parser->token.kind != TOKEN_PUNCTUATION || strchr(",;]}", parser->token.text[0]))
        return false;

    for (size_t i = 0; i < COUNT_OF(binaries); i++) {
        if (parser_at(parser, binaries[i].spelling)) {
            *binary = (enum ptx_binary)i;
            return true;
        }
    }
    return false;
}

// Parses operators of at least the `lowest` precedence.
static struct error *parse_binary(struct ptx_parser *parser, int lowest, struct ptx_constant *result)
{
    TRY(parse_unary(parser, result));

    enum ptx_binary binary;
    while (find_binary(parser, &binary) && binaries[binary].precedence >= lowest) {
        parser_advance(parser);
        struct ptx_constant right = {0};
        TRY(parse_binary(parser, binaries[binary].precedence + 1, &right));
        if (!combine(binary, result, right))
            return parser_error(parser, "a constant expression that has a value");
    }
    return NULL;
}

static struct error *parse_conditional(struct ptx_parser *parser, struct ptx_constant *result)
{
    TRY(parse_binary(parser, 1, result));
    if (!parser_accept(parser, "?"))
        return NULL;

    struct ptx_constant if_true = {0}, if_false = {0};
    TRY(parser_descend(parser, DEEPEST_NESTING));
    TRY(parse_conditional(parser, &if_true));
    TRY(parser_expect(parser, ":"));
    TRY(parse_conditional(parser, &if_false));
    parser->depth--;

    *result = result->bits ? if_true : if_false;
    return NULL;
}

struct error *parse_constant(struct ptx_parser *parser, struct ptx_operand *result)
{
    struct ptx_constant constant = {0};
    TRY(parse_conditional(parser, &constant));
    *result = (struct ptx_operand){.kind = constant.kind, .value = (int64_t)constant.bits};
    return NULL;
}

struct error *parse_integer(struct ptx_parser *parser, int64_t *result)
{
    struct ptx_operand constant;
    TRY(parse_constant(parser, &constant));
    *result = constant.value;
    return constant.kind == PTX_OPERAND_INTEGER ? NULL : parser_error(parser, "an integer before this");
}

struct error *parse_offset(struct ptx_parser *parser, int64_t *offset)
{
    if (!parser_at(parser, "+") && !parser_at(parser, "-"))
        return NULL;
    return parse_integer(parser, offset);
}

struct error *parse_count(struct ptx_parser *parser, uint32_t *result)
{
    struct ptx_constant constant = {0};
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
