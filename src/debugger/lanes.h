// The values of expressions in many threads, side by side.
#pragma once

#include "engine/threads.h"
#include "symbols/scope.h"

struct debugger;

struct lane_row {
    struct dim3 thread;
    unsigned number; // The thread's number in its block.
    enum thread_state state;
    bool is_with_focus; // It is at the same instruction as the thread in focus.
    struct source_position position;
    const char **values; // One for each expression. Null for a thread that is not in the selected frame's function.
};

// Evaluates expressions in the selected frame of each thread of the warp in focus, or of its whole block.
MUST_CHECK struct error *debugger_lanes(struct debugger *debugger, const char *const *expressions, size_t count,
                                        bool whole_block, struct arena *arena, struct lane_row **rows,
                                        size_t *row_count);
