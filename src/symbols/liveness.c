// Carries a variable's location list along the paths that the code can really take.
//
// nvcc's lists follow the order of the text, and not the control flow. Take `x = 0; if (c) x = 1; use(x);`:
//
//                                 The list says    x is really in
//         mov.u32 %r1, 0;
//         mov.u32 %r3, %r1;       %r1              %r1
//         @!%p1 bra $join;        %r1              %r1, %r3
//         mov.u32 %r2, 1;         %r1              %r1, %r3
//         mov.u32 %r3, %r2;       %r2              %r2
//     $join:
//         st.u32 [%rd1], %r3;     %r2              %r3
//
// At the store the list names %r2, which was never written if the branch was taken. In a loop it likewise names the
// register of the lap before. So an entry is believed only where it begins, as saying "here x was given this register".
// The rest is a forward dataflow analysis, whose fact is the set of *holders*, the registers that have x's value:
//
//  - Passing the place where an entry begins makes its register the only holder, unless it is a holder already.
//  - A mov from a holder adds its result to the holders.
//  - Any other write to a register removes it from the holders, unless the list shows that write to be an assignment.
//  - Where paths join, a register stays a holder only if it is one on all of them.
//
// Above, the paths bring {%r1, %r3} and {%r2, %r3} to $join, which leaves %r3. Only registers that the list names
// somewhere are tracked, as it would name %r3 further on, because the engine may optimise the others away.
#include "symbols/liveness.h"

#include "base/assert.h"

enum { MOST_CANDIDATES = 128 };

// A set of candidates, with a bit for each.
__extension__ typedef unsigned __int128 register_set;

struct liveness {
    const struct ptx_body *body;
    const struct register_range *ranges;
    size_t range_count;

    uint32_t candidates[MOST_CANDIDATES]; // The registers that the list names. Any beyond these are never holders.
    size_t candidate_count;

    register_set *holders_before; // By instruction.
    bool *is_reached;             // By instruction: whether any path to it has been followed yet.
    bool changed;
};

// The set of just this register. It is empty if the register is no candidate.
static register_set set_of(const struct liveness *liveness, uint32_t reg)
{
    for (size_t i = 0; i < liveness->candidate_count; i++)
        if (liveness->candidates[i] == reg)
            return (register_set)1 << i;
    return 0;
}

static void collect_candidates(struct liveness *liveness)
{
    for (size_t i = 0; i < liveness->range_count && liveness->candidate_count < MOST_CANDIDATES; i++) {
        uint32_t reg = liveness->ranges[i].reg;
        if (reg != NO_REGISTER && !set_of(liveness, reg))
            liveness->candidates[liveness->candidate_count++] = reg;
    }
}

// Applies the entries that begin in the text after one address, up to and including another.
static register_set apply_entries(const struct liveness *liveness, register_set holders, uint32_t after, uint32_t until)
{
    for (size_t i = 0; i < liveness->range_count; i++) {
        const struct register_range *range = &liveness->ranges[i];
        if (range->begin <= after || range->begin > until)
            continue;

        register_set named = set_of(liveness, range->reg);
        if (!(holders & named))
            holders = named;
    }
    return holders;
}

// Follows a path that goes on from `from_address` to the instruction, and joins it with the paths that came before.
static void flow_into(struct liveness *liveness, uint32_t index, register_set holders, uint32_t from_address)
{
    holders = apply_entries(liveness, holders, from_address, liveness->body->instructions[index].address);
    if (liveness->is_reached[index]) {
        holders &= liveness->holders_before[index];
        if (holders == liveness->holders_before[index])
            return;
    }

    liveness->is_reached[index] = true;
    liveness->holders_before[index] = holders;
    liveness->changed = true;
}

// A jump lands at its label, so it misses the entries that begin before the label.
static void flow_into_targets(struct liveness *liveness, const struct ptx_operand *target, register_set holders)
{
    if (target->kind == PTX_OPERAND_LABEL) {
        flow_into(liveness, target->index, holders, (uint32_t)target->value);
    } else if (target->kind == PTX_OPERAND_TARGETS) {
        for (uint32_t i = 0; i < target->part_count; i++)
            flow_into_targets(liveness, &target->parts[i], holders);
    }
}

static bool copies_holder(const struct liveness *liveness, register_set holders,
                          const struct ptx_instruction *instruction)
{
    if (instruction->parsed->mnemonic != PTX_MOV || instruction->guard)
        return false;
    const struct ptx_operand *source = &instruction->operands[instruction->operand_count - 1];
    return source->kind == PTX_OPERAND_REGISTER && (holders & set_of(liveness, source->index));
}

// nvcc merges consecutive entries for one register, so a write in the middle of an entry is an assignment that the list
// does not show. An entry that ends at the write shows only that the register has gone to another use.
static bool is_unlisted_assignment(const struct liveness *liveness, uint32_t reg, const struct ptx_instruction *write)
{
    const struct ptx_instruction *last = &liveness->body->instructions[liveness->body->instruction_count - 1];
    const struct ptx_instruction *next = write < last ? write + 1 : last;

    for (size_t i = 0; i < liveness->range_count; i++) {
        const struct register_range *range = &liveness->ranges[i];
        if (range->reg == reg && range->begin <= write->address && next->address < range->end)
            return true;
    }
    return false;
}

// `result` is the instruction's first operand, or one part of that.
static register_set apply_write(const struct liveness *liveness, register_set holders,
                                const struct ptx_instruction *instruction, const struct ptx_operand *result)
{
    if (result->kind == PTX_OPERAND_ADDRESS) // The registers in a store's address are only read.
        return holders;
    for (uint32_t i = 0; i < result->part_count; i++)
        holders = apply_write(liveness, holders, instruction, &result->parts[i]);

    register_set written = result->kind == PTX_OPERAND_REGISTER ? set_of(liveness, result->index) : 0;
    if (!written)
        return holders;
    if (copies_holder(liveness, holders, instruction))
        return holders | written;
    if (is_unlisted_assignment(liveness, result->index, instruction))
        return written;
    return holders & ~written;
}

// Passes the holders on to each instruction that can follow this one.
static void flow_through(struct liveness *liveness, uint32_t index)
{
    const struct ptx_instruction *instruction = &liveness->body->instructions[index];
    const struct ptx_opcode *opcode = instruction->parsed;
    register_set holders = liveness->holders_before[index];

    if (instruction->operand_count) {
        if (ptx_has_trait(opcode, PTX_JUMPS))
            flow_into_targets(liveness, &instruction->operands[instruction->operand_count - 1], holders);
        else if (ptx_writes_first_operand(opcode))
            holders = apply_write(liveness, holders, instruction, &instruction->operands[0]);
    }

    bool falls_through = !ptx_has_trait(opcode, PTX_ENDS_BLOCK) || instruction->guard;
    if (falls_through && index + 1 < liveness->body->instruction_count)
        flow_into(liveness, index + 1, holders, instruction->address);
}

uint32_t register_holding(const struct ptx_body *body, const struct register_range *ranges, size_t range_count,
                          uint32_t instruction)
{
    ASSERT(instruction < body->instruction_count);
    AUTO_FREE register_set *holders_before = NEW_ARRAY(register_set, body->instruction_count);
    AUTO_FREE bool *is_reached = NEW_ARRAY(bool, body->instruction_count);
    struct liveness liveness = {body, ranges, range_count, .holders_before = holders_before, .is_reached = is_reached};
    collect_candidates(&liveness);

    // Once an instruction has been reached its holders only shrink, so this ends.
    flow_into(&liveness, 0, 0, 0);
    while (liveness.changed) {
        liveness.changed = false;
        for (uint32_t i = 0; i < body->instruction_count; i++)
            if (is_reached[i])
                flow_through(&liveness, i);
    }

    for (size_t i = 0; i < liveness.candidate_count; i++)
        if (holders_before[instruction] >> i & 1)
            return liveness.candidates[i];
    return NO_REGISTER;
}
