// Moves and conversions, a lane at a time.
#include <math.h>

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/families.h"
#include "engine/ops/float.h"
#include "engine/simd/rows.h"

static uint64_t move(const struct op *op, struct lane *lane)
{
    return lane->a;
}

static uint64_t pack(const struct op *op, struct lane *lane)
{
    const uint64_t parts[] = {lane->a, lane->b, lane->c, lane->d};
    uint64_t whole = 0;
    for (unsigned i = 0; i < op->arg_count - 1U; i++)
        whole |= low_bits(parts[i], op->part_bits) << i * op->part_bits;
    return whole;
}

static uint64_t unpack(const struct op *op, struct lane *lane)
{
    for (unsigned i = 1; i < op->result_count; i++)
        lane->more[i - 1] = low_bits(lane->a >> i * op->part_bits, op->part_bits);
    return low_bits(lane->a, op->part_bits);
}

// Double-precision libraries and shuffles split and join 64-bit values all the time.
static const struct op *join_halves(struct warp *warp, const struct op *op, uint32_t lanes)
{
    _Alignas(64) uint64_t whole[WARP_SIZE];
    const uint32_t *low = row(warp, op->arg[1]);
    const uint32_t *high = row(warp, op->arg[2]);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        whole[lane] = (uint64_t)high[lane] << 32 | low[lane];
    rows_accesses()->copy(row(warp, op->arg[0]), whole, WIDTH_64, lanes);
    return op + 1;
}

static const struct op *split_halves(struct warp *warp, const struct op *op, uint32_t lanes)
{
    _Alignas(64) uint32_t low[WARP_SIZE], high[WARP_SIZE];
    const uint64_t *whole = row(warp, op->arg[2]);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        low[lane] = (uint32_t)whole[lane];
        high[lane] = (uint32_t)(whole[lane] >> 32);
    }
    rows_accesses()->copy(row(warp, op->arg[0]), low, WIDTH_32, lanes);
    rows_accesses()->copy(row(warp, op->arg[1]), high, WIDTH_32, lanes);
    return op + 1;
}

static void emit_unpack(struct decoder *decoder, const struct ptx_operand *to, const struct ptx_operand *from,
                        enum ptx_type type)
{
    add_results(decoder, to, to->part_count, PTX_B32);
    add_source(decoder, from, type);
    if (decoder->op.part_bits == 32)
        emit_lanewise_as(decoder, OP_COMPUTE, split_halves, unpack);
    else
        emit_lanewise(decoder, unpack);
}

static void emit_pack(struct decoder *decoder, const struct ptx_operand *to, const struct ptx_operand *from,
                      enum ptx_type type)
{
    add_result(decoder, to, type);
    add_sources(decoder, from, from->part_count, PTX_B32);
    if (decoder->op.part_bits == 32)
        emit_lanewise_as(decoder, OP_COMPUTE, join_halves, pack);
    else
        emit_lanewise(decoder, pack);
}

// A move of one value, which is split into parts or made of them if an operand is a vector.
static void emit_move(struct decoder *decoder, const struct ptx_operand *to, const struct ptx_operand *from,
                      enum ptx_type type)
{
    const struct ptx_operand *vector = to->kind == PTX_OPERAND_VECTOR ? to : from;
    if (vector->kind != PTX_OPERAND_VECTOR || vector->part_count == 1) {
        add_results(decoder, to, 1, type);
        add_sources(decoder, from, 1, type);
        emit_lanewise(decoder, move);
        return;
    }
    if (vector->part_count != 2 && vector->part_count != 4) {
        refuse(decoder, "it splits a value into %u parts", vector->part_count);
        return;
    }

    decoder->op.part_bits = (uint8_t)(ptx_type_bits(type) / vector->part_count);
    if (vector == to)
        emit_unpack(decoder, to, from, type);
    else
        emit_pack(decoder, to, from, type);
}

// The half of a 128-bit value that is given as four words is a pair of them.
static struct ptx_operand moved_part(struct decoder *decoder, const struct ptx_operand *whole, unsigned count,
                                     unsigned index)
{
    if (count == 2 && whole->kind == PTX_OPERAND_VECTOR && whole->part_count == 4)
        return (struct ptx_operand){
            .kind = PTX_OPERAND_VECTOR, .parts = whole->parts + (index ? 2 : 0), .part_count = 2};
    return *element_at(decoder, whole, count, index);
}

static void decode_move(struct decoder *decoder, int unused)
{
    enum ptx_type type;
    unsigned count = take_elements(decoder, &type);
    for (unsigned i = 0; i < count; i++) {
        struct ptx_operand to = moved_part(decoder, operand_at(decoder, 0), count, i);
        struct ptx_operand from = moved_part(decoder, operand_at(decoder, 1), count, i);
        emit_move(decoder, &to, &from, type);
    }
}

static uint64_t saturate(enum ptx_type type, wide_t value)
{
    return (uint64_t)saturate_bits(value, ptx_type_bits(type), ptx_type_is_signed(type));
}

static uint64_t integer_to_integer(const struct op *op, struct lane *lane)
{
    wide_t value = integer_of(op->source_type, lane->a);
    return op->math_mode & MODE_SATURATE ? saturate(op->type, value) : extend(op->type, (uint64_t)value);
}

// .ftz concerns single precision only, and not a subnormal that is rounded to half precision.
static uint32_t mode_for(const struct op *op, enum ptx_type type)
{
    return type == PTX_F32 && op->type != PTX_F16 ? op->math_mode : op->math_mode & ~(uint32_t)MODE_FTZ;
}

// The processor does this under the op's rounding. Zero is apart because, when it rounds down, some compilers' code
// for an unsigned conversion gives it a minus sign.
static double integer_to_double(wide_t value)
{
    if (value < 0)
        return (double)(int64_t)value;
    return value ? (double)(uint64_t)value : 0;
}

static uint64_t integer_to_float(const struct op *op, struct lane *lane)
{
    wide_t value = integer_of(op->source_type, lane->a);
    if (op->type == PTX_F64)
        return float_encode(PTX_F64, integer_to_double(value), op->math_mode);

    uint64_t magnitude = (uint64_t)(value < 0 ? -value : value);
    if (magnitude >> 53) // Rounded to odd, it fits a double and still rounds right.
        magnitude = (magnitude & ~UINT64_C(0x7ff)) | (magnitude & 0x7ff ? 0x800 : 0);
    return float_encode(op->type, value < 0 ? -(double)magnitude : (double)magnitude, mode_for(op, op->type));
}

// A float source's value, which .rni and its relatives round to a whole number.
static double source_of(const struct op *op, uint64_t bits)
{
    enum ptx_type type = element_type(op->source_type);
    double value = float_decode(type, bits, mode_for(op, type));
    if (!(op->math_mode & MODE_TO_INTEGER))
        return value;
    static double (*const round_by[])(double) = {
        [ROUND_NEAREST] = nearbyint, [ROUND_ZERO] = trunc, [ROUND_DOWN] = floor, [ROUND_UP] = ceil};
    return round_by[op->math_mode & MODE_ROUNDING](value);
}

// A NaN gives zero, or the top bit alone if either type has 64 bits.
static uint64_t float_to_integer(const struct op *op, struct lane *lane)
{
    double value = source_of(op, lane->a);
    unsigned bits = ptx_type_bits(op->type);
    if (isnan(value))
        return op->source_type == PTX_F64 || bits == 64 ? extend(op->type, UINT64_C(1) << (bits - 1)) : 0;
    return saturate(op->type, (wide_t)MAX(MIN(value, 0x1p65), -0x1p65));
}

static uint64_t narrow_double_nan(enum ptx_type to, uint64_t bits)
{
    uint32_t single = float_bits((float)double_from_bits(bits));
    if (to == PTX_F32)
        return single;
    if (to == PTX_BF16)
        return single >> 16;
    return (single >> 16 & 0xfc00) | (single >> 13 & 0x3ff);
}

// The conversions that keep a NaN's sign and payload. The others give the canonical one.
static bool converts_nan(const struct op *op, uint64_t bits, uint64_t *result)
{
    enum ptx_type to = op->type;
    enum ptx_type from = op->source_type;
    if (op->math_mode & (MODE_SATURATE | MODE_TO_INTEGER) || !isnan(float_decode(from, bits, 0)))
        return false;

    if (from == PTX_F64 && to != PTX_F64) {
        *result = narrow_double_nan(to, bits);
    } else if (to == PTX_TF32 && (op->math_mode & MODE_ROUNDING) == ROUND_AWAY) {
        *result = (bits >> 13 << 13) - (op->math_mode & MODE_FINITE ? 1 << 13 : 0);
    } else if (to == PTX_F32 && (from == PTX_F32 || from == PTX_BF16) && !(op->math_mode & MODE_FTZ)) {
        *result = bits << (32 - ptx_type_bits(from));
    } else {
        return false;
    }
    return true;
}

static uint64_t float_to_float(const struct op *op, struct lane *lane)
{
    enum ptx_type to = element_type(op->type);
    enum ptx_type from = element_type(op->source_type);
    uint32_t mode = mode_for(op, to);
    if (to == op->type) {
        uint64_t nan;
        return converts_nan(op, lane->a, &nan) ? nan : float_encode(to, source_of(op, lane->a), mode);
    }

    // The result is a pair, which is made from two sources or from another pair.
    bool has_two_sources = from == op->source_type;
    uint64_t high = has_two_sources ? lane->a : lane->a >> ptx_type_bits(from);
    uint64_t low = has_two_sources ? lane->b : lane->a;
    return float_encode(to, source_of(op, high), mode) << ptx_type_bits(to) |
           float_encode(to, source_of(op, low), mode);
}

static uint64_t saturate_and_pack(const struct op *op, struct lane *lane)
{
    unsigned bits = ptx_type_bits(op->type);
    uint64_t high = low_bits(saturate(op->type, (int32_t)lane->a), bits);
    return (lane->c << bits | high) << bits | low_bits(saturate(op->type, (int32_t)lane->b), bits);
}

static scalar_fn *conversion_between(enum ptx_type from, enum ptx_type to)
{
    if (ptx_type_is_float(from))
        return ptx_type_is_float(to) ? float_to_float : float_to_integer;
    return ptx_type_is_float(to) ? integer_to_float : integer_to_integer;
}

static void decode_convert(struct decoder *decoder, int unused)
{
    enum ptx_type to = take_type(decoder);
    enum ptx_type from = take_type(decoder);
    decoder->op.type = to;
    decoder->op.source_type = from;
    take_flag(decoder, "sat", MODE_SATURATE);

    if (take(decoder, "pack")) {
        size_t count = take(decoder, "b32") ? 4 : 3;
        emit_scalar(decoder, saturate_and_pack, (enum ptx_type[]){PTX_B32, from, from, PTX_B32}, count);
        return;
    }

    int integer_rounding = take_any(decoder, "rni|rzi|rmi|rpi");
    if (integer_rounding >= 0)
        decoder->op.math_mode |= MODE_TO_INTEGER | (uint32_t)integer_rounding;
    else
        take_rounding(decoder);
    take_flag(decoder, "ftz", MODE_FTZ);
    take_flag(decoder, "relu", MODE_RELU);
    take_flag(decoder, "satfinite", MODE_FINITE);
    if (!ptx_type_is_float(from) && to == PTX_F64 && decoder->op.math_mode & MODE_ROUNDING)
        decoder->op.math_mode |= MODE_HOST_ROUNDING;

    bool has_two_sources = element_type(to) != to && from == PTX_F32;
    emit_scalar(decoder, conversion_between(from, to), (enum ptx_type[]){to, from, from}, has_two_sources ? 3 : 2);
}

static const struct decoder_row rows[] = {
    {PTX_MOV, decode_move},
    {PTX_CVT, decode_convert},
};

FAMILY(convert_family, "Moves and conversions", rows);
