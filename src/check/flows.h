// Follows taints through asynchronous copies and matrix instructions, as the engine's tracer (engine/tracing.h).
//
// A sum is unknown if its own row of A, its own column of B or its old value is. Kernels multiply whole tiles and throw
// away what the padding gave, so no product is a use. It only passes the taint on: see `may_be_padding` in taints.h.
#pragma once

#include "check/finite.h"
#include "engine/tracing.h"

// What is known of one row of A or one column of B. The masks have a bit for each byte.
struct factor_line {
    uint64_t unknown;
    uint64_t nonzero;       // It is kept only for integers, and includes what is unknown.
    enum float_class worst; // It is kept only while NaNs are looked for.
};

// What a runner keeps during one op.
struct runner_flows {
    bool has_read_unknown; // The op's accesses may have read bytes that are not written.
    bool has_unknown_factor;
    struct factor_line lines[2][MOST_TRACED_LINES]; // Of A and of B.
    struct lane_taint taints[2][MOST_TRACED_LINES]; // That of each line's first unknown element, if it has one.
};

// Takes note of a read that is neither a plain one nor a call's.
void flows_read(struct warp *warp, const struct op *op, const struct access *access);

// This is the observer's `trace`.
const struct tracer *flows_trace(struct warp *warp, const struct op *op);
