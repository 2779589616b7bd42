// The state that the checkers keep beside a warp, a block, a cluster, a runner and a launch. Each checker defines its
// own parts in its own header, and this only puts them together.
//
// What belongs to a cluster is cloned with it, and so goes back in time with it. What belongs to the launch does not go
// back, and is changed only by the runner whose turn it is.
#pragma once

#include "check/accumulators.h"
#include "check/barriers.h"
#include "check/checker.h"
#include "check/dependents.h"
#include "check/flags.h"
#include "check/flows.h"
#include "check/habits.h"
#include "check/lifetimes.h"
#include "check/milestones.h"
#include "check/op_info.h"
#include "check/order.h"
#include "check/origins.h"
#include "check/phases.h"
#include "check/races.h"
#include "check/shadow.h"
#include "check/taints.h"
#include "engine/observer.h"
#include "engine/shared_ranks.h"

// The first and last clusters of a grid are checked in full, however much is skipped in between.
enum { THOROUGH_CLUSTERS = 8 };

struct warp_checks {
    struct block_checks *block;
    struct warp_clocks clocks;
    struct warp_order order;
    struct flag_use flag_use;
    struct warp_milestones milestones;
    uint32_t blocks_seen; // The ranks of the blocks that it knows to have started.
    struct warp_shadow shadow;
    struct warp_taints taints;
    origin_table local_origins;
    struct warp_accumulators accumulators;
    struct warp_barriers barriers;
    struct dependent_progress dependents;
    uint32_t lanes_given_null; // Those for which a bad read, large enough to be of a pointer, was left out.
};

struct block_checks {
    struct block_order order;
    struct flag_table flags;
    bool has_read_flag;
    struct block_lifetime lifetime;
    struct block_barriers barriers;
};

struct cluster_checks {
    struct block_checks *blocks;
    struct warp_checks *warps;
    struct cluster_order order;
    struct flag_table flags;
    struct cluster_phases phases;
    struct cluster_races races;
    struct cluster_shadow shadow;
    struct cluster_origins origins;
    struct dependent_progress dependents;
};

struct runner_checks {
    struct runner_races races;
    struct runner_shadow shadow;
    struct runner_flows flows;
    footprint touches; // They join the launch's when the runner retires.
};

struct launch_checks {
    struct checker *checker;
    uint64_t serial;           // Counts the checker's launches.
    uint64_t origin;           // As check_set_origin gave it.
    uint32_t allowed_kinds;    // What can be looked for in it. Some checks need to have seen it from its start.
    bool samples;              // Only its first and last clusters are checked.
    unsigned gpu;              // The one that runs it.
    uint64_t skipped_accesses; // The bad ones that it has gone on without.

    uint32_t habits; // enum habit
    struct flag_table flags;
    bool may_order_others; // It has released through a global flag, or may have done so unseen.
    struct launch_races races;
    struct launch_dependents dependents;
    enum footprint_extent extent;
    footprint touches;
};

// The observer's hooks that manage this state.
void checks_start_cluster(struct cluster *cluster);
void checks_clone_cluster(struct cluster *to, const struct cluster *from);
void checks_release_cluster(struct cluster *cluster);
void checks_retire_runner(struct runner *runner);

static inline struct launch_checks *launch_checks_of(const struct warp *warp)
{
    return warp->runner->launch->checks;
}

static inline struct cluster_checks *cluster_checks_of(const struct warp *warp)
{
    return warp->block->cluster->checks;
}

static inline struct warp_clocks *clocks_of(const struct warp *warp)
{
    return &warp->checks->clocks;
}

// Turns a warp's number in a record into an index into the cluster's warps. It is beyond them for another cluster's.
static inline uint32_t cluster_index_of(const struct warp *warp, uint32_t number)
{
    return (number - cluster_checks_of(warp)->warps[0].clocks.viewpoint.warp) % RECORD_WARPS;
}

// The number must be that of a warp of the same cluster.
static inline const struct warp_checks *checks_of_numbered(const struct warp *warp, uint32_t number)
{
    return &cluster_checks_of(warp)->warps[cluster_index_of(warp, number)];
}

static inline bool has_habit(const struct warp *warp, enum habit habit)
{
    return launch_checks_of(warp)->habits & habit;
}

// A runner gets its state when it first needs it.
static inline struct runner_checks *runner_checks_of(struct runner *runner)
{
    if (UNLIKELY(!runner->checks))
        runner->checks = NEW(struct runner_checks);
    return runner->checks;
}

static inline const struct check_options *check_options_of(const struct warp *warp)
{
    return launch_checks_of(warp)->checker->host.options;
}

static inline bool looks_for(const struct warp *warp, enum finding_kind kind)
{
    return launch_checks_of(warp)->allowed_kinds & check_options_of(warp)->kinds & CHECK_OF(kind);
}

static inline bool has_taints(const struct warp *warp)
{
    return warp->checks->taints.registers.count > 0;
}

// The launch has been past this time before, so what happens here has already been checked.
static inline bool is_replay(const struct launch *launch, uint64_t time)
{
    return time < launch->furthest_time;
}

static inline bool access_is_local(const struct access *access)
{
    return in_window(access->start, LOCAL_WINDOW);
}

// The checkers treat a cluster's shared memory as one array, in which each block has this many bytes.
static inline uint32_t shared_stride(const struct launch *launch)
{
    return (uint32_t)align_up(launch->shared_extent, WIDEST_ACCESS);
}

// Where the accessed object starts in the array of the cluster's shared memory.
static inline uint32_t shared_start(const struct warp *warp, const struct access *access)
{
    const struct cluster *cluster = warp->block->cluster;
    uint32_t rank = shared_owner_rank(warp->block, access->start);
    return rank * shared_stride(cluster->launch) + (uint32_t)(access->bytes - cluster->blocks[rank].shared);
}
