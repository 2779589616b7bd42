// Barriers of a block and of a cluster. A warp reaches one when all its lanes that have not exited have.
#pragma once

#include "engine/op.h"

// Counts lanes that have just exited, which may be what a barrier was waiting for.
void barriers_note_exit(struct warp *warp, uint32_t lanes);
