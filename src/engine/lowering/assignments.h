// Which registers every path has written by each point of a function.
//
// Frames are reused without being cleared, so a register that some path reads before it is written would hold whatever
// an earlier call left, and runs would not repeat. Only such registers are zeroed on entry. A debugger uses the same
// sets to say that a variable has not been assigned yet.
#pragma once

#include "engine/lowering/lowering.h"

// Fills in the code's `zeroed` and, for a debugger, `entry_of_op`. `order` is the blocks as they were laid out, and
// `block_starts` gives each block's first op in the code.
void find_assignments(struct lowering *lowering, const uint32_t *order, const uint32_t *block_starts);
