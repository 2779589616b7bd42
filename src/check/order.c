// Happens-before, by the PTX memory model.
//
// Each warp has a clock, which moves on whenever what it has done so far becomes visible to others. A barrier raises
// its block's floor, and lanes that meet note the clock. Anything else passes *knowledge* through a flag: a strong
// write after a fence releases it, and a strong read acquires it.
#include "check/watch.h"

enum { MOST_SPANS = 32 };

static bool covers(struct span outer, struct span inner)
{
    return outer.clock >= inner.clock && inner.first >= outer.first &&
           inner.first + inner.count <= outer.first + outer.count;
}

static struct span joined(struct span low, struct span high)
{
    return (struct span){low.first, MAX(low.count, high.first + high.count - low.first), MAX(low.clock, high.clock)};
}

static void join_closest(knowledge *known)
{
    struct span *spans = known->items;
    size_t closest = 0;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i + 1 < known->count; i++) {
        int64_t gap = (int64_t)spans[i + 1].first - spans[i].first - spans[i].count;
        closest = gap < least ? i : closest;
        least = MIN(least, gap);
    }
    spans[closest] = joined(spans[closest], spans[closest + 1]);
    VEC_REMOVE(*known, closest + 1);
}

// The spans stay in the order of their first warps.
static void learn(knowledge *known, struct span span)
{
    VEC_EACH(old, *known)
        if (covers(*old, span))
            return;
    size_t kept = 0, place = 0;
    VEC_EACH(old, *known) {
        if (!covers(span, *old)) {
            place += old->first <= span.first;
            known->items[kept++] = *old;
        }
    }
    known->count = kept;
    struct span *before = place ? &known->items[place - 1] : NULL;
    if (before && before->clock == span.clock && before->first + before->count >= span.first)
        *before = joined(*before, span);
    else
        VEC_INSERT(*known, place, span);
    if (known->count > MOST_SPANS)
        join_closest(known);
}

static void learn_all(knowledge *known, const knowledge *more)
{
    VEC_EACH(span, *more)
        learn(known, *span);
}

static knowledge knowledge_copy(const knowledge *from)
{
    knowledge copy = {0};
    VEC_EACH(span, *from)
        VEC_PUSH(copy, *span);
    return copy;
}

static bool includes(const knowledge *known, uint64_t stamp)
{
    VEC_EACH(span, *known)
        if ((stamp_warp(stamp) - span->first) % STAMP_WARPS < span->count && stamp_clock(stamp) < span->clock)
            return true;
    return false;
}

bool order_knows(const struct warp *warp, unsigned lane, uint64_t stamp)
{
    const struct warp_checks *watch = warp->checks;
    const struct cluster *cluster = warp->block->cluster;
    uint32_t clock = stamp_clock(stamp);
    if (stamp_warp(stamp) == watch->viewpoint.warp && clock < MIN(watch->met[lane], watch->met[stamp_lane(stamp)]))
        return true;
    bool in_cluster =
        (stamp_warp(stamp) - cluster->checks->warps->viewpoint.warp) % STAMP_WARPS < cluster->launch->warps_per_cluster;
    return clock == LAST_CLOCK || (in_cluster && clock < cluster->checks->floor) || includes(&watch->known, stamp) ||
           includes(&watch->block->known, stamp);
}

// Gives a clock that all the warp's accesses so far come before.
static uint32_t tick(struct warp_checks *watch)
{
    watch->clock += watch->has_stamped && watch->clock < LAST_CLOCK;
    watch->has_stamped = false;
    return watch->clock;
}

// The clock must pass whatever is learnt, or joined spans would cover what is still to come.
static void acquire(struct warp_checks *watch, const knowledge *released)
{
    if (!released)
        return;
    learn_all(&watch->known, released);
    VEC_EACH(span, *released)
        watch->clock = MAX(watch->clock, span->clock);
}

static void release(const struct warp_checks *watch, knowledge *into, uint32_t own_clock, bool with_block)
{
    const struct viewpoint *own = &watch->viewpoint;
    if (with_block)
        learn(into, (struct span){own->first_of_block, own->block_warps, own->floor});
    learn(into, (struct span){own->warp, 1, own_clock});
    learn_all(into, &watch->known);
    learn_all(into, &watch->block->known);
}

static knowledge *flag_at(struct number_map *flags, uint64_t address)
{
    knowledge *released = number_map_get(flags, address);
    if (!released)
        number_map_put(flags, address, released = NEW(knowledge));
    return released;
}

void flags_release(struct number_map *flags)
{
    for (size_t i = 0; i < flags->capacity; i++) {
        knowledge *released = flags->entries[i].value;
        if (released)
            VEC_FREE(*released);
        free(released);
    }
    number_map_release(flags);
}

// A block may name its own shared memory in two ways.
static uint64_t flag_address(const struct warp *warp, uint64_t address)
{
    bool unranked = in_window(address, SHARED_WINDOW) && !((uint32_t)address >> SHARED_RANK_SHIFT);
    return address + (unranked ? (uint64_t)(warp->block->rank + 1) << SHARED_RANK_SHIFT : 0);
}

static uint32_t distinct_lanes(const struct access *access)
{
    return access->shape == UNIFORM ? access->lanes & -access->lanes : access->lanes;
}

void order_acquire_at(struct warp *warp, const struct access *access)
{
    const struct number_map *near = &warp->block->cluster->checks->flags;
    const struct number_map *far = access->region ? &launch_watch_of(warp)->flags : near;
    EACH_LANE(lane, near->count || far->count ? distinct_lanes(access) : 0) {
        uint64_t address = flag_address(warp, access->start + access_offset(access, lane));
        acquire(warp->checks, number_map_get(near, address));
        acquire(warp->checks, far != near ? number_map_get(far, address) : NULL);
    }
}

// A block whose threads each fence and then meet at a barrier is taken to have released all that came before it.
void order_release_at(struct warp *warp, const struct op *op, const struct access *access)
{
    struct warp_checks *watch = warp->checks;
    const struct op_note *note = note_of(warp->frame, op);
    uint16_t flags = note->flags;
    for (int scope = SCOPE_BLOCK; scope <= (access->region ? SCOPE_GPU : SCOPE_BLOCK); scope++) {
        bool by_itself = (flags & NOTE_RELEASES && (scope == SCOPE_BLOCK || !(flags & NOTE_BLOCK_SCOPE))) ||
                         (launch_watch_of(warp)->trusts_flags && note->role == ROLE_STORE);
        bool by_block = watch->block->fence_epoch[scope] >= MAX(watch->block->epoch, 1);
        if (!by_itself && !by_block && !watch->fenced[scope])
            continue;
        struct number_map *table =
            scope == SCOPE_GPU ? &launch_watch_of(warp)->flags : &warp->block->cluster->checks->flags;
        if (scope == SCOPE_GPU)
            launch_watch_of(warp)->hands_over = true;
        uint32_t clock = by_itself ? tick(watch) : watch->fenced[scope];
        EACH_LANE(lane, distinct_lanes(access))
            release(watch, flag_at(table, flag_address(warp, access->start + access_offset(access, lane))), clock,
                    by_itself || by_block);
    }
}

void order_fence(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct warp_checks *watch = warp->checks;
    for (int scope = SCOPE_BLOCK; scope <= (op->variant ? SCOPE_GPU : SCOPE_BLOCK); scope++) {
        watch->fenced[scope] = tick(watch);
        watch->block->fence_epoch[scope] = watch->block->epoch + 1;
    }
}

void order_signal(struct warp *warp, unsigned lane, uint64_t address, bool awaits)
{
    knowledge *released = flag_at(&warp->block->cluster->checks->flags, flag_address(warp, address));
    if (awaits)
        acquire(warp->checks, released);
    else
        release(warp->checks, released, tick(warp->checks), true);
}

void order_meet(struct warp *warp, uint32_t lanes)
{
    struct warp_checks *watch = warp->checks;
    uint32_t clock = tick(watch);
    if (lanes == warp->alive && !warp->runner->launch->lockstep)
        watch->viewpoint.met_by_all = clock;
    else
        EACH_LANE(lane, lanes)
            watch->met[lane] = clock;
}

void order_arrive(struct warp *warp, unsigned barrier)
{
    if (barrier != CLUSTER_BARRIER && warp->block->barriers[barrier].expected_warps)
        release(warp->checks, &warp->checks->block->at_barrier[barrier], tick(warp->checks), false);
}

static uint32_t pass_whole(struct cluster *cluster, struct block *first, uint32_t block_count)
{
    uint32_t floor = 0, warp_count = block_count * cluster->launch->warps_per_block;
    struct block_watch *blocks = first->warps->checks->block;
    for (struct warp *warp = first->warps; warp < first->warps + warp_count; warp++) {
        uint32_t clock = tick(warp->checks);
        floor = MAX(floor, clock);
        learn_all(&blocks->known, &warp->checks->known);
        warp->checks->known.count = 0;
    }
    for (struct warp *warp = first->warps; warp < first->warps + warp_count; warp++)
        warp->checks->clock = warp->checks->viewpoint.floor = floor;
    for (uint32_t i = 1; i < block_count; i++)
        learn_all(&blocks->known, &blocks[i].known);
    for (uint32_t i = 0; i < block_count; i++) {
        if (i)
            learn_all(&blocks[i].known, &blocks->known);
        blocks[i].epoch++;
    }
    return floor;
}

void order_pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole)
{
    if (!block) {
        cluster->checks->floor = pass_whole(cluster, cluster->blocks, cluster->launch->blocks_per_cluster);
        return;
    }
    knowledge *released = &block->warps->checks->block->at_barrier[barrier];
    if (whole)
        pass_whole(cluster, block, 1);
    for (uint32_t i = 0; !whole && i < cluster->launch->warps_per_block; i++)
        if (block->warps[i].barriers_reached >> barrier & 1)
            acquire(block->warps[i].checks, released);
    released->count = 0;
}

void order_start(struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    struct cluster_checks *watch = cluster->checks;
    uint64_t first = cluster->index * launch->warps_per_cluster;
    watch->floor = 0;
    flags_release(&watch->flags);
    for (struct block_watch *block = watch->blocks; block < watch->blocks + launch->blocks_per_cluster; block++) {
        block->epoch = block->fence_epoch[SCOPE_BLOCK] = block->fence_epoch[SCOPE_GPU] = 0;
        block->known.count = 0;
        for (unsigned i = 0; i < BARRIER_COUNT; i++)
            block->at_barrier[i].count = 0;
    }
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++) {
        struct warp_checks *warp = &watch->warps[i];
        // Before sm_70, a warp's lanes meet at every instruction.
        warp->viewpoint =
            (struct viewpoint){(first + i) % STAMP_WARPS, (first + i - cluster->warps[i].index) % STAMP_WARPS,
                               launch->warps_per_block, 0, launch->lockstep ? UINT32_MAX : 0};
        warp->clock = 1;
        warp->has_stamped = false;
        warp->known.count = warp->fenced[SCOPE_BLOCK] = warp->fenced[SCOPE_GPU] = 0;
        memset(warp->met, 0, sizeof warp->met);
    }
}

// The watches have been copied bit for bit.
void order_clone(struct cluster *to, const struct cluster *from)
{
    struct cluster_checks *watch = to->checks;
    const struct number_map *flags = &from->checks->flags;
    watch->flags = (struct number_map){0};
    for (size_t i = 0; i < flags->capacity; i++)
        if (flags->entries[i].value)
            *flag_at(&watch->flags, flags->entries[i].key) = knowledge_copy(flags->entries[i].value);
    for (struct block_watch *block = watch->blocks; block < watch->blocks + to->launch->blocks_per_cluster; block++) {
        block->known = knowledge_copy(&block->known);
        for (unsigned i = 0; i < BARRIER_COUNT; i++)
            block->at_barrier[i] = knowledge_copy(&block->at_barrier[i]);
    }
    for (uint32_t i = 0; i < to->launch->warps_per_cluster; i++)
        watch->warps[i].known = knowledge_copy(&watch->warps[i].known);
}

void order_release(struct cluster *cluster)
{
    struct cluster_checks *watch = cluster->checks;
    flags_release(&watch->flags);
    for (uint32_t rank = 0; rank < cluster->launch->blocks_per_cluster; rank++) {
        VEC_FREE(watch->blocks[rank].known);
        for (unsigned i = 0; i < BARRIER_COUNT; i++)
            VEC_FREE(watch->blocks[rank].at_barrier[i]);
    }
    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        VEC_FREE(watch->warps[i].known);
}
