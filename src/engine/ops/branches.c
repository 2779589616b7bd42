// bra and brx.
#include "engine/ops/branches.h"

#include "engine/launch_state.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/polling.h"
#include "engine/warp_run.h"

const struct op *run_jump(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return op->target;
}

// Lanes that go round and round give the rest of the warp, and then other warps, a turn.
static bool has_spun_too_long(struct warp *warp)
{
    warp->impatience++;
    if (LIKELY(warp->impatience < PATIENCE))
        return false;
    warp->impatience = 0;
    return true;
}

// Before sm_70 the lanes of a warp cannot overtake one another, so there the whole warp gives way.
static const struct op *give_way(struct warp *warp, struct group *group, const struct op *next)
{
    if (warp->runner->launch->lockstep)
        warp->yielded = true;
    else
        group->state = GROUP_YIELDED;
    return warp_leave(warp, next);
}

const struct op *run_jump_back(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return has_spun_too_long(warp) ? give_way(warp, warp->running, op->target) : op->target;
}

static const struct op *run_conditional_jump(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t taken = warp_guarded_lanes(warp, op, lanes);
    if (taken == lanes)
        return op->target;
    if (!taken)
        return op + 1;
    warp_split(warp, warp->running, taken, op->target);
    return warp_leave(warp, op + 1);
}

static void run_side(struct warp *warp, const struct op *op, const struct op *end, uint32_t lanes)
{
    for (; op < end; op++)
        op->body(warp, op, lanes);
}

// Both sides only compute, so they run here without the warp being split. Pausing must never change the schedule, so
// this charges the steps that they would have cost, and is an ordinary jump if anything could stop the warp on the way.
const struct op *run_short_branch(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct op *second = op->target;
    const struct op *join = op + op->join_distance;
    if (UNLIKELY(warp->fuel <= op->join_distance || warp->limit < join || warp->followed_closely || op->covers_trap))
        return run_conditional_jump(warp, op, lanes);

    uint32_t taken = warp_guarded_lanes(warp, op, lanes);
    if (taken != lanes) {
        const struct op *first_end = second < join ? second - 1 : join; // It leaves out the jump over the second side.
        run_side(warp, op + 1, first_end, lanes & ~taken);
        warp->fuel -= second - op - 1;
    }
    if (taken) {
        run_side(warp, second, join, taken);
        warp->fuel -= join - second;
    }
    return join;
}

const struct op *run_conditional_jump_back(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t taken = warp_guarded_lanes(warp, op, lanes);
    if (!taken)
        return op + 1;
    if (taken == lanes)
        return run_jump_back(warp, op, lanes);

    struct group *looping = warp_split(warp, warp->running, taken, op->target);
    return has_spun_too_long(warp) ? give_way(warp, looping, op + 1) : warp_leave(warp, op + 1);
}

uint32_t keep_agreeing_lanes(struct warp *warp, const struct op *op, uint32_t lanes, slot_t source)
{
    uint64_t value = lane_get(warp, source, first_lane(lanes));
    uint32_t others = 0;
    EACH_LANE(lane, lanes)
        if (lane_get(warp, source, lane) != value)
            others |= lane_bit(lane);

    if (others)
        warp_split(warp, warp->running, others, op);
    return lanes & ~others;
}

static const struct op *run_jump_table(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct jump_table *table = op->jump_table;
    uint64_t index = lane_get(warp, op->arg[0], first_lane(lanes));
    if (index >= table->count)
        return warp_fail(warp, op, first_lane(lanes), FAULT_ILLEGAL, "a jump to entry %lu of a table of %u", index,
                         table->count);

    keep_agreeing_lanes(warp, op, lanes, op->arg[0]);
    if (table->ops[index] <= op && has_spun_too_long(warp))
        return give_way(warp, warp->running, table->ops[index]);
    return warp_leave(warp, table->ops[index]);
}

void decode_branch(struct decoder *decoder, int unused)
{
    take(decoder, "uni");
    const struct ptx_operand *target = operand_at(decoder, 0);
    if (target->kind != PTX_OPERAND_LABEL)
        refuse(decoder, "its target is not a label");

    decoder->op.target_instruction = target->index;
    if (decoder->instruction->guard)
        emit(decoder, OP_CONDITIONAL_JUMP, run_conditional_jump);
    else
        emit(decoder, OP_JUMP, run_jump);
}

void decode_jump_table(struct decoder *decoder, int unused)
{
    struct arena *arena = decoder->lowering->arena;
    take(decoder, "idx");
    take(decoder, "uni");
    add_source(decoder, operand_at(decoder, 0), PTX_U32);
    const struct ptx_operand *targets = operand_at(decoder, 1);

    struct jump_table *table = ARENA_NEW(arena, struct jump_table);
    table->count = targets->kind == PTX_OPERAND_TARGETS ? targets->part_count : 0;
    table->instructions = ARENA_ARRAY(arena, uint32_t, table->count);
    table->ops = ARENA_ARRAY(arena, const struct op *, table->count);
    for (uint32_t i = 0; i < table->count; i++) {
        if (targets->parts[i].kind != PTX_OPERAND_LABEL)
            refuse(decoder, "a target is not a label");
        table->instructions[i] = targets->parts[i].index;
    }

    decoder->op.jump_table = table;
    emit(decoder, OP_JUMP_TABLE, run_jump_table);
}
