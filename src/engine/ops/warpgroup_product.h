// wgmma.mma_async, as one warp runs it: it multiplies its own 16 rows of A by all of B, as soon as it is issued.
#pragma once

#include "engine/op.h"
#include "engine/ops/tile_product.h"

enum { MOST_PRODUCT_COLUMNS = 256, A_REGISTERS = 4 };

// The op's results are the accumulators. Its sources are the same again, and then those that are named here by index.
struct warpgroup_product {
    struct tile_types types;
    unsigned columns;
    unsigned a_arg; // A descriptor, or the first of A's registers.
    unsigned b_arg;
    unsigned metadata_arg;
    unsigned accumulates_arg; // A predicate. If it is false, the accumulators' old values do not count.
    unsigned selector;        // Which lanes of each four hold the metadata.
    bool is_sparse;
    bool a_in_registers;
    bool a_transposed, b_transposed; // In shared memory the matrix is MN-major.
};

handler_fn run_warpgroup_product;

// Whether the op, which may be of any kind, is such a product and is about to use its accumulators' old values.
bool adds_to_accumulators(const struct warp *warp, const struct op *op);
