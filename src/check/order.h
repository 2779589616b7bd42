// Applies happens-before (clocks.h) to a running launch's barriers, meetings and fences. flags.h and phases.h do the
// same for flags and mbarriers.
#pragma once

#include "check/check.h"
#include "check/clocks.h"
#include "engine/observer.h"

struct warp_order {
    // These help to say why its accesses are not ordered.
    site_id convergence;  // Its last vote or shuffle.
    site_id proxy_fence;  // Its last one.
    uint32_t proxy_clock; // Its clock after that fence.

    bool has_elected;          // Since its lanes last met, an atomic in shared memory has both acquired and released.
    uint32_t awaiting_cluster; // The lanes that wait at the cluster's barrier.
    uint32_t has_only_arrived; // A bit for each barrier at which it has arrived and does not wait.
};

enum { MOST_WARPGROUPS = 8 };

struct block_order {
    struct knowledge pooled; // What its warps had learnt by its last barrier.

    // Only some kernels use these, so they are made when they are first needed.
    struct knowledge *at_barrier;     // For each barrier that only some warps wait at.
    happens_before_set *in_warpgroup; // For each warpgroup, what its warps had read by their last products.
};

struct cluster_order {
    struct knowledge arriving; // What has been released at the cluster's barrier in its present round.
    struct knowledge arrived;  // The same for the rounds that are over.
};

void order_start(struct cluster *cluster);
// Replaces the pointers in a bitwise copy of a cluster's state with copies of its own.
void order_unshare(struct cluster *cluster);
void order_release(struct cluster *cluster);

// These take the observer's events of the same names. order_pass gives whether every warp of the block has waited.
void order_arrive(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier);
bool order_pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole);
void order_await_cluster(struct warp *warp, uint32_t lanes);
void order_meet(struct warp *warp, const struct meeting *meeting);
void order_fence(struct warp *warp, const struct op *op, uint32_t lanes);
void order_in_warpgroup(struct warp *warp, bool awaits);
