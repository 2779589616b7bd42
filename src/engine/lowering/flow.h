// The control-flow graph of a function that is being lowered.
#pragma once

#include "engine/lowering/lowering.h"

// Fills in `blocks`, in the order of the text, and `block_of_op`.
void find_blocks(struct lowering *lowering);
