// Multiplies a tile a column at a time. Each loop over the rows is free of branches, so that it becomes vector code.
#include "engine/ops/tile_product.h"

#include <math.h>

#include "base/minifloat.h"
#include "engine/lanes.h"
#include "engine/ops/float.h"

#define EACH_ROW(row) for (size_t row = 0; row < TILE_ROWS; row++)

// Terms are taken a batch at a time, with no loop left, so that a running sum stays in a register.
enum { BATCH = 8 };
#define EACH_OF_BATCH(i) _Pragma("GCC unroll 8") for (size_t i = 0; i < BATCH; i++)

enum { MOST_TERMS = TILE_LINE_BYTES, MOST_UNITS = 2 * TILE_LINE_BYTES };
enum { FLOAT_BIAS = 127, FLOAT_FRACTION_BITS = 23, DOUBLE_BIAS = 1023, DOUBLE_FRACTION_BITS = 52 };

// Zero and what is not finite get exponents that still stand out when those of two factors are added.
enum { ZERO_EXPONENT = -1000, INFINITE_EXPONENT = 2000, GREATEST_FINITE_EXPONENT = 500 };

// The bits that terms keep after the point, once they are aligned. Eight-bit floats go through a narrower adder.
enum { WIDE_FRACTION_BITS = 25, NARROW_FRACTION_BITS = 13, LEAST_SUM_EXPONENT = -133 };

// Elements

// The bits of the factors that make one column of sums. Single bits are taken 32 at a time.
struct factor_bits {
    unsigned bits, terms;
    _Alignas(64) tile_column_t a[MOST_TERMS];
    uint32_t b[MOST_TERMS];             // Unless A is sparse, all the rows share these.
    tile_column_t chosen_b[MOST_TERMS]; // If it is, each has its own.
};

static unsigned element_bits(enum ptx_type type)
{
    return type == PTX_B1 ? 32 : ptx_type_bits(type);
}

static inline void unpack_line(const uint8_t *restrict line, unsigned bits, uint32_t *restrict elements)
{
    if (bits == 8) {
        for (unsigned i = 0; i < TILE_LINE_BYTES; i++)
            elements[i] = line[i];
    } else if (bits == 16) {
        for (unsigned i = 0; i < TILE_LINE_BYTES / sizeof(uint16_t); i++)
            elements[i] = ((const uint16_t *)line)[i];
    } else {
        memcpy(elements, line, TILE_LINE_BYTES);
    }
}

static void unpack_a(const struct tile_product *product, struct factor_bits *factors)
{
    unsigned bits = element_bits(product->types.a);
    factors->bits = bits;
    factors->terms = TILE_LINE_BYTES * 8 / bits;
    memset(factors->b, 0, sizeof factors->b);

    EACH_ROW(row) {
        uint32_t elements[MOST_TERMS];
        unpack_line(product->a + (size_t)row * TILE_LINE_BYTES, bits, elements);
        for (unsigned k = 0; k < factors->terms; k++)
            factors->a[k][row] = elements[k];
    }
}

static inline void unpack_b(const struct tile_product *product, size_t column, struct factor_bits *factors)
{
    unsigned bits = factors->bits;
    if (!product->places) {
        unpack_line(product->b + column * TILE_LINE_BYTES, bits, factors->b);
        return;
    }

    uint32_t units[MOST_UNITS];
    unsigned unit_bits = MIN(bits, 16);
    const uint8_t *line = product->b + column * 2 * TILE_LINE_BYTES;
    unpack_line(line, unit_bits, units);
    unpack_line(line + TILE_LINE_BYTES, unit_bits, units + TILE_LINE_BYTES * 8 / unit_bits);

    for (size_t k = 0; k < factors->terms; k++) {
        if (bits == unit_bits) {
            EACH_ROW(row)
                factors->chosen_b[k][row] = units[product->places[k][row]];
        } else { // The two halves of a tf32 are chosen one by one.
            EACH_ROW(row)
                factors->chosen_b[k][row] = units[product->places[2 * k][row]] | units[product->places[2 * k + 1][row]]
                                                                                     << 16;
        }
    }
}

static inline uint32_t b_factor(const struct factor_bits *factors, bool is_sparse, size_t k, size_t row)
{
    return is_sparse ? factors->chosen_b[k][row] : factors->b[k];
}

// Integers

static inline void add_bit_counts(const struct factor_bits *factors, uint32_t *restrict sums)
{
    for (unsigned k = 0; k < factors->terms; k++)
        EACH_ROW(row)
            sums[row] += (uint32_t)__builtin_popcount(factors->a[k][row] & factors->b[k]);
}

static inline void add_bytes(const struct tile_types *types, const struct factor_bits *factors, bool is_sparse,
                             uint32_t *restrict sums)
{
    int32_t a_sign = types->a == PTX_S8 ? 0x80 : 0;
    int32_t b_sign = types->b == PTX_S8 ? 0x80 : 0;
    int32_t totals[TILE_ROWS] = {0};
    for (size_t first = 0; first < MOST_TERMS; first += BATCH) {
        EACH_ROW(row) {
            EACH_OF_BATCH(i) {
                int32_t a = ((int32_t)factors->a[first + i][row] ^ a_sign) - a_sign;
                int32_t b = ((int32_t)b_factor(factors, is_sparse, first + i, row) ^ b_sign) - b_sign;
                totals[row] += a * b;
            }
        }
    }

    int64_t least = types->saturates ? INT32_MIN : INT64_MIN;
    int64_t greatest = types->saturates ? INT32_MAX : INT64_MAX;
    EACH_ROW(row) {
        int64_t sum = (int64_t)(int32_t)sums[row] + totals[row];
        sums[row] = (uint32_t)MAX(MIN(sum, greatest), least);
    }
}

static inline void multiply_integers(const struct tile_product *product, struct factor_bits *factors,
                                     tile_column_t *sums)
{
    for (unsigned column = 0; column < product->columns; column++) {
        unpack_b(product, column, factors);
        if (product->types.a == PTX_B1)
            add_bit_counts(factors, sums[column]);
        else if (product->places)
            add_bytes(&product->types, factors, true, sums[column]);
        else
            add_bytes(&product->types, factors, false, sums[column]);
    }
}

// Floats

// How to take the floats of one type apart. A tf32 lies in the upper bits of its word.
struct float_fields {
    unsigned sign_bit, fraction_bits;
    int32_t bias;
    int32_t first_infinite; // The least magnitude that is not finite.
    unsigned unused_bits;
};

static const struct float_fields fields_of_type[PTX_TYPE_COUNT] = {
    [PTX_E4M3] = {7, 3, 7, 0x7f},          [PTX_E5M2] = {7, 2, 15, 0x7c},
    [PTX_F16] = {15, 10, 15, 0x7c00},      [PTX_BF16] = {15, 7, 127, 0x7f80},
    [PTX_F32] = {31, 23, 127, 0x7f800000}, [PTX_TF32] = {18, 10, 127, 0x3fc00, .unused_bits = 13},
};

// Each is its significand, which is below 2, times two to its exponent. A subnormal has the least normal exponent.
// They are in the order of their terms, and then of their rows if each row has its own.
struct split_floats {
    _Alignas(64) float significands[MOST_TERMS * TILE_ROWS];
    int32_t exponents[MOST_TERMS * TILE_ROWS];
};

static inline float power_of_two(int32_t exponent)
{
    return float_from_bits((uint32_t)(exponent + FLOAT_BIAS) << FLOAT_FRACTION_BITS);
}

// Splits as many floats as there are rows, into the places from `first` on.
static inline void split(enum ptx_type type, bool negates, const uint32_t *restrict bits,
                         struct split_floats *restrict parts, size_t first)
{
    struct float_fields fields = fields_of_type[type];
    float unit = power_of_two(-(int32_t)fields.fraction_bits);

    EACH_ROW(i) {
        uint32_t used = bits[i] >> fields.unused_bits;
        int32_t magnitude = (int32_t)(used & ((1U << fields.sign_bit) - 1));
        int32_t biased = MAX(magnitude >> fields.fraction_bits, 1);
        int32_t units = magnitude - ((biased - 1) << fields.fraction_bits);
        uint32_t sign = (used >> fields.sign_bit ^ negates) << 31;
        parts->significands[first + i] = float_from_bits(float_bits((float)units * unit) | sign);

        int32_t exponent = magnitude ? biased - fields.bias : ZERO_EXPONENT;
        parts->exponents[first + i] = magnitude < fields.first_infinite ? exponent : INFINITE_EXPONENT;
    }
}

struct float_terms {
    unsigned count;
    int32_t fraction_bits;
    struct split_floats a, b, c;
};

struct float_totals {
    _Alignas(64) double values[TILE_ROWS];
    int32_t tops[TILE_ROWS]; // The greatest exponent among each one's terms.
};

// Gives a term as a whole number. Its significand is below 4, so from a shift of -2 downwards it is zero.
static inline int32_t align(float significand, int32_t shift)
{
    return (int32_t)(significand * power_of_two(MAX(shift, -2)));
}

static inline void add_terms(const struct float_terms *restrict terms, bool is_sparse,
                             struct float_totals *restrict totals)
{
    const struct split_floats *a = &terms->a;
    const struct split_floats *b = &terms->b;

    _Alignas(64) int32_t tops[TILE_ROWS];
    EACH_ROW(row)
        tops[row] = MAX(terms->c.exponents[row], LEAST_SUM_EXPONENT);
    for (size_t first = 0; first < terms->count; first += BATCH) {
        EACH_ROW(row) {
            EACH_OF_BATCH(i) {
                size_t in_a = (first + i) * TILE_ROWS + row;
                size_t in_b = is_sparse ? in_a : first + i;
                tops[row] = MAX(tops[row], a->exponents[in_a] + b->exponents[in_b]);
            }
        }
    }

    // There are 16 products below 2^27, or 32 far smaller ones, so these do not overflow.
    _Alignas(64) int32_t sums[TILE_ROWS];
    EACH_ROW(row)
        sums[row] = 0;
    for (size_t first = 0; first < terms->count; first += BATCH) {
        EACH_ROW(row) {
            EACH_OF_BATCH(i) {
                size_t in_a = (first + i) * TILE_ROWS + row;
                size_t in_b = is_sparse ? in_a : first + i;
                int32_t shift = terms->fraction_bits - tops[row] + a->exponents[in_a] + b->exponents[in_b];
                sums[row] += align(a->significands[in_a] * b->significands[in_b], shift);
            }
        }
    }

    EACH_ROW(row) {
        int32_t unit = tops[row] - terms->fraction_bits;
        double total = (double)sums[row] + align(terms->c.significands[row], terms->c.exponents[row] - unit);
        totals->values[row] = total * double_from_bits((uint64_t)(unit + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
        totals->tops[row] = tops[row];
    }
}

// Gives whether any sum is so small that it may be subnormal, for which this rounds where it should cut.
static inline bool cut_to_floats(const struct float_totals *restrict totals, int32_t fraction_bits,
                                 uint32_t *restrict sums)
{
    uint64_t kept = UINT64_MAX << (DOUBLE_FRACTION_BITS - MIN(fraction_bits, FLOAT_FRACTION_BITS));
    uint32_t has_tiny = 0;

    EACH_ROW(row) {
        sums[row] = float_bits((float)double_from_bits(double_bits(totals->values[row]) & kept));
        has_tiny |= (totals->tops[row] - fraction_bits <= -FLOAT_BIAS) & (totals->values[row] != 0);
    }
    return has_tiny;
}

// Adding a large power of two has the processor round to the half's last place, and leaves the count of those places in
// the low bits. A zero is never negative.
static inline void round_to_halves(const struct float_totals *restrict totals, uint32_t *restrict sums)
{
    enum { HALF_FRACTION_BITS = 10, LEAST_HALF = DOUBLE_BIAS - 14, HALF_INFINITY = 0x7c00, HALF_SIGN = 0x8000 };

    EACH_ROW(row) {
        double magnitude = fabs(totals->values[row]);
        uint32_t exponent = MAX((uint32_t)(double_bits(magnitude) >> DOUBLE_FRACTION_BITS), LEAST_HALF);
        uint64_t large = (uint64_t)(exponent + DOUBLE_FRACTION_BITS - HALF_FRACTION_BITS) << DOUBLE_FRACTION_BITS;
        uint32_t places = (uint32_t)double_bits(magnitude + double_from_bits(large));

        uint32_t half = MIN(((exponent - LEAST_HALF) << HALF_FRACTION_BITS) + places, HALF_INFINITY);
        uint32_t sign = (uint32_t)(double_bits(totals->values[row]) >> 48) & HALF_SIGN;
        sums[row] = half ? half | sign : 0;
    }
}

static inline bool has_infinite_term(const struct float_totals *totals)
{
    int32_t top = 0;
    EACH_ROW(row)
        top = MAX(top, totals->tops[row]);
    return top > GREATEST_FINITE_EXPONENT;
}

// Ordinary arithmetic gives the right infinity or NaN.
static uint32_t infinite_sum(const struct tile_product *product, const struct factor_bits *factors, size_t row,
                             uint32_t c)
{
    const struct tile_types *types = &product->types;
    double sum = float_decode(types->c, c, 0);
    for (unsigned k = 0; k < factors->terms; k++) {
        double term = float_decode(types->a, factors->a[k][row], 0) *
                      float_decode(types->b, b_factor(factors, product->places, k, row), 0);
        sum += types->negates ? -term : term;
    }
    return (uint32_t)float_encode(types->d, sum, 0);
}

static uint32_t subnormal_float(double total, int32_t fraction_bits)
{
    unsigned dropped = (unsigned)MAX(FLOAT_FRACTION_BITS - fraction_bits, 0);
    uint32_t magnitude = (uint32_t)float_encode(PTX_F32, fabs(total), ROUND_ZERO) >> dropped << dropped;
    return magnitude && total < 0 ? magnitude | 1U << 31 : magnitude;
}

static inline void finish_column(const struct tile_product *product, const struct factor_bits *factors,
                                 const struct float_totals *totals, int32_t fraction_bits, uint32_t *sums)
{
    tile_column_t results;
    if (product->types.d == PTX_F16) {
        round_to_halves(totals, results);
    } else if (cut_to_floats(totals, fraction_bits, results)) {
        EACH_ROW(row)
            if (fabs(totals->values[row]) < 0x1p-126)
                results[row] = subnormal_float(totals->values[row], fraction_bits);
    }

    if (has_infinite_term(totals)) {
        EACH_ROW(row)
            if (totals->tops[row] > GREATEST_FINITE_EXPONENT)
                results[row] = infinite_sum(product, factors, row, sums[row]);
    }
    memcpy(sums, results, sizeof results);
}

static inline void multiply_floats(const struct tile_product *product, struct factor_bits *factors, tile_column_t *sums)
{
    const struct tile_types *types = &product->types;
    struct float_terms terms;
    terms.count = factors->terms;
    terms.fraction_bits = factors->terms == MOST_TERMS ? NARROW_FRACTION_BITS : WIDE_FRACTION_BITS;
    for (unsigned k = 0; k < terms.count; k++)
        split(types->a, types->negates, factors->a[k], &terms.a, (size_t)k * TILE_ROWS);

    for (unsigned column = 0; column < product->columns; column++) {
        struct float_totals totals;
        unpack_b(product, column, factors);
        split(types->c, false, sums[column], &terms.c, 0);

        if (product->places) {
            for (unsigned k = 0; k < terms.count; k++)
                split(types->b, false, factors->chosen_b[k], &terms.b, (size_t)k * TILE_ROWS);
            add_terms(&terms, true, &totals);
        } else {
            for (unsigned k = 0; k < terms.count; k += TILE_ROWS)
                split(types->b, false, &factors->b[k], &terms.b, k);
            add_terms(&terms, false, &totals);
        }
        finish_column(product, factors, &totals, terms.fraction_bits, sums[column]);
    }
}

VECTORIZED static void multiply_columns(const struct tile_product *product, struct factor_bits *factors,
                                        tile_column_t *sums)
{
    if (product->types.d == PTX_S32)
        multiply_integers(product, factors, sums);
    else
        multiply_floats(product, factors, sums);
}

void tile_multiply(const struct tile_product *product, tile_column_t *sums)
{
    struct factor_bits factors;
    unpack_a(product, &factors);
    multiply_columns(product, &factors, sums);
}
