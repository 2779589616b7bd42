// Control flow: basic blocks, the order that makes diverged lanes meet again, and which registers have been written.
#include "engine/lowering.h"

#define NO_BLOCK UINT32_MAX

static size_t branch_targets(const struct op *op, uint32_t *single, const uint32_t **instructions)
{
    if (op->body == run_jump_table) {
        const struct jump_table *table = op->data;
        *instructions = table->instructions;
        return table->count;
    }
    *single = (uint32_t)op->immediate;
    *instructions = single;
    return op->flags & OP_BRANCH ? 1 : 0;
}

static bool ends_block(const struct op *op)
{
    return op->flags & OP_BRANCH || op->body == run_jump_table || (op->flags & OP_ENDS && !has_guard(op));
}

static void connect(struct lowering *lowering, uint32_t from, uint32_t to)
{
    VEC_PUSH(lowering->blocks.items[from].successors, to);
    VEC_PUSH(lowering->blocks.items[to].predecessors, from);
}

void find_blocks(struct lowering *lowering)
{
    size_t count = lowering->ops.count;
    bool *leads = ARENA_ARRAY(&lowering->scratch, bool, count + 1);
    uint32_t single;
    const uint32_t *targets;
    for (size_t i = 0; i < count; i++) {
        leads[i + 1] |= ends_block(&lowering->ops.items[i]);
        for (size_t n = branch_targets(&lowering->ops.items[i], &single, &targets); n-- > 0;)
            leads[lowering->first_op[targets[n]]] = true;
    }
    lowering->block_of_op = ARENA_ARRAY(&lowering->scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || leads[i])
            VEC_PUSH(lowering->blocks, {.first = i});
        VEC_LAST(lowering->blocks).end = i + 1;
        lowering->block_of_op[i] = (uint32_t)lowering->blocks.count - 1;
    }
    for (uint32_t i = 0; i < lowering->blocks.count; i++) {
        const struct op *last = &lowering->ops.items[lowering->blocks.items[i].end - 1];
        lowering->blocks.items[i].falls_through = !(last->flags & OP_ENDS) || has_guard(last);
        if (lowering->blocks.items[i].falls_through)
            connect(lowering, i, i + 1);
        for (size_t n = branch_targets(last, &single, &targets); n-- > 0;)
            connect(lowering, i, lowering->block_of_op[lowering->first_op[targets[n]]]);
    }
}

struct node {
    uint32_t entered, left; // Times of a depth-first walk; zero if it is unreachable.
    uint32_t next_successor;
    uint32_t header; // Of the innermost loop around it, its own aside.
    uint32_t outermost, depth, waiting;
};

static bool descends_from(const struct node *nodes, uint32_t block, uint32_t ancestor)
{
    return nodes[ancestor].entered <= nodes[block].entered && nodes[block].left <= nodes[ancestor].left;
}

static size_t walk(const struct lowering *lowering, struct node *nodes, uint32_t *preorder, uint32_t *stack)
{
    size_t height = 0, count = 0;
    uint32_t clock = 0;
    nodes[0].entered = ++clock;
    stack[height++] = preorder[count++] = 0;
    while (height) {
        uint32_t top = stack[height - 1];
        const struct basic_block *block = &lowering->blocks.items[top];
        if (nodes[top].next_successor == block->successors.count) {
            nodes[stack[--height]].left = ++clock;
            continue;
        }
        uint32_t next = block->successors.items[nodes[top].next_successor++];
        if (!nodes[next].entered) {
            nodes[next].entered = ++clock;
            stack[height++] = preorder[count++] = next;
        }
    }
    return count;
}

// The outermost loop found so far that holds the block, or the block itself.
static uint32_t outermost(struct node *nodes, uint32_t block)
{
    while (nodes[block].outermost != block)
        block = nodes[block].outermost = nodes[nodes[block].outermost].outermost;
    return block;
}

static void collect_loop(const struct lowering *lowering, struct node *nodes, uint32_t header, uint32_t *stack)
{
    size_t height = 0;
    for (stack[height++] = header; height;) {
        const struct basic_block *block = &lowering->blocks.items[stack[--height]];
        VEC_EACH(predecessor, block->predecessors) {
            uint32_t member = outermost(nodes, *predecessor);
            if (member != header && descends_from(nodes, member, header)) {
                nodes[member].header = nodes[member].outermost = header;
                stack[height++] = member;
            }
        }
    }
}

static bool goes_first(const struct node *nodes, uint32_t a, uint32_t b)
{
    return nodes[a].depth != nodes[b].depth ? nodes[a].depth > nodes[b].depth : a < b;
}

uint32_t *order_blocks(struct lowering *lowering)
{
    size_t count = lowering->blocks.count;
    struct node *nodes = ARENA_ARRAY(&lowering->scratch, struct node, count);
    uint32_t *order = ARENA_ARRAY(&lowering->scratch, uint32_t, count),
             *ready = ARENA_ARRAY(&lowering->scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = (struct node){.header = NO_BLOCK, .outermost = i};
    size_t reachable = walk(lowering, nodes, order, ready);
    for (size_t i = reachable; i-- > 0;)
        collect_loop(lowering, nodes, order[i], ready);
    for (size_t i = 0; i < reachable; i++) {
        struct node *node = &nodes[order[i]];
        node->depth = node->header == NO_BLOCK ? 0 : nodes[node->header].depth + 1;
        VEC_EACH(successor, lowering->blocks.items[order[i]].successors)
            nodes[*successor].waiting += !descends_from(nodes, order[i], *successor);
    }
    size_t placed = 0, ready_count = 0;
    for (ready[ready_count++] = 0; ready_count;) {
        size_t best = 0;
        for (size_t i = 1; i < ready_count; i++)
            best = goes_first(nodes, ready[i], ready[best]) ? i : best;
        uint32_t block = order[placed++] = ready[best];
        ready[best] = ready[--ready_count];
        VEC_EACH(successor, lowering->blocks.items[block].successors)
            if (!descends_from(nodes, block, *successor) && --nodes[*successor].waiting == 0)
                ready[ready_count++] = *successor;
    }
    for (uint32_t i = 0; i < count; i++)
        if (!nodes[i].entered)
            order[placed++] = i;
    return order;
}

struct assignments {
    struct lowering *lowering;
    size_t words;
    uint64_t **at_entry; // By block; null until a path reaches it.
    uint64_t *known, *zeroed;
    VEC(slot_t) zeroed_slots;
};

static bool has_bit(const uint64_t *bits, const struct lowered_value *value)
{
    return bits[value->ordinal / 64] >> value->ordinal % 64 & 1;
}

static void set_bit(uint64_t *bits, const struct lowered_value *value)
{
    bits[value->ordinal / 64] |= UINT64_C(1) << value->ordinal % 64;
}

static void note_read(struct assignments *state, value_id id)
{
    const struct lowered_value *value = &state->lowering->values.items[id];
    if (value->fixed || value->scratch || has_bit(state->known, value) || has_bit(state->zeroed, value))
        return;
    set_bit(state->zeroed, value);
    VEC_PUSH(state->zeroed_slots, value->slot);
}

static void flow_through(struct assignments *state, uint32_t index)
{
    const struct lowering *lowering = state->lowering;
    const struct basic_block *block = &lowering->blocks.items[index];
    memcpy(state->known, state->at_entry[index], state->words * sizeof(uint64_t));
    for (const struct op *op = &lowering->ops.items[block->first]; op < &lowering->ops.items[block->end]; op++) {
        if (op->flags & OP_DELETED)
            continue;
        if (has_guard(op))
            note_read(state, op->guard);
        for (uint32_t i = op->result_count; i < op->arg_count; i++)
            note_read(state, op->args[i]);
        for (uint32_t i = 0; i < op->result_count && !has_guard(op); i++)
            if (!lowering->values.items[op->args[i]].scratch)
                set_bit(state->known, &lowering->values.items[op->args[i]]);
    }
}

static bool meet(struct assignments *state, struct arena *arena, uint32_t block)
{
    uint64_t *bits = state->at_entry[block], lost = 0;
    if (!bits)
        state->at_entry[block] = arena_copy(arena, state->known, state->words * sizeof(uint64_t));
    for (size_t i = 0; bits && i < state->words; i++) {
        lost |= bits[i] & ~state->known[i];
        bits[i] &= state->known[i];
    }
    return lost != 0;
}

void find_assignments(struct lowering *lowering, const uint32_t *order, const uint32_t *block_starts)
{
    struct code *code = lowering->code;
    struct arena *scratch = &lowering->scratch, *lasting = lowering->debugging ? lowering->arena : scratch;
    struct assignments state = {.lowering = lowering, .words = lowering->ordinal_count / 64 + 1};
    state.at_entry = ARENA_ARRAY(scratch, uint64_t *, lowering->blocks.count);
    state.known = ARENA_ARRAY(scratch, uint64_t, state.words);
    state.zeroed = ARENA_ARRAY(scratch, uint64_t, state.words);
    VEC_EACH(value, lowering->values)
        if (value->incoming)
            set_bit(state.known, value);
    meet(&state, lasting, 0);
    for (bool again = true; again;) {
        again = false;
        AUTO_FREE bool *done = NEW_ARRAY(bool, lowering->blocks.count);
        for (size_t i = 0; i < lowering->blocks.count && state.at_entry[order[i]]; i++) {
            flow_through(&state, order[i]);
            done[order[i]] = true;
            VEC_EACH(successor, lowering->blocks.items[order[i]].successors)
                again |= meet(&state, lasting, *successor) && done[*successor];
        }
    }
    code->zeroed = VEC_TO_ARENA(lowering->arena, state.zeroed_slots);
    code->zeroed_count = (uint32_t)state.zeroed_slots.count;
    VEC_FREE(state.zeroed_slots);
    if (!lowering->debugging)
        return;
    code->entry_of_op = ARENA_ARRAY(lowering->arena, struct block_entry, code->op_count);
    for (size_t i = 0; i < lowering->blocks.count; i++) {
        uint32_t end = i + 1 < lowering->blocks.count ? block_starts[order[i + 1]] : code->op_count;
        for (uint32_t op = block_starts[order[i]]; op < end; op++)
            code->entry_of_op[op] = (struct block_entry){block_starts[order[i]], state.at_entry[order[i]]};
    }
}

static bool only_computes(const struct op *op, const struct op *end)
{
    while (op < end && (op->flags & (OP_PURE | OP_GUARDED)) == OP_PURE)
        op++;
    return op == end;
}

// No other lanes may be able to wait within one, or at its end, unknown to the running group.
void find_short_branches(struct code *code)
{
    AUTO_FREE uint32_t *entries = NEW_ARRAY(uint32_t, code->op_count);
    for (const struct op *op = code->ops; op < code->ops + code->op_count; op++) {
        if (op->body == run_jump_table)
            return;
        if (op->flags & OP_BRANCH && op->target <= op)
            entries[op->target - code->ops]++;
    }
    for (struct op *op = code->ops; op < code->ops + code->op_count; op++) {
        if (op->body != run_branch)
            continue;
        const struct op *other = op->target;
        bool has_else = other[-1].body == run_jump && other - 1 > op;
        const struct op *join = has_else ? other[-1].target : other;
        bool fits = join - op <= LONGEST_SHORT_BRANCH && join >= other + has_else &&
                    only_computes(op + 1, other - has_else) && only_computes(other, join);
        for (const struct op *inner = op + 1; fits && inner <= join; inner++)
            fits = !entries[inner - code->ops];
        if (fits) {
            op->kind = OP_SHORT_BRANCH;
            op->exec = op->body = run_short_branch;
            op->immediate = join - op;
        }
    }
}
