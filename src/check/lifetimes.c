// Notes the visits to each block, and compares them with the block's start and end.
#include "check/lifetimes.h"

#include "check/missing_order.h"
#include "check/state.h"

static void report(struct warp *warp, uint32_t lanes, enum symptom symptom, struct visit visit)
{
    struct witness visitor = witness_of(warp, record_for_lane(visit.record, first_lane(visit.lanes)));
    suspect(warp, lanes,
            (struct suspicion){.symptom = symptom, .site = visitor.site, .other = visitor, .address = visit.address});
}

// Whether the warp comes after anything that a block has done.
static bool knows_has_started(struct warp *warp, const struct block *block)
{
    uint32_t *known = &warp->checks->blocks_seen;
    for (uint32_t i = 0; !(*known & 1U << block->rank) && i < block->cluster->launch->warps_per_block; i++) {
        struct moment start = {clocks_of(&block->warps[i])->viewpoint.warp, EVERY_LANE, 0};
        if (clocks_lanes_after(clocks_of(warp), start, ORDERS_PROGRESS))
            *known |= 1U << block->rank;
    }
    return *known & 1U << block->rank;
}

// A warp's ordinary accesses are in order, as far as a block's end is concerned, and so are those of one queue.
static bool supersedes(access_record new, access_record old)
{
    if (record_warp(new) != record_warp(old) || record_is_async(new) != record_is_async(old))
        return false;
    return !record_is_async(new) || record_queue(new) == record_queue(old);
}

static void add_visit(struct block_lifetime *lifetime, struct visit visit)
{
    VEC_EACH(old, lifetime->visits) {
        if (!supersedes(visit.record, old->record))
            continue;

        // A copy comes in many pieces, and a report should name the first.
        if (old->record != visit.record)
            *old = visit;
        return;
    }
    VEC_PUSH(lifetime->visits, visit);
}

void lifetimes_access(struct warp *warp, const struct access *access, access_record record)
{
    const struct block *owner = &warp->block->cluster->blocks[shared_owner_rank(warp->block, access->start)];
    bool is_bulk_copy =
        record_is_async(record) && (record_queue(record) == QUEUE_BULK_COPIES || record_queue(record) == QUEUE_NONE);
    bool is_source = is_bulk_copy && !record_is_write(record) && !has_habit(warp, HABIT_EXIT_DURING_STORE);
    if (owner == warp->block && !is_source)
        return;

    uint64_t address = access->start + access_offset(access, first_lane(access->lanes));
    struct visit visit = {record, access->lanes, shared_address_with_rank(warp->block, address)};
    if (!owner->live_warps)
        report(warp, access->lanes, SYMPTOM_BLOCK_GONE, visit);
    else if (owner != warp->block && !knows_has_started(warp, owner))
        report(warp, access->lanes, SYMPTOM_BLOCK_UNSTARTED, visit);
    else
        add_visit(&cluster_checks_of(warp)->blocks[owner->rank].lifetime, visit);
}

static bool ends_after(const struct warp *warp, uint32_t lanes, struct visit visit)
{
    access_record record = record_for_lane(visit.record, first_lane(visit.lanes));
    if (record_is_async(record))
        return milestones_lanes_after(warp, record, ORDERS_PROGRESS, lanes) & lanes;

    struct moment moment = {record_warp(record), visit.lanes, record_clock(record)};
    return clocks_lanes_after(clocks_of(warp), moment, ORDERS_PROGRESS) & lanes;
}

void lifetimes_exit(struct warp *warp, uint32_t lanes)
{
    struct block_lifetime *lifetime = &warp->checks->block->lifetime;
    for (size_t end = lifetime->visits.count; end > 0; end--)
        if (ends_after(warp, lanes, lifetime->visits.items[end - 1]))
            VEC_REMOVE(lifetime->visits, end - 1);

    bool ends_block = lanes == warp->alive && warp->block->live_warps == 1;
    if (!ends_block)
        return;

    VEC_EACH(visit, lifetime->visits) {
        bool is_own = record_is_by_block(visit->record, &clocks_of(warp)->viewpoint);
        report(warp, lane_bit(first_lane(lanes)), is_own ? SYMPTOM_STORE_OUTLIVES_BLOCK : SYMPTOM_BLOCK_GONE, *visit);
    }
}
