// Recognises a launch that waits for ever in loops that read the clock, as all of libcu++'s waits do.
//
// Such a launch never comes back to a state that it has been in, and it may be about to time out. So a copy of each
// cluster is tried with a clock that stands still. The clock is then put years ahead, and back again. If the copy is in
// the same state as before, and has written nothing, then time makes no difference to it. A wait whose sleeps are
// still growing fails this trial, and passes a later one.
#pragma once

#include "engine/launch.h"

// The launch must have given up its turn to wait. Nothing of it changes, but the copy's writes reach global memory
// before they are undone, so nothing else may be reading that.
bool launch_waits_whatever_the_time(struct launch *launch);
