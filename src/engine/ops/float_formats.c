// Turns the bits of each floating-point type into a value, and back.
#include "engine/ops/float.h"

#include <math.h>

#include "engine/lowering/scalar.h"

enum { TF32_SPARE_BITS = 13 }; // A .tf32 lies in the upper bits of a word, as an .f32 would.
enum { SCALE_BIAS = 127, LARGEST_SCALE = 0xfe, SCALE_NAN = 0xff };

enum ptx_type element_type(enum ptx_type type)
{
    static const enum ptx_type elements[PTX_TYPE_COUNT] = {
        [PTX_U16X2] = PTX_U16,    [PTX_S16X2] = PTX_S16,   [PTX_U8X4] = PTX_U8,     [PTX_S8X4] = PTX_S8,
        [PTX_F16X2] = PTX_F16,    [PTX_BF16X2] = PTX_BF16, [PTX_F32X2] = PTX_F32,   [PTX_E4M3X2] = PTX_E4M3,
        [PTX_E5M2X2] = PTX_E5M2,  [PTX_E3M2X2] = PTX_E3M2, [PTX_E2M3X2] = PTX_E2M3, [PTX_E2M1X2] = PTX_E2M1,
        [PTX_UE8M0X2] = PTX_UE8M0};
    return elements[type] ? elements[type] : type;
}

static struct float_format format_of(enum ptx_type type)
{
    switch (type) {
    case PTX_F16:
        return FORMAT_F16;
    case PTX_BF16:
        return FORMAT_BF16;
    case PTX_TF32:
        return FORMAT_TF32;
    case PTX_E4M3:
        return FORMAT_E4M3;
    case PTX_E5M2:
        return FORMAT_E5M2;
    case PTX_E3M2:
        return FORMAT_E3M2;
    case PTX_E2M3:
        return FORMAT_E2M3;
    case PTX_E2M1:
        return FORMAT_E2M1;
    default:
        return FORMAT_F32;
    }
}

// A .ue8m0 is a *scale*. It holds only an exponent, so it has no sign and no zero.
static double scale_decode(uint8_t bits)
{
    return bits == SCALE_NAN ? NAN : ldexp(1, bits - SCALE_BIAS);
}

static uint8_t scale_encode(double value, enum rounding rounding, bool saturate)
{
    if (isnan(value))
        return SCALE_NAN;

    // The bounds keep zero and infinity from ilogb.
    double magnitude = MIN(MAX(fabs(value), ldexp(1, -SCALE_BIAS)), ldexp(1, SCALE_NAN - SCALE_BIAS));
    int exponent = ilogb(magnitude);
    if (rounding == ROUND_UP && magnitude > ldexp(1, exponent))
        exponent++;
    return (uint8_t)MIN(exponent + SCALE_BIAS, saturate ? LARGEST_SCALE : SCALE_NAN);
}

// Under MODE_FTZ, turns a subnormal number into a zero of the same sign.
static uint64_t flush(struct float_format format, uint64_t bits, uint32_t math_mode)
{
    bool subnormal = !low_bits(bits >> format.fraction_bits, format.exponent_bits);
    return math_mode & MODE_FTZ && subnormal ? bits >> format.fraction_bits << format.fraction_bits : bits;
}

double float_decode(enum ptx_type type, uint64_t bits, uint32_t math_mode)
{
    if (type == PTX_F64)
        return double_from_bits(bits);
    if (type == PTX_F32)
        return float_from_bits(flush(FORMAT_F32, bits, math_mode));
    if (type == PTX_UE8M0)
        return scale_decode((uint8_t)bits);
    if (type == PTX_UE4M3)
        return fabs(minifloat_decode((uint32_t)bits, FORMAT_E4M3));

    struct float_format format = format_of(type);
    return minifloat_decode((uint32_t)flush(format, type == PTX_TF32 ? bits >> TF32_SPARE_BITS : bits, math_mode),
                            format);
}

static double clamp(double value, uint32_t math_mode)
{
    if (math_mode & MODE_SATURATE)
        return value > 0 ? MIN(value, 1) : 0;
    return math_mode & MODE_RELU && value <= 0 ? 0 : value;
}

// A result is flushed if it would be below the least normal number when rounded to full precision. Doubling it first
// keeps that precision.
static bool is_flushed(double value, struct float_format format, enum rounding rounding)
{
    uint32_t doubled = minifloat_encode(2 * value, format, rounding, false);
    return low_bits(doubled >> format.fraction_bits, format.exponent_bits) < 2;
}

uint64_t float_encode(enum ptx_type type, double value, uint32_t math_mode)
{
    value = clamp(value, math_mode);
    if (type == PTX_F64)
        return double_bits(value);
    if (type == PTX_UE8M0)
        return scale_encode(value, math_mode & MODE_ROUNDING, math_mode & MODE_FINITE);

    struct float_format format = format_of(type);
    if (math_mode & MODE_FTZ && is_flushed(value, format, math_mode & MODE_ROUNDING))
        value = copysign(0, value);
    uint64_t bits = minifloat_encode(value, format, math_mode & MODE_ROUNDING, math_mode & MODE_FINITE);
    return type == PTX_TF32 ? bits << TF32_SPARE_BITS : bits;
}
