// Removes what -G code spends most of its instructions on: copies, negations and address arithmetic in pieces.
//
// A debugger must not notice. So only values that no user can ask for disappear, and under a debugger no work moves
// from one source line to another.
#pragma once

#include "engine/lowering/lowering.h"

// The blocks must have been found. Ops are rewritten in place or marked OP_DELETED, so their indexes stay valid.
void optimize(struct lowering *lowering);
