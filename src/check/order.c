// Finds the clocks and the flags that each event is about.
#include "check/order.h"

#include "check/state.h"

static struct warp_clocks *clocks_of(const struct warp *warp)
{
    return &warp->checks->clocks;
}

static struct block_order *block_order_of(const struct warp *warp)
{
    return &warp->checks->block->order;
}

static struct block_clocks *block_clocks_of(const struct warp *warp)
{
    return &block_order_of(warp)->clocks;
}

bool order_precedes(const struct warp *warp, unsigned lane, access_record old)
{
    const struct cluster *cluster = warp->block->cluster;
    uint32_t first_of_cluster = cluster->checks->warps[0].clocks.viewpoint.warp;
    bool is_by_cluster = record_is_by_warps(old, first_of_cluster, cluster->launch->warps_per_cluster);

    if (is_by_cluster && record_clock(old) < cluster->checks->order.floor)
        return true;
    return clocks_order(clocks_of(warp), block_clocks_of(warp), lane, old);
}

// Flags

static happens_before_set *find_or_add_flag(struct flag_table *table, uint64_t address)
{
    happens_before_set *set = number_map_get(&table->sets, address);
    if (!set) {
        set = NEW(happens_before_set);
        number_map_put(&table->sets, address, set);
    }
    return set;
}

static struct flag_table flag_table_copy(const struct flag_table *table)
{
    struct flag_table copy = {0};
    for (size_t i = 0; i < table->sets.capacity; i++) {
        const struct number_entry *entry = &table->sets.entries[i];
        if (entry->value)
            *find_or_add_flag(&copy, entry->key) = happens_before_copy(entry->value);
    }
    return copy;
}

void flag_table_release(struct flag_table *table)
{
    for (size_t i = 0; i < table->sets.capacity; i++) {
        happens_before_set *set = table->sets.entries[i].value;
        if (set)
            VEC_FREE(*set);
        free(set);
    }
    number_map_release(&table->sets);
}

static struct flag_table *flags_in_scope(const struct warp *warp, enum fence_scope scope)
{
    return scope == FENCE_GPU ? &launch_checks_of(warp)->order.flags : &cluster_checks_of(warp)->order.flags;
}

// A block may name its own shared memory with or without its rank. A flag always goes by the address that has it.
static uint64_t flag_address(const struct warp *warp, uint64_t address)
{
    return in_window(address, SHARED_WINDOW) ? shared_address_with_rank(warp->block, address) : address;
}

// The lanes of an access that need to be looked at, which is one if they all have the same address.
static uint32_t distinct_lanes(const struct access *access)
{
    return access->shape == UNIFORM ? lane_bit(first_lane(access->lanes)) : access->lanes;
}

static void acquire_from(struct warp *warp, const struct flag_table *table, uint64_t address)
{
    const happens_before_set *set = number_map_get(&table->sets, address);
    if (set)
        clocks_acquire(clocks_of(warp), set);
}

void order_acquire_at(struct warp *warp, const struct access *access)
{
    const struct flag_table *cluster_flags = flags_in_scope(warp, FENCE_BLOCK);
    const struct flag_table *gpu_flags = flags_in_scope(warp, FENCE_GPU);
    bool may_have_gpu_flag = access->region && gpu_flags->sets.count;
    if (!cluster_flags->sets.count && !may_have_gpu_flag)
        return;

    EACH_LANE(lane, distinct_lanes(access)) {
        uint64_t address = flag_address(warp, access->start + access_offset(access, lane));
        acquire_from(warp, cluster_flags, address);
        if (may_have_gpu_flag)
            acquire_from(warp, gpu_flags, address);
    }
}

// Whether a strong write releases in a scope with no fence before it.
static bool releases_by_itself(const struct warp *warp, const struct op_info *info, enum fence_scope scope)
{
    bool reaches_scope = scope == FENCE_BLOCK || !(info->flags & INFO_BLOCK_SCOPE);
    if (info->flags & INFO_RELEASES && reaches_scope)
        return true;
    return launch_checks_of(warp)->order.trusts_flags && info->role == ROLE_STORE;
}

static inline void release_in_scope(struct warp *warp, const struct op *op, const struct access *access,
                                    enum fence_scope scope)
{
    struct warp_clocks *clocks = clocks_of(warp);
    bool by_itself = releases_by_itself(warp, op_info_of(warp->frame, op), scope);
    bool with_block = by_itself || clocks_block_has_fenced(block_clocks_of(warp), scope);
    if (!with_block && !clocks->fenced[scope])
        return;
    if (scope == FENCE_GPU)
        launch_checks_of(warp)->order.may_order_others = true;

    uint32_t clock = by_itself ? clocks_tick(clocks) : clocks->fenced[scope];
    EACH_LANE(lane, distinct_lanes(access)) {
        uint64_t address = flag_address(warp, access->start + access_offset(access, lane));
        happens_before_set *flag = find_or_add_flag(flags_in_scope(warp, scope), address);
        if (with_block)
            clocks_release_block(clocks, flag);
        clocks_release(clocks, block_clocks_of(warp), clock, flag);
    }
}

void order_release_at(struct warp *warp, const struct op *op, const struct access *access)
{
    release_in_scope(warp, op, access, FENCE_BLOCK);
    if (access->region)
        release_in_scope(warp, op, access, FENCE_GPU);
}

void order_fence(struct warp *warp, const struct op *op, uint32_t lanes)
{
    clocks_fence(clocks_of(warp), block_clocks_of(warp), op->beyond_block ? FENCE_GPU : FENCE_BLOCK);
}

// An mbarrier is a flag that needs no fence.
void order_signal(struct warp *warp, unsigned lane, uint64_t address, bool awaits)
{
    struct warp_clocks *clocks = clocks_of(warp);
    happens_before_set *flag = find_or_add_flag(flags_in_scope(warp, FENCE_BLOCK), flag_address(warp, address));

    if (awaits) {
        clocks_acquire(clocks, flag);
    } else {
        clocks_release_block(clocks, flag);
        clocks_release(clocks, block_clocks_of(warp), clocks_tick(clocks), flag);
    }
}

// Meetings and barriers

// In lockstep `met_by_all` is beyond every clock, and must stay there.
void order_meet(struct warp *warp, uint32_t lanes)
{
    if (lanes == warp->alive && !warp->runner->launch->lockstep)
        clocks_meet_all(clocks_of(warp));
    else
        clocks_meet_some(clocks_of(warp), lanes);
}

void order_arrive(struct warp *warp, unsigned barrier)
{
    bool may_leave_warps_out = barrier != CLUSTER_BARRIER && warp->block->barriers[barrier].expected_warps;
    if (!may_leave_warps_out)
        return;

    struct warp_clocks *clocks = clocks_of(warp);
    clocks_release(clocks, block_clocks_of(warp), clocks_tick(clocks), &block_order_of(warp)->at_barrier[barrier]);
}

// All the warps of some consecutive blocks pass a barrier. Gives the new floor.
static uint32_t pass_with_all_warps(struct cluster *cluster, uint32_t first_rank, uint32_t block_count)
{
    uint32_t warps_per_block = cluster->launch->warps_per_block;
    struct block_checks *blocks = &cluster->checks->blocks[first_rank];
    struct warp_checks *warps = &cluster->checks->warps[first_rank * warps_per_block];
    struct block_clocks *pool = &blocks[0].order.clocks;

    uint32_t floor = 0;
    for (uint32_t i = 0; i < block_count * warps_per_block; i++) {
        uint32_t clock = clocks_enter_barrier(&warps[i].clocks, pool);
        floor = MAX(floor, clock);
    }
    for (uint32_t i = 0; i < block_count * warps_per_block; i++)
        clocks_leave_barrier(&warps[i].clocks, floor);

    // What any of the blocks knew is gathered in the first, and then handed to the others.
    for (uint32_t i = 1; i < block_count; i++)
        happens_before_add_all(&pool->known, &blocks[i].order.clocks.known);
    for (uint32_t i = 1; i < block_count; i++)
        happens_before_add_all(&blocks[i].order.clocks.known, &pool->known);

    for (uint32_t i = 0; i < block_count; i++)
        blocks[i].order.clocks.barriers_passed++;
    return floor;
}

void order_pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole)
{
    if (!block) {
        cluster->checks->order.floor = pass_with_all_warps(cluster, 0, cluster->launch->blocks_per_cluster);
        return;
    }

    happens_before_set *released = &cluster->checks->blocks[block->rank].order.at_barrier[barrier];
    if (whole) {
        pass_with_all_warps(cluster, block->rank, 1);
    } else {
        for (struct warp *warp = block->warps; warp < block->warps + cluster->launch->warps_per_block; warp++)
            if (warp->barriers_reached & 1U << barrier)
                clocks_acquire(clocks_of(warp), released);
    }
    released->count = 0;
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

void order_start(struct cluster *cluster)
{
    struct cluster_checks *checks = cluster->checks;
    checks->order.floor = 0;
    flag_table_release(&checks->order.flags);

    for (uint32_t rank = 0; rank < cluster->launch->blocks_per_cluster; rank++) {
        struct block_order *block = &checks->blocks[rank].order;
        block_clocks_start(&block->clocks);
        for (unsigned i = 0; i < BARRIER_COUNT; i++)
            block->at_barrier[i].count = 0;
    }

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        warp_clocks_start(&checks->warps[i].clocks, first_viewpoint(cluster, i));
}

void order_unshare(struct cluster *cluster)
{
    struct cluster_checks *checks = cluster->checks;
    checks->order.flags = flag_table_copy(&checks->order.flags);

    for (uint32_t rank = 0; rank < cluster->launch->blocks_per_cluster; rank++) {
        struct block_order *block = &checks->blocks[rank].order;
        block->clocks.known = happens_before_copy(&block->clocks.known);
        for (unsigned i = 0; i < BARRIER_COUNT; i++)
            block->at_barrier[i] = happens_before_copy(&block->at_barrier[i]);
    }

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        checks->warps[i].clocks.known = happens_before_copy(&checks->warps[i].clocks.known);
}

void order_release(struct cluster *cluster)
{
    struct cluster_checks *checks = cluster->checks;
    flag_table_release(&checks->order.flags);

    for (uint32_t rank = 0; rank < cluster->launch->blocks_per_cluster; rank++) {
        struct block_order *block = &checks->blocks[rank].order;
        VEC_FREE(block->clocks.known);
        for (unsigned i = 0; i < BARRIER_COUNT; i++)
            VEC_FREE(block->at_barrier[i]);
    }

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        VEC_FREE(checks->warps[i].clocks.known);
}
