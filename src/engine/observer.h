// How checkers watch a launch. The engine tells an observer of each event before it takes effect, on whichever thread
// runs the warp. To stop there, the observer calls warp_alarm; the op is observed again when the launch runs on.
#pragma once

#include "engine/warp.h"

// A place in a particular frame.
struct located_place {
    const struct warp_frame *frame;
    struct place place;
    slot_t slot;
};

// Lanes that have met in a warp-wide instruction. Its results have been delivered.
struct meeting {
    const struct warp_frame *frame;
    const struct op *op;
    uint32_t lanes, team;
    uint32_t absent;        // Lanes whose shuffle read a lane that took no part.
    const uint8_t *sources; // The lane that each read, if all were at this one shuffle.
};

enum copy_step { COPIES_COMMITTED, COPY_GROUPS_AWAITED, ALL_COPIES_AWAITED, COPIES_HANDED_TO_MBARRIER };

struct observer {
    // Each keeps `watch` in the cluster and its warps.
    void (*start)(struct cluster *cluster);
    void (*clone)(struct cluster *to, const struct cluster *from);
    void (*release)(struct cluster *cluster);

    void (*access)(struct warp *warp, const struct op *op, const struct access *access);
    // Whether to go on without a bad access, which then reads zeros.
    bool (*forgive)(struct warp *warp, const struct op *op, unsigned lane, const struct fault *fault);
    // While a warp is `followed_closely`, this runs each of its ops.
    handler_fn *step;

    void (*enter)(struct warp *warp, uint32_t lanes); // The new frame is the warp's.
    void (*transfer)(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes);
    void (*leave)(struct warp *warp, const struct warp_frame *frame); // Its last lanes have returned.
    void (*exit)(struct warp *warp, const struct op *op, uint32_t lanes);

    void (*arrive)(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier);
    // A null block stands for the cluster's barrier. `whole` says that every live warp took part.
    void (*pass)(struct cluster *cluster, struct block *block, unsigned barrier, bool whole);
    void (*meet)(struct warp *warp, const struct meeting *meeting);
    // Lanes are about to take part in a warp-wide instruction whose mask, for the first of them, leaves them out.
    void (*stray)(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t mask);
    void (*fence)(struct warp *warp, const struct op *op, uint32_t lanes);
    // An arrival at an mbarrier, or a wait for one that has succeeded.
    void (*signal)(struct warp *warp, unsigned lane, uint64_t address, bool awaits);

    // These two come after the event, and raise no alarm.
    void (*issue_copy)(struct warp *warp, const struct op *op, uint32_t lanes, uint8_t *const *places, uint32_t size);
    void (*advance_copies)(struct warp *warp, uint32_t lanes, enum copy_step step, uint32_t groups_left);

    // A runner that has run ahead is about to commit, which false prevents; or its work has been dropped.
    bool (*settle)(struct runner *runner, bool commits);
    void (*retire)(struct runner *runner); // Frees its `watch`.
};

static inline const struct observer *observer_of(const struct warp *warp)
{
    const struct observer *observer = warp->runner->launch->observer;
    return observer && !warp->block->cluster->unwatched ? observer : NULL;
}

// Stops the launch before the op that is being observed, showing this thread. A warp that runs ahead runs again in
// its turn instead.
void warp_alarm(struct warp *warp, struct thread shown);
// After an event: if there was an alarm, stops the warp before `op` and gives true.
bool warp_was_alarmed(struct warp *warp, const struct op *op);
void warp_follow_closely(struct warp *warp, bool closely);
// Gives false if the warp has stopped.
bool observe_access(struct warp *warp, const struct op *op, const struct access *access);
// Reads or writes bytes that are kept beside a region's own, and that run ahead and go back in time with them.
void region_access_shadow(struct warp *warp, struct region *region, uint64_t offset, void *bytes, size_t size,
                          uint32_t mode);

static inline uint64_t warp_time(const struct warp *warp)
{
    return warp->runner->speculation ? TIME_UNKNOWN : warp->runner->launch->time + warp_uncounted_steps(warp);
}
