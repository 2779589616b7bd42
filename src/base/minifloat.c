#include "base/minifloat.h"

#include <math.h>

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

static int bias_of(struct float_format format)
{
    return (1 << (format.exponent_bits - 1)) - 1;
}

double minifloat_decode(uint32_t bits, struct float_format format)
{
    unsigned width = format.exponent_bits + format.fraction_bits;
    uint64_t magnitude = low_bits(bits, width), fraction = low_bits(bits, format.fraction_bits);
    uint64_t exponent = magnitude >> format.fraction_bits;
    double value;
    if (format.finite_only && magnitude == low_bits(UINT64_MAX, width)) {
        value = NAN;
    } else if (!format.finite_only && exponent == low_bits(UINT64_MAX, format.exponent_bits)) {
        value = fraction ? NAN : INFINITY;
    } else {
        int scale = (int)MAX(exponent, 1) - bias_of(format) - format.fraction_bits;
        value = (double)(fraction | (uint64_t)(exponent != 0) << format.fraction_bits) *
                double_from_bits((uint64_t)(scale + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
    }
    return bits >> width & 1 ? -value : value;
}

static bool rounds_outward(enum rounding rounding, bool negative, uint64_t kept, uint64_t lost, uint64_t half)
{
    switch (rounding) {
    case ROUND_NEAREST:
        return lost > half || (lost == half && kept & 1);
    case ROUND_AWAY:
        return lost >= half;
    case ROUND_DOWN:
        return lost && negative;
    case ROUND_UP:
        return lost && !negative;
    default:
        return false;
    }
}

uint32_t minifloat_encode(double value, struct float_format format, enum rounding rounding, bool saturate)
{
    unsigned width = format.exponent_bits + format.fraction_bits;
    uint32_t all_ones = (uint32_t)low_bits(UINT64_MAX, width);
    if (isnan(value))
        return all_ones;
    bool negative = signbit(value);
    uint32_t sign = (uint32_t)negative << width;
    uint32_t beyond = format.finite_only ? all_ones : all_ones >> format.fraction_bits << format.fraction_bits;
    if (isinf(value))
        return sign | (beyond - saturate);

    uint64_t bits = double_bits(fabs(value)), field = bits >> DOUBLE_FRACTION_BITS;
    uint64_t significand = low_bits(bits, DOUBLE_FRACTION_BITS) | (uint64_t)(field != 0) << DOUBLE_FRACTION_BITS;
    int exponent = (int)field - DOUBLE_BIAS + bias_of(format);
    unsigned shift = (unsigned)MIN(DOUBLE_FRACTION_BITS - format.fraction_bits + MAX(1 - exponent, 0), 62);
    uint64_t kept = significand >> shift;
    kept += rounds_outward(rounding, negative, kept, low_bits(significand, shift), UINT64_C(1) << (shift - 1));
    // The leading one, and any carry out of it, adds to the exponent field.
    uint64_t magnitude = kept + ((uint64_t)MAX(exponent - 1, 0) << format.fraction_bits);
    if (magnitude >= beyond)
        magnitude = beyond - (saturate || !rounds_outward(rounding, negative, 0, 2, 1));
    return sign | (uint32_t)magnitude;
}
