// Looks for the nearest thing to an order that there is, and so for the one step that it lacks.
#include "check/missing_order.h"

#include "check/state.h"

struct witness witness_of(const struct warp *warp, access_record record)
{
    const struct launch *launch = warp->runner->launch;
    uint32_t cluster = record_warp(record) / launch->warps_per_cluster;
    uint32_t rank = record_warp(record) % launch->warps_per_cluster / launch->warps_per_block;
    uint32_t thread = record_warp(record) % launch->warps_per_block * WARP_SIZE + record_lane(record);

    // Far into a very large grid, the numbers of warps may have wrapped round, so a record does not name its thread.
    uint64_t numbered_clusters = RECORD_WARPS / launch->warps_per_cluster;
    bool is_numbered = launch->cluster_count <= numbered_clusters || launch->next_cluster < numbered_clusters / 2;
    return (struct witness){
        .site = record_site(record),
        .has_thread = record && is_numbered,
        .block = launch_block_at(launch, cluster, rank),
        .thread = dim3_position(launch->config.block, thread),
        .access = record_is_write(record) ? ACCESS_WRITE : ACCESS_READ,
        .interval = record_is_async(record) ? 0 : record_clock(record),
    };
}

static bool is_in_cluster(const struct warp *warp, uint32_t number)
{
    return cluster_index_of(warp, number) < warp->runner->launch->warps_per_cluster;
}

static bool has_observed(const struct warp_clocks *clocks, struct moment moment)
{
    for (unsigned scope = 0; scope < SCOPE_COUNT; scope++)
        if (happens_before_holders(&clocks->own.observed[scope], moment, ORDERS_WRITES) ||
            happens_before_holders(&clocks->block->observed[scope], moment, ORDERS_WRITES))
            return true;
    return false;
}

// Whether the warp has synchronised with another, other than by a barrier for its whole block.
static bool has_heard_from(const struct warp_clocks *clocks, uint32_t other)
{
    struct moment start = {other, EVERY_LANE, 0};
    bool is_in_block = warp_is_among(other, clocks->viewpoint.first_of_block, clocks->viewpoint.block_warps);
    if (is_in_block)
        start.clock = clocks->viewpoint.floor;

    return happens_before_holders(&clocks->own.known, start, ORDERS_PROGRESS) ||
           happens_before_holders(&clocks->block->known, start, ORDERS_PROGRESS);
}

static enum missing_step missing_between_warps(const struct warp *warp, struct moment moment, enum order_strength need)
{
    const struct warp_clocks *clocks = clocks_of(warp);
    struct moment whole_warp = {moment.warp, EVERY_LANE, moment.clock};
    if (clocks_lanes_after(clocks, moment, need))
        return MISSING_SYNCWARP_AFTER_WAIT;
    if (has_observed(clocks, moment))
        return MISSING_ACQUIRE;
    if (clocks_lanes_after(clocks, whole_warp, need))
        return MISSING_SYNCWARP_BEFORE_SIGNAL;
    if (clocks_lanes_after(clocks, moment, ORDERS_PROGRESS))
        return MISSING_RELEASE;
    if (has_heard_from(clocks, moment.warp) || has_observed(clocks, (struct moment){moment.warp, EVERY_LANE, 0}))
        return MISSING_LATER_SIGNAL;

    if (warp_is_among(moment.warp, clocks->viewpoint.first_of_block, clocks->viewpoint.block_warps))
        return warp->checks->flag_use.has_polled ? MISSING_FLAG_FENCES : MISSING_BARRIER;
    if (warp->checks->block->has_read_flag)
        return MISSING_FLAG_FENCES;
    return is_in_cluster(warp, moment.warp) ? MISSING_CLUSTER_BARRIER : MISSING_GRID_BARRIER;
}

static struct missing_order missing_after_moment(const struct warp *warp, struct moment moment,
                                                 enum order_strength need)
{
    const struct warp_clocks *clocks = clocks_of(warp);
    if (moment.warp != clocks->viewpoint.warp)
        return (struct missing_order){missing_between_warps(warp, moment, need)};

    struct missing_order missing = {MISSING_SYNCWARP};
    if (moment.clock < clocks->converged)
        missing.near_miss = warp->checks->order.convergence;
    return missing;
}

static enum missing_step wait_for(access_record old)
{
    static const enum missing_step waits[QUEUE_COUNT] = {
        [QUEUE_NONE] = MISSING_MBARRIER_WAIT,
        [QUEUE_COPIES] = MISSING_COPY_WAIT,
        [QUEUE_BULK_COPIES] = MISSING_BULK_READ_WAIT,
        [QUEUE_WARPGROUP] = MISSING_PRODUCT_WAIT,
        [QUEUE_TENSOR_CORE] = MISSING_COMMIT,
        [QUEUE_TENSOR_LOADS] = MISSING_TENSOR_LOAD_WAIT,
        [QUEUE_TENSOR_STORES] = MISSING_TENSOR_STORE_WAIT,
    };
    bool writes_global = record_queue(old) == QUEUE_BULK_COPIES && record_is_write(old);
    return writes_global ? MISSING_BULK_WAIT : waits[record_queue(old)];
}

struct missing_order missing_order_after(const struct warp *warp, access_record old)
{
    enum order_strength need = record_is_write(old) ? ORDERS_WRITES : ORDERS_READS;
    if (!record_is_async(old))
        return missing_after_moment(warp, moment_of(old), need);

    const struct milestone *first = is_in_cluster(warp, record_warp(old)) ? milestones_first(warp, old) : NULL;
    if (!first)
        return (struct missing_order){wait_for(old)};
    if (first->kind == MILESTONE_PHASE)
        return (struct missing_order){MISSING_MBARRIER_WAIT};

    struct moment wait = {record_warp(old), moment_of(old).lanes, first->time};
    struct missing_order missing = missing_after_moment(warp, wait, record_is_write(old) ? need : ORDERS_PROGRESS);
    missing.follows_wait = true;
    return missing;
}

struct missing_order missing_proxy_fence(const struct warp *warp, unsigned lane, access_record old, bool is_global)
{
    const struct warp_clocks *clocks = clocks_of(warp);
    bool is_own = record_warp(old) == clocks->viewpoint.warp && has_lane(moment_of(old).lanes, lane);
    bool has_barrier_between = !is_own || record_precedes_barrier(old, &clocks->viewpoint) ||
                               happens_before_holders(&clocks->own.known, moment_of(old), ORDERS_WRITES);
    if (is_global || record_is_async(old) || !has_barrier_between)
        return (struct missing_order){MISSING_PROXY_FENCE};

    // A fence that the write does come before, but only by way of the barrier, is in the wrong place.
    struct missing_order missing = {MISSING_WRITERS_PROXY_FENCE};
    if (warp->checks->order.proxy_clock > record_clock(old))
        missing.near_miss = warp->checks->order.proxy_fence;
    return missing;
}
