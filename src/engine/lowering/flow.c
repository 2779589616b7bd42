// Cuts the ops into basic blocks, and connects them.
#include "engine/lowering/flow.h"

// The instructions that an op may jump to.
struct jump_targets {
    const uint32_t *instructions;
    size_t count;
};

static struct jump_targets targets_of(const struct op *op)
{
    if (op->kind == OP_JUMP_TABLE)
        return (struct jump_targets){op->jump_table->instructions, op->jump_table->count};
    if (op_effects(op)->jumps)
        return (struct jump_targets){&op->target_instruction, 1};
    return (struct jump_targets){0};
}

// A guarded return or exit does not end a block, since the lanes that stay have only one way to go.
static bool is_last_of_block(const struct op *op)
{
    return op_effects(op)->jumps || op->kind == OP_JUMP_TABLE || !op_falls_through(op);
}

// Says for each op whether a block starts there.
static bool *find_leaders(struct lowering *lowering)
{
    bool *leads = ARENA_ARRAY(&lowering->scratch, bool, lowering->ops.count + 1);
    leads[0] = true;
    for (size_t i = 0; i < lowering->ops.count; i++) {
        const struct op *op = &lowering->ops.items[i];
        if (is_last_of_block(op))
            leads[i + 1] = true;

        struct jump_targets targets = targets_of(op);
        for (size_t n = 0; n < targets.count; n++)
            leads[lowering->first_op[targets.instructions[n]]] = true;
    }
    return leads;
}

static void add_edge(struct lowering *lowering, uint32_t from, uint32_t to)
{
    VEC_PUSH(lowering->blocks.items[from].successors, to);
    VEC_PUSH(lowering->blocks.items[to].predecessors, from);
}

// The parser ends every body with a return, so the last block never falls through.
static void connect_block(struct lowering *lowering, uint32_t index)
{
    struct basic_block *block = &lowering->blocks.items[index];
    const struct op *last = &lowering->ops.items[block->end - 1];
    block->falls_through = op_falls_through(last);
    if (block->falls_through)
        add_edge(lowering, index, index + 1);

    struct jump_targets targets = targets_of(last);
    for (size_t n = targets.count; n-- > 0;)
        add_edge(lowering, index, lowering->block_of_op[lowering->first_op[targets.instructions[n]]]);
}

void find_blocks(struct lowering *lowering)
{
    const bool *leads = find_leaders(lowering);
    lowering->block_of_op = ARENA_ARRAY(&lowering->scratch, uint32_t, lowering->ops.count);
    for (uint32_t i = 0; i < lowering->ops.count; i++) {
        if (leads[i])
            VEC_PUSH(lowering->blocks, {.first = i});
        VEC_LAST(lowering->blocks).end = i + 1;
        lowering->block_of_op[i] = (uint32_t)lowering->blocks.count - 1;
    }

    for (uint32_t i = 0; i < lowering->blocks.count; i++)
        connect_block(lowering, i);
}
