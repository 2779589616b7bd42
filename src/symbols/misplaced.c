// These cases need the source or the inlined calls to be known. ptx/joins.c has those that need only the code.
#include "symbols/misplaced.h"

#include "ptx/flow.h"
#include "symbols/outlines.h"

static enum line_content content_of_line(struct scope scope)
{
    struct source_position position = scope_position(scope);
    if (position.file != scope.routine->declared_at.file || !outline_of_routine(scope.symbols, scope.routine))
        return LINE_OTHER;

    const struct outline *outline = outline_of_file(scope.symbols, position.file);
    return position.line <= outline->line_count ? outline->contents[position.line] : LINE_OTHER;
}

// A label's line has only the jump from the statement above it, which a thread that comes by the label does not make.
// And a loop that ends in `if (c) break;` may give the line of the `break` to the jump that goes round again.
static bool is_jump_of_other_statement(struct scope scope)
{
    const struct ptx_instruction *instructions = scope.function->body->instructions;
    uint32_t jump = scope.instruction;
    while (instructions[jump].role != PTX_ORDINARY)
        jump++;
    if (!ptx_always_jumps(&instructions[jump]))
        return false;

    enum line_content content = content_of_line(scope);
    return content == LINE_LABEL || (content == LINE_BREAK && instructions[jump].operands[0].index <= jump);
}

// Zero unless the instruction is the routine's own.
static unsigned own_line(struct scope scope, uint32_t instruction)
{
    const struct ptx_location *location = scope.function->body->instructions[instruction].location;
    bool is_own = symbols_scope(scope.symbols, scope.function, instruction).routine == scope.routine;
    return location && is_own ? location->line : 0;
}

// The line of the next instruction that has one, as the scope's routine sees it. Zero if a jump comes first.
static unsigned following_line(struct scope scope)
{
    const struct ptx_body *body = scope.function->body;
    for (; scope.instruction < body->instruction_count; scope.instruction++) {
        const struct ptx_instruction *instruction = &body->instructions[scope.instruction];
        if (instruction->location && instruction->location->line) {
            const struct routine *own = symbols_scope(scope.symbols, scope.function, scope.instruction).routine;
            return routine_is_within(own, scope.routine) ? scope_position(scope).line : 0;
        }
        if (ptx_has_trait(instruction->parsed, PTX_ENDS_BLOCK))
            break;
    }
    return 0;
}

// A constant may keep the line of an earlier statement that had it too, in the middle of the line that uses it.
static bool is_borrowed_constant(struct scope scope)
{
    const struct ptx_instruction *instruction = &scope.function->body->instructions[scope.instruction];
    bool loads_constant = instruction->parsed->mnemonic == PTX_MOV && instruction->operand_count == 2 &&
                          instruction->operands[1].kind == PTX_OPERAND_INTEGER;
    if (!loads_constant || scope.instruction == 0)
        return false;

    unsigned around = own_line(scope, scope.instruction - 1);
    return around > own_line(scope, scope.instruction) && around == own_line(scope, scope.instruction + 1);
}

enum { LONGEST_POSTPONED = 64 };

// Moves past the instructions that share the scope's .loc. Gives false unless they are a few that only compute.
static bool pass_arithmetic(struct scope *scope)
{
    const struct ptx_body *body = scope->function->body;
    const struct ptx_location *location = body->instructions[scope->instruction].location;
    for (unsigned count = 0; count < LONGEST_POSTPONED && scope->instruction < body->instruction_count; count++) {
        const struct ptx_instruction *instruction = &body->instructions[scope->instruction];
        if (instruction->location != location)
            return true;
        if (!ptx_has_trait(instruction->parsed, PTX_ONLY_COMPUTES))
            return false;
        scope->instruction++;
    }
    return false;
}

// Arithmetic of earlier lines is passed over, since several postponed values may come one after another.
static bool comes_after_later_line(struct scope scope, unsigned line)
{
    const struct ptx_instruction *instructions = scope.function->body->instructions;
    unsigned passed = 0;
    for (uint32_t i = scope.instruction; i-- > 0 && passed < LONGEST_POSTPONED;) {
        unsigned other = own_line(scope, i);
        if (other > line)
            return true;
        if (other && !ptx_has_trait(instructions[i].parsed, PTX_ONLY_COMPUTES))
            return false;
        passed += other != 0;
    }
    return false;
}

static bool comes_before_later_line(struct scope scope, unsigned line)
{
    for (unsigned passed = 0; passed < LONGEST_POSTPONED && pass_arithmetic(&scope); passed++) {
        unsigned next = following_line(scope);
        if (!next || next > line)
            return next != 0;
    }
    return false;
}

// From sm_100 on, a value or an address may be worked out where it is used, under the line that defined it. That is a
// few instructions of pure arithmetic, which lie between two later lines, or in a call that is inlined.
static bool is_postponed_arithmetic(struct scope scope)
{
    enum { FIRST_TARGET = 100 };
    unsigned line = own_line(scope, scope.instruction);
    struct scope after = scope;
    if (scope.function->module->target < FIRST_TARGET || !line || !pass_arithmetic(&after))
        return false;

    const struct outline_function *function = outline_of_routine(scope.symbols, scope.routine);
    if (function && line > function->last_line && scope_position(scope).file == scope.routine->declared_at.file)
        return true;
    return comes_after_later_line(scope, line) && comes_before_later_line(scope, line);
}

bool scope_is_out_of_place(struct scope scope)
{
    if (!scope.function->module->debug)
        return false;
    return is_jump_of_other_statement(scope) || is_borrowed_constant(scope) || is_postponed_arithmetic(scope);
}
