// A *layout* is what a copy or a matrix instruction has told its tracer (engine/tracing.h): where each of its bytes
// went, or which elements make each of its sums. It has thousands of entries, and a loop gives the same ones again and
// again, so a segment keeps each once.
#pragma once

#include "dataflow/writes.h"
#include "engine/tracing.h"

struct recorder;

// Where some bytes start. It has no padding, so that lists of these can be compared as bytes.
struct spot {
    uint64_t address; // A cell_address or a tensor_address, or else how many bytes into the register.
    slot_t slot;
    uint16_t lane;  // The one that has the register, or that makes the access.
    uint16_t space; // enum data_space
};

struct layout_move {
    struct spot to, from;
    uint32_t size;
    uint32_t reduces;
};

// These two are as in engine/tracing.h.
struct layout_factor {
    struct spot from;
    uint16_t line, start;
    uint8_t size, type;
    bool is_b, crosses_lines;
};

struct layout_sums {
    struct spot to, from;
    uint16_t row, column;
    uint8_t size, type;
    uint16_t count;
    uint64_t old_type;
};

struct flow_layout {
    const struct layout_move *moves; // Where two overlap, the later one counts.
    const struct layout_factor *factors;
    const struct layout_sums *sums;
    size_t move_count, factor_count, sums_count;
};

// The layout of the op that is running.
struct layout_draft {
    bool is_traced;
    const struct flow_layout *known; // It is set if an earlier run of the op had the same.
    VEC(uint8_t) key; // All that the layout depends on. It is empty if the layout is not likely to recur.

    VEC(struct layout_move) moves;
    VEC(struct layout_factor) factors;
    VEC(struct layout_sums) sums;
};

void layout_begin(struct layout_draft *draft);
// The observer's `trace` hook.
const struct tracer *layout_tracer(struct warp *warp, const struct op *op);
// Gives null if the op has described nothing.
const struct flow_layout *layout_finish(struct recorder *recorder);
void layout_draft_release(struct layout_draft *draft);

// The first of the args that say where a copy or a matrix instruction reads or writes. They go on to its last arg.
unsigned first_address_arg(const struct op *op);
