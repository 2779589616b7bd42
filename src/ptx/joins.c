// Even with -G, nvcc keeps a variable in a new register after each assignment. Where paths meet, it brings the
// registers together through a *join register* (in a compiler's terms, it lowers a phi):
//
//         .loc 1 7 3                         7   do {
//         mov.u32 %r9, %r1;    JOIN_INPUT
//         bra.uni $head;
//     $head:
//         .loc 1 9 9                         9       int left = n + 1;
//         mov.u32 %r2, %r9;    JOIN_RESULT
//         .loc 1 8 5                         8       out[1] = n;
//         st.u32 [%rd1+4], %r7;
//
// No statement asked for these copies, so their lines are arbitrary: above, line 9 would seem to run before line 8. A
// block of nothing but copies and a jump likewise takes the line of whatever precedes it in the text. Such code is
// given line 0, at which nothing stops.
//
// The opposite happens too. A loop's test has no .loc of its own if it follows the loop's entry in the text, so a jump
// to it would seem to land in the middle of its line. It is given one.
#include "ptx/joins.h"

#include "ptx/flow.h"

struct register_writes {
    uint32_t by_move, by_other;
    bool by_compilers_copy;
};

// A copy that the source asked for has a type such as .b32.
static bool is_compilers_copy(const struct ptx_instruction *instruction)
{
    enum ptx_type type = instruction->parsed->first_type;
    return ptx_copies_register(instruction) && (type == PTX_U16 || type == PTX_U32 || type == PTX_U64);
}

static void count_writes(const struct ptx_body *body, struct register_writes *writes)
{
    register_list written = {0};
    for (size_t i = 0; i < body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &body->instructions[i];
        ptx_written_registers(instruction, &written);
        VEC_EACH(reg, written) {
            if (ptx_is_plain_move(instruction))
                writes[*reg].by_move++;
            else
                writes[*reg].by_other++;
            writes[*reg].by_compilers_copy |= is_compilers_copy(instruction);
        }
    }
    VEC_FREE(written);
}

// It has just one input if the variable has no value on the other paths.
static bool is_join_register(struct register_writes writes)
{
    return !writes.by_other && (writes.by_move > 1 || writes.by_compilers_copy);
}

static void mark_block_starts(struct ptx_body *body)
{
    body->instructions[0].starts_block = true;
    for (uint32_t i = 0; i < body->instruction_count; i++)
        EACH_SUCCESSOR(next, body, i)
            if (next.jumps)
                body->instructions[next.to].starts_block = true;
}

static void mark_roles(struct ptx_body *body)
{
    AUTO_FREE struct register_writes *writes = NEW_ARRAY(struct register_writes, body->register_count);
    count_writes(body, writes);

    for (size_t i = 0; i < body->instruction_count; i++) {
        struct ptx_instruction *instruction = &body->instructions[i];
        if (!ptx_is_plain_move(instruction))
            continue;

        // Results come first in their block. Each is the only write of its register.
        const struct ptx_operand *operands = instruction->operands;
        bool is_at_head = instruction->starts_block || instruction[-1].role == PTX_JOIN_RESULT;
        bool reads_join = ptx_copies_register(instruction) && is_join_register(writes[operands[1].index]);
        if (is_at_head && reads_join && writes[operands[0].index].by_move == 1)
            instruction->role = PTX_JOIN_RESULT;
        else if (is_join_register(writes[operands[0].index]))
            instruction->role = PTX_JOIN_INPUT;

        // What reads a result, however it was copied, is no join.
        if (instruction->role == PTX_JOIN_RESULT)
            writes[operands[0].index].by_compilers_copy = false;
    }
}

static bool is_same_place(const struct ptx_location *a, const struct ptx_location *b)
{
    return a->file == b->file && a->line == b->line && a->column == b->column;
}

// Whether nothing but joins comes from this instruction to the end of its block.
static bool only_joins_follow(const struct ptx_instruction *instruction)
{
    while (instruction->role != PTX_ORDINARY)
        instruction++;
    return ptx_always_jumps(instruction);
}

static bool is_jumped_to_from_before(const struct ptx_body *body, size_t end, uint32_t target)
{
    for (uint32_t i = 0; i < end; i++)
        EACH_SUCCESSOR(next, body, i)
            if (next.to == target)
                return true;
    return false;
}

// The copies that end a branch may have the line of the code after the join, which other paths reach without them.
// Those that lead into a loop do have the loop's line.
static bool borrows_next_blocks_line(const struct ptx_body *body, size_t index)
{
    const struct ptx_instruction *copy = &body->instructions[index];
    if (copy->role != PTX_JOIN_INPUT || copy->starts_block || !only_joins_follow(copy))
        return false;
    if (!copy[-1].location || copy[-1].location->line == copy->location->line)
        return false;

    uint32_t jump = (uint32_t)index;
    while (body->instructions[jump].role != PTX_ORDINARY)
        jump++;

    EACH_SUCCESSOR(next, body, jump)
        if (next.to == jump + 1 && body->instructions[next.to].location == copy->location)
            return is_jumped_to_from_before(body, index, next.to);
    return false;
}

// The result of `a ? b : c` is a join too, but it belongs to its line, since that has all of its inputs.
static bool ends_expression(const struct ptx_body *body, size_t index)
{
    const struct ptx_instruction *result = &body->instructions[index];
    unsigned inputs = 0;
    for (size_t i = index; i-- > 0 && body->instructions[i].location && inputs < 2;) {
        const struct ptx_instruction *each = &body->instructions[i];
        if (each->location->line && each->location->line != result->location->line)
            break;
        if (each->role == PTX_JOIN_INPUT && each->operands[0].index == result->operands[1].index)
            inputs++;
    }
    return inputs > 1;
}

static void remove_lines_of_joins(struct ptx_body *body, struct arena *arena)
{
    struct ptx_location *no_line = ARENA_NEW(arena, struct ptx_location);
    const struct ptx_location *previous = NULL;
    const struct ptx_location *inherited = NULL;

    for (size_t i = 0; i < body->instruction_count; i++) {
        struct ptx_instruction *instruction = &body->instructions[i];
        const struct ptx_location *own = instruction->location;
        if (!own)
            continue;

        if (instruction->starts_block)
            inherited = previous && is_same_place(own, previous) && only_joins_follow(instruction) ? own : NULL;
        else if (own != inherited && borrows_next_blocks_line(body, i))
            inherited = own;
        if (own == inherited || (instruction->role == PTX_JOIN_RESULT && !ends_expression(body, i)))
            instruction->location = no_line;
        previous = own;
    }
}

static void start_line_at(struct ptx_body *body, uint32_t first, struct arena *arena)
{
    const struct ptx_location *shared = body->instructions[first].location;
    const struct ptx_location *own = arena_copy(arena, shared, sizeof *shared);
    for (size_t i = first; i < body->instruction_count && body->instructions[i].location == shared; i++)
        body->instructions[i].location = own;
}

static void start_lines_at_jumps(struct ptx_body *body, struct arena *arena)
{
    const struct ptx_instruction *instructions = body->instructions;
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        EACH_SUCCESSOR(next, body, i) {
            const struct ptx_location *from = instructions[i].location;
            const struct ptx_location *to = instructions[next.to].location;
            bool is_within_line = next.to > 0 && to == instructions[next.to - 1].location;
            if (from && to && from->line != to->line && is_within_line)
                start_line_at(body, next.to, arena);
        }
    }
}

void ptx_mark_joins(struct ptx_body *body, struct arena *arena)
{
    mark_block_starts(body);
    mark_roles(body);
    remove_lines_of_joins(body, arena);
    start_lines_at_jumps(body, arena);
}
