// A *fragment* is a matrix spread over the registers of a warp, in tiles of eight lines: lane l holds part l % 4 of
// line l / 4. That is mma's documented layout, and wmma, whose layout is unspecified, uses it too.
//
// *Lines* are the rows of A, C and D, and the columns of B, so that a product always pairs a line of A with one of B.
#pragma once

#include "engine/lowering/decoder.h"
#include "engine/tracing.h"

enum matrix_role { MATRIX_A, MATRIX_B, MATRIX_C }; // D is laid out as C is.
enum { FRAGMENT_TILE_LINES = 8, FRAGMENT_LINE_LANES = 4 };
enum { MOST_ELEMENTS = 16 * 256, LONGEST_LINE_BITS = 32 * 64 };

struct fragment {
    enum matrix_role role;
    enum ptx_type type;
    unsigned lines, length;
    unsigned first_arg, register_count;
    const uint16_t *positions; // At [nth * WARP_SIZE + lane]: where in the matrix that lane's nth element belongs.
    bool transposed;           // In memory, the elements of a line lie a stride apart.
};

// Adds an operand's registers to the op, and describes them.
struct fragment add_fragment(struct decoder *decoder, unsigned operand, enum matrix_role role, enum ptx_type type,
                             struct ptx_shape shape, bool is_result);

// These move a whole matrix out of the registers and into them. The elements are in the order of their lines, and
// signed ones are extended.
void fragment_gather(const struct warp *warp, const struct op *op, const struct fragment *fragment, uint64_t *elements);
void fragment_scatter(struct warp *warp, const struct op *op, const struct fragment *fragment,
                      const uint64_t *elements);

// Where a lane's nth element is. One that is smaller than a byte is given as the byte that it is in.
struct data_place fragment_place(const struct op *op, const struct fragment *fragment, unsigned lane, size_t nth);

// Unless the whole warp is here, stops it and gives true.
bool lacks_lanes(struct warp *warp, const struct op *op, uint32_t lanes);

// For wmma.load and wmma.store. The last two sources are the address and the stride, in elements.
handler_fn load_fragment, store_fragment;
