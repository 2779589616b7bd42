// The arithmetic of tcgen05.mma, for a *strip* of 16 lanes of tensor memory.
//
// No Blackwell GPU has been compared. The types of 16 and 32 bits are added as on Hopper (tile_product.h). The products
// of narrower floats are added in double precision, and the total is cut to single precision or rounded to half.
#pragma once

#include "engine/ops/tcgen05_plan.h"
#include "engine/ops/tile_product.h"

struct strip {
    _Alignas(uint32_t) uint8_t a[TILE_ROWS][TILE_LINE_BYTES];
    tile_column_t places[TILE_LINE_BYTES]; // Of a sparse A's units, as in struct tile_product.
    uint32_t first_column;                 // The column of B that goes with the first of the sums.
    tile_column_t sums[MOST_COLUMNS];

    // With block scaling, the cell that has each line's scale factors.
    tile_column_t a_scales;
    uint32_t b_scales[MOST_COLUMNS];
};

// B's columns, one after another.
struct b_columns {
    const uint8_t *bytes;
    const double *values; // Null unless they are narrow floats.
};

struct b_columns prepare_b(const struct mma_form *form, const struct product_plan *plan, const uint8_t *bytes,
                           struct arena *arena);

// Adds the product to the strip's sums.
void multiply_strip(const struct mma_form *form, const struct product_plan *plan, struct b_columns b,
                    struct strip *strip);
