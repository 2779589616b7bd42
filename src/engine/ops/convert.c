// Conversions, a lane at a time.
#include <math.h>

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/families.h"
#include "engine/ops/float.h"
#include "engine/ops/move.h"
#include "engine/ops/widening.h"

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

// Each element of a is multiplied by its byte of b.
static uint64_t widen_and_scale(const struct op *op, struct lane *lane)
{
    enum ptx_type to = element_type(op->type);
    unsigned source_bits = ptx_type_bits(element_type(op->source_type));

    uint64_t pair = 0;
    for (unsigned i = 0; i < 2; i++) {
        double value = source_of(op, lane->a >> i * source_bits) * float_decode(PTX_UE8M0, lane->b >> i * 8, 0);
        pair |= float_encode(to, value, op->math_mode) << i * ptx_type_bits(to);
    }
    return pair;
}

// A value rounds away from zero if adding the random bits to the highest of those that it loses gives a carry.
static uint64_t round_at_random(const struct op *op, uint64_t source, uint64_t random)
{
    bool is_half = op->type == PTX_F16X2;
    struct float_format format = is_half ? FORMAT_F16 : FORMAT_BF16;
    int random_bits = FORMAT_F32.fraction_bits - format.fraction_bits;
    double value = source_of(op, source);

    if (isfinite(value) && value != 0) {
        int least_exponent = 2 - (1 << (format.exponent_bits - 1));
        int last_place = MAX(ilogb(value), least_exponent) - format.fraction_bits;
        double addend = ldexp((double)low_bits(random, (unsigned)random_bits), -random_bits);
        value = copysign(ldexp(floor(ldexp(fabs(value), -last_place) + addend), last_place), value);
    }
    return float_encode(element_type(op->type), value, op->math_mode);
}

static uint64_t narrow_at_random(const struct op *op, struct lane *lane)
{
    return round_at_random(op, lane->a, lane->c >> 16) << 16 | round_at_random(op, lane->b, lane->c);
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

static bool is_small_widening(enum ptx_type from, enum ptx_type to)
{
    return ptx_type_is_float(from) && ptx_type_is_float(to) && ptx_type_bits(from) <= 16 && ptx_type_bits(to) == 32;
}

static void emit_small_widening(struct decoder *decoder, enum ptx_type from, enum ptx_type to)
{
    add_result(decoder, operand_at(decoder, 0), to);
    add_source(decoder, operand_at(decoder, 1), from);
    emit_tabulated_conversion(decoder, float_to_float);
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

    if (take(decoder, "scaled::n2::ue8m0"))
        EMIT_SCALAR(decoder, widen_and_scale, to, from, PTX_B16);
    else if (take(decoder, "rs"))
        EMIT_SCALAR(decoder, narrow_at_random, to, from, from, PTX_B32);
    else if (element_type(to) != to && from == PTX_F32)
        EMIT_SCALAR(decoder, float_to_float, to, from, from);
    else if (is_small_widening(from, to))
        emit_small_widening(decoder, from, to);
    else
        EMIT_SCALAR(decoder, conversion_between(from, to), to, from);
}

#define WHOLE_ROUNDINGS "rni|rzi|rmi|rpi"
#define INTEGERS "u8|s8|" INTEGER_TYPES
#define NARROW_PAIRS "e4m3x2|e5m2x2|e3m2x2|e2m3x2|e2m1x2"

// clang-format off
static const char conversion_forms[] =
    // To and from integers.
    INTEGERS " " INTEGERS ", "
    "sat u8 s8|" INTEGER_TYPES ", sat u16 s8|s16|u32|s32|u64|s64, sat u32 s8|s16|s32|u64|s64, sat u64 s8|s16|s32|s64, "
    "sat s8 u8|" INTEGER_TYPES ", sat s16 u16|u32|s32|u64|s64, sat s32 u32|u64|s64, sat s64 u64, "
    "pack sat u16|s16 s32, pack sat u8|s8|u4|s4|u2|s2 s32 b32, "
    WHOLE_ROUNDINGS " ftz? sat? " INTEGERS " f32, "
    WHOLE_ROUNDINGS " sat? " INTEGERS " f16|f64, "
    WHOLE_ROUNDINGS " " INTEGERS " bf16, "
    ROUNDINGS " ftz? sat? f32 " INTEGERS "|f64, "
    ROUNDINGS " sat? f16|f64 " INTEGERS ", "
    ROUNDINGS " bf16 " INTEGERS "|f64, "

    // Between floats of one type, and to a type that holds every value.
    WHOLE_ROUNDINGS "? ftz? sat? f32 f32, "
    WHOLE_ROUNDINGS "? sat? f64 f64, "
    WHOLE_ROUNDINGS "? sat? f16 f16, "
    WHOLE_ROUNDINGS "? bf16 bf16, "
    "ftz? sat? f32 f16, ftz? sat? f64 f32, sat? f64 f16, "
    ROUNDINGS "? ftz? f32 bf16, "
    ROUNDINGS "? f64|f16 bf16, "

    // To a narrower float.
    ROUNDINGS " ftz? sat? f16 f32, "
    ROUNDINGS " sat? f16 f64, "
    ROUNDINGS " ftz? bf16 f32, "
    ROUNDINGS "? bf16 f16, "
    "rn|rz relu? satfinite? f16|bf16|f16x2|bf16x2|tf32 f32, "
    "rna satfinite? tf32 f32, "
    "rs relu? satfinite? f16x2|bf16x2 f32, "

    // Pairs of eight bits or fewer.
    "rn relu? satfinite " NARROW_PAIRS " f32|f16x2|bf16x2, "
    "rn relu? f16x2 " NARROW_PAIRS ", "
    "rn relu? satfinite? scaled::n2::ue8m0? bf16x2 " NARROW_PAIRS ", "
    "rz|rp satfinite? ue8m0x2 f32|bf16x2, "
    "rn bf16x2 ue8m0x2";
// clang-format on

static const struct decoder_row rows[] = {
    {PTX_MOV, decode_move, .forms = MOVE_FORMS},
    {PTX_CVT, decode_convert, .forms = conversion_forms},
};

FAMILY(convert_family, "Moves and conversions", rows);
