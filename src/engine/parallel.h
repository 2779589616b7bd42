// Runs a launch's clusters on all of the engine's threads.
#pragma once

#include "engine/scheduler.h"

// The launch must have exactly one resident cluster, with which this starts. It goes on until no cluster is left before
// `end`, or one must become resident. The outcome is that of the first resident cluster, if there is one.
enum cluster_outcome launch_run_parallel(struct launch *launch, uint64_t end);
