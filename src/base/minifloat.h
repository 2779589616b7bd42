// Conversions to and from the small floating-point formats, under every rounding rule.
#pragma once

#include "base/memory.h"

enum rounding { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY };

// Which patterns of a format are not numbers.
enum float_specials {
    INFINITY_AND_NANS, // Those with the greatest exponent, as in IEEE 754.
    ONE_NAN,           // Only that of all ones.
    NO_SPECIALS,
};

struct float_format {
    uint8_t exponent_bits, fraction_bits;
    uint8_t specials; // enum float_specials
};

#define FORMAT_F32 ((struct float_format){8, 23, INFINITY_AND_NANS})
#define FORMAT_TF32 ((struct float_format){8, 10, INFINITY_AND_NANS})
#define FORMAT_F16 ((struct float_format){5, 10, INFINITY_AND_NANS})
#define FORMAT_BF16 ((struct float_format){8, 7, INFINITY_AND_NANS})
#define FORMAT_E5M2 ((struct float_format){5, 2, INFINITY_AND_NANS})
#define FORMAT_E4M3 ((struct float_format){4, 3, ONE_NAN})
#define FORMAT_E3M2 ((struct float_format){3, 2, NO_SPECIALS})
#define FORMAT_E2M3 ((struct float_format){2, 3, NO_SPECIALS})
#define FORMAT_E2M1 ((struct float_format){2, 1, NO_SPECIALS})

double minifloat_decode(uint32_t bits, struct float_format format);
// Every NaN becomes the format's canonical one. With `saturate`, what would be infinite is the largest finite value.
// A format with no specials always saturates, and gives its largest value for a NaN.
uint32_t minifloat_encode(double value, struct float_format format, enum rounding rounding, bool saturate);

static inline float float_from_bits(uint64_t bits)
{
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return value;
}

static inline uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
