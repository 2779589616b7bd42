// Barriers of a block and of a cluster. A warp reaches one when all its lanes that have not exited have.
#include "engine/decoder.h"
#include "engine/observer.h"

enum action { SYNC, ARRIVE, COUNT_TRUE, ALL_TRUE, ANY_TRUE };

static void note_progress(struct cluster *cluster)
{
    cluster->progressed = true;
    cluster->spinning = 0;
}

static void release_warp(struct warp *warp, unsigned id, const struct barrier *barrier)
{
    for (struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->state != GROUP_AT_BARRIER || group->barrier != id)
            continue;
        const struct op *op = group->pc++;
        group->state = GROUP_READY;
        warp->impatience = 0;
        if (!op->result_count)
            continue;
        uint32_t value = op->variant == COUNT_TRUE ? barrier->votes
                         : op->variant == ALL_TRUE ? barrier->votes == barrier->voters
                                                   : barrier->votes != 0;
        EACH_LANE(lane, group->lanes)
            row_set(frame_row(warp, &warp->frames.items[group->frame], op->arg[0]), slot_width(op->arg[0]), lane,
                    value);
    }
}

static void release_if_complete(struct block *block, unsigned id)
{
    struct barrier *barrier = &block->barriers[id];
    struct cluster *cluster = block->cluster;
    if (!barrier->warps || barrier->warps < (barrier->expected_warps ? barrier->expected_warps : block->live_warps))
        return;
    if (cluster->launch->observer && !cluster->unwatched)
        cluster->launch->observer->pass(cluster, block, id, barrier->warps >= block->live_warps);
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
    if (op->variant >= COUNT_TRUE) {
        barrier->votes += (uint32_t)__builtin_popcount(*predicate(warp, sources[2]) & lanes);
        barrier->voters += (uint32_t)__builtin_popcount(lanes);
    }
    const struct op *next = op->variant == ARRIVE ? op + 1 : wait_at(warp, op, id);
    warp->arrived[id] |= lanes;
    count_warp_if_whole(warp, id);
    // The turn passes on even if the barrier is complete, so that warps leave it in the order that they came.
    warp->passes_turn = op->variant != ARRIVE && !warp->arrived[id];
    release_if_complete(warp->block, id);
    return next;
}

static void release_cluster_if_complete(struct cluster *cluster)
{
    if (!cluster->arrived_threads || cluster->arrived_threads < cluster->live_threads)
        return;
    cluster->arrived_threads = 0;
    if (cluster->launch->observer && !cluster->unwatched)
        cluster->launch->observer->pass(cluster, NULL, CLUSTER_BARRIER, true);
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
    return warp->cluster_arrived & lanes ? wait_at(warp, op, CLUSTER_BARRIER) : op + 1;
}

void barriers_note_exit(struct warp *warp, uint32_t lanes)
{
    struct block *block = warp->block;
    struct cluster *cluster = block->cluster;
    cluster->live_threads -= (uint32_t)__builtin_popcount(lanes);
    cluster->arrived_threads -= (uint32_t)__builtin_popcount(lanes & warp->cluster_arrived);
    block->live_warps -= !warp->alive;
    cluster->live_warps -= !warp->alive;
    note_progress(cluster);
    for (unsigned id = 0; id < BARRIER_COUNT; id++) {
        if (warp->arrived[id] | block->barriers[id].warps) {
            count_warp_if_whole(warp, id);
            release_if_complete(block, id);
        }
    }
    release_cluster_if_complete(cluster);
}

static void decode_barrier(struct decoder *decoder, int unused)
{
    take(decoder, "aligned");
    if (take(decoder, "warp")) {
        decode_warp_barrier(decoder);
        return;
    }
    if (take(decoder, "cluster")) {
        take(decoder, "release|relaxed|acquire");
        emit(decoder, OP_BARRIER, take_any(decoder, "arrive|wait") == 0 ? arrive_at_cluster : wait_for_cluster);
        return;
    }
    take(decoder, "cta");
    bool reduces = take(decoder, "red");
    int action = reduces ? take_any(decoder, "popc|and|or") : take_any(decoder, "sync|arrive");
    decoder->op.variant = (uint8_t)(MAX(action, 0) + (reduces ? COUNT_TRUE : SYNC));
    unsigned next = 0;
    if (reduces)
        add_result(decoder, operand_at(decoder, next++), take_type(decoder));
    add_source(decoder, operand_at(decoder, next++), PTX_U32);
    if (next + reduces < decoder->instruction->operand_count)
        add_source(decoder, operand_at(decoder, next++), PTX_U32);
    else
        add_constant(decoder, 0);
    if (reduces)
        add_source(decoder, operand_at(decoder, next), PTX_PRED);
    emit(decoder, OP_BARRIER, run_barrier);
}

static const struct mnemonic mnemonics[] = {
    {"bar", decode_barrier},
    {"barrier", decode_barrier},
};

FAMILY(barrier_family, "Barriers", mnemonics);
