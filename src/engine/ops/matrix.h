// What the tensor-core instructions share: matrix.c decodes and moves fragments, and products.c multiplies them.
#pragma once

#include "engine/decoder.h"

enum role { ROLE_A, ROLE_B, ROLE_C };
enum { MOST_ELEMENTS = 16 * 256, MODE_XOR = MODE_XOR_SIGN };

// Lines are the rows of A and C, and the columns of B.
struct fragment {
    enum role role;
    enum ptx_type type;
    unsigned lines, length;
    unsigned first_arg, register_count;
    const uint16_t *positions; // In the matrix, of the nth element of each lane.
    bool transposed;           // In memory, the elements of a line lie a stride apart.
};

struct product {
    struct fragment d, a, b, c;
    unsigned step;     // How many products the tensor core adds at once.
    unsigned selector; // In a sparse product, which lanes of each four say where A's elements belong.
};

// Elements are in the order of their lines, and signed ones are extended.
void fragment_gather(const struct warp *warp, const struct op *op, const struct fragment *fragment, uint64_t *elements);
void fragment_scatter(struct warp *warp, const struct op *op, const struct fragment *fragment,
                      const uint64_t *elements);
// Stops the warp, and gives true, unless all of it is here.
bool lacks_lanes(struct warp *warp, const struct op *op, uint32_t lanes);

// The op's `data` is a product.
handler_fn run_product, run_sparse_product, run_quad_products;
