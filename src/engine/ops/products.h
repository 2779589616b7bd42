// The arithmetic of mma and wmma: D = A * B + C, with the rounding that a Hopper GPU's tensor cores have.
#pragma once

#include "engine/ops/fragment.h"

struct product {
    struct fragment d, a, b, c;
    unsigned step;     // How many products the tensor core adds at once.
    unsigned selector; // In a sparse product, which lanes of each four say where A's elements belong.
    bool uses_xor;     // Single bits are combined by xor, and not by and.
};

// run_quad_products is for mma.m8n8k4 on halves, whose fragments are laid out as no others are.
handler_fn run_product, run_sparse_product, run_quad_products;
