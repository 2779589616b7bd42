// Integer arithmetic, a lane at a time.
#include "engine/decoder.h"

__extension__ typedef __int128 wide_t;
__extension__ typedef unsigned __int128 unsigned_wide_t;

enum part { PART_LOW, PART_HIGH, PART_WIDE };
enum { PLAIN, WITH_CARRY, NARROW_24 };

static wide_t operand(enum ptx_type type, uint64_t bits)
{
    return ptx_type_is_signed(type) ? (wide_t)(int64_t)extend(type, bits) : (wide_t)extend(type, bits);
}

static uint64_t finish(const struct op *op, wide_t value)
{
    return (uint64_t)(op->mode & MODE_SATURATE ? MAX(MIN(value, INT32_MAX), INT32_MIN) : value);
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
    if (op->mode & MODE_SATURATE)
        return finish(op, operand(op->type, lane->a) + operand(op->type, lane->b));
    return sum_with_carry(op, lane, lane->a, lane->b, lane->c);
}

static uint64_t subtract(const struct op *op, struct lane *lane)
{
    if (op->mode & MODE_SATURATE)
        return finish(op, operand(op->type, lane->a) - operand(op->type, lane->b));
    // The hardware's flag is the carry of a + ~b + 1, which is set when there is no borrow.
    return sum_with_carry(op, lane, lane->a, ~lane->b, op->mode & MODE_CARRY_IN ? lane->c : 1);
}

static uint64_t multiply(const struct op *op, struct lane *lane)
{
    unsigned_wide_t product = (unsigned_wide_t)operand(op->type, lane->a) * (unsigned_wide_t)operand(op->type, lane->b);
    return (uint64_t)(op->variant == PART_HIGH ? product >> ptx_type_bits(op->type) : product);
}

static uint64_t multiply_24(const struct op *op, struct lane *lane)
{
    bool is_signed = ptx_type_is_signed(op->type);
    int64_t a = is_signed ? sign_extend(lane->a, 24) : (int64_t)low_bits(lane->a, 24);
    int64_t b = is_signed ? sign_extend(lane->b, 24) : (int64_t)low_bits(lane->b, 24);
    return (uint64_t)(a * b >> (op->variant == PART_HIGH ? 16 : 0));
}

static uint64_t accumulate(const struct op *op, struct lane *lane, uint64_t product)
{
    if (op->mode & MODE_SATURATE)
        return finish(op, operand(op->type, product) + operand(op->type, lane->c));
    return op->variant == PART_WIDE ? product + lane->c : sum_with_carry(op, lane, product, lane->c, lane->d);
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
    wide_t divisor = operand(op->type, lane->b);
    return divisor ? (uint64_t)(operand(op->type, lane->a) / divisor) : UINT64_MAX;
}

static uint64_t remainder_of(const struct op *op, struct lane *lane)
{
    wide_t divisor = operand(op->type, lane->b);
    return divisor ? (uint64_t)(operand(op->type, lane->a) % divisor) : UINT64_MAX;
}

static uint64_t minimum(const struct op *op, struct lane *lane)
{
    wide_t least = MIN(operand(op->type, lane->a), operand(op->type, lane->b));
    return (uint64_t)(op->mode & MODE_RELU ? MAX(least, 0) : least);
}

static uint64_t maximum(const struct op *op, struct lane *lane)
{
    wide_t most = MAX(operand(op->type, lane->a), operand(op->type, lane->b));
    return (uint64_t)(op->mode & MODE_RELU ? MAX(most, 0) : most);
}

static uint64_t absolute(const struct op *op, struct lane *lane)
{
    return operand(op->type, lane->a) < 0 ? -lane->a : lane->a;
}

static uint64_t negate(const struct op *op, struct lane *lane)
{
    return -lane->a;
}

static uint64_t absolute_difference(const struct op *op, struct lane *lane)
{
    wide_t difference = operand(op->type, lane->a) - operand(op->type, lane->b);
    return (uint64_t)(difference < 0 ? -difference : difference) + lane->c;
}

enum simple { ADD, SUBTRACT, MINIMUM, MAXIMUM, DIVIDE, REMAINDER, ABSOLUTE, NEGATE, DIFFERENCE };
static scalar_fn *const simple_functions[] = {
    add, subtract, minimum, maximum, divide, remainder_of, absolute, negate, absolute_difference};

static uint64_t on_halves(const struct op *op, struct lane *lane)
{
    struct op half = *op;
    half.type = op->type == PTX_S16X2 ? PTX_S16 : PTX_U16;
    uint64_t low = simple_functions[op->variant](&half, &(struct lane){.a = lane->a, .b = lane->b});
    uint64_t high = simple_functions[op->variant](&half, &(struct lane){.a = lane->a >> 16, .b = lane->b >> 16});
    return low_bits(low, 16) | high << 16;
}

// The carry flag is a hidden predicate: a second result under .cc, and a last source.
static void emit_with_carry(struct decoder *decoder, scalar_fn *scalar, const enum ptx_type *types, unsigned count)
{
    add_result(decoder, operand_at(decoder, 0), types[0]);
    if (take(decoder, "cc"))
        add_result_value(decoder, decoder->lowering->carry);
    for (unsigned i = 1; i < count; i++)
        add_source(decoder, operand_at(decoder, i), types[i]);
    if (decoder->op.mode & MODE_CARRY_IN)
        add_source_value(decoder, decoder->lowering->carry);
    emit_lanewise(decoder, scalar);
}

static void decode_simple(struct decoder *decoder, int which)
{
    enum ptx_type type = decoder->op.type = take_type(decoder);
    bool paired = type == PTX_S16X2 || type == PTX_U16X2;
    if (which <= SUBTRACT)
        take_flag(decoder, "sat", MODE_SATURATE);
    else if (which <= MAXIMUM)
        take_flag(decoder, "relu", MODE_RELU);
    decoder->op.variant = (uint8_t)which;
    scalar_fn *scalar = paired ? on_halves : simple_functions[which];
    enum ptx_type types[] = {type, type, type, type};
    if (which <= SUBTRACT && !paired)
        emit_with_carry(decoder, scalar, types, 3);
    else
        emit_scalar(decoder, scalar, types, which == DIFFERENCE ? 4 : which >= ABSOLUTE ? 2 : 3);
}

static void decode_with_carry(struct decoder *decoder, int which)
{
    decoder->op.mode |= MODE_CARRY_IN;
    decode_simple(decoder, which);
}

static enum ptx_type take_product(struct decoder *decoder)
{
    int part = take_any(decoder, "lo|hi|wide");
    enum ptx_type type = decoder->op.type = take_type(decoder);
    decoder->op.variant = (uint8_t)MAX(part, 0);
    if (part == PART_WIDE && (type == PTX_U16 || type == PTX_S16 || type == PTX_U32 || type == PTX_S32))
        return type + 1;
    if (part < 0 || part == PART_WIDE)
        refuse(decoder, "it names no part of the product that its type has");
    return type;
}

static void decode_multiply(struct decoder *decoder, int which)
{
    enum ptx_type result = take_product(decoder);
    EMIT_SCALAR(decoder, which == NARROW_24 ? multiply_24 : multiply, result, decoder->op.type, decoder->op.type);
}

static void decode_multiply_add(struct decoder *decoder, int which)
{
    enum ptx_type result = take_product(decoder), type = decoder->op.type;
    take_flag(decoder, "sat", MODE_SATURATE);
    decoder->op.mode |= which == WITH_CARRY ? MODE_CARRY_IN : 0;
    emit_with_carry(decoder, which == NARROW_24 ? multiply_add_24 : multiply_add,
                    (enum ptx_type[]){result, type, type, result}, 4);
}

static uint64_t dot_product(const struct op *op, struct lane *lane)
{
    unsigned count = op->immediate == 8 ? 4 : 2, bits = (unsigned)op->immediate;
    uint64_t sum = lane->c;
    for (unsigned i = 0; i < count; i++) {
        uint64_t a = lane->a >> i * bits, b = lane->b >> (i + 2 * op->variant) * 8;
        sum += (ptx_type_is_signed(op->type) ? (uint64_t)sign_extend(a, bits) : low_bits(a, bits)) *
               extend(ptx_type_is_signed(op->source_type) ? PTX_S8 : PTX_U8, b);
    }
    return sum;
}

static void decode_dot_product(struct decoder *decoder, int bits)
{
    decoder->op.variant = bits == 16 && take_any(decoder, "lo|hi") == 1;
    decoder->op.type = take_type(decoder);
    decoder->op.source_type = take_type(decoder);
    decoder->op.immediate = bits;
    EMIT_SCALAR(decoder, dot_product, PTX_B32, PTX_B32, PTX_B32, PTX_B32);
}

static const struct mnemonic mnemonics[] = {
    {"add", decode_simple, ADD},
    {"sub", decode_simple, SUBTRACT},
    {"addc", decode_with_carry, ADD},
    {"subc", decode_with_carry, SUBTRACT},
    {"mul", decode_multiply, PLAIN},
    {"mul24", decode_multiply, NARROW_24},
    {"mad", decode_multiply_add, PLAIN},
    {"madc", decode_multiply_add, WITH_CARRY},
    {"mad24", decode_multiply_add, NARROW_24},
    {"div", decode_simple, DIVIDE},
    {"rem", decode_simple, REMAINDER},
    {"min", decode_simple, MINIMUM},
    {"max", decode_simple, MAXIMUM},
    {"abs", decode_simple, ABSOLUTE},
    {"neg", decode_simple, NEGATE},
    {"sad", decode_simple, DIFFERENCE},
    {"dp4a", decode_dot_product, 8},
    {"dp2a", decode_dot_product, 16},
};

FAMILY(integer_family, "Integer arithmetic", mnemonics);
