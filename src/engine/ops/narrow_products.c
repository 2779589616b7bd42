// Multiplies matrices of narrow floats. PTX leaves the rounding open, and no GPU's has been recorded, so each element
// is summed in double precision and then rounded to the nearest.
#include "engine/ops/narrow_products.h"

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/float.h"
#include "engine/ops/products.h"
#include "engine/warp_state.h"

enum { ROWS = 16, COLUMNS = 8, LONGEST_LINE = 64, LANES_PER_LINE = 4 };

// A matrix's scales are three sources: their bytes, which of those is the first, and which lanes of each four count.
enum { SCALE_BYTES, FIRST_SCALE_BYTE, SCALE_LANES, SCALE_SOURCES };

// The fragments of A and B have the types of the elements' containers, so the true ones are here.
struct narrow_product {
    struct product product; // This comes first, so that the op's `product` leads to the whole.
    enum ptx_type a_type, b_type, scale_type;
    unsigned scales_per_line; // Zero without .block_scale.
};

static double value_in(enum ptx_type type, enum ptx_type container, uint64_t bits)
{
    if (type == PTX_E2M1 && container == PTX_U8) // It lies in the middle of its byte.
        bits >>= 2;
    return float_decode(type, bits, 0);
}

// Of each four lanes, one has the scales of a column of B. Two have those of two rows of A, which are eight apart.
static double scale_of(const struct warp *warp, const struct op *op, enum matrix_role role, unsigned line, unsigned run)
{
    const struct narrow_product *narrow = (const struct narrow_product *)op->product;
    if (!narrow->scales_per_line)
        return 1;

    const slot_t *sources = op->args + op->arg_count - (role == MATRIX_A ? 2 * SCALE_SOURCES : SCALE_SOURCES);
    unsigned four = line % COLUMNS * LANES_PER_LINE;
    unsigned chosen = (uint16_t)lane_get(warp, sources[SCALE_LANES], four);
    unsigned lane = four + (role == MATRIX_A ? chosen * 2 + line / COLUMNS : chosen) % LANES_PER_LINE;

    uint64_t byte = (lane_get(warp, sources[FIRST_SCALE_BYTE], lane) + run) % sizeof(uint32_t);
    return float_decode(narrow->scale_type, lane_get(warp, sources[SCALE_BYTES], lane) >> byte * 8, 0);
}

static void read_scaled(const struct warp *warp, const struct op *op, const struct fragment *fragment,
                        enum ptx_type type, double values[][LONGEST_LINE])
{
    const struct narrow_product *narrow = (const struct narrow_product *)op->product;
    unsigned run_length = fragment->length / MAX(narrow->scales_per_line, 1);
    uint64_t elements[ROWS * LONGEST_LINE];
    fragment_gather(warp, op, fragment, elements);

    for (unsigned line = 0; line < fragment->lines; line++) {
        for (unsigned start = 0; start < fragment->length; start += run_length) {
            double scale = scale_of(warp, op, fragment->role, line, start / run_length);
            for (unsigned i = start; i < start + run_length; i++)
                values[line][i] = value_in(type, fragment->type, elements[line * fragment->length + i]) * scale;
        }
    }
}

static const struct op *run_narrow_product(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct narrow_product *narrow = (const struct narrow_product *)op->product;
    const struct product *product = op->product;
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;

    double a[ROWS][LONGEST_LINE] = {0}, b[COLUMNS][LONGEST_LINE] = {0};
    uint64_t sums[ROWS * COLUMNS];
    read_scaled(warp, op, &product->a, narrow->a_type, a);
    read_scaled(warp, op, &product->b, narrow->b_type, b);
    fragment_gather(warp, op, &product->c, sums);

    for (unsigned i = 0; i < ROWS * COLUMNS; i++) {
        double sum = float_decode(product->c.type, sums[i], 0);
        for (unsigned k = 0; k < product->a.length; k++)
            sum += a[i / COLUMNS][k] * b[i % COLUMNS][k];
        sums[i] = float_encode(product->d.type, sum, 0);
    }

    deliver_sums(warp, op, sums);
    return op + 1;
}

static void add_scales(struct decoder *decoder, struct narrow_product *narrow, unsigned usual_count)
{
    enum { SCALES_OF_A = 4, SCALES_OF_B = 6 };
    int stated = take_any(decoder, "scale_vec::1X|scale_vec::2X|scale_vec::4X");
    narrow->scales_per_line = stated < 0 ? usual_count : 1U << stated;
    narrow->scale_type = take_type(decoder);

    for (unsigned operand = SCALES_OF_A; operand <= SCALES_OF_B; operand += 2) {
        add_source(decoder, operand_at(decoder, operand), PTX_B32);
        add_sources(decoder, operand_at(decoder, operand + 1), 2, PTX_U16);
    }
}

bool decode_narrow_product(struct decoder *decoder, struct ptx_shape shape)
{
    if (!take(decoder, "kind::f8f6f4|kind::mxf8f6f4|kind::mxf4|kind::mxf4nvf4"))
        return false;

    struct narrow_product *narrow = ARENA_NEW(decoder->lowering->arena, struct narrow_product);
    enum ptx_type sum_type = take_type(decoder);
    narrow->a_type = take_type(decoder);
    narrow->b_type = take_type(decoder);
    take_type(decoder); // That of C is the same as that of D.

    bool is_packed = shape.k == LONGEST_LINE;
    enum ptx_type container = is_packed ? PTX_U4 : PTX_U8;
    struct product *product = &narrow->product;
    product->d = add_fragment(decoder, 0, MATRIX_C, sum_type, shape, true);
    product->a = add_fragment(decoder, 1, MATRIX_A, container, shape, false);
    product->b = add_fragment(decoder, 2, MATRIX_B, container, shape, false);
    product->c = add_fragment(decoder, 3, MATRIX_C, sum_type, shape, false);
    if (take(decoder, "block_scale"))
        add_scales(decoder, narrow, is_packed ? 2 : 1);

    decoder->op.product = product;
    emit(decoder, OP_COMPUTE_MATRIX, run_narrow_product);
    return true;
}
