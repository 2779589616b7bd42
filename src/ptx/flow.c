// Tells where control goes after an instruction, and which registers the instruction uses.
#include "ptx/flow.h"

bool successor_walk_next(struct successor_walk *walk)
{
    const struct ptx_instruction *instruction = &walk->body->instructions[walk->from];
    const struct ptx_operand *labels = NULL;
    uint32_t label_count = 0;
    if (ptx_has_trait(instruction->parsed, PTX_JUMPS) && instruction->operand_count) {
        const struct ptx_operand *target = &instruction->operands[instruction->operand_count - 1];
        labels = target->kind == PTX_OPERAND_TARGETS ? target->parts : target;
        label_count = target->kind == PTX_OPERAND_TARGETS ? target->part_count : 1;
    }

    while (walk->count < label_count) {
        const struct ptx_operand *label = &labels[walk->count];
        walk->count++;
        if (label->kind == PTX_OPERAND_LABEL) {
            walk->to = label->index;
            walk->jumps = true;
            return true;
        }
    }

    bool goes_on = !ptx_has_trait(instruction->parsed, PTX_ENDS_BLOCK) || instruction->guard;
    if (walk->count > label_count || !goes_on || walk->from + 1 == walk->body->instruction_count)
        return false;

    walk->count++;
    walk->to = walk->from + 1;
    walk->jumps = false;
    return true;
}

bool ptx_always_jumps(const struct ptx_instruction *instruction)
{
    return instruction->parsed->mnemonic == PTX_BRA && !instruction->guard && instruction->operand_count == 1 &&
           instruction->operands[0].kind == PTX_OPERAND_LABEL;
}

static void add_registers(const struct ptx_operand *operand, register_list *registers)
{
    if (operand->kind == PTX_OPERAND_REGISTER)
        VEC_PUSH(*registers, operand->index);
    for (uint32_t i = 0; operand->kind >= PTX_OPERAND_ADDRESS && i < operand->part_count; i++)
        add_registers(&operand->parts[i], registers);
}

// The registers in a store's address are only read.
static bool has_result(const struct ptx_instruction *instruction)
{
    return instruction->operand_count && ptx_writes_first_operand(instruction->parsed) &&
           instruction->operands[0].kind != PTX_OPERAND_ADDRESS;
}

void ptx_written_registers(const struct ptx_instruction *instruction, register_list *registers)
{
    registers->count = 0;
    if (has_result(instruction))
        add_registers(&instruction->operands[0], registers);
}

void ptx_read_registers(const struct ptx_instruction *instruction, register_list *registers)
{
    registers->count = 0;
    if (instruction->guard)
        add_registers(instruction->guard, registers);

    bool accumulates = instruction->parsed->mnemonic == PTX_WGMMA;
    for (uint32_t i = has_result(instruction) && !accumulates ? 1 : 0; i < instruction->operand_count; i++)
        add_registers(&instruction->operands[i], registers);
}

bool ptx_is_plain_move(const struct ptx_instruction *instruction)
{
    return instruction->parsed->mnemonic == PTX_MOV && !instruction->guard && instruction->operand_count == 2 &&
           instruction->operands[0].kind == PTX_OPERAND_REGISTER;
}

bool ptx_copies_register(const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    return ptx_is_plain_move(instruction) && operands[1].kind == PTX_OPERAND_REGISTER && !operands[1].negated;
}

uint32_t first_instruction_from(const struct ptx_body *body, uint32_t address)
{
    return (uint32_t)COUNT_BEFORE(i, body->instruction_count, body->instructions[i].address < address);
}

uint32_t ptx_next_instruction(const struct ptx_body *body, uint32_t index)
{
    if (ptx_always_jumps(&body->instructions[index]))
        return body->instructions[index].operands[0].index;
    return MIN(index + 1, (uint32_t)body->instruction_count - 1);
}
