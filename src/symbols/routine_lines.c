// A statement that nvcc dropped has no instruction, so its place is found from the lines on either side of it.
#include "symbols/routine_lines.h"

#include "ptx/flow.h"
#include "symbols/misplaced.h"

static unsigned line_in_routine(struct scope scope, uint32_t instruction)
{
    const struct routine *own = symbols_scope(scope.symbols, scope.function, instruction).routine;
    const struct ptx_location *location = scope.function->body->instructions[instruction].location;
    if (!location || !location->line)
        return 0;
    if (!routine_is_within(own, scope.routine))
        return OUTSIDE_ROUTINE;

    scope.instruction = instruction;
    if (scope_is_out_of_place(scope))
        return 0;

    struct source_position position = scope_position(scope);
    return position.file == scope.routine->declared_at.file ? position.line : 0;
}

void routine_lines_read(struct scope scope, struct routine_lines *lines)
{
    const struct ptx_body *body = scope.function->body;
    *lines = (struct routine_lines){body, NEW_ARRAY(unsigned, body->instruction_count)};
    for (uint32_t i = 0; i < body->instruction_count; i++)
        lines->lines[i] = line_in_routine(scope, i);

    for (uint32_t from = 0; from < body->instruction_count; from++) {
        if (!lines->lines[from])
            continue;

        EACH_SUCCESSOR(next, body, from) {
            uint32_t to = next.to;
            for (size_t steps = 0; !lines->lines[to] && steps < body->instruction_count; steps++)
                to = ptx_next_instruction(body, to);
            if (lines->lines[to] != lines->lines[from])
                VEC_PUSH(lines->changes, {from, next.to, to});
        }
    }
}

void routine_lines_release(struct routine_lines *lines)
{
    free(lines->lines);
    VEC_FREE(lines->changes);
}

static bool has_code(const struct routine_lines *lines, struct line_span span)
{
    VEC_EACH(change, lines->changes)
        if (span_has(span, lines->lines[change->from]) || span_has(span, lines->lines[change->to]))
            return true;
    return false;
}

static void find_successors(const struct routine_lines *lines, struct line_span span, instruction_list *found)
{
    for (uint32_t i = 0; i < lines->body->instruction_count; i++)
        if (span_has(span, lines->lines[i]))
            EACH_SUCCESSOR(next, lines->body, i)
                VEC_PUSH(*found, next.to);
}

// Control passes over the lines if it comes from above them in their block, or from outside it, and goes to below them
// or leaves it. A jump that goes round the whole block does not.
static void find_crossings(const struct routine_lines *lines, struct line_span span, struct line_span block,
                           instruction_list *found)
{
    VEC_EACH(change, lines->changes) {
        unsigned from = lines->lines[change->from];
        unsigned to = lines->lines[change->to];
        bool starts_inside = span_has(block, from);
        bool ends_inside = span_has(block, to);
        if ((starts_inside && from > span.last) || (ends_inside && to < span.first))
            continue;

        if (ends_inside)
            VEC_PUSH(*found, change->to);
        else if (starts_inside)
            VEC_PUSH(*found, change->first);
    }
}

void find_instructions_after(const struct routine_lines *lines, const struct outline_use *statement,
                             instruction_list *found)
{
    // If a whole block has no code, its statement is taken as one.
    struct line_span span = statement->lines;
    const struct outline_block *block = statement->block;
    while (block && !has_code(lines, span) && !has_code(lines, block->inside)) {
        span = block->statement;
        block = block->parent;
    }

    found->count = 0;
    if (has_code(lines, span))
        find_successors(lines, span, found);
    else if (block)
        find_crossings(lines, span, block->inside, found);
}

// The next instruction that does a statement's work. Whatever comes before it is at the same point of the source.
static uint32_t skip_to_statement(const struct routine_lines *lines, uint32_t index)
{
    for (size_t steps = 0; steps < lines->body->instruction_count; steps++) {
        const struct ptx_instruction *instruction = &lines->body->instructions[index];
        if (lines->lines[index] && instruction->role == PTX_ORDINARY && !ptx_always_jumps(instruction))
            break;
        index = ptx_next_instruction(lines->body, index);
    }
    return index;
}

bool is_at_one_of(const struct routine_lines *lines, uint32_t instruction, const instruction_list *others)
{
    uint32_t point = skip_to_statement(lines, instruction);
    VEC_EACH(other, *others)
        if (skip_to_statement(lines, *other) == point)
            return true;
    return false;
}
