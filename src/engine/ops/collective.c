// Instructions in which lanes of a warp exchange values. The lanes that a mask names may be at different ops of the
// same kind, even in different calls, and each waits for the others.
#include "engine/decoder.h"
#include "engine/observer.h"
#include "engine/simd/rows.h"

enum { MOST_SOURCES = 4 };

struct exchange {
    uint32_t lanes;
    const void *sources[MOST_SOURCES];
    const uint32_t *members;
    _Alignas(64) uint32_t value[WARP_SIZE]; // The first result; a predicate is in the first word.
    uint32_t flags;                         // The second.
    uint32_t absent;
    uint8_t from[WARP_SIZE];
};

struct collective {
    void (*compute)(const struct op *op, struct exchange *exchange);
};

// The op's last source is its member mask.
static slot_t members_slot(const struct op *op)
{
    return op->arg[op->arg_count - 1];
}

static uint32_t peers_of(const struct exchange *exchange, unsigned lane)
{
    return exchange->members[lane] & exchange->lanes;
}

static void shuffle(const struct op *op, struct exchange *exchange)
{
    struct shuffled outcome =
        rows_accesses()->shuffle(op->variant, exchange->sources, exchange->lanes, exchange->value, exchange->from);
    exchange->flags = outcome.valid;
    exchange->absent = outcome.absent;
}

enum { ALL, ANY, UNANIMOUS, BALLOT };

static void vote(const struct op *op, struct exchange *exchange)
{
    uint32_t votes = *(const uint32_t *)exchange->sources[0], outcome = 0;
    if (op->variant == BALLOT) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            exchange->value[lane] = votes & peers_of(exchange, lane);
        return;
    }
    EACH_LANE(lane, exchange->lanes) {
        uint32_t peers = peers_of(exchange, lane), ayes = votes & peers;
        outcome |= (uint32_t)(op->variant == ANY ? ayes != 0 : ayes == peers || (op->variant == UNANIMOUS && !ayes))
                   << lane;
    }
    exchange->value[0] = outcome;
}

static void match(const struct op *op, struct exchange *exchange)
{
    enum width width = type_width(op->type);
    EACH_LANE(lane, exchange->lanes) {
        uint32_t peers = peers_of(exchange, lane), same = 0;
        EACH_LANE(peer, peers)
            same |= (uint32_t)(row_get(exchange->sources[0], width, peer) == row_get(exchange->sources[0], width, lane))
                    << peer;
        exchange->value[lane] = op->variant == ANY || same == peers ? same : 0;
        exchange->flags |= (uint32_t)(same == peers) << lane;
    }
}

static void reduce(const struct op *op, struct exchange *exchange)
{
    const uint32_t *values = exchange->sources[0];
    uint32_t last_peers = 0;
    uint64_t total = 0;
    EACH_LANE(lane, exchange->lanes) {
        uint32_t peers = peers_of(exchange, lane) | 1U << lane;
        if (peers != last_peers) {
            total = values[first_lane(peers)];
            EACH_LANE(peer, peers & (peers - 1))
                total = atomic_combine(op->variant, op->type, false, total, values[peer], 0);
        }
        last_peers = peers;
        exchange->value[lane] = (uint32_t)total;
    }
}

static void elect(const struct op *op, struct exchange *exchange)
{
    EACH_LANE(lane, exchange->lanes) {
        exchange->value[lane] = first_lane(peers_of(exchange, lane) | 1U << lane);
        exchange->flags |= (uint32_t)(exchange->value[lane] == lane) << lane;
    }
}

static void only_meet(const struct op *op, struct exchange *exchange)
{
}

static void deliver(struct warp *warp, const struct warp_frame *frame, const struct op *op,
                    const struct exchange *exchange, uint32_t lanes)
{
    for (unsigned i = 0; i < op->result_count; i++)
        rows_accesses()->copy(frame_row(warp, frame, op->arg[i]), i ? &exchange->flags : exchange->value,
                              slot_width(op->arg[i]), lanes);
    bool shuffles = ((const struct collective *)op->data)->compute == shuffle && lanes == exchange->lanes;
    if (observer_of(warp))
        observer_of(warp)->meet(warp, &(struct meeting){frame, op, lanes, exchange->lanes, exchange->absent & lanes,
                                                        shuffles ? exchange->from : NULL});
}

static bool waits_with(const struct group *group, const struct op *op)
{
    const struct op *own = group->pc;
    return group->state == GROUP_AT_COLLECTIVE && own->data == op->data && own->variant == op->variant &&
           own->type == op->type;
}

static uint32_t complete_teams(const struct warp *warp, uint32_t arrived, const uint32_t *members)
{
    uint32_t complete = 0;
    EACH_LANE(lane, arrived) {
        uint32_t present = 0;
        EACH_LANE(peer, members[lane] & arrived)
            present |= (uint32_t)(members[peer] == members[lane]) << peer;
        complete |= (uint32_t)(present == (members[lane] & warp->alive)) << lane;
    }
    return complete;
}

static void release_complete_teams(struct warp *warp, const struct op *op)
{
    _Alignas(64) uint64_t rows[MOST_SOURCES][WARP_SIZE] = {0};
    unsigned source_count = op->arg_count - op->result_count;
    uint32_t arrived = 0, group_count = warp->group_count;
    for (const struct group *group = warp->groups; group < warp->groups + group_count; group++) {
        if (!waits_with(group, op))
            continue;
        arrived |= group->lanes;
        for (unsigned i = 0; i < source_count; i++) {
            slot_t slot = group->pc->arg[group->pc->result_count + i];
            rows_accesses()->copy(rows[i], frame_row(warp, &warp->frames.items[group->frame], slot), slot_width(slot),
                                  group->lanes);
        }
    }
    struct exchange exchange = {.sources = {rows[0], rows[1], rows[2]}, .members = (uint32_t *)rows[source_count - 1]};
    exchange.lanes = complete_teams(warp, arrived, exchange.members);
    ((const struct collective *)op->data)->compute(op, &exchange);
    for (struct group *group = warp->groups; group < warp->groups + group_count; group++) {
        uint32_t released = group->lanes & exchange.lanes;
        if (!released)
            continue;
        deliver(warp, &warp->frames.items[group->frame], group->pc, &exchange, released);
        if (released == group->lanes)
            *group = (struct group){.pc = group->pc + 1, .lanes = released, .frame = group->frame};
        else
            warp_split(warp, group, released, group->pc + 1);
    }
}

void collectives_note_exit(struct warp *warp)
{
    for (uint32_t i = 0; i < warp->group_count; i++)
        if (warp->groups[i].state == GROUP_AT_COLLECTIVE)
            release_complete_teams(warp, warp->groups[i].pc);
}

// Gives false if the warp has stopped.
static bool observe_members(struct warp *warp, const struct op *op, uint32_t lanes, const uint32_t *members)
{
    uint32_t strays = 0, named_by_all = EVERY_LANE;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        named_by_all &= members[lane];
    EACH_LANE(lane, lanes & ~named_by_all)
        strays |= ~members[lane] & 1U << lane;
    if (strays)
        observer_of(warp)->stray(warp, op, strays, members[first_lane(strays)]);
    return !strays || !warp_was_alarmed(warp, op);
}

// The op's `mode` says whether it waits for its members.
static const struct op *run_collective(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct exchange exchange = {.lanes = lanes, .members = row(warp, members_slot(op))};
    uint32_t wanted = 0;
    if (observer_of(warp) && !observe_members(warp, op, lanes, exchange.members))
        return LEAVE;
    if (lanes != warp->alive && op->mode && !warp->runner->launch->lockstep)
        EACH_LANE(lane, lanes)
            wanted |= exchange.members[lane];
    if (wanted & warp->alive & ~lanes) {
        warp->running->state = GROUP_AT_COLLECTIVE;
        warp_leave(warp, op);
        release_complete_teams(warp, op);
        return LEAVE;
    }
    for (unsigned i = op->result_count; i < op->arg_count; i++)
        exchange.sources[i - op->result_count] = row(warp, op->arg[i]);
    ((const struct collective *)op->data)->compute(op, &exchange);
    deliver(warp, warp->frame, op, &exchange, lanes);
    return op + 1;
}

enum { SHUFFLE, VOTE, MATCH, REDUCE, ELECT, MEET };
static const struct collective collectives[] = {{shuffle}, {vote}, {match}, {reduce}, {elect}, {only_meet}};

static void emit_collective(struct decoder *decoder, int which, unsigned members_operand)
{
    decoder->op.mode = take(decoder, "sync");
    decoder->op.data = &collectives[which];
    if (decoder->op.mode)
        add_source(decoder, operand_at(decoder, members_operand), PTX_B32);
    else
        add_constant(decoder, EVERY_LANE);
    emit(decoder, which == SHUFFLE ? OP_SHUFFLE : OP_WARP_COLLECTIVE, run_collective);
}

void decode_warp_barrier(struct decoder *decoder)
{
    emit_collective(decoder, MEET, 0);
}

static void decode_collective(struct decoder *decoder, int which)
{
    int variant = which == SHUFFLE  ? take_any(decoder, "up|down|bfly|idx")
                  : which == REDUCE ? take_atomic_operation(decoder)
                  : which == ELECT  ? 0
                                    : take_any(decoder, which == VOTE ? "all|any|uni|ballot" : "all|any");
    enum ptx_type type = decoder->op.type = which == ELECT ? PTX_B32 : take_type(decoder);
    if (variant < 0 || ptx_type_is_float(type) || (which != MATCH && type_width(type) == WIDTH_64))
        refuse(decoder, "this form is not modelled");
    decoder->op.variant = (uint8_t)variant;
    add_result_pair(decoder, operand_at(decoder, 0), which == VOTE && variant != BALLOT ? PTX_PRED : PTX_B32);
    unsigned source_count = which == SHUFFLE ? 3 : which != ELECT;
    for (unsigned i = 1; i <= source_count; i++)
        add_source(decoder, operand_at(decoder, i), which == VOTE ? PTX_PRED : which == MATCH ? type : PTX_B32);
    emit_collective(decoder, which, source_count + 1);
}

static const struct op *active_mask(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, lanes);
    return op + 1;
}

static void decode_active_mask(struct decoder *decoder, int unused)
{
    add_result(decoder, operand_at(decoder, 0), take_type(decoder));
    emit(decoder, OP_ACTIVE_MASK, active_mask);
}

static const struct mnemonic mnemonics[] = {
    {"shfl", decode_collective, SHUFFLE}, {"vote", decode_collective, VOTE},   {"match", decode_collective, MATCH},
    {"redux", decode_collective, REDUCE}, {"elect", decode_collective, ELECT}, {"activemask", decode_active_mask},
};

FAMILY(collective_family, "Warp collectives", mnemonics);
