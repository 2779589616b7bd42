// Follows a launch's part in programmatic dependent launch, where a *dependent* kernel may start before its *primary*
// has ended. It may start once each block of the primary has *triggered*, and it learns of the primary's end only by
// *waiting*. Both are forms of griddepcontrol.
//
// The device still runs the two kernels one after the other. So this only sorts a launch's accesses into phases, and
// stream_races.h compares the phases that a GPU could overlap.
//
// Often one warp waits, and lets the others go ahead through a barrier. A warp therefore counts as having waited once
// it has synchronised with any other after a wait in its cluster, which can hide a race but not invent one.
#pragma once

#include <stdatomic.h>

#include "check/footprint.h"
#include "engine/observer.h"

// A warp has this for itself, and a cluster for any of its warps.
struct dependent_progress {
    bool has_waited;
    bool has_triggered;
    bool has_fenced;
    bool has_written_since; // A write has followed a fence by its own warp, and so needs another.
};

// Any of the engine's threads may set these. See struct launch_conduct.
struct launch_dependents {
    atomic_bool waits_before_trigger;
    atomic_bool fences_before_trigger;
    atomic_bool fences_again;
};

void dependents_start(struct cluster *cluster);

// This is the observer's `control_dependents` hook.
void dependents_control(struct warp *warp, bool waits);
// The warp runs a fence of the GPU's scope.
void dependents_note_fence(struct warp *warp);
// The warp has waited for others of its cluster.
void dependents_note_acquire(struct warp *warp);
// A barrier opens for the warps of a block or, if that is null, for those of the cluster.
void dependents_note_barrier(struct cluster *cluster, const struct block *block);
// The warp has made an atomic or volatile read, through which another thread may have told it to go ahead.
void dependents_note_flag_read(struct warp *warp, const struct access *access);

// Notes an access of global memory, and gives its touch_phase bits.
unsigned dependents_note_access(struct warp *warp, const struct access *access);
