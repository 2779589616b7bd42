// The arithmetic of mma and wmma: D = A * B + C, with the rounding that a Hopper GPU's tensor cores have.
#pragma once

#include "engine/ops/fragment.h"

struct product {
    struct fragment d, a, b, c;
    unsigned step;     // How many products the tensor core adds at once.
    unsigned selector; // In a sparse product, which lanes of each four say where A's elements belong.
    bool uses_xor;     // Single bits are combined by xor, and not by and.
};

// A sparse A keeps two of every four units of a row (see tile_product.h), and the *metadata* says which.
struct sparsity {
    const uint32_t *metadata; // A row.
    unsigned selector;
    unsigned unit_bits, units; // Of what a row of A keeps.
};

// Where in the whole row one of the kept units belongs.
unsigned dense_unit(const struct sparsity *sparsity, unsigned line, unsigned unit);

// Gives D its elements, which are in the order of their lines, once any tracer has heard how they came about.
void deliver_sums(struct warp *warp, const struct op *op, const uint64_t *sums);

// run_quad_products is for mma.m8n8k4 on halves, whose fragments are laid out as no others are.
handler_fn run_product, run_sparse_product, run_quad_products;
