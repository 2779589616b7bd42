#include "base/minifloat.h"

#include <math.h>

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

static int bias_of(struct float_format format)
{
    return (1 << (format.exponent_bits - 1)) - 1;
}

// Decodes the bits below the sign.
static double decode_magnitude(uint64_t magnitude, struct float_format format)
{
    uint64_t fraction = low_bits(magnitude, format.fraction_bits);
    uint64_t exponent = magnitude >> format.fraction_bits;

    if (format.specials == ONE_NAN) {
        if (magnitude == low_bits(UINT64_MAX, format.exponent_bits + format.fraction_bits))
            return NAN;
    } else if (format.specials == INFINITY_AND_NANS && exponent == low_bits(UINT64_MAX, format.exponent_bits)) {
        return fraction ? NAN : INFINITY;
    }

    // A subnormal number has no leading one, and shares the smallest normal number's exponent.
    uint64_t significand = fraction;
    if (exponent)
        significand |= UINT64_C(1) << format.fraction_bits;

    int scale = (int)MAX(exponent, 1) - bias_of(format) - format.fraction_bits;
    double power_of_two = double_from_bits((uint64_t)(scale + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
    return (double)significand * power_of_two;
}

double minifloat_decode(uint32_t bits, struct float_format format)
{
    unsigned sign_position = format.exponent_bits + format.fraction_bits;
    double magnitude = decode_magnitude(low_bits(bits, sign_position), format);
    bool negative = bits >> sign_position & 1;
    return negative ? -magnitude : magnitude;
}

// Whether to round away from zero, given the bits that are kept, those that are lost, and half of the last kept bit.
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

// A rule that rounds toward zero stops at the largest finite value.
static bool overflows_to_infinity(enum rounding rounding, bool negative)
{
    switch (rounding) {
    case ROUND_ZERO:
        return false;
    case ROUND_DOWN:
        return negative;
    case ROUND_UP:
        return !negative;
    default:
        return true;
    }
}

// Returns the exponent and fraction fields of a finite value. The exponent may be too large for the format.
static uint64_t round_magnitude(double value, struct float_format format, enum rounding rounding)
{
    uint64_t bits = double_bits(fabs(value));
    uint64_t exponent_field = bits >> DOUBLE_FRACTION_BITS;
    uint64_t significand = low_bits(bits, DOUBLE_FRACTION_BITS);
    if (exponent_field)
        significand |= UINT64_C(1) << DOUBLE_FRACTION_BITS;

    // A subnormal result loses one more bit for each step below the smallest exponent. The limit keeps the shifts
    // defined, and is large enough to lose every bit.
    enum { LONGEST_SHIFT = 62 };
    int exponent = (int)exponent_field - DOUBLE_BIAS + bias_of(format);
    int subnormal_shift = MAX(1 - exponent, 0);
    unsigned shift = (unsigned)MIN(DOUBLE_FRACTION_BITS - format.fraction_bits + subnormal_shift, LONGEST_SHIFT);

    uint64_t kept = significand >> shift;
    if (rounds_outward(rounding, signbit(value), kept, low_bits(significand, shift), UINT64_C(1) << (shift - 1)))
        kept++;

    // The leading one, and any carry out of it, adds to the exponent field.
    return kept + ((uint64_t)MAX(exponent - 1, 0) << format.fraction_bits);
}

uint32_t minifloat_encode(double value, struct float_format format, enum rounding rounding, bool saturate)
{
    unsigned sign_position = format.exponent_bits + format.fraction_bits;
    uint32_t canonical_nan = (uint32_t)low_bits(UINT64_MAX, sign_position);
    if (isnan(value))
        return canonical_nan;

    // A format that has no infinity overflows to all ones.
    uint32_t infinity = canonical_nan >> format.fraction_bits << format.fraction_bits;
    uint32_t overflow = format.specials == INFINITY_AND_NANS ? infinity : canonical_nan;
    uint32_t largest_finite = format.specials == NO_SPECIALS ? overflow : overflow - 1;

    bool negative = signbit(value);
    uint32_t sign = (uint32_t)negative << sign_position;
    if (isinf(value))
        return sign | (saturate ? largest_finite : overflow);

    uint64_t magnitude = round_magnitude(value, format, rounding);
    if (magnitude <= largest_finite)
        return sign | (uint32_t)magnitude;
    if (saturate || !overflows_to_infinity(rounding, negative))
        return sign | largest_finite;
    return sign | overflow;
}
