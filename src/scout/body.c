// Copies a function's own text, and puts the scout's tests between its instructions.
//
// Take `ld.global.f32 %f1, [%rd4+8];`, with a breakpoint on it, where %rd4 was derived from the kernel's first
// parameter. In outline it becomes:
//
//         if (the breakpoint's condition) call warpstep_hit;   // The thread then goes on.
//
//         %ws_a = %rd4 + 8;
//         if (%ws_a is aligned and within slot 0)              // The allocation that the parameter points into.
//             %ws_a += the shift of slot 0;
//         else
//             %ws_a = warpstep_locate(%ws_a, 4, reads);        // A search of all allocations.
//         if (%ws_a == 0) bra $ws_bad;                         // The access would fault.
//         ld.global.f32 %f1, [%ws_a];
//
// Besides that, a backward branch polls now and then, a trap or a failed assertion is a hit, and printf is skipped in a
// dry run. accesses.c writes the tests of addresses, and helpers.c the functions that they call. In a pipelined kernel,
// a failed test does not end the thread, for the reasons in pipelines.h.
#include "scout/body.h"

#include "scout/accesses.h"
#include "scout/helpers.h"
#include "scout/origins.h"
#include "scout/pipelines.h"

enum { ITERATIONS_PER_POLL = 4096 }; // A power of two.

// The assembler may fuse a product and a sum unless their rounding is spelt out. The engine never does.
static bool may_be_fused(const struct ptx_opcode *opcode)
{
    bool is_sum_or_product = opcode->mnemonic == PTX_ADD || opcode->mnemonic == PTX_SUB || opcode->mnemonic == PTX_MUL;
    if (!is_sum_or_product || !opcode->word_count || ptx_names_rounding(opcode))
        return false;
    return ptx_type_is_float(opcode->words[opcode->word_count - 1].type);
}

// The opcode that the scout uses in place of the kernel's.
static const char *adjust_opcode(struct arena *arena, const struct ptx_opcode *opcode)
{
    bool needs_rounding = may_be_fused(opcode);
    bool uses_constants = opcode->space == PTX_CONST && (opcode->mnemonic == PTX_LD || opcode->mnemonic == PTX_CVTA);
    if (!needs_rounding && !uses_constants)
        return opcode->text;

    AUTO_TEXT struct text text = {0};
    text_add(&text, ptx_mnemonic_name(opcode->mnemonic));
    if (needs_rounding)
        text_add(&text, ".rn");

    // The program's constants are global memory to the scout.
    for (size_t i = 0; i < opcode->word_count; i++) {
        const struct ptx_word *word = &opcode->words[i];
        bool is_const = ptx_space_named(word->text, word->length) == PTX_CONST;
        text_format(&text, ".%s", is_const ? "global" : word->text);
    }
    return arena_string(arena, text.bytes, text.length);
}

static void write_breakpoint(struct scout_writer *writer, void *site)
{
    const struct scout_request *request = writer->request;
    size_t start = writer->scout->text.length;
    unsigned done = scout_new_label(writer);
    writer->hit_label = scout_new_label(writer);

    scout_write(writer, "{ .reg .b64 %%ws_e<%d>; .reg .b16 %%ws_h; .reg .pred %%ws_q;", SCOUT_TEST_REGISTERS);
    if (request->write_test && request->write_test(request->test_context, site, writer)) {
        scout_write(writer, "bra $ws_%u; }\n$ws_%u:", done, writer->hit_label);
    } else {
        // Drop what there is of the test, so that every thread which gets here has a hit.
        writer->scout->text.length = start;
        writer->scout->has_vague_test = true;
    }
    scout_write(writer, "call warpstep_hit, ();\n$ws_%u:", done);
}

static bool may_loop(const struct ptx_instruction *instruction, uint32_t index)
{
    if (instruction->parsed->mnemonic == PTX_BRX)
        return true;
    return instruction->parsed->mnemonic == PTX_BRA && instruction->operand_count &&
           instruction->operands[0].index <= index;
}

static void write_loop_poll(struct scout_writer *writer)
{
    scout_write(writer,
                "add.u32 %%ws_n, %%ws_n, 1; and.b32 %%ws_w, %%ws_n, %d; setp.eq.u32 %%ws_p, %%ws_w, 0;"
                " @%%ws_p call warpstep_poll, ();",
                ITERATIONS_PER_POLL - 1);
}

static bool calls(const struct ptx_instruction *instruction, const char *name)
{
    const struct ptx_function *callee = instruction_callee(instruction);
    return callee && string_equal(callee->name, name);
}

// For an instruction that takes a global variable's address, as `mov.u64 %rd1, table` does.
static void replace_global_variables(struct scout_writer *writer, struct ptx_statement *statement)
{
    const struct ptx_instruction *instruction = statement->instruction;
    for (uint32_t i = 1; i < MIN(instruction->operand_count, MOST_OPERANDS); i++) {
        const struct ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == PTX_OPERAND_VARIABLE && is_in_global_memory(operand->variable)) {
            write_global_address(writer, "%ws_a", operand->variable, operand->value);
            statement->operands[i] = "%ws_a";
        }
    }
}

// Writes what must run just before the statement, if anything, and changes the statement to suit.
static void write_preparation(struct scout_writer *writer, struct ptx_statement *statement)
{
    const struct ptx_instruction *instruction = statement->instruction;
    if (calls(instruction, "vprintf")) {
        scout_write(writer, "ld.const.u64 %%ws_a, [" SCOUT_CONTROL_NAME "+%zu]; setp.ne.u64 %%ws_p, %%ws_a, 0;",
                    offsetof(struct scout_control, is_real));
        statement->guard = "%ws_p";
        return;
    }

    enum ptx_mnemonic mnemonic = instruction->parsed->mnemonic;
    if (mnemonic == PTX_RET || mnemonic == PTX_EXIT)
        write_leaving(writer, mnemonic == PTX_EXIT || writer->function->is_kernel);
    if (ptx_has_trait(instruction->parsed, PTX_STOPS) || calls(instruction, "__assertfail"))
        write_certain_rejection(writer, statement);

    write_draining_before(writer, statement);
    replace_global_variables(writer, statement);
    write_access_checks(writer, statement);
}

// A thread whose guard is false must skip the preparation too, since its address may be anything.
static void write_statement(struct scout_writer *writer, struct ptx_statement *statement)
{
    struct text *text = &writer->scout->text;
    size_t before_branch = text->length;
    writer->statement_end_label = scout_new_label(writer);
    if (statement->guard && *statement->guard == '!')
        scout_write(writer, "@%s bra $ws_%u;", statement->guard + 1, writer->statement_end_label);
    else if (statement->guard)
        scout_write(writer, "@!%s bra $ws_%u;", statement->guard, writer->statement_end_label);

    // Most statements turn out to need no preparation, and then the branch is taken back.
    size_t after_branch = text->length;
    write_preparation(writer, statement);
    bool was_prepared = text->length > after_branch;
    if (!was_prepared)
        text->length = before_branch;
    statement_write(statement, text);

    size_t after_statement = text->length;
    write_draining_after(writer, statement);
    if (was_prepared || text->length > after_statement)
        scout_write(writer, "$ws_%u:", writer->statement_end_label);
}

// setmaxnreg divides up the registers that the program's own code was compiled for, and the scout needs others.
static bool is_left_out(const struct ptx_instruction *instruction)
{
    return instruction->parsed->mnemonic == PTX_SETMAXNREG || scout_access_of(instruction) == SCOUT_ACCESS_LEFT_OUT;
}

// Gives the source text that follows the instruction.
static const char *write_instruction(struct scout_writer *writer, uint32_t index)
{
    const struct ptx_instruction *instruction = &writer->function->body->instructions[index];
    struct ptx_statement statement;
    const char *rest = statement_split(writer->function->module, instruction, &writer->arena, &statement);
    statement.opcode = adjust_opcode(&writer->arena, instruction->parsed);
    if (is_left_out(instruction))
        return rest;

    if (may_loop(instruction, index))
        write_loop_poll(writer);
    write_end_of_spinning(writer, &statement);
    write_statement(writer, &statement);
    return rest;
}

void write_body(struct scout_writer *writer, const struct ptx_function *function)
{
    writer->function = function;
    writer->origins = find_pointer_origins(writer);
    scout_write(writer, "\n{ .reg .b64 %%ws_a, %%ws_b, %%ws_c, %%ws_s; .reg .b32 %%ws_w, %%ws_n;"
                        " .reg .pred %%ws_p, %%ws_f;\nmov.u32 %%ws_n, 0; mov.pred %%ws_f, 0;");
    if (function->is_kernel)
        write_kernel_entry(writer);

    const struct image *image = writer->request->survey->image;
    bool has_traps = !writer->request->ignores_breakpoints && image_traps_function(image, function);
    const struct ptx_body *body = function->body;
    const char *source = function->module->text;
    const char *uncopied = source + function->begin;
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        copy_between_statements(uncopied, source + body->instructions[i].address, &writer->scout->text);
        text_add(&writer->scout->text, "\n");

        void *site = has_traps ? image_trap_at(image, function, i) : NULL;
        if (site)
            write_breakpoint(writer, site);

        // The last instruction is a return that the parser added, and has no text.
        if (i + 1 < body->instruction_count)
            uncopied = write_instruction(writer, i);
    }

    write_leaving(writer, function->is_kernel);
    scout_write(writer, "ret;\n$ws_bad: call warpstep_hit, (); exit; }");
    arena_release(&writer->arena);
}
