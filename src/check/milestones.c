// Keeps each warp's milestones, and looks through them.
#include "check/milestones.h"

#include "check/state.h"
#include "engine/ops/warpgroup.h"

// A list that grows this long loses its older half, which then counts as over.
enum { MOST_MILESTONES = 128, MOST_PENDING_WRITES = 8192 };

void milestones_unshare(struct warp_milestones *milestones)
{
    VEC_UNSHARE(milestones->list);
    VEC_UNSHARE(milestones->pending_writes);
}

void milestones_release(struct warp_milestones *milestones)
{
    VEC_FREE(milestones->list);
    VEC_FREE(milestones->pending_writes);
    *milestones = (struct warp_milestones){0};
}

access_record milestones_defer(const struct warp *warp, access_record record, enum async_queue queue)
{
    return record_make_async(record, queue, MIN(in_flight_next_serial(warp, queue), LAST_SERIAL));
}

// Writes to global memory

static void settle(struct warp *warp, const struct pending_write *write)
{
    struct moment now = clocks_now(clocks_of(warp), EVERY_LANE);
    races_settle(warp, write->start, write->size, write->record, record_make_settled(write->record, now.clock));
}

static void settle_writes(struct warp *warp, uint32_t lanes, uint32_t bound)
{
    struct warp_milestones *own = &warp->checks->milestones;
    size_t kept = 0;

    VEC_EACH(write, own->pending_writes) {
        if (has_lane(lanes, record_lane(write->record)) && record_serial(write->record) < bound) {
            settle(warp, write);
        } else {
            own->pending_writes.items[kept] = *write;
            kept++;
        }
    }
    own->pending_writes.count = kept;
}

static bool continues(struct pending_write last, struct pending_write next)
{
    return last.record == next.record && last.start + last.size == next.start;
}

void milestones_add_write(struct warp *warp, const struct access *access, access_record record)
{
    struct warp_milestones *own = &warp->checks->milestones;
    unsigned lane = first_lane(access->lanes);
    struct pending_write write = {record_for_lane(record, lane), access->start + access_offset(access, lane),
                                  access->size};

    if (own->pending_writes.count && continues(VEC_LAST(own->pending_writes), write)) {
        VEC_LAST(own->pending_writes).size += write.size;
        return;
    }

    if (own->pending_writes.count == MOST_PENDING_WRITES) {
        for (size_t i = 0; i < MOST_PENDING_WRITES / 2; i++)
            settle(warp, &own->pending_writes.items[i]);
        VEC_DROP_FIRST(own->pending_writes, MOST_PENDING_WRITES / 2);
    }
    VEC_PUSH(own->pending_writes, write);
}

// Milestones

static void forget(struct warp_milestones *own, enum async_queue queue, uint32_t bound)
{
    own->forgotten[queue] = MAX(own->forgotten[queue], bound);
}

static bool differ_only_in_lanes(const struct milestone *a, const struct milestone *b)
{
    return a->kind == b->kind && a->queue == b->queue && a->bound == b->bound && a->time == b->time && a->key == b->key;
}

static void add_milestone(struct warp *warp, struct milestone milestone)
{
    struct warp_milestones *own = &warp->checks->milestones;
    if (!milestone.bound)
        return;

    if (own->list.count && differ_only_in_lanes(&VEC_LAST(own->list), &milestone)) {
        VEC_LAST(own->list).lanes |= milestone.lanes;
        return;
    }

    if (own->list.count == MOST_MILESTONES) {
        for (size_t i = 0; i < MOST_MILESTONES / 2; i++)
            forget(own, own->list.items[i].queue, own->list.items[i].bound);
        VEC_DROP_FIRST(own->list, MOST_MILESTONES / 2);
    }
    VEC_PUSH(own->list, milestone);
}

static void add_phase(struct warp *warp, uint32_t lanes, enum async_queue queue, uint32_t bound, uint32_t key)
{
    uint32_t phase = phases_present(warp->block->cluster, key);
    add_milestone(warp, (struct milestone){MILESTONE_PHASE, queue, lanes, bound, phase, key});
}

void milestones_await(struct warp *warp, uint32_t lanes, enum async_queue queue, uint32_t bound, bool only_reads)
{
    enum milestone_kind kind = only_reads ? MILESTONE_WAIT_FOR_READS : MILESTONE_WAIT;
    add_milestone(warp, (struct milestone){kind, queue, lanes, bound, clocks_now(clocks_of(warp), lanes).clock});

    if (queue == QUEUE_BULK_COPIES && !only_reads)
        settle_writes(warp, lanes, bound);
}

void milestones_hand_over(struct warp *warp, uint32_t lanes, uint32_t key)
{
    add_phase(warp, lanes, QUEUE_COPIES, in_flight_next_serial(warp, QUEUE_COPIES), key);
}

void milestones_complete(struct warp *warp, const struct async_operation *operation, uint32_t lanes, enum async_end end)
{
    if (end == ASYNC_FORGOTTEN && operation->kind != ASYNC_ARRIVAL)
        forget(&warp->checks->milestones, operation->queue, operation->serial + 1);
    if (end == ASYNC_AWAITED || operation->queue != QUEUE_NONE)
        return;

    if (operation->kind == ASYNC_ARRIVAL)
        add_phase(warp, lanes, QUEUE_TENSOR_CORE, operation->serial, operation->mbarrier_key);
    else
        add_phase(warp, lanes, QUEUE_NONE, operation->serial + 1, operation->mbarrier_key);
}

// Asking

static bool completes(const struct milestone *milestone, access_record old)
{
    if (milestone->queue != record_queue(old) || !(milestone->lanes & moment_of(old).lanes))
        return false;
    if (milestone->kind == MILESTONE_WAIT_FOR_READS && record_is_write(old))
        return false;
    if (milestone->queue == QUEUE_NONE)
        return record_serial(old) + 1 == milestone->bound;
    return record_serial(old) < milestone->bound;
}

static uint32_t lanes_after_milestones(const struct warp *warp, uint32_t owner, access_record old,
                                       enum order_strength need, uint32_t wanted)
{
    const struct warp_milestones *milestones = &checks_of_numbered(warp, owner)->milestones;
    if (record_serial(old) < milestones->forgotten[record_queue(old)] || record_serial(old) == LAST_SERIAL)
        return EVERY_LANE;

    uint32_t lanes = 0;
    for (size_t end = milestones->list.count; end > 0 && !(lanes & wanted); end--) {
        const struct milestone *milestone = &milestones->list.items[end - 1];
        if (!completes(milestone, old))
            continue;

        struct moment wait = {owner, milestone->lanes & moment_of(old).lanes, milestone->time};
        if (milestone->kind == MILESTONE_PHASE)
            lanes |= phases_lanes_after(warp, milestone->key, milestone->time, need, wanted);
        else
            lanes |= clocks_lanes_after(clocks_of(warp), wait, need);
    }
    return lanes;
}

uint32_t milestones_lanes_after(const struct warp *warp, access_record old, enum order_strength need, uint32_t wanted)
{
    uint32_t owner = record_warp(old);
    if (record_queue(old) != QUEUE_WARPGROUP)
        return lanes_after_milestones(warp, owner, old, need, wanted);

    // A product is the whole warpgroup's, so the wait of any of its warps completes it.
    uint32_t index = cluster_index_of(warp, owner) % warp->runner->launch->warps_per_block;
    uint32_t first = owner - index % WARPGROUP_WARPS;
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < WARPGROUP_WARPS && !(lanes & wanted); i++)
        lanes |= lanes_after_milestones(warp, (first + i) % RECORD_WARPS, old, need, wanted);
    return lanes;
}

const struct milestone *milestones_first(const struct warp *warp, access_record old)
{
    VEC_EACH(milestone, checks_of_numbered(warp, record_warp(old))->milestones.list)
        if (completes(milestone, old))
            return milestone;
    return NULL;
}
