// Integer arithmetic, a lane at a time.
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/families.h"
#include "engine/ops/float.h"

__extension__ typedef unsigned __int128 unsigned_wide_t;

// Which part of a product is its result. This is the `operation` of a multiplication.
enum product_part { PART_LOW, PART_HIGH, PART_WIDE };
enum product_form { PLAIN, WITH_CARRY, NARROW_24 };

static uint64_t saturate(const struct op *op, wide_t value)
{
    return (uint64_t)saturate_bits(value, ptx_type_bits(op->type), ptx_type_is_signed(op->type));
}

// The carry, which is the last source, goes in and out of an unsigned sum.
static uint64_t sum_with_carry(const struct op *op, struct lane *lane, uint64_t a, uint64_t b, uint64_t carry)
{
    unsigned bits = ptx_type_bits(op->type);
    unsigned_wide_t sum = (unsigned_wide_t)low_bits(a, bits) + low_bits(b, bits) + carry;
    lane->more[0] = (uint64_t)(sum >> bits);
    return (uint64_t)sum;
}

static uint64_t add(const struct op *op, struct lane *lane)
{
    if (op->math_mode & MODE_SATURATE)
        return saturate(op, integer_of(op->type, lane->a) + integer_of(op->type, lane->b));
    return sum_with_carry(op, lane, lane->a, lane->b, lane->c);
}

static uint64_t subtract(const struct op *op, struct lane *lane)
{
    if (op->math_mode & MODE_SATURATE)
        return saturate(op, integer_of(op->type, lane->a) - integer_of(op->type, lane->b));
    // The hardware's flag is the carry of a + ~b + 1, which is set when there is no borrow.
    return sum_with_carry(op, lane, lane->a, ~lane->b, op->math_mode & MODE_CARRY_IN ? lane->c : 1);
}

static uint64_t multiply(const struct op *op, struct lane *lane)
{
    unsigned_wide_t product =
        (unsigned_wide_t)integer_of(op->type, lane->a) * (unsigned_wide_t)integer_of(op->type, lane->b);
    return (uint64_t)(op->operation == PART_HIGH ? product >> ptx_type_bits(op->type) : product);
}

static uint64_t multiply_24(const struct op *op, struct lane *lane)
{
    bool is_signed = ptx_type_is_signed(op->type);
    int64_t product = (int64_t)extend_bits(lane->a, 24, is_signed) * (int64_t)extend_bits(lane->b, 24, is_signed);
    return (uint64_t)(op->operation == PART_HIGH ? product >> 16 : product);
}

static uint64_t accumulate(const struct op *op, struct lane *lane, uint64_t product)
{
    if (op->math_mode & MODE_SATURATE)
        return saturate(op, integer_of(op->type, product) + integer_of(op->type, lane->c));
    if (op->operation == PART_WIDE)
        return product + lane->c;
    return sum_with_carry(op, lane, product, lane->c, lane->d);
}

static uint64_t multiply_add(const struct op *op, struct lane *lane)
{
    return accumulate(op, lane, multiply(op, lane));
}

static uint64_t multiply_add_24(const struct op *op, struct lane *lane)
{
    return accumulate(op, lane, multiply_24(op, lane));
}

// PTX leaves division by zero to the machine, which gives all ones.
static uint64_t divide(const struct op *op, struct lane *lane)
{
    wide_t divisor = integer_of(op->type, lane->b);
    return divisor ? (uint64_t)(integer_of(op->type, lane->a) / divisor) : UINT64_MAX;
}

static uint64_t remainder_of(const struct op *op, struct lane *lane)
{
    wide_t divisor = integer_of(op->type, lane->b);
    return divisor ? (uint64_t)(integer_of(op->type, lane->a) % divisor) : UINT64_MAX;
}

static uint64_t minimum(const struct op *op, struct lane *lane)
{
    wide_t least = MIN(integer_of(op->type, lane->a), integer_of(op->type, lane->b));
    return (uint64_t)(op->math_mode & MODE_RELU ? MAX(least, 0) : least);
}

static uint64_t maximum(const struct op *op, struct lane *lane)
{
    wide_t most = MAX(integer_of(op->type, lane->a), integer_of(op->type, lane->b));
    return (uint64_t)(op->math_mode & MODE_RELU ? MAX(most, 0) : most);
}

static uint64_t absolute(const struct op *op, struct lane *lane)
{
    return integer_of(op->type, lane->a) < 0 ? -lane->a : lane->a;
}

static uint64_t negate(const struct op *op, struct lane *lane)
{
    return -lane->a;
}

static uint64_t absolute_difference(const struct op *op, struct lane *lane)
{
    wide_t difference = integer_of(op->type, lane->a) - integer_of(op->type, lane->b);
    return (uint64_t)(difference < 0 ? -difference : difference) + lane->c;
}

// The `operation` of the instructions whose operands all have one type.
enum simple_operation { ADD, SUBTRACT, MINIMUM, MAXIMUM, DIVIDE, REMAINDER, ABSOLUTE, NEGATE, DIFFERENCE };

static const struct {
    scalar_fn *scalar;
    unsigned source_count;
} simple_operations[] = {
    [ADD] = {add, 2},           [SUBTRACT] = {subtract, 2}, [MINIMUM] = {minimum, 2},
    [MAXIMUM] = {maximum, 2},   [DIVIDE] = {divide, 2},     [REMAINDER] = {remainder_of, 2},
    [ABSOLUTE] = {absolute, 1}, [NEGATE] = {negate, 1},     [DIFFERENCE] = {absolute_difference, 3},
};

// For a packed type, such as .s16x2.
static uint64_t on_elements(const struct op *op, struct lane *lane)
{
    struct op of_element = *op;
    of_element.type = element_type(op->type);
    unsigned bits = ptx_type_bits(of_element.type);
    scalar_fn *scalar = simple_operations[op->operation].scalar;

    uint64_t result = 0;
    for (unsigned shift = 0; shift < ptx_type_bits(op->type); shift += bits) {
        struct lane elements = {.a = lane->a >> shift, .b = lane->b >> shift};
        result |= low_bits(scalar(&of_element, &elements), bits) << shift;
    }
    return result;
}

// The carry flag is a hidden predicate: a second result under .cc, and a last source.
static void emit_with_carry(struct decoder *decoder, scalar_fn *scalar, const enum ptx_type *types, unsigned count)
{
    add_result(decoder, operand_at(decoder, 0), types[0]);
    if (take(decoder, "cc"))
        add_result_value(decoder, decoder->lowering->carry);
    for (unsigned i = 1; i < count; i++)
        add_source(decoder, operand_at(decoder, i), types[i]);
    if (decoder->op.math_mode & MODE_CARRY_IN)
        add_source_value(decoder, decoder->lowering->carry);
    emit_lanewise(decoder, scalar);
}

static void decode_simple(struct decoder *decoder, int operation)
{
    enum ptx_type type = take_type(decoder);
    decoder->op.type = type;
    decoder->op.operation = (uint8_t)operation;

    bool is_sum = operation == ADD || operation == SUBTRACT;
    if (is_sum)
        take_flag(decoder, "sat", MODE_SATURATE);
    else if (operation == MINIMUM || operation == MAXIMUM)
        take_flag(decoder, "relu", MODE_RELU);

    const enum ptx_type types[] = {type, type, type, type};
    unsigned count = 1 + simple_operations[operation].source_count;
    if (element_type(type) != type)
        emit_scalar(decoder, on_elements, types, count);
    else if (is_sum)
        emit_with_carry(decoder, simple_operations[operation].scalar, types, 3);
    else
        emit_scalar(decoder, simple_operations[operation].scalar, types, count);
}

static void decode_with_carry(struct decoder *decoder, int which)
{
    decoder->op.math_mode |= MODE_CARRY_IN;
    decode_simple(decoder, which);
}

static enum ptx_type twice_as_wide(enum ptx_type type)
{
    static const enum ptx_type wider[PTX_TYPE_COUNT] = {
        [PTX_U16] = PTX_U32, [PTX_S16] = PTX_S32, [PTX_U32] = PTX_U64, [PTX_S32] = PTX_S64};
    return wider[type];
}

// Takes the part and the factors' type into the op, and gives the product's type.
static enum ptx_type take_product(struct decoder *decoder)
{
    decoder->op.operation = take_or_first(decoder, "lo|hi|wide");
    decoder->op.type = take_type(decoder);
    return decoder->op.operation == PART_WIDE ? twice_as_wide(decoder->op.type) : decoder->op.type;
}

static void decode_multiply(struct decoder *decoder, int which)
{
    enum ptx_type result = take_product(decoder);
    EMIT_SCALAR(decoder, which == NARROW_24 ? multiply_24 : multiply, result, decoder->op.type, decoder->op.type);
}

static void decode_multiply_add(struct decoder *decoder, int which)
{
    enum ptx_type result = take_product(decoder);
    enum ptx_type type = decoder->op.type;
    take_flag(decoder, "sat", MODE_SATURATE);
    if (which == WITH_CARRY)
        decoder->op.math_mode |= MODE_CARRY_IN;
    emit_with_carry(decoder, which == NARROW_24 ? multiply_add_24 : multiply_add,
                    (enum ptx_type[]){result, type, type, result}, 4);
}

// Multiplies each part of a by a byte of b, from `first_byte` on, and adds the products to c.
static uint64_t dot_product(const struct op *op, const struct lane *lane, unsigned first_byte)
{
    unsigned bits = op->part_bits;
    uint64_t sum = lane->c;
    for (unsigned i = 0; i < 32 / bits; i++) {
        uint64_t a = extend_bits(lane->a >> i * bits, bits, ptx_type_is_signed(op->type));
        uint64_t b = extend_bits(lane->b >> (first_byte + i) * 8, 8, ptx_type_is_signed(op->source_type));
        sum += a * b;
    }
    return sum;
}

static uint64_t dot_product_low(const struct op *op, struct lane *lane)
{
    return dot_product(op, lane, 0);
}

static uint64_t dot_product_high(const struct op *op, struct lane *lane)
{
    return dot_product(op, lane, 2);
}

static void decode_dot_product(struct decoder *decoder, int part_bits)
{
    bool is_high = part_bits == 16 && take_any(decoder, "lo|hi") == 1;
    decoder->op.part_bits = (uint8_t)part_bits;
    decoder->op.type = take_type(decoder);
    decoder->op.source_type = take_type(decoder);
    EMIT_SCALAR(decoder, is_high ? dot_product_high : dot_product_low, PTX_B32, PTX_B32, PTX_B32, PTX_B32);
}

#define CARRYING_TYPES "u32|s32|u64|s64"
#define PACKED_TYPES "u16x2|s16x2|u8x4|s8x4"
#define SUMS INTEGER_TYPES "|" PACKED_TYPES ", cc " CARRYING_TYPES
#define SUMS_WITH_CARRY INTEGER_TYPES ", cc " CARRYING_TYPES
#define PRODUCTS "lo|hi " INTEGER_TYPES ", wide u16|s16|u32|s32"
#define EXTREMES INTEGER_TYPES "|" PACKED_TYPES ", relu s32|s16x2|s8x4"

static const struct decoder_row rows[] = {
    {PTX_ADD, decode_simple, ADD, SUMS ", sat s32|u32|" PACKED_TYPES},
    {PTX_SUB, decode_simple, SUBTRACT, SUMS ", sat s32|u8x4|s8x4"},
    {PTX_ADDC, decode_with_carry, ADD, SUMS_WITH_CARRY},
    {PTX_SUBC, decode_with_carry, SUBTRACT, SUMS_WITH_CARRY},
    {PTX_MUL, decode_multiply, PLAIN, PRODUCTS},
    {PTX_MUL24, decode_multiply, NARROW_24, "lo|hi u32|s32"},
    {PTX_MAD, decode_multiply_add, PLAIN, PRODUCTS ", lo|hi cc " CARRYING_TYPES ", hi sat s32"},
    {PTX_MADC, decode_multiply_add, WITH_CARRY, "lo|hi cc? " CARRYING_TYPES ", lo u16|s16"},
    {PTX_MAD24, decode_multiply_add, NARROW_24, "lo|hi u32|s32, hi sat s32"},
    {PTX_DIV, decode_simple, DIVIDE, INTEGER_TYPES},
    {PTX_REM, decode_simple, REMAINDER, INTEGER_TYPES},
    {PTX_MIN, decode_simple, MINIMUM, EXTREMES},
    {PTX_MAX, decode_simple, MAXIMUM, EXTREMES},
    {PTX_ABS, decode_simple, ABSOLUTE, "s16|s32|s64"},
    {PTX_NEG, decode_simple, NEGATE, "s16|s32|s64|u16x2|s16x2|s8x4"},
    {PTX_SAD, decode_simple, DIFFERENCE, INTEGER_TYPES},
    {PTX_DP4A, decode_dot_product, 8, "u32|s32 u32|s32"},
    {PTX_DP2A, decode_dot_product, 16, "lo|hi u32|s32 u32|s32"},
};

FAMILY(integer_family, "Integer arithmetic", rows);
