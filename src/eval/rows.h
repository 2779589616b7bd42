// Arithmetic on a row of 32 scalars, one for each lane. Only evaluate.c includes this.
//
// The loops cover every lane, so that the compiler makes vector code of them. The functions are in a header because
// VECTORIZED must inline them.
#pragma once

#include "engine/lanes.h"
#include "eval/scalar.h"
#include "eval/tree.h"

#define EVERY(lane) for (unsigned lane = 0; (lane) < WARP_SIZE; (lane)++)

static inline void fill_row(uint64_t *values, uint64_t scalar)
{
    EVERY(lane)
        values[lane] = scalar;
}

// scalar_from_stored for a row. The common types have loops of their own, which vectorise.
static inline void row_from_stored(const struct type *type, uint64_t *values)
{
    if (type->size == 4 && type->kind == TYPE_FLOAT) {
        EVERY(lane)
            values[lane] = double_bits(float_from_bits(values[lane]));
    } else if (type->size == 4 && type->is_signed) {
        EVERY(lane)
            values[lane] = (uint64_t)(int64_t)(int32_t)values[lane];
    } else if (type->size == 4) {
        EVERY(lane)
            values[lane] = (uint32_t)values[lane];
    } else if (type->size < 8) {
        EVERY(lane)
            values[lane] = scalar_from_stored(type, values[lane]);
    }
}

// The same, from a row of 32-bit words.
static inline void row_from_words(const struct type *type, const uint32_t *restrict words, uint64_t *restrict values)
{
    if (type->size == 4 && type->kind == TYPE_FLOAT) {
        EVERY(lane)
            values[lane] = double_bits(float_from_bits(words[lane]));
    } else if (type->size == 4 && type->is_signed) {
        EVERY(lane)
            values[lane] = (uint64_t)(int64_t)(int32_t)words[lane];
    } else {
        EVERY(lane)
            values[lane] = words[lane];
        if (type->size < 4)
            row_from_stored(type, values);
    }
}

// Rounds or wraps results that were computed in 64 bits, so that they are values of the type.
static inline void narrow_row(const struct type *type, uint64_t *values)
{
    if (type->kind == TYPE_FLOAT && type->size == 4) {
        EVERY(lane)
            values[lane] = double_bits((float)double_from_bits(values[lane]));
        return;
    }

    if (type->kind == TYPE_FLOAT && type->size < 8)
        EVERY(lane)
            values[lane] = scalar_to_stored(type, values[lane]);
    row_from_stored(type, values);
}

// scalar_convert for a row.
static inline void convert_row(const struct type *to, const struct type *from, uint32_t lanes, uint64_t *values)
{
    if (from->kind != TYPE_FLOAT && to->kind == TYPE_BOOL) {
        EVERY(lane)
            values[lane] = values[lane] != 0;
    } else if (from->kind != TYPE_FLOAT && to->kind != TYPE_FLOAT) {
        row_from_stored(to, values);
    } else if (from->kind != TYPE_FLOAT && from->size == 4 && from->is_signed) {
        EVERY(lane)
            values[lane] = double_bits((int32_t)values[lane]);
        narrow_row(to, values);
    } else {
        EACH_LANE(lane, lanes)
            values[lane] = scalar_convert(to, from, values[lane]);
    }
}

// The tables below compute `a = a OPERATION b` in every lane.
#define REAL(row) double_from_bits((row)[lane])
#define ON_LANES(value) \
    EVERY(lane) \
        a[lane] = (value); \
    break

static inline void operate_on_reals(enum operation operation, uint64_t *restrict a, const uint64_t *restrict b)
{
    // clang-format off
    switch (operation) {
    case OPERATION_ADD:      ON_LANES(double_bits(REAL(a) + REAL(b)));
    case OPERATION_SUBTRACT: ON_LANES(double_bits(REAL(a) - REAL(b)));
    case OPERATION_MULTIPLY: ON_LANES(double_bits(REAL(a) * REAL(b)));
    case OPERATION_DIVIDE:   ON_LANES(double_bits(REAL(a) / REAL(b)));
    case OPERATION_EQUAL:    ON_LANES(REAL(a) == REAL(b));
    case OPERATION_UNEQUAL:  ON_LANES(REAL(a) != REAL(b));
    case OPERATION_LESS:     ON_LANES(REAL(a) < REAL(b));
    case OPERATION_GREATER:  ON_LANES(REAL(a) > REAL(b));
    case OPERATION_AT_MOST:  ON_LANES(REAL(a) <= REAL(b));
    default:                 ON_LANES(REAL(a) >= REAL(b));
    }
    // clang-format on
}

static inline uint64_t shift_right(uint64_t value, uint64_t count, bool is_signed)
{
    if (is_signed)
        return (uint64_t)((int64_t)value >> MIN(count, 63));
    return count < 64 ? value >> count : 0;
}

// Division can fail, and is not among these.
static inline void operate_on_integers(enum operation operation, bool is_signed, uint64_t *restrict a,
                                       const uint64_t *restrict b)
{
    // With their sign bits flipped, signed numbers compare as unsigned ones do.
    uint64_t bias = is_signed ? UINT64_C(1) << 63 : 0;

    // clang-format off
    switch (operation) {
    case OPERATION_ADD:         ON_LANES(a[lane] + b[lane]);
    case OPERATION_SUBTRACT:    ON_LANES(a[lane] - b[lane]);
    case OPERATION_MULTIPLY:    ON_LANES(a[lane] * b[lane]);
    case OPERATION_AND:         ON_LANES(a[lane] & b[lane]);
    case OPERATION_OR:          ON_LANES(a[lane] | b[lane]);
    case OPERATION_XOR:         ON_LANES(a[lane] ^ b[lane]);
    case OPERATION_SHIFT_LEFT:  ON_LANES(b[lane] < 64 ? a[lane] << b[lane] : 0);
    case OPERATION_SHIFT_RIGHT: ON_LANES(shift_right(a[lane], b[lane], is_signed));
    case OPERATION_EQUAL:       ON_LANES(a[lane] == b[lane]);
    case OPERATION_UNEQUAL:     ON_LANES(a[lane] != b[lane]);
    case OPERATION_LESS:        ON_LANES((a[lane] ^ bias) < (b[lane] ^ bias));
    case OPERATION_GREATER:     ON_LANES((a[lane] ^ bias) > (b[lane] ^ bias));
    case OPERATION_AT_MOST:     ON_LANES((a[lane] ^ bias) <= (b[lane] ^ bias));
    default:                    ON_LANES((a[lane] ^ bias) >= (b[lane] ^ bias));
    }
    // clang-format on
}

static inline uint32_t nonzero_lanes(const uint64_t *values)
{
    // Usually all are zero, and that is the quicker thing to find out.
    uint64_t any = 0;
    EVERY(lane)
        any |= values[lane];
    if (!any)
        return 0;

    uint32_t lanes = 0;
    EVERY(lane)
        lanes |= (uint32_t)(values[lane] != 0) << lane;
    return lanes;
}
