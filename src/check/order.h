// Applies happens-before (clocks.h) to the events of a running launch: barriers, meetings, fences and flags.
#pragma once

#include "check/clocks.h"
#include "engine/observer.h"

// From the address of a flag to the happens-before set that has been released there.
struct flag_table {
    struct number_map sets;
};

void flag_table_release(struct flag_table *table);

struct block_order {
    struct block_clocks clocks;
    // A barrier for only some of the warps works as a flag does. These are its sets.
    happens_before_set at_barrier[BARRIER_COUNT];
};

struct cluster_order {
    uint32_t floor;          // The clock of the last barrier for the whole cluster.
    struct flag_table flags; // What has been released for this cluster alone.
};

struct launch_order {
    struct flag_table flags; // What has been released for the whole GPU.
    bool trusts_flags;       // A strong store releases without a fence. CUB and Thrust pass work between blocks so.
    bool may_order_others;   // It has released through a global flag, or may have done so unseen.
};

void order_start(struct cluster *cluster);
// Replaces the pointers in a bitwise copy of a cluster's state with copies of its own.
void order_unshare(struct cluster *cluster);
void order_release(struct cluster *cluster);

// These take the observer's events of the same names.
void order_arrive(struct warp *warp, unsigned barrier);
void order_pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole);
void order_meet(struct warp *warp, uint32_t lanes);
void order_fence(struct warp *warp, const struct op *op, uint32_t lanes);
void order_signal(struct warp *warp, unsigned lane, uint64_t address, bool awaits);

// These take a strong read and a strong write.
void order_acquire_at(struct warp *warp, const struct access *access);
void order_release_at(struct warp *warp, const struct op *op, const struct access *access);

// Whether an access happens before a lane's next one, for a reason that the warp's viewpoint does not show.
bool order_precedes(const struct warp *warp, unsigned lane, access_record old);
