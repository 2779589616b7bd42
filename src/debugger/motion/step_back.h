// Decides where a step backwards ends. It is given the ops that the thread in focus has run, from the latest back.
//
// A step back ends at the *start* of the previous line or instruction. That is known only on seeing the op before it,
// so the walk keeps the best place so far, and ends when it meets an op that belongs to something else. For example,
// with ops on the lines 7 7 8 8 8 and the thread at the start of line 9, the best place moves back through line 8, and
// the last op of line 7 ends the walk.
#pragma once

#include "debugger/motion/entering.h"

struct traced_op {
    uint64_t time;
    struct call_frame call;
    struct skipped_caller skipped;
};

// The motion and the level are in the debugger's `step`. The walk moves that level as it goes in and out of calls.
struct step_back {
    struct debugger *debugger;
    struct source_position line; // The line that the walk is in.
    struct traced_op best;       // The earliest place so far to end at. Its time is TIME_UNKNOWN if there is none.
};

struct step_back step_back_begin(struct debugger *debugger);
// Takes the next earlier op. Gives true when the walk is over, so that `best` is final.
bool step_back_take(struct step_back *walk, const struct traced_op *op);
