// Carries a variable's changes (see changes.c) along the paths that the code can really take.
//
// Take `x = 0; if (c) x = 1; use(x);`:
//
//                                 x is in
//         mov.u32 %r1, 0;
//         mov.u32 %r3, %r1;       %r1
//         @!%p1 bra $join;        %r1, %r3
//         mov.u32 %r2, 1;         %r1, %r3
//         mov.u32 %r3, %r2;       %r2
//     $join:
//         st.u32 [%rd1], %r3;     %r3
//
// This is a forward dataflow analysis, whose fact is the set of the variable's holders:
//
//  - An assignment makes its register or its constant the only holder.
//  - A copy of a holder into a join (see ptx/joins.c) adds its result to the holders.
//  - Any other write to a register removes it from the holders.
//  - Where the value is lost, there are no holders.
//  - Where paths join, a holder stays only if it is one on all of them.
//
// An assignment in the source may never have been compiled, as under a false #if or `if constexpr`. It then looks like
// one that was dropped. But nvcc drops an assignment only if nothing reads the variable afterwards. So a first pass
// ignores the losses, a backward pass finds where the value is still to be read, and the last pass heeds a loss only
// where it is not.
#include "symbols/liveness.h"

#include "ptx/flow.h"

// Beyond this the oldest is forgotten.
enum { MOST_HOLDERS = 6 };

struct holders {
    uint32_t items[MOST_HOLDERS]; // The newest comes first.
    unsigned count;
    unsigned lost_from;
    bool is_unassigned;
};

struct liveness {
    const struct variable_evidence *evidence;
    const struct ptx_body *body;
    const struct change *changes;
    register_list registers; // Scratch space.

    // These are by instruction.
    struct holders *arriving; // Before the changes that precede it.
    bool *is_reached, *is_pending;
    bool *is_read_later; // Null in the first pass.
};

static bool has_holder(const struct holders *holders, uint32_t holder)
{
    for (unsigned i = 0; i < holders->count; i++)
        if (holders->items[i] == holder)
            return true;
    return false;
}

static void remove_holder(struct holders *holders, uint32_t holder)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < holders->count; i++)
        if (holders->items[i] != holder)
            holders->items[kept++] = holders->items[i];
    holders->count = kept;
}

static void add_holder(struct holders *holders, uint32_t holder)
{
    holders->count = MIN(holders->count + 1, MOST_HOLDERS);
    memmove(holders->items + 1, holders->items, (holders->count - 1) * sizeof holder);
    holders->items[0] = holder;
}

static struct holders only_holder(uint32_t holder)
{
    return (struct holders){{holder}, 1};
}

// The forward passes

// The holders just before an instruction runs.
static struct holders holders_before(const struct liveness *liveness, uint32_t index)
{
    const struct change *change = &liveness->changes[index];
    struct holders holders = liveness->arriving[index];
    bool heeds_losses = liveness->is_read_later && !liveness->is_read_later[index];
    bool is_claimed = change->claimed != NO_HOLDER;
    bool is_new = is_claimed && !has_holder(&holders, change->claimed);

    if (is_new && change->meaning != CLAIM_UNEXPLAINED)
        holders = only_holder(change->claimed);
    else if (is_new && heeds_losses)
        holders = (struct holders){.lost_from = holders.lost_from};
    else if (is_claimed && change->meaning == CLAIM_OF_ASSIGNMENT && heeds_losses)
        holders = (struct holders){.lost_from = change->line};

    if (change->lost_from && heeds_losses)
        holders = (struct holders){.lost_from = change->lost_from};
    return holders;
}

static bool copies_holder(const struct ptx_instruction *instruction, const struct holders *holders)
{
    return instruction->role != PTX_ORDINARY && ptx_copies_register(instruction) &&
           has_holder(holders, instruction->operands[1].index);
}

static struct holders holders_after(struct liveness *liveness, uint32_t index)
{
    const struct ptx_instruction *instruction = &liveness->body->instructions[index];
    if (liveness->changes[index].assigned != NO_HOLDER)
        return only_holder(liveness->changes[index].assigned);

    struct holders holders = holders_before(liveness, index);
    if (!holders.count)
        return holders;

    bool is_copy = copies_holder(instruction, &holders);
    ptx_written_registers(instruction, &liveness->registers);
    VEC_EACH(reg, liveness->registers)
        remove_holder(&holders, *reg);
    if (is_copy)
        add_holder(&holders, instruction->operands[0].index);
    return holders;
}

// Joins a path with those that have come to the instruction before. Its facts only ever weaken, so the passes end.
static void flow_into(struct liveness *liveness, uint32_t index, const struct holders *holders)
{
    struct holders *known = &liveness->arriving[index];
    struct holders joined = liveness->is_reached[index] ? *known : *holders;
    for (unsigned i = joined.count; i-- > 0;)
        if (!has_holder(holders, joined.items[i]))
            remove_holder(&joined, joined.items[i]);
    joined.lost_from = MAX(joined.lost_from, holders->lost_from);
    joined.is_unassigned |= holders->is_unassigned;

    bool is_weaker = joined.count != known->count || joined.lost_from != known->lost_from ||
                     joined.is_unassigned != known->is_unassigned;
    if (is_weaker || !liveness->is_reached[index])
        liveness->is_pending[index] = true;
    liveness->is_reached[index] = true;
    *known = joined;
}

static void flow_forwards(struct liveness *liveness)
{
    memset(liveness->is_reached, false, liveness->body->instruction_count);
    flow_into(liveness, 0, &(struct holders){.is_unassigned = true});

    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = 0; i < liveness->body->instruction_count; i++) {
            if (!liveness->is_pending[i])
                continue;
            liveness->is_pending[i] = false;
            has_changed = true;

            struct holders after = holders_after(liveness, i);
            EACH_SUCCESSOR(next, liveness->body, i)
                flow_into(liveness, next.to, &after);
        }
    }
}

// The backward pass

// Without the source, a register that two variables share may be read for the other one.
static bool reads_value(struct liveness *liveness, uint32_t index, const struct holders *holders)
{
    const struct ptx_instruction *instruction = &liveness->body->instructions[index];
    if (!liveness->changes[index].may_read || instruction->role != PTX_ORDINARY)
        return false;

    const struct variable_evidence *evidence = liveness->evidence;
    ptx_read_registers(instruction, &liveness->registers);
    VEC_EACH(reg, liveness->registers)
        if (has_holder(holders, *reg) && (evidence->declaration || evidence->registers[*reg].variables <= 1))
            return true;
    return false;
}

// Whether the value that the variable has before an instruction is still its value when the next one runs.
static bool value_lasts(const struct liveness *liveness, uint32_t index, uint32_t next)
{
    struct holders holders = holders_before(liveness, index);
    bool is_assigned = liveness->changes[index].assigned != NO_HOLDER;
    if (is_assigned && !copies_holder(&liveness->body->instructions[index], &holders))
        return false;

    const struct change *change = &liveness->changes[next];
    return change->claimed == NO_HOLDER || change->meaning == CLAIM_UNEXPLAINED ||
           has_holder(&liveness->arriving[next], change->claimed);
}

static void find_later_reads(struct liveness *liveness, bool *is_read_later)
{
    uint32_t count = (uint32_t)liveness->body->instruction_count;
    for (uint32_t i = 0; i < count; i++) {
        struct holders holders = holders_before(liveness, i);
        is_read_later[i] = holders.count && reads_value(liveness, i, &holders);
    }

    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = count; i-- > 0;) {
            EACH_SUCCESSOR(next, liveness->body, i) {
                if (!is_read_later[i] && is_read_later[next.to] && value_lasts(liveness, i, next.to)) {
                    is_read_later[i] = true;
                    has_changed = true;
                }
            }
        }
    }
}

// The answer

// The code that follows reads the newest holder, so that is the one for the user to change. A join register is read
// only by its join, and so comes last.
static uint32_t choose_holder(const struct liveness *liveness, const struct holders *holders)
{
    uint32_t chosen = NO_HOLDER;
    for (unsigned i = 0; i < holders->count; i++) {
        uint32_t holder = holders->items[i];
        if (holder >= liveness->body->register_count)
            return holder;

        struct register_facts facts = liveness->evidence->registers[holder];
        if (facts.is_kept && liveness->body->instructions[facts.writer].role != PTX_JOIN_INPUT)
            return holder;
        if (facts.is_kept && chosen == NO_HOLDER)
            chosen = holder;
    }
    return chosen;
}

struct holding *find_holdings(const struct variable_evidence *evidence)
{
    const struct ptx_body *body = evidence->scope.function->body;
    size_t count = body->instruction_count;
    AUTO_FREE struct change *changes = find_changes(evidence);
    AUTO_FREE struct holders *arriving = NEW_ARRAY(struct holders, count);
    AUTO_FREE bool *is_reached = NEW_ARRAY(bool, count);
    AUTO_FREE bool *is_pending = NEW_ARRAY(bool, count);
    AUTO_FREE bool *is_read_later = NEW_ARRAY(bool, count);
    struct liveness liveness = {
        evidence, body, changes, .arriving = arriving, .is_reached = is_reached, .is_pending = is_pending};

    flow_forwards(&liveness);
    find_later_reads(&liveness, is_read_later);
    liveness.is_read_later = is_read_later;
    flow_forwards(&liveness);

    struct holding *holdings = NEW_ARRAY(struct holding, count);
    for (uint32_t i = 0; i < count; i++) {
        struct holders holders = holders_before(&liveness, i);
        holdings[i] = (struct holding){choose_holder(&liveness, &holders), holders.lost_from, holders.is_unassigned,
                                       is_read_later[i]};
    }
    VEC_FREE(liveness.registers);
    return holdings;
}
