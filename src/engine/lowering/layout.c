// Lays the blocks out in the order that block_order.h describes. A jump to the block that comes next is dropped,
// and one is added where a block is parted from the one that it falls into. After this, "further behind" means
// "at a lower address", and only a jump backwards can close a loop.
#include "engine/lowering/layout.h"

#include "engine/lowering/assignments.h"
#include "engine/lowering/block_order.h"
#include "engine/lowering/decoder.h"
#include "engine/ops/branches.h"
#include "engine/warp_run.h"

#define NO_INSTRUCTION UINT32_MAX
#define NO_BLOCK UINT32_MAX

struct op_layout {
    struct lowering *lowering;
    VEC(struct op) ops;
    uint32_t *op_of_instruction;
    uint32_t line_start; // The instruction that began a source line which has no op yet, or NO_INSTRUCTION.
};

static void place_op(struct op_layout *layout, struct op op)
{
    const struct lowering *lowering = layout->lowering;
    slot_t *slots = ARENA_ARRAY(lowering->arena, slot_t, op.arg_count);
    for (uint32_t i = 0; i < op.arg_count; i++)
        slots[i] = lowering_value(lowering, op.args[i])->slot;
    memcpy(op.arg, slots, MIN(op.arg_count, INLINE_ARGS) * sizeof *slots);
    op.args = slots;
    op.guard = has_guard(&op) ? lowering_value(lowering, op.guard)->slot : 0;

    if (layout->line_start != NO_INSTRUCTION)
        op.flags |= OP_STARTS_LINE;
    layout->line_start = NO_INSTRUCTION;
    VEC_PUSH(layout->ops, op);
}

// A line whose ops have all been removed still needs one to stop at, unless it is the function's opening.
static void finish_line(struct op_layout *layout)
{
    if (layout->line_start != NO_INSTRUCTION && layout->line_start != 0 && layout->lowering->debugging)
        place_op(layout, (struct op){.kind = OP_LINE_MARK, .body = run_nothing, .instruction = layout->line_start});
    layout->line_start = NO_INSTRUCTION;
}

static void begin_instruction(struct op_layout *layout, uint32_t index)
{
    const struct ptx_instruction *instructions = layout->lowering->body->instructions;
    const struct ptx_location *location = instructions[index].location;
    if (index == 0 || location != instructions[index - 1].location) {
        finish_line(layout);
        if (location && location->line)
            layout->line_start = index;
    }
    layout->op_of_instruction[index] = (uint32_t)layout->ops.count;
}

static void place_block(struct op_layout *layout, uint32_t index, uint32_t next_index)
{
    const struct lowering *lowering = layout->lowering;
    const struct basic_block *block = &lowering->blocks.items[index];
    const struct op *ops = lowering->ops.items;
    for (uint32_t i = block->first; i < block->end; i++) {
        if (lowering->first_op[ops[i].instruction] == i)
            begin_instruction(layout, ops[i].instruction);

        bool jumps_to_next = ops[i].kind == OP_JUMP && block->successors.items[0] == next_index;
        if (!(ops[i].flags & OP_DELETED) && !jumps_to_next)
            place_op(layout, ops[i]);
    }
    finish_line(layout);

    if (block->falls_through && next_index != index + 1)
        place_op(layout, (struct op){.kind = OP_JUMP,
                                     .body = run_jump,
                                     .instruction = ops[block->end - 1].instruction,
                                     .target_instruction = ops[block->end].instruction});
}

static void link_op(struct code *code, struct op *op, const uint32_t *op_of_instruction)
{
    if (op_effects(op)->jumps) {
        op->target = &code->ops[op_of_instruction[op->target_instruction]];
        if (op->target <= op) {
            op->kind = has_guard(op) ? OP_CONDITIONAL_JUMP_BACK : OP_JUMP_BACK;
            op->body = has_guard(op) ? run_conditional_jump_back : run_jump_back;
        }
    } else if (op->kind == OP_JUMP_TABLE) {
        const struct jump_table *table = op->jump_table;
        for (uint32_t i = 0; i < table->count; i++)
            table->ops[i] = &code->ops[op_of_instruction[table->instructions[i]]];
    }
    op->exec = op_untrapped(op);
}

static bool only_computes(const struct op *first, const struct op *end)
{
    for (const struct op *op = first; op < end; op++)
        if (!op_effects(op)->is_pure || has_guard(op))
            return false;
    return true;
}

// Where the sides of a conditional jump join, if they are short and only compute. Otherwise null. The shapes are
//     branch; first side; join                      and      branch; first side; jump to join; second side; join
static const struct op *find_short_join(const struct op *branch)
{
    const struct op *first = branch + 1;
    const struct op *second = branch->target;
    bool has_else = second > first && second[-1].kind == OP_JUMP;
    const struct op *first_end = has_else ? second - 1 : second;
    const struct op *join = has_else ? second[-1].target : second;

    if (join - branch > LONGEST_SHORT_BRANCH || (has_else && join <= second))
        return NULL;
    return only_computes(first, first_end) && only_computes(second, join) ? join : NULL;
}

// Splitting a warp and merging it again costs far more than a small `if` does, so one handler runs both its sides. That
// is right only if no other lanes can be waiting within it, or at its end, unknown to the running group. Lanes get
// there unseen by jumping backwards or through a table.
static void find_short_branches(struct code *code)
{
    AUTO_FREE bool *starts_loop = NEW_ARRAY(bool, code->op_count);
    for (const struct op *op = code->ops; op < code->ops + code->op_count; op++) {
        if (op->kind == OP_JUMP_TABLE)
            return;
        if (op_effects(op)->jumps && op->target <= op)
            starts_loop[op->target - code->ops] = true;
    }

    for (uint32_t i = 0; i < code->op_count; i++) {
        struct op *op = &code->ops[i];
        const struct op *join = op->kind == OP_CONDITIONAL_JUMP ? find_short_join(op) : NULL;
        if (!join || memchr(&starts_loop[i + 1], true, (size_t)(join - op)))
            continue;

        op->kind = OP_SHORT_BRANCH;
        op->exec = op->body = run_short_branch;
        op->join_distance = join - op;
    }
}

static void give_parameters_slots(const struct lowering *lowering)
{
    const struct ptx_function *source = lowering->function->source;
    struct code *code = lowering->code;
    code->register_widths = NO_WIDTHS_YET;
    for (size_t i = 0; i < source->parameter_count && !source->is_kernel; i++) {
        struct place *parameter = &code->parameters[i];
        if (!parameter->in_memory)
            parameter->at = lowering_value(lowering, parameter->at)->slot;

        if (parameter->in_memory || parameter->at == NO_SLOT)
            code->register_widths = NOT_ALL_WORDS;
        else
            code->register_widths = with_width(code->register_widths, slot_width(parameter->at));
    }
}

static void list_kept_registers(const struct lowering *lowering)
{
    struct code *code = lowering->code;
    code->registers = ARENA_ARRAY(lowering->arena, struct kept_register, lowering->body->register_count);
    for (value_id i = 0; i < lowering->body->register_count; i++) {
        const struct lowered_value *value = lowering_value(lowering, i);
        code->registers[i] = (struct kept_register){value->is_visible ? value->slot : NO_SLOT, value->ordinal};
    }
}

void lay_out_ops(struct lowering *lowering)
{
    struct code *code = lowering->code;
    struct op_layout layout = {.lowering = lowering, .line_start = NO_INSTRUCTION};
    layout.op_of_instruction = ARENA_ARRAY(lowering_debug_arena(lowering), uint32_t, lowering->body->instruction_count);

    size_t block_count = lowering->blocks.count;
    const uint32_t *order = order_blocks(lowering);
    uint32_t *block_starts = ARENA_ARRAY(&lowering->scratch, uint32_t, block_count);
    for (size_t i = 0; i < block_count; i++) {
        block_starts[order[i]] = (uint32_t)layout.ops.count;
        place_block(&layout, order[i], i + 1 < block_count ? order[i + 1] : NO_BLOCK);
    }

    code->ops = VEC_TO_ARENA(lowering->arena, layout.ops);
    code->op_count = (uint32_t)layout.ops.count;
    VEC_FREE(layout.ops);
    for (uint32_t i = 0; i < code->op_count; i++)
        link_op(code, &code->ops[i], layout.op_of_instruction);
    find_short_branches(code);

    find_assignments(lowering, order, block_starts);
    give_parameters_slots(lowering);
    if (lowering->debugging) {
        code->op_of_instruction = layout.op_of_instruction;
        list_kept_registers(lowering);
    }
}
