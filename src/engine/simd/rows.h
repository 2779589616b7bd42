// Handlers that work on whole rows with vector instructions. This folder holds every x86 intrinsic in warpstep.
//
// arithmetic.c and memory.c are compiled once for each instruction set, and the best that the processor has
// is picked at start-up. WARPSTEP_SIMD=avx2 or WARPSTEP_SIMD=portable forces a lesser one.
#pragma once

#include "engine/warp_state.h"
#include "engine/word_range.h"

// The vector form of a lanewise instruction.
struct row_handler {
    const char *spellings; // The opcodes that it serves, separated by spaces.
    handler_fn *handler;
    unsigned source_count;
    enum op_kind kind;
};

enum shuffle_kind { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };

struct shuffled {
    uint32_t valid;  // The lanes whose source is in range.
    uint32_t absent; // The lanes whose source takes no part.
};

struct row_accesses {
    // For one word of 32 or 64 bits: by the width of the address, if there is one, and then by that of the word.
    handler_fn *load[WIDTH_COUNT][WIDTH_COUNT], *store[WIDTH_COUNT][WIDTH_COUNT];
    handler_fn *load_frame[WIDTH_COUNT], *store_frame[WIDTH_COUNT], *load_parameter[WIDTH_COUNT];
    handler_fn *load_other, *store_other; // For narrower values and for vectors.
    handler_fn *add_shared;               // For a 32-bit atomic add, which it speeds up in shared memory.

    // Copies the given lanes of a row.
    void (*copy)(void *to, const void *from, enum width width, uint32_t lanes);
    // Gives a call's arguments, which are all in registers, to the callee's frame.
    void (*pass_arguments)(const struct warp *warp, const struct op *call, const struct place *parameters,
                           uint8_t *frame);
    uint32_t (*lanes_in_range)(const uint32_t *values, const struct word_range *range);
    // The sources are the rows of shfl's values, offsets and limits. `origins` gets the lane that each one read.
    struct shuffled (*shuffle)(enum shuffle_kind kind, const void *const *sources, uint32_t lanes, uint32_t *results,
                               uint8_t *origins);
};

// The vector handler for the lanewise instruction that is spelt exactly so, or null.
const struct row_handler *rows_find_spelling(const char *opcode);
// The handler of a kind of arithmetic that has only one, such as OP_ADD_64.
handler_fn *rows_handler_of(enum op_kind kind);

extern const struct row_accesses *chosen_row_accesses;

static inline const struct row_accesses *rows_accesses(void)
{
    return chosen_row_accesses;
}
