// How the observer learns where the bytes of a copy or a matrix instruction go. The accesses alone do not say that, and
// only the instruction's handler knows its layout.
//
// Once a handler has made its accesses, it asks for a *tracer*, and describes its work to that. There seldom is one,
// since the observer wants to know only if some of the values are of interest.
#pragma once

#include "engine/warp_state.h"
#include "ptx/types.h"

enum data_space { DATA_NOWHERE, DATA_IN_MEMORY, DATA_IN_REGISTER, DATA_IN_TENSOR_MEMORY };

// Where some bytes start. What comes from nowhere is a constant.
struct data_place {
    enum data_space space;
    unsigned lane; // The one that has the register, or that makes the access.
    union {
        slot_t slot;   // Of a register in the running frame.
        uint32_t rank; // Of the block whose tensor memory it is.
    };
    uint64_t offset; // A generic address, or else how many bytes into the register or the tensor memory's cells.
};

static inline struct data_place data_in_memory(unsigned lane, uint64_t address)
{
    return (struct data_place){DATA_IN_MEMORY, lane, .offset = address};
}

static inline struct data_place data_in_register(slot_t slot, unsigned lane, size_t byte)
{
    return (struct data_place){DATA_IN_REGISTER, lane, .slot = slot, .offset = byte};
}

enum { MOST_TRACED_LINES = 256 };

// Some bytes of a product's A or B, or of what scales or places their elements.
struct traced_factor {
    bool is_b;
    uint32_t line;  // A row of A or a column of B, below MOST_TRACED_LINES.
    uint32_t start; // How many bytes into the line they belong.
    struct data_place from;
    uint32_t size;      // At most 32.
    enum ptx_type type; // Of the elements.
    bool crosses_lines; // Each element belongs to the line after the last one's, and not to the same.
};

// Some sums in consecutive columns of one row.
struct traced_sums {
    uint32_t row, column, count;
    struct data_place to, from; // Where the first goes, and where its old value is if that counts.
    uint32_t size;              // What each takes up there. Only in tensor memory is there more than one.
    enum ptx_type type, old_type;
    const uint64_t *values; // The new ones.
    bool pairs_integers; // Equal places of the two lines hold integers that are multiplied, so a zero hides the other.
};

struct tracer {
    // Bytes have been copied or, if it `reduces`, are to be combined with those that are there. If they go to memory
    // this may raise an alarm. If they go to a register, nothing may stop the op any more.
    void (*move)(struct warp *warp, const struct op *op, struct data_place to, struct data_place from, uint32_t size,
                 bool reduces);
    // Tensor memory has lost its contents.
    void (*forget)(struct warp *warp, struct data_place place, uint32_t size);

    // A product gives the factors of its sums first. Nothing may stop it any more, but it has not stored those sums.
    void (*factor)(struct warp *warp, const struct op *op, const struct traced_factor *factor);
    void (*sums)(struct warp *warp, const struct op *op, const struct traced_sums *sums);
};

// Gives null unless the observer wants this run of the op described. Each product needs a call of its own.
const struct tracer *tracer_for(struct warp *warp, const struct op *op);
