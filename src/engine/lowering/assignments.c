// A forward data-flow analysis. A set has a bit for each value's ordinal. The set at a block's entry is the
// intersection of those at the ends of its predecessors, so it only shrinks, and the blocks are swept until none does.
#include "engine/lowering/assignments.h"

struct assignments {
    struct lowering *lowering;
    size_t words;        // In each set.
    uint64_t **at_entry; // By block. It is null until a path reaches the block.
    uint64_t *assigned;  // At the op that the sweep has come to.
    uint64_t *zeroed;    // The values in `zeroed_slots`.
    VEC(slot_t) zeroed_slots;
};

static bool has_value(const uint64_t *set, const struct lowered_value *value)
{
    return set[value->ordinal / 64] >> value->ordinal % 64 & 1;
}

static void add_value(uint64_t *set, const struct lowered_value *value)
{
    set[value->ordinal / 64] |= UINT64_C(1) << value->ordinal % 64;
}

static void zero_if_unassigned(struct assignments *state, value_id id)
{
    const struct lowered_value *value = lowering_value(state->lowering, id);
    if (value->is_fixed || value->is_temporary || has_value(state->assigned, value) || has_value(state->zeroed, value))
        return;

    add_value(state->zeroed, value);
    VEC_PUSH(state->zeroed_slots, value->slot);
}

static void pass_op(struct assignments *state, const struct op *op)
{
    if (has_guard(op))
        zero_if_unassigned(state, op->guard);
    for (uint32_t i = op->result_count; i < op->arg_count; i++)
        zero_if_unassigned(state, op->args[i]);

    if (has_guard(op)) // It may not write its results.
        return;
    for (uint32_t i = 0; i < op->result_count; i++) {
        const struct lowered_value *result = lowering_value(state->lowering, op->args[i]);
        if (!result->is_temporary)
            add_value(state->assigned, result);
    }
}

static void pass_block(struct assignments *state, uint32_t index)
{
    const struct basic_block *block = &state->lowering->blocks.items[index];
    memcpy(state->assigned, state->at_entry[index], state->words * sizeof(uint64_t));
    for (uint32_t i = block->first; i < block->end; i++) {
        const struct op *op = &state->lowering->ops.items[i];
        if (!(op->flags & OP_DELETED))
            pass_op(state, op);
    }
}

// Brings the current set to a block's entry. Gives whether a set that was there has shrunk.
static bool flow_into(struct assignments *state, uint32_t block)
{
    uint64_t *set = state->at_entry[block];
    if (!set) {
        struct arena *arena = lowering_debug_arena(state->lowering);
        state->at_entry[block] = arena_copy(arena, state->assigned, state->words * sizeof(uint64_t));
        return false;
    }

    uint64_t lost = 0;
    for (size_t i = 0; i < state->words; i++) {
        lost |= set[i] & ~state->assigned[i];
        set[i] &= state->assigned[i];
    }
    return lost != 0;
}

// Gives whether a back edge has changed a block that this sweep had already passed.
static bool sweep(struct assignments *state, const uint32_t *order)
{
    const struct lowering *lowering = state->lowering;
    AUTO_FREE bool *passed = NEW_ARRAY(bool, lowering->blocks.count);
    bool needs_another = false;
    for (size_t i = 0; i < lowering->blocks.count && state->at_entry[order[i]]; i++) {
        pass_block(state, order[i]);
        passed[order[i]] = true;
        VEC_EACH(successor, lowering->blocks.items[order[i]].successors) {
            bool has_shrunk = flow_into(state, *successor);
            if (has_shrunk && passed[*successor])
                needs_another = true;
        }
    }
    return needs_another;
}

static void keep_for_debugger(const struct assignments *state, const uint32_t *order, const uint32_t *block_starts)
{
    const struct lowering *lowering = state->lowering;
    struct code *code = lowering->code;
    code->entry_of_op = ARENA_ARRAY(lowering->arena, struct block_entry, code->op_count);
    for (size_t i = 0; i < lowering->blocks.count; i++) {
        uint32_t start = block_starts[order[i]];
        uint32_t end = i + 1 < lowering->blocks.count ? block_starts[order[i + 1]] : code->op_count;
        for (uint32_t op = start; op < end; op++)
            code->entry_of_op[op] = (struct block_entry){start, state->at_entry[order[i]]};
    }
}

void find_assignments(struct lowering *lowering, const uint32_t *order, const uint32_t *block_starts)
{
    struct assignments state = {.lowering = lowering, .words = lowering->ordinal_count / 64 + 1};
    state.at_entry = ARENA_ARRAY(&lowering->scratch, uint64_t *, lowering->blocks.count);
    state.assigned = ARENA_ARRAY(&lowering->scratch, uint64_t, state.words);
    state.zeroed = ARENA_ARRAY(&lowering->scratch, uint64_t, state.words);

    VEC_EACH(value, lowering->values)
        if (value->is_incoming)
            add_value(state.assigned, value);
    flow_into(&state, 0);
    while (sweep(&state, order))
        continue;

    lowering->code->zeroed = VEC_TO_ARENA(lowering->arena, state.zeroed_slots);
    lowering->code->zeroed_count = (uint32_t)state.zeroed_slots.count;
    VEC_FREE(state.zeroed_slots);
    if (lowering->debugging)
        keep_for_debugger(&state, order, block_starts);
}
