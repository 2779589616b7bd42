// Multiplies matrices. The order and the rounding of the sums match the results recorded on a GPU.
#include "engine/ops/products.h"

#include <math.h>

#include "engine/lowering/scalar.h"
#include "engine/ops/float.h"
#include "engine/ops/tile_product.h"

enum { MOST_LINES = 32, MOST_SUMS = 16 * 16 };

// The type in which the tensor core takes factors. Eight-bit floats go through it as halves.
static enum ptx_type factor_type(enum ptx_type type)
{
    return ptx_type_bits(type) == 8 ? PTX_F16 : type;
}

// An e5m2 is the upper byte of a half. The fields of a normal e4m3 only have to move.
static uint64_t widen_to_half(enum ptx_type type, uint64_t bits)
{
    enum { SIGN = 0x80, LEAST_NORMAL = 0x08, NOT_A_NUMBER = 0x7f, BIAS_DIFFERENCE = (15 - 7) << 10 };
    uint64_t magnitude = bits & (SIGN - 1);
    if (type == PTX_E5M2 || !magnitude)
        return bits << 8;
    if (type == PTX_E4M3 && magnitude >= LEAST_NORMAL && magnitude != NOT_A_NUMBER)
        return (bits & SIGN) << 8 | ((magnitude << 7) + BIAS_DIFFERENCE);
    return float_encode(PTX_F16, float_decode(type, bits, 0), 0);
}

// Packs the factors that one pass takes from each line. Of eight-bit floats it takes two from every four.
static void pack_factors(const struct fragment *fragment, const uint64_t *elements, unsigned step, unsigned pass,
                         uint8_t lines[][TILE_LINE_BYTES])
{
    unsigned bits = ptx_type_bits(fragment->type);
    for (size_t line = 0; line < fragment->lines; line++) {
        const uint64_t *of_line = elements + line * fragment->length;
        for (size_t i = 0; i < step; i++) {
            uint64_t factor = of_line[bits == 8 ? i / 2 * 4 + i % 2 + (size_t)pass * 2 : (size_t)pass * step + i];
            if (bits == 8)
                factor = widen_to_half(fragment->type, factor);

            if (bits == 32)
                ((uint32_t *)lines[line])[i] = (uint32_t)factor;
            else
                ((uint16_t *)lines[line])[i] = (uint16_t)factor;
        }
    }
}

// Adds A * B to the sums, a step at a time. They start with the given type, and end with that of D.
static void accumulate_floats(const struct product *product, const uint64_t *a, const uint64_t *b, unsigned step,
                              enum ptx_type type, uint64_t *sums)
{
    // Spare rows and places hold zeros.
    _Alignas(64) uint8_t left[MOST_LINES][TILE_LINE_BYTES] = {0};
    _Alignas(64) uint8_t right[MOST_LINES][TILE_LINE_BYTES] = {0};
    _Alignas(64) tile_column_t tiles[MOST_LINES / TILE_ROWS][MOST_LINES] = {0};
    unsigned columns = product->c.length;
    for (size_t line = 0; line < product->a.lines; line++)
        for (size_t column = 0; column < columns; column++)
            tiles[line / TILE_ROWS][column][line % TILE_ROWS] = (uint32_t)sums[line * columns + column];

    struct tile_types types = {factor_type(product->a.type), factor_type(product->b.type), type, product->d.type};
    for (unsigned pass = 0; pass * step < product->a.length; pass++) {
        pack_factors(&product->a, a, step, pass, left);
        pack_factors(&product->b, b, step, pass, right);
        for (size_t line = 0; line < product->a.lines; line += TILE_ROWS)
            tile_multiply(&(struct tile_product){types, columns, left[line], right[0]}, tiles[line / TILE_ROWS]);
        types.c = types.d;
    }

    for (size_t line = 0; line < product->a.lines; line++)
        for (size_t column = 0; column < columns; column++)
            sums[line * columns + column] = tiles[line / TILE_ROWS][column][line % TILE_ROWS];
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
        c[i] = float_encode(type, float_decode(type, sums[i], 0) + float_decode(product->c.type, c[i], 0), 0);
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

static void trace_factors(struct warp *warp, const struct op *op, const struct tracer *tracer,
                          const struct fragment *fragment)
{
    unsigned bits = ptx_type_bits(fragment->type);
    for (size_t nth = 0; nth < fragment->lines * fragment->length / WARP_SIZE; nth += MAX(8 / bits, 1)) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            unsigned position = fragment->positions[nth * WARP_SIZE + lane];
            struct traced_factor factor = {
                .is_b = fragment->role == MATRIX_B,
                .line = position / fragment->length,
                .start = position % fragment->length * bits / 8,
                .from = fragment_place(op, fragment, lane, nth),
                .size = MAX(bits / 8, 1),
                .type = fragment->type,
            };
            tracer->factor(warp, op, &factor);
        }
    }
}

// The caller adds where the sum is.
static struct traced_sums describe_sum(const struct product *product, unsigned row, unsigned column,
                                       const uint64_t *value)
{
    return (struct traced_sums){
        .row = row,
        .column = column,
        .count = 1,
        .size = ptx_type_bits(product->d.type) / 8,
        .type = product->d.type,
        .old_type = product->c.type,
        .values = value,
        .pairs_integers = product->d.type == PTX_S32 && product->a.length == product->b.length && !product->uses_xor,
    };
}

static void trace_product(struct warp *warp, const struct op *op, const struct tracer *tracer, const uint64_t *sums)
{
    const struct product *product = op->product;
    const struct fragment *d = &product->d;
    trace_factors(warp, op, tracer, &product->a);
    trace_factors(warp, op, tracer, &product->b);

    for (size_t nth = 0; nth < d->lines * d->length / WARP_SIZE; nth++) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            unsigned position = d->positions[nth * WARP_SIZE + lane];
            struct traced_sums sum = describe_sum(product, position / d->length, position % d->length, &sums[position]);
            sum.to = fragment_place(op, d, lane, nth);
            sum.from = fragment_place(op, &product->c, lane, nth);
            tracer->sums(warp, op, &sum);
        }
    }
}

void deliver_sums(struct warp *warp, const struct op *op, const uint64_t *sums)
{
    const struct tracer *tracer = tracer_for(warp, op);
    if (tracer)
        trace_product(warp, op, tracer, sums);
    fragment_scatter(warp, op, &op->product->d, sums);
}

const struct op *run_product(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct product *product = op->product;
    struct product_operands operands;
    if (!gather_operands(warp, op, lanes, &operands))
        return LEAVE;
    multiply(op, product, operands.a, operands.b, operands.c);
    deliver_sums(warp, op, operands.c);
    return op + 1;
}

// The two-bit fields for a row are spread over one or more of the four lanes that hold it.
unsigned dense_unit(const struct sparsity *sparsity, unsigned line, unsigned unit)
{
    unsigned holders = sparsity->units / 8;
    unsigned holder = sparsity->unit_bits == 8 ? unit / 16 * 2 + line / 8 : unit / 8;
    unsigned field = sparsity->unit_bits == 8 ? unit % 16 : unit % 8 + line / 8 * 8;
    unsigned lane = line % 8 * 4 + (sparsity->selector * holders + holder) % 4;
    return unit / 2 * 4 + (sparsity->metadata[lane] >> field * 2 & 3);
}

// The op's last source is the metadata.
static unsigned dense_place(const struct warp *warp, const struct op *op, unsigned line, unsigned place)
{
    const struct product *product = op->product;
    unsigned bits = ptx_type_bits(product->a.type);
    unsigned unit_bits = sparse_unit_bits(product->a.type);
    struct sparsity sparsity = {row(warp, op->args[op->arg_count - 1]), product->selector, unit_bits,
                                product->a.length * bits / unit_bits};

    unsigned unit = dense_unit(&sparsity, line, place * bits / unit_bits);
    return (unit * unit_bits + place * bits % unit_bits) / bits;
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
        for (unsigned place = 0; place < k; place++) {
            const uint64_t *first = operands.b + dense_place(warp, op, line, place);
            for (size_t column = 0; column < n; column++)
                chosen[column * k + place] = first[column * 2 * k];
        }
        multiply(op, &one_row, operands.a + line * k, chosen, operands.c + line * n);
    }
    deliver_sums(warp, op, operands.c);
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

// The tracer sees the four products as one, with 32 rows and 32 columns.
static void trace_quad_factors(struct warp *warp, const struct op *op, const struct tracer *tracer, bool is_b)
{
    const struct fragment *fragment = is_b ? &op->product->b : &op->product->a;
    for (unsigned line = 0; line < 4 * 8; line++) {
        for (unsigned k = 0; k < 4; k++) {
            struct quad_place at = quad_place(fragment, line / 8, line % 8, k);
            struct traced_factor factor = {is_b, line,   k * 2, fragment_place(op, fragment, at.lane, at.nth),
                                           2,    PTX_F16};
            tracer->factor(warp, op, &factor);
        }
    }
}

const struct op *run_quad_products(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct product *product = op->product;
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;

    const struct tracer *tracer = tracer_for(warp, op);
    if (tracer) {
        trace_quad_factors(warp, op, tracer, false);
        trace_quad_factors(warp, op, tracer, true);
    }

    uint32_t results[8][WARP_SIZE] = {0};
    unsigned bits = ptx_type_bits(product->d.type);
    for (unsigned i = 0; i < 4 * 8 * 8; i++) {
        unsigned quad = i / 64;
        unsigned line = i / 8 % 8;
        unsigned column = i % 8;

        float terms[4];
        struct quad_place old = quad_place(&product->c, quad, line, column);
        float c = quad_element(warp, op, &product->c, old);
        for (unsigned k = 0; k < 4; k++)
            terms[k] = quad_element(warp, op, &product->a, quad_place(&product->a, quad, line, k)) *
                       quad_element(warp, op, &product->b, quad_place(&product->b, quad, column, k));

        // Hopper has no tensor core for this shape, and adds in single precision in these orders.
        float sum = bits == 16 ? c + (terms[0] + terms[1]) + (terms[2] + terms[3])
                               : terms[0] + terms[1] + terms[2] + terms[3] + c;

        struct quad_place at = quad_place(&product->d, quad, line, column);
        uint64_t value = float_encode(product->d.type, sum, 0);
        results[at.nth * bits / 32][at.lane] |= (uint32_t)value << at.nth * bits % 32;
        if (!tracer)
            continue;

        struct traced_sums traced = describe_sum(product, quad * 8 + line, quad * 8 + column, &value);
        traced.to = fragment_place(op, &product->d, at.lane, at.nth);
        traced.from = fragment_place(op, &product->c, old.lane, old.nth);
        tracer->sums(warp, op, &traced);
    }

    for (unsigned i = 0; i < product->d.register_count; i++)
        memcpy(row(warp, op->args[product->d.first_arg + i]), results[i], sizeof results[i]);
    return op + 1;
}
