// What a launch is made of. Only the engine and the checkers see this; everyone else uses launch.h.
//
// While several runners share a repeatable launch, only the one whose turn it is may change it, except for the atomic
// members. When blocks run freely, `lock` guards the output and the heap.
#pragma once

#include "engine/checkpoints.h"
#include "engine/heap.h"
#include "engine/launch.h"
#include "engine/runner.h"

struct launch {
    struct gpu *gpu;
    const struct observer *observer;      // Null unless the launch is checked.
    struct launch_checks *checks;         // The observer's own state.
    struct launch_rules rules;            // While it has any, the observer hears of unwatched clusters' reads too.
    const struct launch_control *control; // Null unless launch_run is under way.

    // These are fixed when the launch is created.
    struct launch_config config;
    struct dim3 cluster_size; // In blocks.
    struct dim3 cluster_grid; // In clusters.
    uint32_t blocks_per_cluster, warps_per_block, warps_per_cluster;
    uint32_t shared_extent;     // The bytes of one block's shared memory.
    struct shared_slot *shared; // The kernel's slots, with this launch's dynamic size filled in.
    struct region parameters;
    struct region *workspace; // Where a cooperative launch keeps its grid-wide barrier.
    uint64_t serial;
    uint64_t start_nanoseconds;
    bool explicit_cluster;
    bool lockstep; // The code is for a target below sm_70, where a warp's lanes do not yield to each other.

    // These change when blocks are shared with a real GPU: see handover.h.
    uint64_t cluster_count;
    bool repeats;                 // Its blocks have run before, and have no effect outside it.
    bool was_reordered;           // The observer has already seen some blocks that are still to come.
    uint64_t furthest_unrepeated; // What `furthest_time` was when the repeating began.

    // A checkpoint holds these.
    uint64_t time;
    uint64_t next_cluster;          // The first that has not started.
    VEC(struct cluster *) resident; // Those that are under way. The first is the one that runs.
    uint32_t stalled_turns;         // How many clusters in a row have given way without making progress.
    uint64_t outputs;               // How many effects on the outside, such as a printf, come before `time`.
    VEC(struct heap_event) heap_events;

    // These do not go back in time.
    struct history history;
    uint64_t furthest_time;     // Anything before it is a replay.
    uint64_t outputs_done;      // How many outputs have really been made, so that a replay does not repeat them.
    uint64_t passed_breakpoint; // The time of a `brkpt` that is not to stop the launch again.
    struct cluster *preview;    // A throwaway copy of a cluster that is not resident: see preview.h.

    // Unless this is zero, every clock reads it. Only a scratch launch has one: see timed_waits.h.
    uint64_t still_clock;

    _Atomic uint64_t written_regions; // The classes of the regions that have been written: see region_class.
    atomic_bool needs_order;          // Some block has had to wait for its turn, so running far ahead does not pay.
    pthread_mutex_t lock;
    struct runner runner; // The runner of the thread that calls launch_run.
};

// Whether the caller of launch_run has asked for a pause.
bool launch_interrupted(const struct launch *launch);

// Gives every resident warp the launch's own runner. A stop needs this, because looking at memory goes through a warp's
// runner, and those of the worker threads are gone by then.
void launch_adopt_warps(struct launch *launch);

// Destroys the resident clusters.
void launch_drop_resident(struct launch *launch);

// The index of the cluster that a block belongs to.
uint64_t launch_cluster_of(const struct launch *launch, struct dim3 block);

// The position in the grid of the block with this rank in a cluster.
struct dim3 launch_block_at(const struct launch *launch, uint64_t cluster, uint64_t rank);

// Must come before each write to a region's bytes, or to their shadow. The write is no larger than a page.
static inline void history_save(struct launch *launch, const struct region *region, uint8_t *home, size_t size)
{
    struct history *history = &launch->history;
    if (!history->checkpoints.count)
        return;

    history_ensure_saved(history, region, home);
    history_ensure_saved(history, region, home + size - 1);
}
