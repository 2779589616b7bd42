// What a tcgen05.mma is to do. Most of that is known only as it runs, from its 32-bit *instruction descriptor*.
//
// Each block of the group computes its share of D's rows, in its own tensor memory. With 128 rows, lane i has row i. 64
// rows may take the first or the second 16 lanes of each warp's 32. Otherwise the columns are cut into two or four
// *parts*, and the lanes hold all the rows of one part after another.
#pragma once

#include "engine/ops/tcgen05.h"

enum { MOST_COLUMNS = 256, MOST_SCALES = 4 };

struct factor_plan {
    enum ptx_type type;
    uint32_t element_bits;
    uint32_t line_bytes; // What is stored for each line. A sparse A has half as much as B.
    bool is_mn_major, is_negated;
    uint32_t first_scale; // The byte of a cell that a line's scale factors start at.
};

struct product_plan {
    struct factor_plan a, b;
    enum ptx_type d_type, scale_type;
    uint32_t chunk_elements; // How many of A's or B's elements each 16 bytes start with. The rest is padding.

    uint32_t rows, columns; // Of one block's share of D.
    uint32_t parts;
    bool uses_half_the_lanes;

    uint32_t selector; // How many columns after its address the sparsity metadata lies.
    bool saturates;
};

// Gives false if the descriptor is invalid or is not modelled, and the warp has stopped.
bool plan_product(struct issuer issuer, uint32_t descriptor, struct product_plan *plan);

static inline uint32_t part_columns(const struct product_plan *plan)
{
    return plan->columns / plan->parts;
}
