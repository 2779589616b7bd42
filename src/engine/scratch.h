// A *scratch launch* lets a copy of a block run without the real launch noticing, for a preview, a call or a trial.
//
// It has the real one's shape, parameters and time, and it uses the same global memory. It has no observer, hooks,
// resident clusters or history. It borrows from the real launch, so it must be destroyed first.
#pragma once

#include "engine/cluster.h"

struct launch *scratch_launch_create(const struct launch *original);

// It must have no history, and its clusters must have been destroyed or given to another launch.
void scratch_launch_destroy(struct launch *scratch);

// Clones a cluster of the real launch for the scratch one. The clone's warps are neither observed nor frozen.
struct cluster *scratch_launch_clone(struct launch *scratch, const struct cluster *cluster);

// Gives `run` a scratch launch, whose writes and use of the heap are undone afterwards. Its child launches are dropped.
void scratch_launch_run_and_undo(struct launch *original, void (*run)(struct launch *scratch, void *context),
                                 void *context);
