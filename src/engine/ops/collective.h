// Instructions in which lanes of a warp exchange values.
//
// With .sync, each lane names its *team* in a member mask. The lanes of a team may be at different ops of the same
// form, even in different calls. Each waits until all of its team that have not exited are there.
#pragma once

#include "engine/lowering/decoder.h"

// Releases the teams that were waiting only for lanes that have just exited.
void collectives_note_exit(struct warp *warp);

// For bar.warp.sync, once .warp has been taken.
void decode_warp_barrier(struct decoder *decoder);

// Emits an op at which lanes wait for the rest of their warp, ahead of an instruction that needs it whole.
void emit_convergence(struct decoder *decoder);
