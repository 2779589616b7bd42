// Steps in a marked Triton kernel, which move a whole program instance from one statement to another.
//
// The barriers around each mark keep the block's threads together (see symbols/triton/description.h), so it is enough
// to follow one thread to a mark. That is the block's first, which is also the only one that hits breakpoints.
#pragma once

#include "debugger/source_frames.h"

// Whether a marked kernel is stopped or running.
bool runs_marked_kernel(const struct debugger *debugger);

// Moves the focus to the first thread of its block. For a step forwards, that must not have exited.
void focus_on_instance(struct debugger *debugger, bool is_forwards);

// Whether a step by lines, in either direction, ends at this instruction.
bool step_ends_at_mark(const struct debugger *debugger, struct scope scope);

// The thread in focus has exited. Gives whether the focus has moved to another of its block that has yet to.
bool follow_rest_of_instance(struct debugger *debugger);
