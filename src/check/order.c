// Finds the clocks and the pools that each event is about.
#include "check/order.h"

#include "check/state.h"
#include "engine/ops/warpgroup.h"

static struct block_order *block_order_of(const struct warp *warp)
{
    return &warp->checks->block->order;
}

// Lanes that have ended keep no barrier waiting, so they count as having arrived.
static uint32_t with_ended_lanes(const struct warp *warp, uint32_t lanes)
{
    return lanes | ~warp->alive;
}

// Fences

void order_fence(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct sync_info sync = op_info_of(warp->frame, op)->sync;
    if (sync.acquires)
        clocks_fence_acquire(clocks_of(warp), lanes, sync.scope);
    if (sync.releases)
        clocks_fence_release(clocks_of(warp), lanes, sync.scope);

    if (sync.proxy_spaces) {
        clocks_fence_proxy(clocks_of(warp), lanes, sync.proxy_spaces, has_habit(warp, HABIT_READER_FENCES_PROXY));
        warp->checks->order.proxy_fence = site_at(warp, warp->frame, op);
        warp->checks->order.proxy_clock = clocks_of(warp)->clock;
    }
}

// Meetings

// Lanes that give different masks are different teams, even if they come to the instruction together.
static void meet_in_teams(struct warp *warp, const struct meeting *meeting)
{
    uint32_t team;
    for (uint32_t left = meeting->lanes; left; left &= ~team) {
        unsigned lane = first_lane(left);
        uint32_t named = has_habit(warp, HABIT_TEAMS_MEET_AS_ONE) ? EVERY_LANE : meeting->members[lane];
        team = (named & meeting->team) | lane_bit(lane);
        clocks_meet(clocks_of(warp), team, team == warp->alive);
    }
}

void order_meet(struct warp *warp, const struct meeting *meeting)
{
    struct warp_clocks *clocks = clocks_of(warp);
    clocks->converged = clocks_tick(clocks);

    // Cooperative groups of several warps have one lane acquire by an atomic in shared memory, and then shuffle.
    bool follows_election = warp->checks->order.has_elected && meeting->op->kind == OP_SHUFFLE;
    warp->checks->order.has_elected = false;

    if (op_info_of(meeting->frame, meeting->op)->sync.syncs_warp || follows_election)
        meet_in_teams(warp, meeting);
    else if (meeting->op->result_count)
        warp->checks->order.convergence = site_at(warp, meeting->frame, meeting->op);
}

// A product is over only when all four warps have issued it, and each has by then read what it put in its registers.
void order_in_warpgroup(struct warp *warp, bool awaits)
{
    const enum order_strength ordering = ORDERS_PROGRESS | ORDERS_READS;
    struct block_order *block = block_order_of(warp);
    if (!block->in_warpgroup)
        block->in_warpgroup = NEW_ARRAY(happens_before_set, MOST_WARPGROUPS);

    happens_before_set *set = &block->in_warpgroup[warp->index / WARPGROUP_WARPS];
    if (awaits)
        clocks_acquire(clocks_of(warp), EVERY_LANE, ordering, set);
    else
        clocks_release(clocks_of(warp), EVERY_LANE, ordering, set);
}

// The cluster's barrier

static void arrive_at_cluster(struct warp *warp, uint32_t lanes, bool releases)
{
    struct knowledge *pool = &cluster_checks_of(warp)->order.arriving;
    clocks_give(clocks_of(warp), lanes, releases ? ORDERS_ALL : ORDERS_PROGRESS, pool);
    if (!releases)
        clocks_release_fenced(clocks_of(warp), lanes, SCOPE_CLUSTER, &pool->known);
}

void order_await_cluster(struct warp *warp, uint32_t lanes)
{
    if (warp->cluster_arrived & lanes)
        warp->checks->order.awaiting_cluster |= lanes;
    else
        clocks_take(clocks_of(warp), lanes, &cluster_checks_of(warp)->order.arrived);
}

static void pass_cluster_barrier(struct cluster *cluster)
{
    struct warp *end = cluster->warps + cluster->launch->warps_per_cluster;
    for (struct warp *warp = cluster->warps; warp < end; warp++)
        if (warp->alive != EVERY_LANE)
            arrive_at_cluster(warp, ~warp->alive, true);

    // What has arrived stays for the next round, since a warp need not wait in each.
    struct cluster_order *order = &cluster->checks->order;
    knowledge_release(&order->arrived);
    order->arrived = order->arriving;
    knowledge_unshare(&order->arrived);

    for (struct warp *warp = cluster->warps; warp < end; warp++) {
        uint32_t *waiting = &warp->checks->order.awaiting_cluster;
        if (*waiting)
            clocks_take(clocks_of(warp), *waiting, &order->arrived);
        *waiting = 0;
    }
}

// A block's barriers

static struct knowledge *pool_at(struct block_order *block, unsigned barrier)
{
    if (!block->at_barrier)
        block->at_barrier = NEW_ARRAY(struct knowledge, BARRIER_COUNT);
    return &block->at_barrier[barrier];
}

void order_arrive(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    if (barrier == CLUSTER_BARRIER) {
        bool releases = info->sync.releases || has_habit(warp, HABIT_RELAXED_CLUSTER_BARRIER);
        arrive_at_cluster(warp, with_ended_lanes(warp, lanes), releases);
        return;
    }

    // A barrier that gives no number of threads is for all, and each of them waits.
    if (!warp->block->barriers[barrier].expected_warps)
        return;

    clocks_give(clocks_of(warp), with_ended_lanes(warp, lanes), ORDERS_ALL, pool_at(block_order_of(warp), barrier));
    if (!(info->flags & INFO_WAITS))
        warp->checks->order.has_only_arrived |= 1U << barrier;
}

static bool all_warps_wait(const struct block *block, unsigned barrier)
{
    uint32_t expected = block->barriers[barrier].expected_warps;
    uint32_t count = block->cluster->launch->warps_per_block;
    if (!expected)
        return true;

    for (const struct warp *warp = block->warps; warp < block->warps + count; warp++)
        if (warp->checks->order.has_only_arrived & 1U << barrier)
            return false;
    return expected >= count;
}

static void pass_with_all_warps(struct block *block)
{
    struct warp *end = block->warps + block->cluster->launch->warps_per_block;
    uint32_t floor = 0;
    for (struct warp *warp = block->warps; warp < end; warp++) {
        uint32_t clock = clocks_enter_barrier(clocks_of(warp));
        floor = MAX(floor, clock);
    }

    for (struct warp *warp = block->warps; warp < end; warp++)
        clocks_leave_barrier(clocks_of(warp), floor);
}

static void pass_with_some_warps(struct block *block, unsigned barrier, const struct knowledge *pool)
{
    uint32_t bit = 1U << barrier;
    for (struct warp *warp = block->warps; warp < block->warps + block->cluster->launch->warps_per_block; warp++) {
        uint32_t *has_only_arrived = &warp->checks->order.has_only_arrived;
        if (!(warp->barriers_reached & bit))
            continue;

        if (!(*has_only_arrived & bit))
            clocks_take(clocks_of(warp), EVERY_LANE, pool);
        *has_only_arrived &= ~bit;
    }
}

bool order_pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole)
{
    if (!block) {
        pass_cluster_barrier(cluster);
        return false;
    }

    struct block_order *order = &cluster->checks->blocks[block->rank].order;
    bool all_wait = whole && all_warps_wait(block, barrier);
    if (all_wait)
        pass_with_all_warps(block);
    else
        pass_with_some_warps(block, barrier, pool_at(order, barrier));

    if (order->at_barrier)
        knowledge_clear(&order->at_barrier[barrier]);
    return all_wait;
}

// A cluster's state

static struct viewpoint first_viewpoint(const struct cluster *cluster, uint32_t index)
{
    const struct launch *launch = cluster->launch;
    uint64_t number = cluster->index * launch->warps_per_cluster + index;

    return (struct viewpoint){
        .warp = number % RECORD_WARPS,
        .first_of_block = (number - cluster->warps[index].index) % RECORD_WARPS,
        .block_warps = launch->warps_per_block,
        .met_by_all = launch->lockstep ? UINT32_MAX : 0, // Before sm_70, a warp's lanes meet at every instruction.
    };
}

static void release_pools(struct block_order *block)
{
    for (unsigned i = 0; block->at_barrier && i < BARRIER_COUNT; i++)
        knowledge_release(&block->at_barrier[i]);
    for (unsigned i = 0; block->in_warpgroup && i < MOST_WARPGROUPS; i++)
        VEC_FREE(block->in_warpgroup[i]);

    free(block->at_barrier);
    free(block->in_warpgroup);
    block->at_barrier = NULL;
    block->in_warpgroup = NULL;
}

static void unshare_pools(struct block_order *block)
{
    if (block->at_barrier) {
        block->at_barrier = copy_of(block->at_barrier, BARRIER_COUNT * sizeof *block->at_barrier);
        for (unsigned i = 0; i < BARRIER_COUNT; i++)
            knowledge_unshare(&block->at_barrier[i]);
    }

    if (block->in_warpgroup) {
        block->in_warpgroup = copy_of(block->in_warpgroup, MOST_WARPGROUPS * sizeof *block->in_warpgroup);
        for (unsigned i = 0; i < MOST_WARPGROUPS; i++)
            VEC_UNSHARE(block->in_warpgroup[i]);
    }
}

void order_start(struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    struct cluster_checks *checks = cluster->checks;
    knowledge_clear(&checks->order.arriving);
    knowledge_clear(&checks->order.arrived);

    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++) {
        knowledge_clear(&checks->blocks[rank].order.pooled);
        release_pools(&checks->blocks[rank].order);
    }

    for (uint32_t i = 0; i < launch->warps_per_cluster; i++) {
        struct warp_checks *warp = &checks->warps[i];
        clocks_start(&warp->clocks, first_viewpoint(cluster, i), &warp->block->order.pooled);
        warp->clocks.acts_as_one = launch->lockstep || launch->checks->habits & HABIT_LANE_SPEAKS_FOR_WARP;
        warp->order = (struct warp_order){0};
    }
}

void order_unshare(struct cluster *cluster)
{
    struct cluster_checks *checks = cluster->checks;
    knowledge_unshare(&checks->order.arriving);
    knowledge_unshare(&checks->order.arrived);

    for (uint32_t rank = 0; rank < cluster->launch->blocks_per_cluster; rank++) {
        knowledge_unshare(&checks->blocks[rank].order.pooled);
        unshare_pools(&checks->blocks[rank].order);
    }

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++) {
        struct warp_checks *warp = &checks->warps[i];
        knowledge_unshare(&warp->clocks.own);
        warp->clocks.block = &warp->block->order.pooled;
    }
}

void order_release(struct cluster *cluster)
{
    struct cluster_checks *checks = cluster->checks;
    knowledge_release(&checks->order.arriving);
    knowledge_release(&checks->order.arrived);

    for (uint32_t rank = 0; rank < cluster->launch->blocks_per_cluster; rank++) {
        knowledge_release(&checks->blocks[rank].order.pooled);
        release_pools(&checks->blocks[rank].order);
    }

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        knowledge_release(&checks->warps[i].clocks.own);
}
