// Turns a PTX function into code: places its parameters and locals, runs the passes, and lays the ops out.
#include "base/text.h"
#include "engine/decoder.h"

enum { LARGEST_FRAME = 1 << 28 };

value_id lowering_new_value(struct lowering *lowering, enum width width)
{
    VEC_PUSH(lowering->values, {.width = width, .slot = NO_SLOT, .writer = NO_OP});
    return (value_id)lowering->values.count - 1;
}

value_id lowering_fixed(struct lowering *lowering, slot_t slot)
{
    uintptr_t known = (uintptr_t)number_map_get(&lowering->fixed_values, slot);
    if (known)
        return (value_id)known - 1;
    value_id id = lowering_new_value(lowering, slot_width(slot));
    lowering->values.items[id].fixed = true;
    lowering->values.items[id].slot = slot;
    number_map_put(&lowering->fixed_values, slot, (void *)((uintptr_t)id + 1));
    return id;
}

value_id lowering_constant(struct lowering *lowering, enum width width, uint64_t bits)
{
    value_id id = lowering_fixed(lowering, constant_slot(width, bits));
    lowering->values.items[id].constant = true;
    lowering->values.items[id].bits = low_bits(bits, MAX(width * 32, 1));
    return id;
}

bool lowering_parameter_value(const struct lowering *lowering, const struct ptx_variable *variable, value_id *value)
{
    uintptr_t known = (uintptr_t)number_map_get(&lowering->parameter_values, (uintptr_t)variable);
    *value = (value_id)known - 1;
    return known != 0;
}

static bool belongs_to_one_call(const struct ptx_variable *variable)
{
    return variable->space == PTX_PARAM && variable->nested;
}

uint32_t lowering_local_offset(struct lowering *lowering, const struct ptx_variable *variable)
{
    struct code *code = lowering->code;
    uintptr_t known = (uintptr_t)number_map_get(&code->locals, (uintptr_t)variable);
    if (known)
        return (uint32_t)known - 1;
    if (belongs_to_one_call(variable) && lowering->after_call)
        lowering->call_area_used = 0;
    lowering->after_call = false;
    uint64_t end = belongs_to_one_call(variable) ? lowering->call_area + lowering->call_area_used : code->local_bytes;
    uint64_t offset = align_up(end, MAX(variable->alignment, 4));
    end = MIN(align_up(offset + variable->size, 8), 2 * (uint64_t)LARGEST_STACK);
    if (belongs_to_one_call(variable))
        lowering->call_area_used = (uint32_t)end - lowering->call_area;
    code->local_bytes = MAX(code->local_bytes, (uint32_t)end);
    code->local_alignment = MAX(code->local_alignment, variable->alignment);
    number_map_put(&code->locals, (uintptr_t)variable, (void *)(uintptr_t)(offset + 1));
    return (uint32_t)offset;
}

bool lowering_starts_line(const struct lowering *lowering, uint32_t instruction)
{
    const struct ptx_instruction *at = &lowering->body->instructions[instruction];
    return at->location && at->location->line && (instruction == 0 || at->location != at[-1].location);
}

// Whether the instruction uses the variable at `operand` only as a whole, as it would a register.
static bool uses_whole(const struct ptx_instruction *instruction, const struct ptx_operand *operand)
{
    if (starts_with(instruction->opcode, "call"))
        return true;
    const char *last = strrchr(instruction->opcode, '.');
    enum ptx_type type = last ? ptx_type_named(last + 1, strlen(last + 1)) : PTX_NO_TYPE;
    return (starts_with(instruction->opcode, "ld.param") || starts_with(instruction->opcode, "st.param")) &&
           !strstr(instruction->opcode, ".v") && operand->value == 0 &&
           type_width(type) == type_width(operand->variable->type);
}

static void note_uses(struct number_map *in_memory, const struct ptx_instruction *instruction,
                      const struct ptx_operand *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct ptx_operand *operand = &operands[i];
        if (operand->kind == PTX_OPERAND_VARIABLE && operand->variable->space == PTX_PARAM &&
            !uses_whole(instruction, operand))
            number_map_put(in_memory, (uintptr_t)operand->variable, in_memory);
        else if (operand->kind >= PTX_OPERAND_ADDRESS)
            note_uses(in_memory, instruction, operand->parts, operand->part_count);
    }
}

static struct place place_variable(struct lowering *lowering, const struct ptx_variable *variable,
                                   const struct number_map *in_memory)
{
    struct place place = {.size = (uint32_t)variable->size};
    if (variable->space == PTX_REG) {
        ptx_find_register(lowering->body, variable->name, &place.at);
    } else if (variable->space == PTX_PARAM && !variable->is_array && variable->vector_length == 1 &&
               variable->size <= 8 && !number_map_get(in_memory, (uintptr_t)variable)) {
        place.at = lowering_new_value(lowering, type_width(variable->type));
        number_map_put(&lowering->parameter_values, (uintptr_t)variable, (void *)((uintptr_t)place.at + 1));
    } else if (variable->space == PTX_LOCAL || (variable->space == PTX_PARAM && !variable->nested)) {
        place.in_memory = true;
        place.at = lowering_local_offset(lowering, variable);
    }
    return place;
}

static void place_variables(struct lowering *lowering)
{
    const struct ptx_function *source = lowering->function->source;
    const struct ptx_body *body = lowering->body;
    struct code *code = lowering->code;
    struct number_map in_memory = {0};
    for (size_t i = 0; i < body->instruction_count; i++)
        note_uses(&in_memory, &body->instructions[i], body->instructions[i].operands,
                  body->instructions[i].operand_count);
    code->parameters = ARENA_ARRAY(lowering->arena, struct place, source->parameter_count);
    code->results = ARENA_ARRAY(lowering->arena, struct place, source->result_count);
    for (size_t i = 0; i < source->parameter_count && !source->is_kernel; i++) {
        code->parameters[i] = place_variable(lowering, source->parameters[i], &in_memory);
        if (!code->parameters[i].in_memory)
            lowering->values.items[code->parameters[i].at].incoming = true;
    }
    for (size_t i = 0; i < source->result_count; i++)
        code->results[i] = place_variable(lowering, source->results[i], &in_memory);
    for (size_t i = 0; i < body->variable_count; i++)
        place_variable(lowering, body->variables[i], &in_memory);
    lowering->call_area = (uint32_t)align_up(code->local_bytes, 16);
    number_map_release(&in_memory);
}

static void declare_registers(struct lowering *lowering)
{
    const struct ptx_body *body = lowering->body;
    const struct image_host *host = &lowering->function->image->host;
    bool *visible = ARENA_ARRAY(&lowering->scratch, bool, body->register_count);
    if (lowering->debugging)
        host->mark_visible(host->context, lowering->function->source, visible);
    for (size_t i = 0; i < body->register_count; i++) {
        lowering_new_value(lowering, type_width((enum ptx_type)body->register_types[i]));
        VEC_LAST(lowering->values).visible = visible[i];
    }
    lowering->carry = lowering_new_value(lowering, WIDTH_PREDICATE);
}

struct slot_allocator {
    uint64_t used, predicate_next, predicate_end;
    VEC(slot_t) free[3];
};

static slot_t new_slot(struct slot_allocator *allocator, enum width width)
{
    uint64_t offset = allocator->used;
    if (width != WIDTH_PREDICATE) {
        allocator->used += width_bytes(width);
        return make_slot(BASE_FRAME, width, (uint32_t)offset);
    }
    if (allocator->predicate_next == allocator->predicate_end) { // Predicates share a line, so rows stay aligned.
        allocator->predicate_next = offset;
        allocator->predicate_end = allocator->used += 64;
    }
    allocator->predicate_next += width_bytes(width);
    return make_slot(BASE_FRAME, width, (uint32_t)allocator->predicate_next - width_bytes(width));
}

static void release_if_last(struct slot_allocator *allocator, struct lowered_value *value, uint32_t index)
{
    if (value->scratch && (value->reads ? value->last_reader : value->writer) == index) {
        VEC_PUSH(allocator->free[value->width], value->slot);
        value->last_reader = value->writer = NO_OP;
    }
}

static uint64_t choose_slots(struct lowering *lowering)
{
    struct slot_allocator allocator = {0};
    struct lowered_value *values = lowering->values.items;
    count_uses(lowering);
    EACH_OP(op, lowering) {
        uint32_t index = (uint32_t)(op - lowering->ops.items);
        op->scratch = UINT32_MAX;
        for (uint32_t i = 0; i < op->result_count; i++) {
            struct lowered_value *value = &values[op->args[i]];
            __auto_type free_slots = &allocator.free[value->width];
            if (!value->scratch)
                op->scratch = 0;
            else
                value->slot =
                    free_slots->count ? free_slots->items[--free_slots->count] : new_slot(&allocator, value->width);
        }
        for (uint32_t i = 0; i < op->arg_count; i++)
            release_if_last(&allocator, &values[op->args[i]], index);
        if (has_guard(op))
            release_if_last(&allocator, &values[op->guard], index);
    }
    VEC_EACH(value, lowering->values) {
        if (!value->fixed && !value->scratch && (value->reads || value->writes)) {
            value->slot = new_slot(&allocator, value->width);
            value->ordinal = lowering->ordinal_count++;
        }
    }
    for (size_t i = 0; i < COUNT_OF(allocator.free); i++)
        VEC_FREE(allocator.free[i]);
    return allocator.used;
}

struct layout {
    struct lowering *lowering;
    VEC(struct op) ops;
    uint32_t *op_of_instruction;
    uint32_t line_start; // The instruction that began a source line which has no op yet, or NO_OP.
};

static void place_op(struct layout *layout, struct op op)
{
    const struct lowered_value *values = layout->lowering->values.items;
    slot_t *slots = ARENA_ARRAY(layout->lowering->arena, slot_t, op.arg_count);
    for (uint32_t i = 0; i < op.arg_count; i++)
        slots[i] = values[op.args[i]].slot;
    memcpy(op.arg, slots, MIN(op.arg_count, INLINE_ARGS) * sizeof *slots);
    op.args = slots;
    op.guard = has_guard(&op) ? values[op.guard].slot : 0;
    op.flags |= layout->line_start != NO_OP ? OP_STARTS_LINE : 0;
    layout->line_start = NO_OP;
    VEC_PUSH(layout->ops, op);
}

// A line whose ops have all gone still needs one to stop at.
static void keep_line(struct layout *layout)
{
    if (layout->line_start != NO_OP && layout->line_start != 0 && layout->lowering->debugging)
        place_op(layout, (struct op){.kind = OP_LINE_MARK, .body = run_nothing, .instruction = layout->line_start});
    layout->line_start = NO_OP;
}

static void place_block(struct layout *layout, uint32_t index, uint32_t next_index)
{
    struct lowering *lowering = layout->lowering;
    const struct basic_block *block = &lowering->blocks.items[index];
    const struct ptx_instruction *instructions = lowering->body->instructions;
    uint32_t instruction = 0;
    for (uint32_t i = block->first; i < block->end; i++) {
        const struct op *op = &lowering->ops.items[i];
        instruction = op->instruction;
        if (lowering->first_op[instruction] == i) {
            if (instruction && instructions[instruction].location != instructions[instruction - 1].location)
                keep_line(layout);
            if (lowering_starts_line(lowering, instruction))
                layout->line_start = instruction;
            layout->op_of_instruction[instruction] = (uint32_t)layout->ops.count;
        }
        bool goes_to_next = op->body == run_jump && block->successors.items[0] == next_index;
        if (!(op->flags & OP_DELETED) && !goes_to_next)
            place_op(layout, *op);
    }
    keep_line(layout);
    if (block->falls_through && next_index != index + 1)
        place_op(layout, (struct op){.kind = OP_JUMP,
                                     .body = run_jump,
                                     .flags = OP_BRANCH | OP_ENDS,
                                     .instruction = instruction,
                                     .immediate = lowering->ops.items[block->end].instruction});
}

static void link_op(struct code *code, struct op *op, const uint32_t *op_of_instruction)
{
    if (op->flags & OP_BRANCH) {
        op->target = &code->ops[op_of_instruction[op->immediate]];
        if (op->target <= op) {
            op->kind = has_guard(op) ? OP_CONDITIONAL_JUMP_BACK : OP_JUMP_BACK;
            op->body = has_guard(op) ? run_branch_back : run_jump_back;
        }
    } else if (op->body == run_jump_table) {
        const struct jump_table *table = op->data;
        for (uint32_t i = 0; i < table->count; i++)
            table->ops[i] = &code->ops[op_of_instruction[table->instructions[i]]];
    }
    op->exec = op_untrapped(op);
}

static void lay_out(struct lowering *lowering)
{
    struct code *code = lowering->code;
    size_t block_count = lowering->blocks.count;
    struct layout layout = {.lowering = lowering, .line_start = NO_OP};
    layout.op_of_instruction = ARENA_ARRAY(lowering->debugging ? lowering->arena : &lowering->scratch, uint32_t,
                                           lowering->body->instruction_count);
    uint32_t *order = order_blocks(lowering), *starts = ARENA_ARRAY(&lowering->scratch, uint32_t, block_count);
    for (size_t i = 0; i < block_count; i++) {
        starts[order[i]] = (uint32_t)layout.ops.count;
        place_block(&layout, order[i], i + 1 < block_count ? order[i + 1] : NO_OP);
    }
    code->ops = VEC_TO_ARENA(lowering->arena, layout.ops);
    code->op_count = (uint32_t)layout.ops.count;
    VEC_FREE(layout.ops);
    for (uint32_t i = 0; i < code->op_count; i++)
        link_op(code, &code->ops[i], layout.op_of_instruction);
    find_assignments(lowering, order, starts);
    find_short_branches(code);
    code->register_widths = 1;
    for (size_t i = 0; i < lowering->function->source->parameter_count && !lowering->function->source->is_kernel; i++) {
        struct place *parameter = &code->parameters[i];
        if (!parameter->in_memory)
            parameter->at = lowering->values.items[parameter->at].slot;
        bool is_kept = !parameter->in_memory && parameter->at != NO_SLOT;
        code->register_widths =
            with_width(code->register_widths, is_kept ? slot_width(parameter->at) : WIDTH_PREDICATE);
    }
    if (!lowering->debugging)
        return;
    code->op_of_instruction = layout.op_of_instruction;
    code->registers = ARENA_ARRAY(lowering->arena, struct kept_register, lowering->body->register_count);
    for (size_t i = 0; i < lowering->body->register_count; i++) {
        const struct lowered_value *value = &lowering->values.items[i];
        code->registers[i] = (struct kept_register){value->visible ? value->slot : NO_SLOT, value->ordinal};
    }
}

static void set_deprecated_flags(struct op *op)
{
    const struct op_effects *e = op_effects(op);
    op->flags |= e->is_pure * OP_PURE | e->jumps * OP_BRANCH | e->moves_lanes * OP_CONTROL |
                 e->reads_late * OP_COLLECTIVE | e->ends_block * OP_ENDS | e->calls * OP_CALL;
}

static struct error *lower(struct lowering *lowering)
{
    struct ptx_function *source = lowering->function->source;
    TRY(ptx_parse_body(source));
    lowering->body = source->body;
    declare_registers(lowering);
    place_variables(lowering);
    lowering->first_op = ARENA_ARRAY(&lowering->scratch, uint32_t, source->body->instruction_count);
    for (uint32_t i = 0; i < source->body->instruction_count; i++) {
        lowering->first_op[i] = (uint32_t)lowering->ops.count;
        decode_instruction(lowering, i);
    }
    VEC_EACH(op, lowering->ops)
        set_deprecated_flags(op);
    if (lowering->code->local_bytes > LARGEST_STACK)
        return error_new("it needs more than %d KiB of local memory for each thread", LARGEST_STACK / 1024);
    find_blocks(lowering);
    if (!lowering->debugging || source->module->debug) // Otherwise the user steps through the PTX itself.
        optimize(lowering);
    uint64_t register_bytes = choose_slots(lowering);
    if (register_bytes > LARGEST_FRAME)
        return error_new("it has too many registers");
    lowering->code->register_bytes = (uint32_t)register_bytes;
    lay_out(lowering);
    return NULL;
}

static void refuse_function(struct lowering *lowering, struct error *error)
{
    struct code *code = lowering->code;
    *code = (struct code){.function = code->function, .locals = code->locals, .local_alignment = 16, .op_count = 1};
    code->ops = ARENA_NEW(lowering->arena, struct op);
    code->ops->exec = code->ops->body = run_unsupported;
    code->ops->data =
        error_to_arena(error_context(error, "%s cannot run", code->function->source->name), lowering->arena);
}

struct code *function_lower(struct function *function)
{
    pthread_mutex_lock(&lowering_lock);
    if (!function->code) {
        struct image *image = function->image;
        bool debugging =
            image->host.mark_visible && (function->source->module->debug || !image->host.only_with_variables);
        struct lowering lowering = {.function = function, .arena = &image->arena, .debugging = debugging};
        lowering.code = ARENA_NEW(&image->arena, struct code);
        *lowering.code = (struct code){.function = function, .local_alignment = 16};
        struct error *error = lower(&lowering);
        if (error)
            refuse_function(&lowering, error);
        if (image->host.annotate)
            image->host.annotate(image->host.context, lowering.code, &image->arena);
        VEC_EACH(block, lowering.blocks) {
            VEC_FREE(block->successors);
            VEC_FREE(block->predecessors);
        }
        VEC_FREE(lowering.blocks);
        VEC_FREE(lowering.values);
        VEC_FREE(lowering.ops);
        number_map_release(&lowering.parameter_values);
        number_map_release(&lowering.fixed_values);
        arena_release(&lowering.scratch);
        function->code = lowering.code;
    }
    pthread_mutex_unlock(&lowering_lock);
    return function->code;
}
