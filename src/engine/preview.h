// A *preview* is a throwaway copy of a block that is not resident, so that a debugger can look at its threads.
// launch_find_thread gives the copy's threads until the preview ends. A launch has at most one preview.
#pragma once

#include "engine/launch.h"

// A block that has not started is shown after it has run up to `first_instruction`.
//
// In a block that has finished, the thread is shown just before it ended, and `time` is set to that moment. This gives
// false if that is before the start of history. With `in_callee`, the thread ends when it last returns to the kernel.
bool launch_preview(struct launch *launch, struct dim3 block, struct dim3 thread, uint32_t first_instruction,
                    bool in_callee, uint64_t *time);

// Shows any block as if it had not started. That gives the kernel's arguments, and nothing of what the block did.
void launch_preview_start(struct launch *launch, struct dim3 block, uint32_t first_instruction);

void launch_end_preview(struct launch *launch);
