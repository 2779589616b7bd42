// Lanewise ops: those whose results in each lane depend only on that lane's sources.
//
// A family describes one with a scalar_fn, which computes a single lane and covers every form. That function is the
// definition: the optimiser folds constants with it, and the checkers try values on it. The common spellings also have
// a vector handler in engine/simd/arithmetic.c, which must give the same results.
#pragma once

#include "base/minifloat.h"
#include "engine/lowering/decoder.h"

// An op's `math_mode`.
enum math_mode {
    MODE_ROUNDING = 7, // These bits hold an enum rounding.
    MODE_FTZ = 1 << 3,
    MODE_SATURATE = 1 << 4,
    MODE_RELU = 1 << 5,
    MODE_NAN = 1 << 6,      // min.NaN and max.NaN
    MODE_XOR_SIGN = 1 << 7, // .xorsign, which goes with .abs
    MODE_FINITE = 1 << 8,   // .satfinite
    MODE_APPROXIMATE = 1 << 9,
    MODE_CARRY_IN = 1 << 10,
    MODE_CLAMP = 1 << 11,         // A count of bits stops at 32, and does not wrap.
    MODE_SHIFT_AMOUNT = 1 << 12,  // bfind.shiftamt
    MODE_TO_INTEGER = 1 << 13,    // The rounding is to a whole number.
    MODE_HOST_ROUNDING = 1 << 14, // The scalar function runs with the processor set to the op's rounding.
    MODE_ABSOLUTE = 1 << 15,      // A minimum or a maximum is that of the magnitudes.
    MODE_OUT_OF_BOUNDS = 1 << 16, // fma.oob
};

// These take a modifier into the op's `math_mode`.
void take_flag(struct decoder *decoder, const char *modifier, enum math_mode mode);
void take_clamp(struct decoder *decoder);    // .clamp or .wrap
void take_rounding(struct decoder *decoder); // .rn, .rz, .rm, .rp or .rna

// Sets how the processor rounds on this thread, which must be ROUND_NEAREST again when a handler returns.
void set_host_rounding(enum rounding rounding);

// For an op whose args have been added. It gets the vector handler for the same spelling, if there is one.
void emit_lanewise(struct decoder *decoder, scalar_fn *scalar);
// The same, with a handler that the caller has chosen.
void emit_lanewise_as(struct decoder *decoder, enum op_kind kind, handler_fn *body, scalar_fn *scalar);
// The same, for an op that only copies its source, and extends it if the type is narrower than a row.
void emit_copy(struct decoder *decoder, enum ptx_type type);

// Adds the operands, which are one result and then the sources, with the given types, and emits.
void emit_scalar(struct decoder *decoder, scalar_fn *scalar, const enum ptx_type *types, size_t count);
#define EMIT_SCALAR(decoder, scalar, ...) \
    emit_scalar(decoder, scalar, (enum ptx_type[]){__VA_ARGS__}, COUNT_OF(((enum ptx_type[]){__VA_ARGS__})))

// The low bits of a word, extended to 64.
static inline uint64_t extend_bits(uint64_t word, unsigned bits, bool is_signed)
{
    return is_signed ? (uint64_t)sign_extend(word, bits) : low_bits(word, bits);
}

static inline uint64_t extend(enum ptx_type type, uint64_t word)
{
    return extend_bits(word, ptx_type_bits(type), ptx_type_is_signed(type));
}

// It holds any integer of PTX, signed or not, so that they can be compared and added without overflow.
__extension__ typedef __int128 wide_t;

static inline wide_t integer_of(enum ptx_type type, uint64_t word)
{
    return ptx_type_is_signed(type) ? (wide_t)(int64_t)extend(type, word) : (wide_t)extend(type, word);
}

// The nearest number that an integer of the given size holds.
static inline wide_t saturate_bits(wide_t value, unsigned bits, bool is_signed)
{
    unsigned magnitude_bits = is_signed ? bits - 1 : bits;
    wide_t most = ((wide_t)1 << magnitude_bits) - 1;
    wide_t least = is_signed ? -most - 1 : 0;
    return MAX(MIN(value, most), least);
}
