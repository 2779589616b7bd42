// Multiplies matrices. The order and the rounding of the sums match the results recorded on a GPU.
#include "engine/ops/products.h"

#include <math.h>

#include "engine/lowering/scalar.h"
#include "engine/ops/float.h"

// Zero and what is not finite get exponents that still stand out when those of two factors are added.
enum { ZERO_EXPONENT = -1000, INFINITE_EXPONENT = 2000 };
enum { DOUBLE_BIAS = 1023, DOUBLE_FRACTION_BITS = 52, SUM_FRACTION_BITS = 25, LEAST_SUM_EXPONENT = -133 };
enum { LONGEST_STEP = 16, MOST_LINES = 32, MOST_SUMS = 16 * 16 };

// What the tensor core adds at once from one line. Spare places hold zeros.
struct factors {
    double values[LONGEST_STEP];
    int16_t exponents[LONGEST_STEP]; // As they are stored, so a subnormal number has that of the least normal one.
};

// The same as float_decode, but faster for the common types.
static inline double value_of(enum ptx_type type, uint64_t bits)
{
    enum { HALF_SIGN = 0x8000, HALF_EXPONENT = 0x7c00, HALF_TO_DOUBLE_BIAS = (DOUBLE_BIAS - 15) << 10 };
    uint64_t exponent = bits & HALF_EXPONENT;
    if (type == PTX_F16 && exponent != 0 && exponent != HALF_EXPONENT) // Its fields move to a double's places.
        return double_from_bits((bits & HALF_SIGN) << 48 | ((bits & (HALF_SIGN - 1)) + HALF_TO_DOUBLE_BIAS) << 42);

    if (type == PTX_F32)
        return float_from_bits(bits);
    if (type == PTX_BF16)
        return float_from_bits(bits << 16);
    return float_decode(type, bits, 0);
}

static inline int exponent_of(enum ptx_type type, double value)
{
    int least = type == PTX_F16 || type == PTX_E5M2 || type == PTX_E4M3 ? -14 : -126;
    if (value == 0)
        return ZERO_EXPONENT;
    if (!isfinite(value))
        return INFINITE_EXPONENT;
    return MAX((int)(double_bits(value) >> DOUBLE_FRACTION_BITS & 0x7ff) - DOUBLE_BIAS, least);
}

// Eight-bit floats go through the half-precision unit in two passes, of two from every four.
static void read_factors(const struct fragment *fragment, const uint64_t *elements, unsigned step, unsigned pass,
                         struct factors *factors)
{
    bool in_pairs = ptx_type_bits(fragment->type) == 8;
    for (unsigned line = 0; line < fragment->lines; line++) {
        const uint64_t *of_line = elements + (size_t)line * fragment->length;
        for (unsigned i = 0; i < LONGEST_STEP; i++) {
            unsigned place = in_pairs ? i / 2 * 4 + pass * 2 + i % 2 : pass * step + i;
            double value = i < step ? value_of(fragment->type, of_line[place]) : 0;
            factors[line].values[i] = value;
            factors[line].exponents[i] = (int16_t)exponent_of(fragment->type, value);
        }
    }
}

// A single-precision sum is cut short, unless it overflows, and a half is rounded. A zero is never negative.
static inline uint64_t encode_sum(enum ptx_type type, double sum)
{
    if (type == PTX_F32 && fabs(sum) >= 0x1p-126 && fabs(sum) < 0x1p128)
        return float_bits((float)double_from_bits(double_bits(sum) >> 29 << 29));
    uint64_t bits = float_encode(type, sum, type == PTX_F32 && fabs(sum) < 0x1p128 ? ROUND_ZERO : ROUND_NEAREST);
    return bits == UINT64_C(1) << (ptx_type_bits(type) - 1) ? 0 : bits;
}

// As a Hopper tensor core adds: the products and the addend are aligned to the greatest exponent among them, cut to
// 25 fraction bits and summed exactly. The sum is cut to single precision, or rounded to half.
static inline double add_products(const struct factors *a, const struct factors *b, double c, int c_exponent)
{
    int16_t top = (int16_t)MAX(c_exponent, LEAST_SUM_EXPONENT);
    for (unsigned i = 0; i < LONGEST_STEP; i++)
        top = (int16_t)MAX(top, (int16_t)(a->exponents[i] + b->exponents[i]));

    if (top >= INFINITE_EXPONENT + ZERO_EXPONENT) { // Ordinary arithmetic gives the right infinity or NaN.
        for (unsigned i = 0; i < LONGEST_STEP; i++)
            c += a->values[i] * b->values[i];
        return c;
    }

    double scale = double_from_bits((uint64_t)(DOUBLE_BIAS + SUM_FRACTION_BITS - top) << DOUBLE_FRACTION_BITS);
    int32_t sum = 0; // Each product is below 2^27.
    for (unsigned i = 0; i < LONGEST_STEP; i++)
        sum += (int32_t)(a->values[i] * b->values[i] * scale);
    return ((double)sum + (int32_t)(c * scale)) / scale;
}

// Adds A * B to the sums, a step at a time. They start with the given type, and end with that of D.
static void accumulate_floats(const struct product *product, const uint64_t *a, const uint64_t *b, unsigned step,
                              enum ptx_type type, uint64_t *sums)
{
    struct factors left[MOST_LINES], right[MOST_LINES];
    unsigned columns = product->c.length;
    for (unsigned pass = 0; pass * step < product->a.length; pass++) {
        read_factors(&product->a, a, step, pass, left);
        read_factors(&product->b, b, step, pass, right);

        for (unsigned line = 0; line < product->a.lines; line++) {
            for (unsigned column = 0; column < columns; column++) {
                uint64_t *sum = &sums[line * columns + column];
                double so_far = value_of(type, *sum);
                double total = add_products(&left[line], &right[column], so_far, exponent_of(type, so_far));
                *sum = encode_sum(product->d.type, total);
            }
        }
        type = product->d.type;
    }
}

static void multiply_floats(const struct product *product, const uint64_t *a, const uint64_t *b, uint64_t *c)
{
    unsigned k = product->a.length;
    if (ptx_type_bits(product->a.type) != 8) {
        accumulate_floats(product, a, b, MIN(k, product->step), product->c.type, c);
        return;
    }

    // The products of eight-bit floats are summed before C is added.
    enum ptx_type type = product->d.type;
    uint64_t sums[MOST_SUMS] = {0};
    accumulate_floats(product, a, b, k / 2, type, sums);
    for (unsigned i = 0; i < product->a.lines * product->c.length; i++)
        c[i] = float_encode(type, value_of(type, sums[i]) + value_of(product->c.type, c[i]), 0);
}

// One element of a product of integers or doubles.
static uint64_t dot_exactly(const struct op *op, const uint64_t *a, const uint64_t *b, uint64_t c)
{
    const struct product *product = op->product;
    if (product->a.type == PTX_F64) {
        for (unsigned i = 0; i < product->a.length; i++)
            c = double_bits(fma(double_from_bits(a[i]), double_from_bits(b[i]), double_from_bits(c)));
        return c;
    }

    int64_t sum = (int32_t)c;
    for (unsigned i = 0; i < product->a.length; i++)
        sum += (int64_t)(product->uses_xor ? a[i] ^ b[i] : a[i] * b[i]);
    return (uint64_t)(op->math_mode & MODE_FINITE ? MAX(MIN(sum, INT32_MAX), INT32_MIN) : sum);
}

// Replaces C with D.
static void multiply(const struct op *op, const struct product *product, const uint64_t *a, const uint64_t *b,
                     uint64_t *c)
{
    size_t k = product->a.length, n = product->c.length;
    if (ptx_type_is_float(product->a.type) && product->a.type != PTX_F64)
        multiply_floats(product, a, b, c);
    else
        for (size_t i = 0; i < product->c.lines * n; i++)
            c[i] = dot_exactly(op, a + i / n * k, b + i % n * k, c[i]);
}

struct product_operands {
    uint64_t a[MOST_ELEMENTS], b[MOST_ELEMENTS], c[MOST_SUMS];
};

static bool gather_operands(struct warp *warp, const struct op *op, uint32_t lanes, struct product_operands *operands)
{
    const struct product *product = op->product;
    if (lacks_lanes(warp, op, lanes))
        return false;
    fragment_gather(warp, op, &product->a, operands->a);
    fragment_gather(warp, op, &product->b, operands->b);
    fragment_gather(warp, op, &product->c, operands->c);
    return true;
}

const struct op *run_product(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct product *product = op->product;
    struct product_operands operands;
    if (!gather_operands(warp, op, lanes, &operands))
        return LEAVE;
    multiply(op, product, operands.a, operands.b, operands.c);
    fragment_scatter(warp, op, &product->d, operands.c);
    return op + 1;
}

// A sparse A keeps two of every four units of a row, and the op's last source says which, in two bits each. A unit
// is a byte for the narrow types, and otherwise 16 bits.
static unsigned dense_place(const struct warp *warp, const struct op *op, unsigned line, unsigned place)
{
    const struct product *product = op->product;
    unsigned bits = ptx_type_bits(product->a.type);
    unsigned unit_bits = bits <= 8 ? 8 : 16;
    unsigned unit = place * bits / unit_bits;

    // The two-bit fields for a row are spread over one or more of the four lanes that hold it.
    unsigned holders = product->a.length * bits / unit_bits / 8;
    unsigned holder = unit_bits == 8 ? unit / 16 * 2 + line / 8 : unit / 8;
    unsigned field = unit_bits == 8 ? unit % 16 : unit % 8 + line / 8 * 8;
    unsigned lane = line % 8 * 4 + (product->selector * holders + holder) % 4;

    unsigned kept = lane_get(warp, op->args[op->arg_count - 1], lane) >> field * 2 & 3;
    return ((unit / 2 * 4 + kept) * unit_bits + place * bits % unit_bits) / bits;
}

const struct op *run_sparse_product(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct product *product = op->product;
    struct product_operands operands;
    if (!gather_operands(warp, op, lanes, &operands))
        return LEAVE;

    // Each row of A keeps other places, so it is multiplied by its own choice of B's elements.
    struct product one_row = *product;
    one_row.a.lines = one_row.c.lines = 1;
    one_row.b.length = one_row.a.length;

    size_t k = product->a.length, n = product->c.length;
    uint64_t chosen[MOST_ELEMENTS / 2] = {0};
    for (unsigned line = 0; line < product->a.lines; line++) {
        for (size_t i = 0; i < n * k; i++)
            chosen[i] = operands.b[i / k * 2 * k + dense_place(warp, op, line, (unsigned)(i % k))];
        multiply(op, &one_row, operands.a + line * k, chosen, operands.c + line * n);
    }
    fragment_scatter(warp, op, &product->d, operands.c);
    return op + 1;
}

// mma.m8n8k4 on halves makes four products. Each belongs to four lanes of the low half of the warp, which have lines
// 0 to 3, and to the same four of the high half.
static unsigned quad_lane(unsigned quad, unsigned line, unsigned member)
{
    return line / 4 * 16 + quad * 4 + member % 4;
}

// The lane that holds an element, and which of its elements that is.
struct quad_place {
    unsigned lane, nth;
};

static struct quad_place quad_place(const struct fragment *fragment, unsigned quad, unsigned line, unsigned place)
{
    if (fragment->type == PTX_F32)
        return (struct quad_place){quad_lane(quad, line, (line & 1) | (place & 2)), (place & 5) | (line & 2)};
    if (fragment->transposed)
        return (struct quad_place){quad_lane(quad, line, place), line % 4};
    return (struct quad_place){quad_lane(quad, line, line), place};
}

static float quad_element(const struct warp *warp, const struct op *op, const struct fragment *fragment,
                          struct quad_place at)
{
    unsigned bits = ptx_type_bits(fragment->type);
    uint64_t word = lane_get(warp, op->args[fragment->first_arg + at.nth * bits / 32], at.lane);
    return (float)float_decode(fragment->type, low_bits(word >> at.nth * bits % 32, bits), 0);
}

const struct op *run_quad_products(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct product *product = op->product;
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;

    uint32_t results[8][WARP_SIZE] = {0};
    unsigned bits = ptx_type_bits(product->d.type);
    for (unsigned i = 0; i < 4 * 8 * 8; i++) {
        unsigned quad = i / 64;
        unsigned line = i / 8 % 8;
        unsigned column = i % 8;

        float terms[4];
        float c = quad_element(warp, op, &product->c, quad_place(&product->c, quad, line, column));
        for (unsigned k = 0; k < 4; k++)
            terms[k] = quad_element(warp, op, &product->a, quad_place(&product->a, quad, line, k)) *
                       quad_element(warp, op, &product->b, quad_place(&product->b, quad, column, k));

        // Hopper has no tensor core for this shape, and adds in single precision in these orders.
        float sum = bits == 16 ? c + (terms[0] + terms[1]) + (terms[2] + terms[3])
                               : terms[0] + terms[1] + terms[2] + terms[3] + c;

        struct quad_place at = quad_place(&product->d, quad, line, column);
        results[at.nth * bits / 32][at.lane] |= (uint32_t)float_encode(product->d.type, sum, 0) << at.nth * bits % 32;
    }

    for (unsigned i = 0; i < product->d.register_count; i++)
        memcpy(row(warp, op->args[product->d.first_arg + i]), results[i], sizeof results[i]);
    return op + 1;
}
