// How the checkers see a launch. The engine tells an *observer* of each event before it takes effect, on whichever
// thread runs the warp. To stop there, the observer raises an alarm. The op is observed again when the launch runs on.
#pragma once

#include "engine/cluster.h"
#include "engine/in_flight.h"
#include "engine/launch_state.h"
#include "engine/polling.h"
#include "engine/tracing.h"
#include "engine/warp_run.h"

// Where an argument or a result of a call is, in a particular frame.
struct located_place {
    const struct warp_frame *frame;
    struct place place;
    slot_t slot; // Set unless the place is in memory.
};

// Lanes that have met in a warp-wide instruction. Its results have been delivered.
struct meeting {
    const struct warp_frame *frame;
    const struct op *op;
    uint32_t lanes;          // Those that are at this op.
    uint32_t team;           // All that took part, at whichever op.
    uint32_t absent;         // Those whose shuffle read a lane that took no part.
    const uint32_t *members; // Each lane's mask.
    const uint8_t *sources;  // The lane that each read. Only a shuffle has these.
};

enum mbarrier_use {
    MBARRIER_STARTED,
    MBARRIER_ENDED,
    MBARRIER_ARRIVED,         // Lanes arrive, or count bytes as having come.
    MBARRIER_TO_BE_SIGNALLED, // An asynchronous operation has been issued that the barrier is to count.
    MBARRIER_GIVEN_COPIES,    // Its present phase is not to end before the lanes' cp.async so far.
    MBARRIER_PASSED,          // Lanes have waited for it with success.
};

// What one thread's instruction is about to do to some columns of one block's tensor memory.
struct tensor_access {
    unsigned lane;
    uint32_t rank;
    uint32_t bands; // A bit for each band of lanes that it reaches.
    uint32_t column, columns;
    bool writes;
};

// Every hook must be set.
struct observer {
    // These manage `checks` in a cluster and its warps. A cluster that is reused is started again without a release.
    void (*start)(struct cluster *cluster);
    void (*clone)(struct cluster *to, const struct cluster *from);
    void (*release)(struct cluster *cluster);

    void (*access)(struct warp *warp, const struct op *op, const struct access *access);
    // Says whether to go on without a bad access, which then reads zeros.
    bool (*skips_bad_access)(struct warp *warp, const struct op *op, unsigned lane, const struct fault *fault);
    // Runs each op of a warp, in place of the op's own handler, while `observes_each_op` is set.
    handler_fn *step;
    // Says whether a copy or a matrix instruction is to describe its work, and to whom.
    const struct tracer *(*trace)(struct warp *warp, const struct op *op);

    // Lanes have entered a call. The new frame is the warp's.
    void (*enter)(struct warp *warp, uint32_t lanes);
    // An argument or a result is passed.
    void (*transfer)(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes);
    // A frame's last lanes have returned.
    void (*leave)(struct warp *warp, const struct warp_frame *frame);
    void (*exit)(struct warp *warp, const struct op *op, uint32_t lanes);

    // Lanes arrive at a barrier.
    void (*arrive)(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier);
    // A barrier opens. A null block stands for the cluster's barrier. `whole` says that every live warp took part.
    void (*pass)(struct cluster *cluster, struct block *block, unsigned barrier, bool whole);
    void (*meet)(struct warp *warp, const struct meeting *meeting);
    // Lanes are about to take part in a warp-wide instruction whose mask, for the first of them, leaves them out.
    void (*stray)(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t mask);
    void (*fence)(struct warp *warp, const struct op *op, uint32_t lanes);
    // Lanes wait at the cluster's barrier, which may have opened already.
    void (*await_cluster)(struct warp *warp, uint32_t lanes);
    // These two are about the mbarrier with this key. They raise no alarm, since its access has had the chance.
    void (*use_mbarrier)(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t key, enum mbarrier_use use);
    void (*end_phase)(struct cluster *cluster, uint32_t key);
    // A warp issues a product with its warpgroup or, if it `awaits`, has waited for the others to issue one.
    void (*in_warpgroup)(struct warp *warp, bool awaits);
    void (*tensor_access)(struct warp *warp, const struct op *op, const struct tensor_access *access);
    // Lanes let the grids that depend on theirs start or, with `waits`, wait for those that theirs depends on.
    void (*control_dependents)(struct warp *warp, bool waits);

    // These two are about operations in flight. They come after the event, and raise no alarm. The warp is the one
    // that issued the operation, which need not be running when an mbarrier completes it.
    void (*complete)(struct warp *warp, const struct async_operation *operation, uint32_t lanes, enum async_end end);
    // A wait has completed the lanes' operations whose serial numbers are below `bound`, or only their reads.
    void (*await_queue)(struct warp *warp, uint32_t lanes, enum async_queue queue, uint32_t bound, bool only_reads);

    // What a runner has run ahead is about to commit, or else is dropped. Gives whether it may commit.
    bool (*end_speculation)(struct runner *runner, bool commits);
    // Frees a runner's `checks`. The launch's own runner is the last.
    void (*retire)(struct runner *runner);
};

// The observer that wants all of this cluster's events, or null.
static inline const struct observer *observer_of_cluster(const struct cluster *cluster)
{
    return cluster->unwatched ? NULL : cluster->launch->observer;
}

static inline const struct observer *observer_of(const struct warp *warp)
{
    const struct observer *observer = warp->runner->launch->observer;
    return observer && !warp->block->cluster->unwatched ? observer : NULL;
}

// The launch's time at the op that the warp is running. It is not known while the warp runs ahead.
static inline uint64_t warp_time(const struct warp *warp)
{
    return warp->runner->speculation ? TIME_UNKNOWN : warp->runner->launch->time + warp_uncounted_steps(warp);
}

// Asks for a stop before the op that is being observed, showing this thread. A warp that runs ahead runs again in its
// turn instead.
void warp_alarm(struct warp *warp, struct thread shown);

// A handler calls this after an event. If there was an alarm, it stops the warp before `op` and gives true.
bool warp_was_alarmed(struct warp *warp, const struct op *op);

// Turns the observer's `step` on or off, from the warp's next op.
void warp_observe_each_op(struct warp *warp, bool observes);

// Reports an access to the `on_access` hook and to the observer. Gives false if the warp has stopped.
bool observe_access(struct warp *warp, const struct op *op, const struct access *access);

// Reads or writes a region's shadow, which runs ahead and goes back in time as the region's own bytes do.
void region_access_shadow(struct warp *warp, struct region *region, uint64_t offset, void *bytes, size_t size,
                          uint32_t mode);
