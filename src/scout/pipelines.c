// Writes the code by which a pipelined kernel's threads skip instructions and drain.
#include "scout/pipelines.h"

#include "scout/helpers.h"

enum {
    // A copy takes microseconds, and these come to a millisecond or two.
    LINGER_SLEEPS = 8,
    LINGER_SLEEP_NANOSECONDS = 250000,

    LONGEST_SPIN_LOOP = 64, // In instructions.
};

// The helpers

//     if (block < drain_from) return false;
//     warpstep_hit(); return true;
static void write_drains(struct scout_writer *writer)
{
    scout_write(writer, ".func (.reg .b32 %%result) warpstep_drains() {");
    write_block_number(writer);
    scout_write(writer,
                "ld.volatile.global.u64 %%ws_value, [%%ws_report+%zu]; setp.ge.u64 %%ws_is, %%ws_block, %%ws_value;\n"
                "selp.b32 %%result, 1, 0, %%ws_is; @%%ws_is call warpstep_hit, (); ret; }",
                offsetof(struct scout_report, drain_from));
}

//     drain_from = min(drain_from, block); warpstep_hit();
static void write_drain(struct scout_writer *writer)
{
    scout_write(writer, ".func warpstep_drain() {");
    write_block_number(writer);
    scout_write(writer, "red.global.min.u64 [%%ws_report+%zu], %%ws_block; membar.gl; call warpstep_hit, (); ret; }",
                offsetof(struct scout_report, drain_from));
}

static void write_linger(struct scout_writer *writer)
{
    scout_write(writer, ".func warpstep_linger() { .reg .b32 %%drains; .reg .pred %%is;\n"
                        "call (%%drains), warpstep_drains, (); setp.eq.u32 %%is, %%drains, 0; @%%is ret;");

    // Older GPUs cannot sleep, and have nothing in flight either.
    enum { FIRST_TARGET_THAT_SLEEPS = 70 };
    bool can_sleep = writer->request->survey->kernel->module->target >= FIRST_TARGET_THAT_SLEEPS;
    for (int i = 0; can_sleep && i < LINGER_SLEEPS; i++)
        scout_write(writer, "nanosleep.u32 %d;", LINGER_SLEEP_NANOSECONDS);
    scout_write(writer, "ret; }");
}

void write_pipeline_helpers(struct scout_writer *writer)
{
    write_drains(writer);
    write_drain(writer);
    write_linger(writer);
}

// Skipping a statement

static bool is_mbarrier_wait(const struct ptx_opcode *opcode)
{
    return ptx_has_modifier(opcode, PTX_MOD_TEST_WAIT) || ptx_has_modifier(opcode, PTX_MOD_TRY_WAIT);
}

// Whether it changes an mbarrier, now or when a copy arrives.
static bool signals(const struct ptx_opcode *opcode)
{
    if (opcode->mnemonic == PTX_MBARRIER)
        return !is_mbarrier_wait(opcode);
    return ptx_has_modifier(opcode, PTX_MOD_MBARRIER);
}

// A predicate is set, since it is the result of a wait. Registers of other sizes cannot be given a constant.
static void write_default_result(struct scout_writer *writer, const struct ptx_operand *result, const char *name)
{
    if (result->kind != PTX_OPERAND_REGISTER)
        return;

    int length = (int)strcspn(name, ",}");
    unsigned bits = ptx_type_bits(writer->function->body->register_types[result->index]);
    if (bits == 1)
        scout_write(writer, "mov.pred %.*s, 1;", length, name);
    else if (bits >= 16 && bits <= 64)
        scout_write(writer, "mov.b%u %.*s, 0;", bits, length, name);
}

// If a result were left unwritten on some path, it would tie up a register from the start of the function.
static void write_default_results(struct scout_writer *writer, const struct ptx_statement *statement)
{
    if (!statement->instruction->operand_count || !ptx_writes_first_operand(statement->instruction->parsed))
        return;

    const struct ptx_operand *result = &statement->instruction->operands[0];
    const char *text = statement->operands[0];
    if (*text != '{') {
        write_default_result(writer, result, text);
        return;
    }

    for (uint32_t i = 0; i < result->part_count && *text; i++) {
        write_default_result(writer, &result->parts[i], text + 1);
        text = strchrnul(text + 1, ',');
    }
}

// If %ws_p is set, runs `action` and goes on after the statement.
static void write_skip(struct scout_writer *writer, const struct ptx_statement *statement, const char *action)
{
    unsigned goes_on = scout_new_label(writer);
    scout_write(writer, "@!%%ws_p bra $ws_%u; %s", goes_on, action);
    write_default_results(writer, statement);
    scout_write(writer, "bra $ws_%u;\n$ws_%u:", writer->statement_end_label, goes_on);
}

void write_rejection(struct scout_writer *writer, const struct ptx_statement *statement)
{
    const struct ptx_opcode *opcode = statement->instruction->parsed;
    if (!writer->request->survey->is_pipelined) {
        scout_write(writer, "@%%ws_p bra $ws_bad;");
        return;
    }

    // What the whole warp must do together, it also skips together.
    if (ptx_has_modifier(opcode, PTX_MOD_ALIGNED))
        scout_write(writer, "vote.sync.any.pred %%ws_p, %%ws_p, 0xffffffff;");
    write_skip(writer, statement, signals(opcode) ? "call warpstep_drain, ();" : "mov.pred %ws_f, 1;");
}

void write_certain_rejection(struct scout_writer *writer, const struct ptx_statement *statement)
{
    scout_write(writer, "mov.pred %%ws_p, 1;");
    write_rejection(writer, statement);
}

// Draining

static void write_drain_test(struct scout_writer *writer)
{
    scout_write(writer, "call (%%ws_w), warpstep_drains, (); setp.ne.u32 %%ws_p, %%ws_w, 0;");
}

void write_draining_before(struct scout_writer *writer, const struct ptx_statement *statement)
{
    if (!writer->request->survey->is_pipelined || !signals(statement->instruction->parsed))
        return;

    write_drain_test(writer);
    write_skip(writer, statement, "");
}

void write_draining_after(struct scout_writer *writer, const struct ptx_statement *statement)
{
    const struct ptx_instruction *instruction = statement->instruction;
    if (!writer->request->survey->is_pipelined || !is_mbarrier_wait(instruction->parsed))
        return;
    if (!instruction->operand_count || instruction->operands[0].kind != PTX_OPERAND_REGISTER)
        return;

    const char *is_over = statement->operands[0];
    scout_write(writer, "@%s bra $ws_%u;", is_over, writer->statement_end_label);
    write_drain_test(writer);
    scout_write(writer, "mov.pred %s, %%ws_p;", is_over);
}

void write_leaving(struct scout_writer *writer, bool ends_thread)
{
    if (!writer->request->survey->is_pipelined)
        return;

    scout_write(writer, "@%%ws_f call warpstep_hit, ();");
    if (ends_thread)
        scout_write(writer, "call warpstep_linger, ();");
}

// Loops that wait for other blocks

// Gives false for any other instruction.
static bool find_branch_target(const struct ptx_instruction *instruction, uint32_t *target)
{
    if (instruction->parsed->mnemonic != PTX_BRA || !instruction->operand_count)
        return false;
    *target = instruction->operands[0].index;
    return true;
}

// Whether the instructions watch what other blocks write, and do nothing that other threads must do with them.
static bool is_spin_loop(const struct ptx_body *body, uint32_t first, uint32_t last)
{
    if (last - first > LONGEST_SPIN_LOOP)
        return false;

    bool observes = false;
    for (uint32_t i = first; i <= last; i++) {
        const struct ptx_opcode *opcode = body->instructions[i].parsed;
        bool is_barrier = opcode->mnemonic == PTX_BAR || opcode->mnemonic == PTX_BARRIER;
        if (is_barrier || opcode->mnemonic == PTX_CALL || ptx_has_trait(opcode, PTX_CROSSES_LANES))
            return false;
        observes |= can_observe_other_blocks(opcode);
    }
    return observes;
}

// Whether a forward branch jumps out of a spin loop.
static bool leaves_spin_loop(const struct ptx_body *body, uint32_t branch, uint32_t target)
{
    uint32_t end = MIN(MIN(target, branch + LONGEST_SPIN_LOOP), (uint32_t)body->instruction_count);
    for (uint32_t last = branch + 1; last < end; last++) {
        uint32_t first;
        if (find_branch_target(&body->instructions[last], &first) && first <= branch)
            return is_spin_loop(body, first, last);
    }
    return false;
}

void write_end_of_spinning(struct scout_writer *writer, const struct ptx_statement *statement)
{
    const struct kernel_survey *survey = writer->request->survey;
    const struct ptx_body *body = writer->function->body;
    uint32_t index = (uint32_t)(statement->instruction - body->instructions);
    uint32_t target;
    if (!survey->is_pipelined || !survey->may_wait || !statement->guard)
        return;
    if (!find_branch_target(statement->instruction, &target))
        return;

    bool is_forward = target > index;
    bool ends_loop = is_forward ? leaves_spin_loop(body, index, target) : is_spin_loop(body, target, index);
    if (!ends_loop)
        return;

    // The guard is set so that a forward branch is taken, and a backward one is not.
    bool is_negated = *statement->guard == '!';
    write_drain_test(writer);
    scout_write(writer, "@%%ws_p mov.pred %s, %d;", statement->guard + is_negated, is_forward != is_negated);
}
