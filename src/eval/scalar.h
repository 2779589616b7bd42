// The two forms of a number or a pointer.
//
// A *scalar* is what expressions compute with. It has 64 bits: an integer is extended by its own sign, and a float of
// any size is held as a double. The *stored* form is the type's own bits, as a register or memory has them.
//
// These functions are inline because evaluate.c calls them in its loops over lanes.
#pragma once

#include <math.h>

#include "symbols/types.h"

// For a float of one or two bytes.
static inline struct float_format small_float_format(const struct type *type)
{
    if (type->size == 1)
        return type->is_brain_float ? FORMAT_E5M2 : FORMAT_E4M3;
    return type->is_brain_float ? FORMAT_BF16 : FORMAT_F16;
}

// Bits beyond the type's size are ignored.
static inline uint64_t scalar_from_stored(const struct type *type, uint64_t stored)
{
    unsigned bits = (unsigned)MAX(type->size, 1) * 8;
    if (type->kind != TYPE_FLOAT || bits == 64)
        return type->is_signed ? (uint64_t)sign_extend(stored, bits) : low_bits(stored, bits);
    if (bits == 32)
        return double_bits(float_from_bits(stored));
    return double_bits(minifloat_decode((uint32_t)low_bits(stored, bits), small_float_format(type)));
}

static inline uint64_t scalar_to_stored(const struct type *type, uint64_t scalar)
{
    if (type->kind != TYPE_FLOAT || type->size == 8)
        return low_bits(scalar, (unsigned)type->size * 8);

    double real = double_from_bits(scalar);
    if (type->size == 4)
        return float_bits((float)real);

    // CUDA's fp8 types saturate, and its 16-bit ones overflow.
    return minifloat_encode(real, small_float_format(type), ROUND_NEAREST, type->size == 1);
}

// As on a GPU, a float beyond an integer type's range becomes the nearest end of that range, and a NaN becomes zero.
static inline uint64_t real_to_integer(const struct type *type, double value)
{
    unsigned bits = (unsigned)MAX(type->size, 4) * 8;
    unsigned magnitude_bits = type->is_signed ? bits - 1 : bits;
    uint64_t largest = low_bits(UINT64_MAX, magnitude_bits);
    double limit = ldexp(1, (int)magnitude_bits);

    if (isnan(value) || (!type->is_signed && value <= 0))
        return 0;
    if (value <= -limit)
        return ~largest;
    if (value >= limit)
        return largest;
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

// Converts as a cast in device code does.
static inline uint64_t scalar_convert(const struct type *to, const struct type *from, uint64_t scalar)
{
    bool from_real = from->kind == TYPE_FLOAT;
    if (to->kind == TYPE_BOOL)
        return from_real ? double_from_bits(scalar) != 0 : scalar != 0;
    if (to->kind != TYPE_FLOAT)
        return scalar_from_stored(to, from_real ? real_to_integer(to, double_from_bits(scalar)) : scalar);

    // An integer goes straight to a float, because by way of a double it would be rounded twice.
    if (!from_real && to->size == 4)
        return double_bits(from->is_signed ? (float)(int64_t)scalar : (float)scalar);
    if (!from_real)
        scalar = double_bits(from->is_signed ? (double)(int64_t)scalar : (double)scalar);
    return scalar_from_stored(to, scalar_to_stored(to, scalar));
}
