// Gives a cluster's warps their turns. The schedule is a function of the cluster's own state and the seed, so it is the
// same on whichever thread the cluster runs, and however often it is paused.
#pragma once

#include "engine/cluster.h"

enum { SLICE_STEPS = 2048 }; // What a cluster runs between two looks at the interrupt flag.

enum cluster_outcome {
    CLUSTER_FINISHED,
    CLUSTER_PAUSED,   // It has run its steps, and its current warp has chosen the op that it runs next.
    CLUSTER_STOPPED,  // The runner's `stop` says why.
    CLUSTER_SPINNING, // It seems to wait for something outside it.
};

// Gives the first turn, in a cluster that is starting.
void cluster_begin_turns(struct cluster *cluster);

// Runs at most `steps`, which may be zero.
enum cluster_outcome cluster_run(struct cluster *cluster, struct runner *runner, uint64_t steps);
