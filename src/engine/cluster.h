// Blocks and clusters that are under way.
//
// A *cluster* is the unit that one of the engine's threads takes and runs. It is a single block unless the launch asks
// for more. It holds all of its blocks' state, so a clone of it is a snapshot that can run on by itself.
#pragma once

#include "base/dim3.h"
#include "engine/warp_state.h"

struct barrier {
    uint32_t warps;          // How many have reached it.
    uint32_t expected_warps; // Zero stands for every warp that is alive.
    uint32_t votes, voters;  // For a barrier that also reduces a predicate.
};

struct block {
    struct cluster *cluster;
    struct dim3 index;
    uint32_t rank; // Its place among the cluster's blocks.
    uint32_t live_warps;

    uint8_t *shared;
    // The launch's shared variables and the kernel's index of them, kept here to make an access quicker.
    const struct shared_slot *slots;
    const uint16_t *slot_of_granule;

    struct tensor_memory *tensor_memory; // Null until it first uses any.

    struct warp *warps; // A part of the cluster's array.
    struct barrier barriers[BARRIER_COUNT];
};

struct cluster {
    struct launch *launch;
    uint64_t index;
    uint64_t steps;       // How many its warps have run.
    uint64_t idle_cycles; // Added to its clock, so that a loop that waits on the clock ends sooner.

    uint32_t current_warp;
    uint32_t live_warps;
    uint32_t turn_left; // The steps that the current warp may still run.
    uint64_t turns;     // How many have ended.

    uint32_t spinning;      // The weight of its warps' yields since one of them last made progress.
    uint64_t awaited;       // A global address that it keeps polling, and does not write.
    uint32_t awaited_polls; // How often it has polled that address.
    uint32_t other_polls;   // How often it has polled others since the last time.

    uint32_t live_threads, arrived_threads; // For barrier.cluster.
    bool progressed;                        // It has made progress since it last gave way to other clusters.
    bool unwatched;                         // The observer hears only of its writes.

    struct warp *warps;
    struct in_flight *in_flight;      // Null until it first issues an asynchronous operation.
    struct mbarrier_notes *mbarriers; // Null until it first uses an mbarrier.
    struct cluster_checks *checks;    // The observer's own state.
    struct block blocks[];
};

enum { CYCLES_PER_STEP = 4 };

// What the cluster's clock reads between two warps' runs.
static inline uint64_t cluster_cycles(const struct cluster *cluster)
{
    return cluster->steps * CYCLES_PER_STEP + cluster->idle_cycles;
}

// Gives the launch's cluster of this index, with every thread at the start of the kernel.
struct cluster *cluster_start(struct runner *runner, uint64_t index);

// Gives a cluster back to the runner, which reuses its memory for the next that it starts.
void cluster_retire(struct runner *runner, struct cluster *cluster);

// The clone belongs to `launch`, which is the cluster's own or a scratch launch made from it.
struct cluster *cluster_clone(struct launch *launch, const struct cluster *cluster);
void cluster_destroy(struct cluster *cluster);

// Estimates the memory that a clone takes, with the observer's state.
size_t cluster_bytes(const struct cluster *cluster);
