// Decides which of the calls that a thread is in a step may enter. Steps in both directions use it.
#pragma once

#include "debugger/motion/stepping.h"

// The innermost skipped routine among a call's callers. Its routine is null if there is none.
struct skipped_caller {
    const struct routine *routine;
    uint32_t depth;
};

struct skipped_caller find_skipped_caller(const struct debugger *debugger, const struct warp *warp,
                                          struct call_frame call);

// Of the routines at a frame's instruction that are deeper than the step's level, those that it may stop in. Both are
// null if there is none.
struct entrance {
    const struct routine *outermost, *innermost;
};

struct entrance find_entrance(const struct debugger *debugger, const struct stack_frame *frame,
                              struct skipped_caller skipped);

// Whether the step may stop in this code, skips aside.
bool is_within_reach(const struct debugger *debugger, struct scope scope);
// Whether any of the focus's frames outside the selected one is such code, for a step that sets out from that one.
bool has_caller_within_reach(const struct debugger *debugger);
// For a step whose level has moved out to a caller. Once it is back in the user's code, it enters no more libraries.
void step_note_caller(struct debugger *debugger);
// Whether the step ends in a call that is made from its level. `next` does while it is passing through a library.
bool step_enters_calls(const struct step *step);
