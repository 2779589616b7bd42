// bar and barrier.
#include "engine/ops/barrier.h"

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/observer.h"
#include "engine/ops/collective.h"
#include "engine/ops/families.h"

// An op's `operation`. The last three are reductions, which wait as SYNC does and also count votes.
enum barrier_action { SYNC, ARRIVE, COUNT_TRUE, ALL_TRUE, ANY_TRUE };

static void note_progress(struct cluster *cluster)
{
    cluster->progressed = true;
    cluster->spinning = 0;
}

static uint32_t reduction_result(enum barrier_action action, const struct barrier *barrier)
{
    if (action == COUNT_TRUE)
        return barrier->votes;
    return action == ALL_TRUE ? barrier->votes == barrier->voters : barrier->votes != 0;
}

static void release_warp(struct warp *warp, unsigned id, const struct barrier *barrier)
{
    for (struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->state != GROUP_AT_BARRIER || group->barrier != id)
            continue;

        const struct op *op = group->pc;
        group->pc = op + 1;
        group->state = GROUP_READY;
        warp->impatience = 0;
        if (!op->result_count)
            continue;

        void *result = frame_row(warp, &warp->frames.items[group->frame], op->arg[0]);
        uint32_t value = reduction_result(op->operation, barrier);
        EACH_LANE(lane, group->lanes)
            row_set(result, slot_width(op->arg[0]), lane, value);
    }
}

static void release_if_complete(struct block *block, unsigned id)
{
    struct barrier *barrier = &block->barriers[id];
    struct cluster *cluster = block->cluster;
    uint32_t expected = barrier->expected_warps ? barrier->expected_warps : block->live_warps;
    if (!barrier->warps || barrier->warps < expected)
        return;

    if (observer_of_cluster(cluster))
        observer_of_cluster(cluster)->pass(cluster, block, id, barrier->warps >= block->live_warps);
    for (struct warp *warp = block->warps; warp < block->warps + cluster->launch->warps_per_block; warp++) {
        if (warp->barriers_reached >> id & 1)
            release_warp(warp, id, barrier);
        warp->barriers_reached &= ~(1U << id);
    }

    *barrier = (struct barrier){0};
    note_progress(cluster);
}

static void count_warp_if_whole(struct warp *warp, unsigned id)
{
    if (!warp->arrived[id] || warp->alive & ~warp->arrived[id])
        return;
    warp->arrived[id] = 0;
    warp->barriers_reached |= 1U << id;
    warp->block->barriers[id].warps++;
}

// Gives false if a checker has stopped the warp.
static bool may_arrive(struct warp *warp, const struct op *op, uint32_t lanes, unsigned id)
{
    if (observer_of(warp))
        observer_of(warp)->arrive(warp, op, lanes, id);
    return !warp_was_alarmed(warp, op);
}

static const struct op *wait_at(struct warp *warp, const struct op *op, unsigned id)
{
    warp->running->state = GROUP_AT_BARRIER;
    warp->running->barrier = (uint8_t)id;
    return warp_leave(warp, op);
}

// The sources are the barrier, the number of threads (0 for all), and for a reduction the vote.
static const struct op *run_barrier(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const slot_t *sources = op->arg + op->result_count;
    unsigned id = (unsigned)lane_get(warp, sources[0], first_lane(lanes)) % BARRIER_COUNT;
    struct barrier *barrier = &warp->block->barriers[id];
    barrier->expected_warps = ((uint32_t)lane_get(warp, sources[1], first_lane(lanes)) + WARP_SIZE - 1) / WARP_SIZE;
    if (!may_arrive(warp, op, lanes, id))
        return LEAVE;

    if (op->operation >= COUNT_TRUE) {
        barrier->votes += (uint32_t)__builtin_popcount(*predicate(warp, sources[2]) & lanes);
        barrier->voters += (uint32_t)__builtin_popcount(lanes);
    }

    const struct op *next = op->operation == ARRIVE ? op + 1 : wait_at(warp, op, id);
    warp->arrived[id] |= lanes;
    count_warp_if_whole(warp, id);

    // The turn passes on even if the barrier is complete, so that warps leave it in the order that they came.
    warp->passes_turn = op->operation != ARRIVE && !warp->arrived[id];
    release_if_complete(warp->block, id);
    return next;
}

static void release_cluster_if_complete(struct cluster *cluster)
{
    if (!cluster->arrived_threads || cluster->arrived_threads < cluster->live_threads)
        return;
    cluster->arrived_threads = 0;

    if (observer_of_cluster(cluster))
        observer_of_cluster(cluster)->pass(cluster, NULL, CLUSTER_BARRIER, true);
    for (struct warp *warp = cluster->warps; warp < cluster->warps + cluster->launch->warps_per_cluster; warp++) {
        warp->cluster_arrived = 0;
        release_warp(warp, CLUSTER_BARRIER, &(struct barrier){0});
    }
    note_progress(cluster);
}

static const struct op *arrive_at_cluster(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (!may_arrive(warp, op, lanes, CLUSTER_BARRIER))
        return LEAVE;
    warp->block->cluster->arrived_threads += (uint32_t)__builtin_popcount(lanes & ~warp->cluster_arrived);
    warp->cluster_arrived |= lanes;
    release_cluster_if_complete(warp->block->cluster);
    return warp_leave(warp, op + 1);
}

static const struct op *wait_for_cluster(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (observer_of(warp))
        observer_of(warp)->await_cluster(warp, lanes);
    return warp->cluster_arrived & lanes ? wait_at(warp, op, CLUSTER_BARRIER) : op + 1;
}

void barriers_note_exit(struct warp *warp, uint32_t lanes)
{
    struct block *block = warp->block;
    struct cluster *cluster = block->cluster;
    cluster->live_threads -= (uint32_t)__builtin_popcount(lanes);
    cluster->arrived_threads -= (uint32_t)__builtin_popcount(lanes & warp->cluster_arrived);
    if (!warp->alive) {
        block->live_warps--;
        cluster->live_warps--;
    }
    note_progress(cluster);

    for (unsigned id = 0; id < BARRIER_COUNT; id++) {
        if (warp->arrived[id] | block->barriers[id].warps) {
            count_warp_if_whole(warp, id);
            release_if_complete(block, id);
        }
    }
    release_cluster_if_complete(cluster);
}

static void decode_cluster_barrier(struct decoder *decoder)
{
    take(decoder, "release|relaxed|acquire");
    bool arrives = take_any(decoder, "arrive|wait") == 0;
    emit(decoder, OP_BARRIER, arrives ? arrive_at_cluster : wait_for_cluster);
}

// The operands are the barrier and perhaps a number of threads. A reduction has a result before and a vote after them.
static void decode_block_barrier(struct decoder *decoder)
{
    take(decoder, "cta");
    bool reduces = take(decoder, "red");
    if (reduces) {
        decoder->op.operation = COUNT_TRUE + take_or_first(decoder, "popc|and|or");
        enum ptx_type type = take_type(decoder);
        add_result(decoder, operand_at(decoder, 0), type);
    } else {
        decoder->op.operation = take_or_first(decoder, "sync|arrive");
    }

    unsigned id = reduces ? 1 : 0;
    bool has_count = decoder->instruction->operand_count > (reduces ? 3 : 1);
    add_source(decoder, operand_at(decoder, id), PTX_U32);
    if (has_count)
        add_source(decoder, operand_at(decoder, id + 1), PTX_U32);
    else
        add_constant(decoder, 0);

    if (reduces)
        add_source(decoder, operand_at(decoder, has_count ? 3 : 2), PTX_PRED);
    emit(decoder, OP_BARRIER, run_barrier);
}

static void decode_barrier(struct decoder *decoder, int unused)
{
    take(decoder, "aligned");
    if (take(decoder, "warp"))
        decode_warp_barrier(decoder);
    else if (take(decoder, "cluster"))
        decode_cluster_barrier(decoder);
    else
        decode_block_barrier(decoder);
}

#define BLOCK_BARRIERS "cta? aligned? sync|arrive, cta? aligned? red popc u32, cta? aligned? red and|or pred"
#define CLUSTER_BARRIERS "cluster arrive release|relaxed? aligned?, cluster wait acquire? aligned?"

static const struct decoder_row rows[] = {
    {PTX_BAR, decode_barrier, .forms = BLOCK_BARRIERS ", warp sync"},
    {PTX_BARRIER, decode_barrier, .forms = BLOCK_BARRIERS ", " CLUSTER_BARRIERS},
};

FAMILY(barrier_family, "Barriers", rows);
