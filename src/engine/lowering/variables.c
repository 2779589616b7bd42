// Places a function's variables in registers or in local memory.
#include "engine/lowering/variables.h"

enum { CALL_AREA_ALIGNMENT = 16 };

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

enum ptx_space variable_home(const struct ptx_variable *variable)
{
    bool is_kernel_parameter = !variable->nested && variable->function && variable->function->is_kernel;
    return variable->space == PTX_PARAM && !is_kernel_parameter ? PTX_LOCAL : variable->space;
}

uint32_t lowering_local_offset(struct lowering *lowering, const struct ptx_variable *variable)
{
    struct code *code = lowering->code;
    uintptr_t known = (uintptr_t)number_map_get(&code->locals, (uintptr_t)variable);
    if (known)
        return (uint32_t)known - 1;

    bool in_call_area = belongs_to_one_call(variable);
    if (in_call_area && lowering->after_call)
        lowering->call_area_used = 0;
    lowering->after_call = false;

    // The end is capped so that it cannot overflow. A frame of that size is refused anyway.
    uint64_t first_free = in_call_area ? lowering->call_area + lowering->call_area_used : code->local_bytes;
    uint64_t offset = align_up(first_free, MAX(variable->alignment, 4));
    uint32_t end = (uint32_t)MIN(align_up(offset + variable->size, 8), 2 * (uint64_t)LARGEST_STACK);

    if (in_call_area)
        lowering->call_area_used = end - lowering->call_area;
    code->local_bytes = MAX(code->local_bytes, end);
    code->local_alignment = MAX(code->local_alignment, variable->alignment);
    number_map_put(&code->locals, (uintptr_t)variable, (void *)(uintptr_t)(offset + 1));
    return (uint32_t)offset;
}

// Whether an instruction uses the variable at `operand` only as a whole, as it would a register.
static bool uses_whole(const struct ptx_opcode *opcode, const struct ptx_operand *operand)
{
    if (opcode->mnemonic == PTX_CALL)
        return true;

    bool moves_parameter = (opcode->mnemonic == PTX_LD || opcode->mnemonic == PTX_ST) && opcode->space == PTX_PARAM;
    bool is_one_plain_value = opcode->vector_length == 1 && !ptx_has_modifier(opcode, PTX_MOD_VOLATILE);
    return moves_parameter && is_one_plain_value && operand->value == 0 &&
           type_width(opcode->last_type) == type_width(operand->variable->type);
}

// Adds to the set the .param variables that these operands use in part, or by address.
static void find_addressed(struct number_map *addressed, const struct ptx_opcode *opcode,
                           const struct ptx_operand *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct ptx_operand *operand = &operands[i];
        bool is_parameter = operand->kind == PTX_OPERAND_VARIABLE && operand->variable->space == PTX_PARAM;
        if (is_parameter && !uses_whole(opcode, operand))
            number_map_put(addressed, (uintptr_t)operand->variable, addressed);
        else if (operand->kind >= PTX_OPERAND_ADDRESS)
            find_addressed(addressed, opcode, operand->parts, operand->part_count);
    }
}

static bool can_be_register(const struct ptx_variable *variable, const struct number_map *addressed)
{
    bool is_word = !variable->is_array && variable->vector_length == 1 && variable->size <= sizeof(uint64_t);
    return variable->space == PTX_PARAM && is_word && !number_map_get(addressed, (uintptr_t)variable);
}

static struct place place_variable(struct lowering *lowering, const struct ptx_variable *variable,
                                   const struct number_map *addressed)
{
    struct place place = {.size = (uint32_t)variable->size};
    if (variable->space == PTX_REG) {
        ptx_find_register(lowering->body, variable->name, &place.at);
    } else if (can_be_register(variable, addressed)) {
        place.at = lowering_new_value(lowering, type_width(variable->type));
        number_map_put(&lowering->parameter_values, (uintptr_t)variable, (void *)((uintptr_t)place.at + 1));
    } else if (variable->space == PTX_LOCAL || (variable->space == PTX_PARAM && !variable->nested)) {
        place.in_memory = true;
        place.at = lowering_local_offset(lowering, variable);
    }
    return place;
}

void place_variables(struct lowering *lowering)
{
    const struct ptx_function *source = lowering->function->source;
    const struct ptx_body *body = lowering->body;
    struct code *code = lowering->code;

    struct number_map addressed = {0};
    for (size_t i = 0; i < body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &body->instructions[i];
        find_addressed(&addressed, instruction->parsed, instruction->operands, instruction->operand_count);
    }

    // A kernel's parameters belong to the launch, and not to a frame.
    code->parameters = ARENA_ARRAY(lowering->arena, struct place, source->parameter_count);
    for (size_t i = 0; i < source->parameter_count && !source->is_kernel; i++) {
        code->parameters[i] = place_variable(lowering, source->parameters[i], &addressed);
        if (!code->parameters[i].in_memory)
            lowering_value(lowering, code->parameters[i].at)->is_incoming = true;
    }

    code->results = ARENA_ARRAY(lowering->arena, struct place, source->result_count);
    for (size_t i = 0; i < source->result_count; i++)
        code->results[i] = place_variable(lowering, source->results[i], &addressed);

    for (size_t i = 0; i < body->variable_count; i++)
        place_variable(lowering, body->variables[i], &addressed);
    lowering->call_area = (uint32_t)align_up(code->local_bytes, CALL_AREA_ALIGNMENT);
    number_map_release(&addressed);
}
