// Moves and conversions, a lane at a time.
#include <math.h>

#include "engine/decoder.h"
#include "engine/simd/rows.h"

__extension__ typedef __int128 wide_t;

static uint64_t move(const struct op *op, struct lane *lane)
{
    return lane->a;
}

static uint64_t pack(const struct op *op, struct lane *lane)
{
    const uint64_t parts[] = {lane->a, lane->b, lane->c, lane->d};
    uint64_t whole = 0;
    for (unsigned i = 0; i < op->arg_count - 1U; i++)
        whole |= low_bits(parts[i], op->variant) << i * op->variant;
    return whole;
}

static uint64_t unpack(const struct op *op, struct lane *lane)
{
    for (unsigned i = 1; i < op->result_count; i++)
        lane->more[i - 1] = low_bits(lane->a >> i * op->variant, op->variant);
    return low_bits(lane->a, op->variant);
}

// Double-precision libraries and shuffles split and join 64-bit values all the time.
static const struct op *join_halves(struct warp *warp, const struct op *op, uint32_t lanes)
{
    _Alignas(64) uint64_t whole[WARP_SIZE];
    const uint32_t *low = row(warp, op->arg[1]), *high = row(warp, op->arg[2]);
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

static void emit_move(struct decoder *decoder, const struct ptx_operand *to, const struct ptx_operand *from,
                      enum ptx_type type)
{
    const struct ptx_operand *vector = to->kind == PTX_OPERAND_VECTOR ? to : from;
    if (vector->kind != PTX_OPERAND_VECTOR || vector->part_count == 1) {
        add_result(decoder, element_at(decoder, to, 1, 0), type);
        add_source(decoder, element_at(decoder, from, 1, 0), type);
        emit_lanewise(decoder, move);
        return;
    }
    if (vector->part_count != 2 && vector->part_count != 4) {
        refuse(decoder, "it splits a value into %u parts", vector->part_count);
        return;
    }
    for (unsigned i = 0; i < (vector == to ? vector->part_count : 1); i++)
        add_result(decoder, vector == to ? &to->parts[i] : to, vector == to ? PTX_B32 : type);
    for (unsigned i = 0; i < (vector == to ? 1 : vector->part_count); i++)
        add_source(decoder, vector == to ? from : &from->parts[i], vector == to ? type : PTX_B32);
    decoder->op.variant = (uint8_t)(ptx_type_bits(type) / vector->part_count);
    decoder->op.scalar = vector == to ? unpack : pack;
    if (decoder->op.variant == 32)
        emit_lanewise_as(decoder, OP_COMPUTE, vector == to ? split_halves : join_halves, decoder->op.scalar);
    else
        emit_lanewise(decoder, decoder->op.scalar);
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
        struct ptx_operand to = moved_part(decoder, operand_at(decoder, 0), count, i),
                           from = moved_part(decoder, operand_at(decoder, 1), count, i);
        emit_move(decoder, &to, &from, type);
    }
}

static wide_t integer_of(enum ptx_type type, uint64_t bits)
{
    return ptx_type_is_signed(type) ? (wide_t)(int64_t)extend(type, bits) : (wide_t)extend(type, bits);
}

static uint64_t saturate(enum ptx_type type, wide_t value)
{
    wide_t most = ((wide_t)1 << (ptx_type_bits(type) - ptx_type_is_signed(type))) - 1;
    wide_t least = ptx_type_is_signed(type) ? -most - 1 : 0;
    return (uint64_t)MAX(MIN(value, most), least);
}

static uint64_t integer_to_integer(const struct op *op, struct lane *lane)
{
    wide_t value = integer_of(op->source_type, lane->a);
    return op->mode & MODE_SATURATE ? saturate(op->type, value) : extend(op->type, (uint64_t)value);
}

// .ftz concerns single precision only, and not a subnormal that is rounded to half precision.
static uint32_t mode_for(const struct op *op, enum ptx_type type)
{
    return type == PTX_F32 && op->type != PTX_F16 ? op->mode : op->mode & ~(uint32_t)MODE_FTZ;
}

static uint64_t integer_to_float(const struct op *op, struct lane *lane)
{
    wide_t value = integer_of(op->source_type, lane->a);
    if (op->type == PTX_F64) // By the processor, under the op's rounding.
        return float_encode(PTX_F64,
                            value < 0 ? (double)(int64_t)value
                            : value   ? (double)(uint64_t)value
                                      : 0,
                            op->mode);
    uint64_t magnitude = (uint64_t)(value < 0 ? -value : value);
    if (magnitude >> 53) // Rounded to odd, it fits a double and still rounds right.
        magnitude = (magnitude & ~UINT64_C(0x7ff)) | (magnitude & 0x7ff ? 0x800 : 0);
    return float_encode(op->type, value < 0 ? -(double)magnitude : (double)magnitude, mode_for(op, op->type));
}

static double source_of(const struct op *op, uint64_t bits)
{
    enum ptx_type type = element_type(op->source_type);
    double value = float_decode(type, bits, mode_for(op, type));
    if (!(op->mode & MODE_TO_INTEGER))
        return value;
    static double (*const round_by[])(double) = {nearbyint, trunc, floor, ceil};
    return round_by[op->mode & 3](value);
}

static uint64_t float_to_integer(const struct op *op, struct lane *lane)
{
    double value = source_of(op, lane->a);
    unsigned bits = ptx_type_bits(op->type);
    if (isnan(value))
        return op->source_type == PTX_F64 || bits == 64 ? extend(op->type, UINT64_C(1) << (bits - 1)) : 0;
    return saturate(op->type, (wide_t)MAX(MIN(value, 0x1p65), -0x1p65));
}

// The conversions that keep a NaN's sign and payload. The others give the canonical one.
static bool converts_nan(const struct op *op, uint64_t bits, uint64_t *result)
{
    enum ptx_type to = op->type, from = op->source_type;
    if (op->mode & (MODE_SATURATE | MODE_TO_INTEGER) || !isnan(float_decode(from, bits, 0)))
        return false;
    if (from == PTX_F64 && to != PTX_F64) {
        uint32_t single = float_bits((float)double_from_bits(bits));
        *result = to == PTX_F32    ? single
                  : to == PTX_BF16 ? single >> 16
                                   : (single >> 16 & 0xfc00) | (single >> 13 & 0x3ff);
    } else if (to == PTX_TF32 && (op->mode & MODE_ROUNDING) == ROUND_AWAY) {
        *result = (bits >> 13 << 13) - (op->mode & MODE_FINITE ? 1 << 13 : 0);
    } else if (to == PTX_F32 && (from == PTX_F32 || from == PTX_BF16) && !(op->mode & MODE_FTZ)) {
        *result = bits << (32 - ptx_type_bits(from));
    } else {
        return false;
    }
    return true;
}

static uint64_t float_to_float(const struct op *op, struct lane *lane)
{
    enum ptx_type type = element_type(op->type), from = element_type(op->source_type);
    uint32_t mode = mode_for(op, type);
    uint64_t nan;
    if (type == op->type)
        return converts_nan(op, lane->a, &nan) ? nan : float_encode(type, source_of(op, lane->a), mode);
    bool two_sources = from == op->source_type;
    uint64_t high = two_sources ? lane->a : lane->a >> ptx_type_bits(from), low = two_sources ? lane->b : lane->a;
    return float_encode(type, source_of(op, high), mode) << ptx_type_bits(type) |
           float_encode(type, source_of(op, low), mode);
}

static uint64_t saturate_and_pack(const struct op *op, struct lane *lane)
{
    unsigned bits = ptx_type_bits(op->type);
    uint64_t high = low_bits(saturate(op->type, (int32_t)lane->a), bits);
    return (lane->c << bits | high) << bits | low_bits(saturate(op->type, (int32_t)lane->b), bits);
}

static void decode_convert(struct decoder *decoder, int unused)
{
    enum ptx_type to = decoder->op.type = take_type(decoder), from = decoder->op.source_type = take_type(decoder);
    take_flag(decoder, "sat", MODE_SATURATE);
    if (take(decoder, "pack")) {
        emit_scalar(decoder, saturate_and_pack, (enum ptx_type[]){PTX_B32, from, from, PTX_B32},
                    take(decoder, "b32") ? 4 : 3);
        return;
    }
    int whole = take_any(decoder, "rni|rzi|rmi|rpi");
    if (whole >= 0)
        decoder->op.mode |= MODE_TO_INTEGER | (uint32_t)whole;
    else
        take_rounding(decoder);
    take_flag(decoder, "ftz", MODE_FTZ);
    take_flag(decoder, "relu", MODE_RELU);
    take_flag(decoder, "satfinite", MODE_FINITE);
    static scalar_fn *const conversions[2][2] = {{integer_to_integer, integer_to_float},
                                                 {float_to_integer, float_to_float}};
    scalar_fn *scalar = conversions[ptx_type_is_float(from)][ptx_type_is_float(to)];
    if (scalar == integer_to_float && to == PTX_F64 && decoder->op.mode & MODE_ROUNDING)
        decoder->op.mode |= MODE_HOST_ROUNDING;
    emit_scalar(decoder, scalar, (enum ptx_type[]){to, from, from}, element_type(to) != to && from == PTX_F32 ? 3 : 2);
}

static const struct mnemonic mnemonics[] = {
    {"mov", decode_move},
    {"cvt", decode_convert},
};

FAMILY(convert_family, "Moves and conversions", mnemonics);
