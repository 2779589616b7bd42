// Multiplies a strip of A by B, in each of tcgen05's types.
#include "engine/ops/tcgen05_sums.h"

#include <math.h>

#include "base/minifloat.h"
#include "engine/ops/float.h"
#include "engine/ops/shared_matrix.h"

enum { LONGEST_ROW = 2 * TILE_LINE_BYTES };

static bool has_narrow_floats(const struct mma_form *form)
{
    return form->kind >= KIND_F8F6F4;
}

static double value_of(enum ptx_type type, uint64_t bits)
{
    return float_decode(type, bits, 0);
}

// Narrow floats

static size_t elements_in(const struct product_plan *plan, size_t bytes)
{
    return bytes / CHUNK_BYTES * plan->chunk_elements;
}

static void decode_elements(const struct product_plan *plan, const struct factor_plan *factor, const uint8_t *bytes,
                            size_t count, double *values)
{
    for (size_t i = 0; i < count; i++) {
        size_t bit = i % plan->chunk_elements * factor->element_bits;
        const uint8_t *first = bytes + i / plan->chunk_elements * CHUNK_BYTES + bit / 8;
        uint32_t bits = first[0];
        if (bit % 8 + factor->element_bits > 8)
            bits |= (uint32_t)first[1] << 8;

        double value = value_of(factor->type, low_bits(bits >> bit % 8, factor->element_bits));
        values[i] = factor->is_negated ? -value : value;
    }
}

struct b_columns prepare_b(const struct mma_form *form, const struct product_plan *plan, const uint8_t *bytes,
                           struct arena *arena)
{
    if (!has_narrow_floats(form))
        return (struct b_columns){bytes};

    size_t count = elements_in(plan, (size_t)plan->columns * plan->b.line_bytes);
    double *values = ARENA_ARRAY(arena, double, count);
    decode_elements(plan, &plan->b, bytes, count, values);
    return (struct b_columns){bytes, values};
}

// A line is cut into *runs*, which each have a scale factor. Without block scaling, it is one run whose factor is 1.
static void decode_scales(const struct mma_form *form, const struct product_plan *plan,
                          const struct factor_plan *factor, uint32_t cell, double scales[MOST_SCALES])
{
    scales[0] = 1;
    for (uint32_t run = 0; run < form->scales; run++)
        scales[run] = value_of(plan->scale_type, cell >> (factor->first_scale + run) * 8 & UINT8_MAX);
}

// One row of A, with the place in B's columns that each element goes with.
struct narrow_row {
    double values[LONGEST_ROW];
    uint32_t places[LONGEST_ROW];
    double scales[MOST_SCALES];
};

static void decode_row(const struct mma_form *form, const struct product_plan *plan, const struct strip *strip,
                       unsigned row, struct narrow_row *result)
{
    uint32_t length = (uint32_t)elements_in(plan, TILE_LINE_BYTES);
    decode_elements(plan, &plan->a, strip->a[row], length, result->values);
    decode_scales(form, plan, &plan->a, strip->a_scales[row], result->scales);

    uint32_t per_unit = length > TILE_LINE_BYTES ? 2 : 1;
    for (uint32_t k = 0; k < length; k++)
        result->places[k] = form->is_sparse ? strip->places[k / per_unit][row] * per_unit + k % per_unit : k;
}

static uint32_t encode_sum(enum ptx_type type, double sum)
{
    if (type == PTX_F16)
        return minifloat_encode(sum, FORMAT_F16, ROUND_NEAREST, false);
    return minifloat_encode(sum, FORMAT_F32, fabs(sum) < 0x1p128 ? ROUND_ZERO : ROUND_NEAREST, false);
}

static void multiply_narrow_floats(const struct mma_form *form, const struct product_plan *plan, const double *b,
                                   struct strip *strip)
{
    struct narrow_row rows[TILE_ROWS];
    for (unsigned row = 0; row < TILE_ROWS; row++)
        decode_row(form, plan, strip, row, &rows[row]);

    size_t runs = MAX(form->scales, 1);
    size_t run_length = elements_in(plan, TILE_LINE_BYTES) / runs;
    for (size_t n = 0; n < part_columns(plan); n++) {
        const double *column = b + (strip->first_column + n) * elements_in(plan, plan->b.line_bytes);
        double column_scales[MOST_SCALES];
        decode_scales(form, plan, &plan->b, strip->b_scales[n], column_scales);

        for (unsigned row = 0; row < TILE_ROWS; row++) {
            double sum = value_of(plan->d_type, strip->sums[n][row]);
            for (size_t run = 0; run < runs; run++) {
                double dot = 0;
                for (size_t k = run * run_length; k < (run + 1) * run_length; k++)
                    dot += rows[row].values[k] * column[rows[row].places[k]];
                sum += dot * rows[row].scales[run] * column_scales[run];
            }
            strip->sums[n][row] = encode_sum(plan->d_type, sum);
        }
    }
}

// The other types

// The sums become single-precision, so that halves lose no bits.
static void shift_sums(const struct product_plan *plan, uint32_t shift, tile_column_t *sums)
{
    for (uint32_t n = 0; n < part_columns(plan); n++)
        for (unsigned row = 0; row < TILE_ROWS; row++)
            sums[n][row] = encode_sum(PTX_F32, ldexp(value_of(plan->d_type, sums[n][row]), -(int)shift));
}

void multiply_strip(const struct mma_form *form, const struct product_plan *plan, struct b_columns b,
                    struct strip *strip)
{
    if (has_narrow_floats(form)) {
        multiply_narrow_floats(form, plan, b.values, strip);
        return;
    }

    struct tile_product product = {
        .types = {.a = plan->a.type,
                  .b = plan->b.type,
                  .c = form->d_shift ? PTX_F32 : plan->d_type,
                  .d = plan->d_type,
                  .negates = plan->a.is_negated != plan->b.is_negated,
                  .saturates = plan->saturates},
        .columns = part_columns(plan),
        .a = strip->a[0],
        .b = b.bytes + (size_t)strip->first_column * plan->b.line_bytes,
        .places = form->is_sparse ? strip->places : NULL,
    };
    if (form->d_shift)
        shift_sums(plan, form->d_shift, strip->sums);
    tile_multiply(&product, strip->sums);
}
