// Which register holds a variable that moves between several.
//
// nvcc's location lists follow the text, not the control flow: after `if (c) x = 1;` they name the register of the
// assignment on both paths, and in a loop they name last lap's. Read literally they give stale values. So each entry
// is taken only as "here the variable was given this register", and that fact is carried along the real paths, with the
// copies made of the register, keeping what holds on all of them.
#include "symbols/internal.h"

enum { MOST_CANDIDATES = 128 };
__extension__ typedef unsigned __int128 holders_t; // A bit for each register that the list names.

struct analysis {
    const struct ptx_body *body;
    const struct move *moves;
    size_t move_count;
    uint32_t candidates[MOST_CANDIDATES];
    size_t candidate_count;
    holders_t *before; // By instruction.
    bool *reached;
    bool changed;
};

static holders_t bit_of(const struct analysis *analysis, uint32_t reg)
{
    for (size_t i = 0; i < analysis->candidate_count; i++)
        if (analysis->candidates[i] == reg)
            return (holders_t)1 << i;
    return 0;
}

// Applies the entries that begin in the text between two addresses.
static holders_t pass_text(const struct analysis *analysis, holders_t holders, uint32_t after, uint32_t until)
{
    for (size_t i = 0; i < analysis->move_count; i++) {
        const struct move *move = &analysis->moves[i];
        holders_t named = bit_of(analysis, move->reg);
        if (move->address > after && move->address <= until && !(holders & named))
            holders = named;
    }
    return holders;
}

// An entry that ends at the write shows only that the register has gone to another use.
static bool is_named_across(const struct analysis *analysis, uint32_t reg, const struct ptx_instruction *write)
{
    const struct ptx_instruction *last = &analysis->body->instructions[analysis->body->instruction_count - 1];
    for (size_t i = 0; i < analysis->move_count; i++) {
        const struct move *move = &analysis->moves[i];
        if (move->reg == reg && move->address <= write->address &&
            (write < last ? write + 1 : last)->address < move->end)
            return true;
    }
    return false;
}

static holders_t pass_write(const struct analysis *analysis, holders_t holders,
                            const struct ptx_instruction *instruction, const struct ptx_operand *result)
{
    for (uint32_t i = 0; i < result->part_count && result->kind != PTX_OPERAND_ADDRESS; i++)
        holders = pass_write(analysis, holders, instruction, &result->parts[i]);
    holders_t written = result->kind == PTX_OPERAND_REGISTER ? bit_of(analysis, result->index) : 0;
    if (!written)
        return holders;
    const struct ptx_operand *source = &instruction->operands[instruction->operand_count - 1];
    if (starts_with(instruction->opcode, "mov.") && !instruction->guard && source->kind == PTX_OPERAND_REGISTER &&
        holders & bit_of(analysis, source->index))
        return holders | written;
    // Consecutive entries for one register are merged, so a write to it is an assignment that the list does not show.
    return is_named_across(analysis, result->index, instruction) ? written : holders & ~written;
}

static void arrive(struct analysis *analysis, uint32_t index, holders_t holders, uint32_t from_address)
{
    holders = pass_text(analysis, holders, from_address, analysis->body->instructions[index].address);
    holders &= analysis->reached[index] ? analysis->before[index] : holders;
    analysis->changed |= !analysis->reached[index] || holders != analysis->before[index];
    analysis->reached[index] = true;
    analysis->before[index] = holders;
}

static void jump(struct analysis *analysis, const struct ptx_operand *target, holders_t holders)
{
    if (target->kind == PTX_OPERAND_LABEL)
        arrive(analysis, target->index, holders, (uint32_t)target->value);
    for (uint32_t i = 0; target->kind == PTX_OPERAND_TARGETS && i < target->part_count; i++)
        jump(analysis, &target->parts[i], holders);
}

static bool writes_first_operand(const struct ptx_instruction *instruction)
{
    const char *opcode = instruction->opcode;
    return instruction->operand_count &&
           (word_index("bar|barrier|brx|nanosleep", opcode, strcspn(opcode, ".")) < 0 || strstr(opcode, ".red"));
}

static void pass_instruction(struct analysis *analysis, uint32_t index)
{
    const struct ptx_instruction *instruction = &analysis->body->instructions[index];
    holders_t holders = analysis->before[index];
    int ending = word_index("bra|brx|ret|exit|trap", instruction->opcode, strcspn(instruction->opcode, "."));
    if (ending >= 0 && instruction->operand_count)
        jump(analysis, &instruction->operands[instruction->operand_count - 1], holders);
    else if (writes_first_operand(instruction))
        holders = pass_write(analysis, holders, instruction, instruction->operands);
    if ((ending < 0 || instruction->guard) && index + 1 < analysis->body->instruction_count)
        arrive(analysis, index + 1, holders, instruction->address);
}

uint32_t register_holding(const struct ptx_body *body, const struct move *moves, size_t count, uint32_t instruction)
{
    AUTO_FREE holders_t *before = NEW_ARRAY(holders_t, body->instruction_count);
    AUTO_FREE bool *reached = NEW_ARRAY(bool, body->instruction_count);
    struct analysis analysis = {body, moves, count, .before = before, .reached = reached};
    for (size_t i = 0; i < count; i++)
        if (moves[i].reg != NO_REGISTER && !bit_of(&analysis, moves[i].reg) &&
            analysis.candidate_count < MOST_CANDIDATES)
            analysis.candidates[analysis.candidate_count++] = moves[i].reg;
    for (arrive(&analysis, 0, 0, 0); analysis.changed;) {
        analysis.changed = false;
        for (uint32_t i = 0; i < body->instruction_count; i++)
            if (reached[i])
                pass_instruction(&analysis, i);
    }
    for (size_t i = 0; i < analysis.candidate_count; i++)
        if (before[instruction] >> i & 1)
            return analysis.candidates[i];
    return NO_REGISTER;
}
