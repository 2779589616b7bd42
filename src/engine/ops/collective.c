// shfl, vote, match, redux, elect and activemask.
#include "engine/ops/collective.h"

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/observer.h"
#include "engine/ops/atomic.h"
#include "engine/ops/families.h"
#include "engine/ops/float.h"
#include "engine/simd/rows.h"

enum { MOST_SOURCES = 4 };

// The inputs and the results of the lanes that have met.
struct exchange {
    uint32_t lanes;
    const void *sources[MOST_SOURCES]; // Rows.
    const uint32_t *members;           // Each lane's mask.

    _Alignas(64) uint32_t value[WARP_SIZE]; // The first result. If that is a predicate, it is in the first word.
    uint32_t flags;                         // The second result, which is a predicate.
    uint32_t absent;                        // The lanes whose shuffle read a lane that took no part.
    uint8_t from[WARP_SIZE];                // The lane that each one's shuffle read.
};

// Ops can meet if they have the same one of these, and the same `operation` and `type`.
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
        rows_accesses()->shuffle(op->operation, exchange->sources, exchange->lanes, exchange->value, exchange->from);
    exchange->flags = outcome.valid;
    exchange->absent = outcome.absent;
}

// The `operation` of a vote. A match has the first two.
enum vote_mode { VOTE_ALL, VOTE_ANY, VOTE_UNANIMOUS, VOTE_BALLOT };

static bool vote_passes(enum vote_mode mode, uint32_t ayes, uint32_t voters)
{
    if (mode == VOTE_ANY)
        return ayes != 0;
    return ayes == voters || (mode == VOTE_UNANIMOUS && !ayes);
}

static void vote(const struct op *op, struct exchange *exchange)
{
    uint32_t votes = *(const uint32_t *)exchange->sources[0];
    if (op->operation == VOTE_BALLOT) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            exchange->value[lane] = votes & peers_of(exchange, lane);
        return;
    }

    uint32_t outcome = 0;
    EACH_LANE(lane, exchange->lanes) {
        uint32_t peers = peers_of(exchange, lane);
        outcome |= (uint32_t)vote_passes(op->operation, votes & peers, peers) << lane;
    }
    exchange->value[0] = outcome;
}

static void match(const struct op *op, struct exchange *exchange)
{
    enum width width = type_width(op->type);
    EACH_LANE(lane, exchange->lanes) {
        uint64_t own = row_get(exchange->sources[0], width, lane);
        uint32_t peers = peers_of(exchange, lane);
        uint32_t same = 0;
        EACH_LANE(peer, peers)
            same |= (uint32_t)(row_get(exchange->sources[0], width, peer) == own) << peer;

        exchange->value[lane] = op->operation == VOTE_ANY || same == peers ? same : 0;
        if (same == peers)
            exchange->flags |= lane_bit(lane);
    }
}

// A reduction's `operation` is an enum atomic_operation, with these added.
enum { REDUCE_ABSOLUTE = 1 << 6, REDUCE_NAN = 1 << 7 };

static uint64_t combine_two(const struct op *op, uint64_t total, uint64_t value)
{
    enum atomic_operation operation = op->operation % REDUCE_ABSOLUTE;
    if (op->type != PTX_F32)
        return atomic_combine(operation, op->type, false, total, value, 0);

    struct op extreme = {.type = PTX_F32};
    if (op->operation & REDUCE_ABSOLUTE)
        extreme.math_mode |= MODE_ABSOLUTE;
    if (op->operation & REDUCE_NAN)
        extreme.math_mode |= MODE_NAN;

    struct lane pair = {.a = total, .b = value};
    return operation == ATOMIC_MINIMUM ? float_minimum(&extreme, &pair) : float_maximum(&extreme, &pair);
}

static uint32_t total_of(const struct op *op, const uint32_t *values, uint32_t lanes)
{
    uint64_t total = values[first_lane(lanes)];
    if (op->type == PTX_F32) // Even a lone value loses its sign to .abs, or becomes the canonical NaN.
        total = combine_two(op, total, total);

    EACH_LANE(lane, lanes & (lanes - 1))
        total = combine_two(op, total, values[lane]);
    return (uint32_t)total;
}

// A team's total is computed once for each run of lanes that belong to it.
static void reduce(const struct op *op, struct exchange *exchange)
{
    uint32_t last_peers = 0;
    uint32_t total = 0;
    EACH_LANE(lane, exchange->lanes) {
        uint32_t peers = peers_of(exchange, lane) | lane_bit(lane);
        if (peers != last_peers)
            total = total_of(op, exchange->sources[0], peers);
        last_peers = peers;
        exchange->value[lane] = total;
    }
}

static void elect(const struct op *op, struct exchange *exchange)
{
    EACH_LANE(lane, exchange->lanes) {
        exchange->value[lane] = first_lane(peers_of(exchange, lane) | lane_bit(lane));
        if (exchange->value[lane] == lane)
            exchange->flags |= lane_bit(lane);
    }
}

static void only_meet(const struct op *op, struct exchange *exchange)
{
}

// Writes the results of the lanes that are at this op in this frame.
static void deliver(struct warp *warp, const struct warp_frame *frame, const struct op *op,
                    const struct exchange *exchange, uint32_t lanes)
{
    for (unsigned i = 0; i < op->result_count; i++) {
        const uint32_t *result = i == 0 ? exchange->value : &exchange->flags;
        rows_accesses()->copy(frame_row(warp, frame, op->arg[i]), result, slot_width(op->arg[i]), lanes);
    }
    if (!observer_of(warp))
        return;

    struct meeting meeting = {.frame = frame,
                              .op = op,
                              .lanes = lanes,
                              .team = exchange->lanes,
                              .members = exchange->members,
                              .absent = exchange->absent & lanes,
                              .sources = op->kind == OP_SHUFFLE ? exchange->from : NULL};
    observer_of(warp)->meet(warp, &meeting);
}

static bool waits_with(const struct group *group, const struct op *op)
{
    const struct op *own = group->pc;
    return group->state == GROUP_AT_COLLECTIVE && own->collective == op->collective &&
           own->operation == op->operation && own->type == op->type;
}

// The lanes whose every live member has arrived with the same mask.
static uint32_t complete_teams(const struct warp *warp, uint32_t arrived, const uint32_t *members)
{
    uint32_t complete = 0;
    EACH_LANE(lane, arrived) {
        uint32_t present = 0;
        EACH_LANE(peer, members[lane] & arrived)
            if (members[peer] == members[lane])
                present |= lane_bit(peer);
        if (present == (members[lane] & warp->alive))
            complete |= lane_bit(lane);
    }
    return complete;
}

// Copies into one set of rows the sources of all the lanes that wait at an op like this one, and gives those lanes.
static uint32_t gather_waiting(const struct warp *warp, const struct op *op, uint64_t rows[][WARP_SIZE])
{
    uint32_t arrived = 0;
    for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (!waits_with(group, op))
            continue;

        arrived |= group->lanes;
        const struct warp_frame *frame = &warp->frames.items[group->frame];
        const slot_t *sources = group->pc->arg + group->pc->result_count;
        for (int i = 0; i < op->arg_count - op->result_count; i++)
            rows_accesses()->copy(rows[i], frame_row(warp, frame, sources[i]), slot_width(sources[i]), group->lanes);
    }
    return arrived;
}

static void release_complete_teams(struct warp *warp, const struct op *op)
{
    _Alignas(64) uint64_t rows[MOST_SOURCES][WARP_SIZE] = {0};
    uint32_t arrived = gather_waiting(warp, op, rows);
    unsigned source_count = op->arg_count - op->result_count;
    struct exchange exchange = {.sources = {rows[0], rows[1], rows[2]}, .members = (uint32_t *)rows[source_count - 1]};
    exchange.lanes = complete_teams(warp, arrived, exchange.members);
    op->collective->compute(op, &exchange);

    uint32_t group_count = warp->group_count; // Splitting adds groups, which need no visit.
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

// Tells the observer of lanes that their own mask leaves out. Gives false if the warp has stopped.
static bool observe_members(struct warp *warp, const struct op *op, uint32_t lanes, const uint32_t *members)
{
    uint32_t named_by_all = EVERY_LANE;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        named_by_all &= members[lane];

    uint32_t strays = 0;
    EACH_LANE(lane, lanes & ~named_by_all)
        strays |= ~members[lane] & lane_bit(lane);
    if (!strays)
        return true;

    observer_of(warp)->stray(warp, op, strays, members[first_lane(strays)]);
    return !warp_was_alarmed(warp, op);
}

// Whether the lanes name a live member that is elsewhere. Before sm_70 no lane waits for another.
static bool lacks_members(const struct warp *warp, const struct op *op, uint32_t lanes, const uint32_t *members)
{
    if (lanes == warp->alive || !op->waits_for_members || warp->runner->launch->lockstep)
        return false;

    uint32_t wanted = 0;
    EACH_LANE(lane, lanes)
        wanted |= members[lane];
    return wanted & warp->alive & ~lanes;
}

static const struct op *run_collective(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct exchange exchange = {.lanes = lanes, .members = row(warp, members_slot(op))};
    if (observer_of(warp) && !observe_members(warp, op, lanes, exchange.members))
        return LEAVE;

    if (lacks_members(warp, op, lanes, exchange.members)) {
        warp->running->state = GROUP_AT_COLLECTIVE;
        warp_leave(warp, op);
        release_complete_teams(warp, op);
        return LEAVE;
    }

    for (unsigned i = op->result_count; i < op->arg_count; i++)
        exchange.sources[i - op->result_count] = row(warp, op->arg[i]);
    op->collective->compute(op, &exchange);
    deliver(warp, warp->frame, op, &exchange, lanes);
    return op + 1;
}

enum collective_form { SHUFFLE, VOTE, MATCH, REDUCE, ELECT, MEET };

static const struct collective collectives[] = {[SHUFFLE] = {shuffle}, [VOTE] = {vote},   [MATCH] = {match},
                                                [REDUCE] = {reduce},   [ELECT] = {elect}, [MEET] = {only_meet}};

// Adds the member mask, which without .sync is the whole warp, and emits.
static void emit_collective(struct decoder *decoder, enum collective_form form, unsigned members_operand)
{
    decoder->op.collective = &collectives[form];
    decoder->op.waits_for_members = take(decoder, "sync");
    if (decoder->op.waits_for_members)
        add_source(decoder, operand_at(decoder, members_operand), PTX_B32);
    else
        add_constant(decoder, EVERY_LANE);
    emit(decoder, form == SHUFFLE ? OP_SHUFFLE : OP_WARP_COLLECTIVE, run_collective);
}

static void take_form(struct decoder *decoder, const char *operations)
{
    decoder->op.operation = take_or_first(decoder, operations);
    decoder->op.type = take_type(decoder);
}

static void decode_shuffle(struct decoder *decoder, int unused)
{
    take_form(decoder, "up|down|bfly|idx");
    add_result_pair(decoder, operand_at(decoder, 0), PTX_B32);
    for (unsigned i = 1; i <= 3; i++)
        add_source(decoder, operand_at(decoder, i), PTX_B32);
    emit_collective(decoder, SHUFFLE, 4);
}

static void decode_vote(struct decoder *decoder, int unused)
{
    take_form(decoder, "all|any|uni|ballot");
    add_result_pair(decoder, operand_at(decoder, 0), decoder->op.operation == VOTE_BALLOT ? PTX_B32 : PTX_PRED);
    add_source(decoder, operand_at(decoder, 1), PTX_PRED);
    emit_collective(decoder, VOTE, 2);
}

static void decode_match(struct decoder *decoder, int unused)
{
    take_form(decoder, "all|any");
    add_result_pair(decoder, operand_at(decoder, 0), PTX_B32);
    add_source(decoder, operand_at(decoder, 1), decoder->op.type);
    emit_collective(decoder, MATCH, 2);
}

static void decode_reduce(struct decoder *decoder, int unused)
{
    decoder->op.type = take_type(decoder);
    decoder->op.operation = (uint8_t)take_atomic_operation(decoder);
    if (take(decoder, "abs"))
        decoder->op.operation |= REDUCE_ABSOLUTE;
    if (take(decoder, "NaN"))
        decoder->op.operation |= REDUCE_NAN;

    add_result_pair(decoder, operand_at(decoder, 0), PTX_B32);
    add_source(decoder, operand_at(decoder, 1), PTX_B32);
    emit_collective(decoder, REDUCE, 2);
}

static void decode_elect(struct decoder *decoder, int unused)
{
    decoder->op.type = PTX_B32;
    add_result_pair(decoder, operand_at(decoder, 0), PTX_B32);
    emit_collective(decoder, ELECT, 1);
}

void decode_warp_barrier(struct decoder *decoder)
{
    emit_collective(decoder, MEET, 0);
}

// It has a collective of its own, so that it does not meet with bar.warp.sync.
void emit_convergence(struct decoder *decoder)
{
    static const struct collective convergence = {only_meet};
    decoder->op.collective = &convergence;
    decoder->op.waits_for_members = true;
    add_constant(decoder, EVERY_LANE);
    emit(decoder, OP_WARP_COLLECTIVE, run_collective);
}

static const struct op *active_mask(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, lanes);
    return op + 1;
}

static void decode_active_mask(struct decoder *decoder, int unused)
{
    enum ptx_type type = take_type(decoder);
    add_result(decoder, operand_at(decoder, 0), type);
    emit(decoder, OP_ACTIVE_MASK, active_mask);
}

static const struct decoder_row rows[] = {
    {PTX_SHFL, decode_shuffle, .forms = "sync? up|down|bfly|idx b32"},
    {PTX_VOTE, decode_vote, .forms = "sync? all|any|uni pred, sync? ballot b32"},
    {PTX_MATCH, decode_match, .forms = "sync all|any b32|b64"},
    {PTX_REDUX, decode_reduce, .forms = "sync add|min|max u32|s32, sync and|or|xor b32, sync min|max abs? NaN? f32"},
    {PTX_ELECT, decode_elect, .forms = "sync"},
    {PTX_ACTIVEMASK, decode_active_mask, .forms = "b32"},
};

FAMILY(collective_family, "Warp collectives", rows);
