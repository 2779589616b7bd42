// nvcc's claims about a variable are right about its registers, but often wrong about when each has the value:
//
//  - They follow the order of the text and not of control, so after a branch they name a register of the other side.
//  - The claim for a loop's counter may come after the instruction that has already changed it.
//  - An assignment whose value is never used has no claim, and often no code, so the old value seems to last.
//  - Most assignments to a bool have no claim.
//
// So each assignment in the source is matched with the code, in this order:
//
//  1. An instruction on its lines that writes a claimed register is the assignment.
//  2. For a bool, so is the instruction on its lines that makes a bool.
//  3. A claim that begins where its lines are is the assignment. This covers a constant, and a copy that needs no code.
//  4. Otherwise the value is *lost* there.
//
// Without the source, each claim is taken as an assignment where it begins. liveness.c carries the result along the
// paths of the code.
#include "symbols/changes.h"

#include "ptx/flow.h"
#include "symbols/routine_lines.h"

struct change_finder {
    const struct variable_evidence *evidence;
    const struct ptx_body *body;
    struct routine_lines lines;
    struct change *changes;

    bool *is_claimed;   // By register.
    bool *is_explained; // By register: its writing has been taken as an assignment.
    VEC(const struct outline_use *) assignments, unmatched;
};

bool use_changes_location(const struct variable_evidence *evidence, const struct outline_use *use)
{
    return use->assigns && (use->declares || evidence->type->kind != TYPE_REFERENCE);
}

static uint32_t holder_of_claim(const struct change_finder *finder, const struct claim *claim)
{
    if (claim->location.kind == LOCATION_REGISTER)
        return claim->location.reg;

    // Claims of the same constant are the same holder.
    const struct claim *first = finder->evidence->claims.items;
    bool is_constant = claim->location.kind == LOCATION_CONSTANT;
    while (first != claim && !(is_constant && first->location.kind == LOCATION_CONSTANT &&
                               first->location.constant == claim->location.constant))
        first++;
    return (uint32_t)(finder->body->register_count + (size_t)(first - finder->evidence->claims.items));
}

static const struct ptx_instruction *sole_writer(const struct change_finder *finder, uint32_t reg)
{
    struct register_facts facts = finder->evidence->registers[reg];
    return facts.writes == 1 ? &finder->body->instructions[facts.writer] : NULL;
}

static bool is_join_register(const struct change_finder *finder, uint32_t reg)
{
    struct register_facts facts = finder->evidence->registers[reg];
    return facts.writes && finder->body->instructions[facts.writer].role == PTX_JOIN_INPUT;
}

static void take_as_assignment(struct change_finder *finder, uint32_t instruction, uint32_t reg)
{
    finder->changes[instruction].assigned = reg;
    finder->is_explained[reg] = true;
}

// Assignments that write a claimed register

static void mark_claimed_registers(struct change_finder *finder)
{
    VEC_EACH(claim, finder->evidence->claims) {
        if (claim->location.kind != LOCATION_REGISTER || is_join_register(finder, claim->location.reg))
            continue;
        finder->is_claimed[claim->location.reg] = true;

        // A bool may stay a predicate until its first use, which is when the claimed register gets it.
        const struct ptx_instruction *writer = sole_writer(finder, claim->location.reg);
        if (writer && widens_predicate(writer) && finder->evidence->type->kind == TYPE_BOOL)
            finder->is_claimed[writer->operands[3].index] = true;
    }
}

static bool is_on_assignment(const struct change_finder *finder, uint32_t instruction)
{
    VEC_EACH(assignment, finder->assignments)
        if (span_has((*assignment)->lines, finder->lines.lines[instruction]))
            return true;
    return false;
}

static bool write_is_assignment(const struct change_finder *finder, uint32_t instruction, uint32_t reg)
{
    const struct variable_evidence *evidence = finder->evidence;
    if (finder->body->instructions[instruction].role == PTX_JOIN_RESULT)
        return evidence->registers[reg].variables <= 1;

    // An argument is put in its register before the function's first line, or by the caller of an inlined one.
    unsigned line = finder->lines.lines[instruction];
    bool is_before_body =
        instruction < function_body_start(evidence->scope.function) || !line || line == OUTSIDE_ROUTINE;
    if (evidence->is_parameter && is_before_body && reg == holder_of_claim(finder, evidence->claims.items))
        return true;

    if (evidence->declaration)
        return is_on_assignment(finder, instruction);
    return evidence->claims.items->instruction == EVERYWHERE || evidence->registers[reg].writes > 1;
}

static void match_writes(struct change_finder *finder)
{
    register_list written = {0};
    for (uint32_t i = 0; i < finder->body->instruction_count; i++) {
        ptx_written_registers(&finder->body->instructions[i], &written);
        VEC_EACH(reg, written)
            if (finder->is_claimed[*reg] && write_is_assignment(finder, i, *reg))
                take_as_assignment(finder, i, *reg);
    }
    VEC_FREE(written);
}

// A bool's predicate and the number that is made of it are one value.
static bool gives_new_value(const struct change_finder *finder, uint32_t index)
{
    const struct ptx_instruction *instruction = &finder->body->instructions[index];
    if (finder->changes[index].assigned == NO_HOLDER)
        return false;
    return !widens_predicate(instruction) || !finder->is_explained[instruction->operands[3].index];
}

// Code is known only by its line, so the assignments that share a line are matched all or none.
static void list_unmatched(struct change_finder *finder)
{
    instruction_list writes = {0};
    for (uint32_t i = 0; i < finder->body->instruction_count; i++)
        if (gives_new_value(finder, i))
            VEC_PUSH(writes, i);

    VEC_EACH(assignment, finder->assignments) {
        struct line_span span = (*assignment)->lines;
        size_t in_source = 0, in_code = 0;
        VEC_EACH(other, finder->assignments)
            in_source += (*other)->lines.first <= span.last && (*other)->lines.last >= span.first;
        VEC_EACH(write, writes)
            in_code += span_has(span, finder->lines.lines[*write]);

        if (in_code < in_source)
            VEC_PUSH(finder->unmatched, *assignment);
    }
    VEC_FREE(writes);
}

// The other assignments

// The lines must make as many bools as they have equals signs, or it is not known which is which.
static bool match_bool(struct change_finder *finder, const struct outline_use *assignment)
{
    unsigned count = 0;
    uint32_t found = 0;
    for (uint32_t i = 0; assignment->equals_signs && i < finder->body->instruction_count; i++) {
        bool is_own = symbols_scope(finder->evidence->scope.symbols, finder->evidence->scope.function, i).routine ==
                      finder->evidence->scope.routine;
        if (!is_own || !span_has(assignment->lines, finder->lines.lines[i]) ||
            !makes_bool(&finder->body->instructions[i]))
            continue;
        if (count == assignment->equals_sign)
            found = i;
        count++;
    }

    if (!count || count != assignment->equals_signs)
        return false;
    take_as_assignment(finder, found, finder->body->instructions[found].operands[0].index);
    return true;
}

static bool has_position(const struct change_finder *finder, const struct claim *claim)
{
    if (claim->instruction >= finder->body->instruction_count)
        return false;
    return claim->location.kind != LOCATION_REGISTER || !is_join_register(finder, claim->location.reg);
}

static void place_claim(struct change_finder *finder, uint32_t instruction, const struct claim *claim,
                        enum claim_meaning meaning)
{
    finder->changes[instruction].claimed = holder_of_claim(finder, claim);
    finder->changes[instruction].meaning = meaning;
}

// A claim belongs to the writing of its register if it comes just after that, or after the joins that it is among.
static bool follows_own_write(const struct change_finder *finder, const struct claim *claim)
{
    for (uint32_t i = claim->instruction; i-- > 0;) {
        if (finder->changes[i].assigned == holder_of_claim(finder, claim))
            return true;
        if (finder->body->instructions[i].role != PTX_JOIN_RESULT)
            break;
    }
    return false;
}

// Whether a claim here could as well be that of another assignment.
static bool has_rival(const struct change_finder *finder, const struct outline_use *assignment, uint32_t instruction)
{
    bool found = false;
    instruction_list after = {0};
    VEC_EACH(other, finder->unmatched) {
        if (*other == assignment || found)
            continue;
        find_instructions_after(&finder->lines, *other, &after);
        found = is_at_one_of(&finder->lines, instruction, &after);
    }
    VEC_FREE(after);
    return found;
}

static bool match_claim(struct change_finder *finder, const struct outline_use *assignment,
                        const instruction_list *after)
{
    const struct claim *found = NULL;
    VEC_EACH(claim, finder->evidence->claims) {
        if (!found && has_position(finder, claim) && !follows_own_write(finder, claim) &&
            is_at_one_of(&finder->lines, claim->instruction, after))
            found = claim;
    }
    if (!found || has_rival(finder, assignment, found->instruction))
        return false;

    place_claim(finder, found->instruction, found, CLAIM_OF_ASSIGNMENT);
    finder->changes[found->instruction].line = assignment->lines.first;
    return true;
}

// A variable with one assignment and one location can only be there, once that is written.
static bool match_sole_claim(struct change_finder *finder, const instruction_list *after)
{
    const struct claim *claim = finder->evidence->claims.items;
    if (finder->assignments.count > 1 || finder->evidence->is_parameter || finder->evidence->claims.count != 1)
        return false;

    if (claim->location.kind == LOCATION_REGISTER) {
        struct register_facts facts = finder->evidence->registers[claim->location.reg];
        if (facts.writes != 1)
            return false;
        if (after->count && facts.writer >= after->items[0]) {
            take_as_assignment(finder, facts.writer, claim->location.reg);
            return false;
        }
    }

    VEC_EACH(instruction, *after)
        place_claim(finder, *instruction, claim, CLAIM_TRUSTED);
    return true;
}

static void match_remaining(struct change_finder *finder)
{
    instruction_list after = {0};
    VEC_EACH(each, finder->unmatched) {
        const struct outline_use *assignment = *each;
        if (match_bool(finder, assignment))
            continue;

        find_instructions_after(&finder->lines, assignment, &after);
        if (match_sole_claim(finder, &after) || match_claim(finder, assignment, &after))
            continue;
        VEC_EACH(instruction, after)
            finder->changes[*instruction].lost_from = assignment->lines.first;
    }
    VEC_FREE(after);
}

// The number that is made of a bool's predicate is no new value.
static bool is_explained(const struct change_finder *finder, uint32_t reg)
{
    const struct ptx_instruction *writer = sole_writer(finder, reg);
    if (writer && widens_predicate(writer) && finder->is_explained[writer->operands[3].index])
        return true;
    return finder->is_explained[reg];
}

// A macro may assign a variable unseen. But if an assignment has not been matched, such a claim may be its own, which
// nvcc has put in the wrong place.
static void place_remaining_claims(struct change_finder *finder)
{
    enum claim_meaning meaning = finder->unmatched.count ? CLAIM_UNEXPLAINED : CLAIM_TRUSTED;
    VEC_EACH(claim, finder->evidence->claims) {
        bool is_register = claim->location.kind == LOCATION_REGISTER;
        if (!has_position(finder, claim) || (is_register && is_explained(finder, claim->location.reg)))
            continue;
        if (finder->changes[claim->instruction].claimed == NO_HOLDER)
            place_claim(finder, claim->instruction, claim, claim->instruction ? meaning : CLAIM_TRUSTED);
    }

    // A parameter that never gets a register starts out in the one place that is claimed.
    const struct claim *first = finder->evidence->claims.items;
    bool is_everywhere = first && first->instruction == EVERYWHERE && first->location.kind != LOCATION_REGISTER;
    if (is_everywhere && (finder->evidence->is_parameter || !finder->assignments.count))
        place_claim(finder, 0, first, CLAIM_TRUSTED);
}

static void mark_reading_lines(struct change_finder *finder)
{
    const struct outline_variable *declaration = finder->evidence->declaration;
    struct number_map reading_lines = {0};
    for (const struct outline_use *use = declaration ? declaration->uses : NULL; use; use = use->next)
        for (unsigned line = use->lines.first; use->reads && line <= use->lines.last; line++)
            number_map_put(&reading_lines, line, &reading_lines);

    for (uint32_t i = 0; i < finder->body->instruction_count; i++)
        finder->changes[i].may_read = !declaration || number_map_get(&reading_lines, finder->lines.lines[i]);
    number_map_release(&reading_lines);
}

struct change *find_changes(const struct variable_evidence *evidence)
{
    const struct ptx_body *body = evidence->scope.function->body;
    AUTO_FREE bool *is_claimed = NEW_ARRAY(bool, body->register_count);
    AUTO_FREE bool *explained = NEW_ARRAY(bool, body->register_count);
    struct change_finder finder = {
        .evidence = evidence,
        .body = body,
        .changes = NEW_ARRAY(struct change, body->instruction_count),
        .is_claimed = is_claimed,
        .is_explained = explained,
    };
    routine_lines_read(evidence->scope, &finder.lines);
    for (size_t i = 0; i < body->instruction_count; i++)
        finder.changes[i] = (struct change){.claimed = NO_HOLDER, .assigned = NO_HOLDER};

    for (const struct outline_use *use = evidence->declaration ? evidence->declaration->uses : NULL; use;
         use = use->next)
        if (use_changes_location(evidence, use))
            VEC_PUSH(finder.assignments, use);

    mark_claimed_registers(&finder);
    match_writes(&finder);
    list_unmatched(&finder);
    match_remaining(&finder);
    place_remaining_claims(&finder);
    mark_reading_lines(&finder);

    routine_lines_release(&finder.lines);
    VEC_FREE(finder.assignments);
    VEC_FREE(finder.unmatched);
    return finder.changes;
}
