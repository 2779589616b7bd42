// Who reads and writes each value, and which values are temporaries.
//
// The lanes of a warp share a frame's rows, but diverged lanes run at different times, and so may be at different ops.
// A value therefore keeps a row to itself unless its whole life lies within one *span*: a run of ops during which no
// other lanes of the warp can run. Such a temporary can share its row, and the op that writes it need not spare the
// lanes that are not running.
#pragma once

#include "engine/lowering/lowering.h"

// Sets each value's `is_temporary`, `reads`, `writes`, `writer` and `last_reader`. The blocks must have been found.
void count_uses(struct lowering *lowering);
