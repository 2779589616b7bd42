// Writes the scout's module. Declarations are written afresh; bodies are the kernel's own text with tests put in.
#include <ctype.h>

#include "scout/writer.h"

enum {
    SHARED_MARGIN = 128, // After each shared variable, if there is room, so that an overrun lands in no other.
    STATIC_SHARED_LIMIT = 48 * 1024,
    ITERATIONS_PER_POLL = 4096,
};

void scout_write(struct scout_writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&writer->scout->text, format, arguments);
    va_end(arguments);
    text_add(&writer->scout->text, "\n");
}

unsigned scout_new_label(struct scout_writer *writer)
{
    return ++writer->labels;
}

unsigned scout_hit_label(const struct scout_writer *writer)
{
    return writer->hit_label;
}

static void write_parameters(struct scout_writer *writer, struct ptx_variable *const *list, size_t count)
{
#define X(name, spelling, bits, family) spelling,
    static const char *const types[] = {"", PTX_TYPES(X)};
#undef X
    struct text *text = &writer->scout->text;
    text_add(text, "(");
    for (size_t i = 0; i < count; i++) {
        const struct ptx_variable *parameter = list[i];
        text_format(text, "%s.%s ", i ? ", " : "", parameter->space == PTX_REG ? "reg" : "param");
        if (parameter->is_array || parameter->vector_length > 1)
            text_format(text, ".align %u .b8 %s[%lu]", parameter->alignment, parameter->name, parameter->size);
        else
            text_format(text, ".%s %s", types[parameter->type], parameter->name);
    }
    text_add(text, ")");
}

static void write_head(struct scout_writer *writer, const char *prefix, const struct ptx_function *function)
{
    text_add(&writer->scout->text, prefix);
    if (function->result_count)
        write_parameters(writer, function->results, function->result_count);
    text_format(&writer->scout->text, " %s", function->name);
    write_parameters(writer, function->parameters, function->parameter_count);
}

static void write_shared_variables(struct scout_writer *writer)
{
    const struct kernel_survey *survey = writer->request->survey;
    uint64_t with_margins = 0;
    VEC_EACH(variable, survey->variables)
        with_margins +=
            (*variable)->space == PTX_SHARED ? (*variable)->size + (*variable)->alignment + SHARED_MARGIN : 0;
    uint64_t margin = with_margins + writer->request->dynamic_shared <= STATIC_SHARED_LIMIT ? SHARED_MARGIN : 0;
    VEC_EACH(each, survey->variables) {
        const struct ptx_variable *variable = *each;
        if (variable->space == PTX_SHARED && variable->linkage == PTX_EXTERN)
            scout_write(writer, ".extern .shared .align %u .b8 %s[];", MAX(variable->alignment, 16), variable->name);
        else if (variable->space == PTX_SHARED)
            scout_write(writer, ".shared .align %u .b8 %s[%lu];", variable->alignment, variable->name,
                        variable->size + margin);
    }
}

static bool is_directive(const char *text, const char *name)
{
    return starts_with(text, name) && isspace((unsigned char)text[strlen(name)]);
}

static const char *past_location(const char *text)
{
    char *rest = (char *)text + strlen(".loc");
    for (int i = 0; i < 3; i++)
        strtoul(rest, &rest, 10);
    return rest[strspn(rest, " \t")] == ',' ? strchrnul(rest, '\n') : rest;
}

// What lies between instructions, less comments, source positions and the variables that are declared elsewhere.
static void copy_between(struct scout_writer *writer, const char *text, const char *end)
{
    while (text < end) {
        if (starts_with(text, "//"))
            text = strchrnul(text, '\n');
        else if (is_directive(text, ".loc"))
            text = past_location(text);
        else if (is_directive(text, ".shared") || is_directive(text, ".global") || is_directive(text, ".const"))
            text = strchrnul(text, ';') + 1;
        else
            text_append(&writer->scout->text, text++, 1);
    }
}

static const char *take_word(struct scout_writer *writer, const char **text)
{
    const char *start = skip_spaces(*text);
    *text = start + strcspn(start, " \t\n;");
    return arena_string(&writer->arena, start, (size_t)(*text - start));
}

// Gives the text after it.
static const char *split_statement(struct scout_writer *writer, const char *text, struct statement *statement)
{
    statement->guard = statement->instruction->guard ? take_word(writer, &text) + 1 : NULL;
    statement->opcode = statement->instruction->opcode;
    text += strspn(text, " \t\n");
    text += strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:");
    for (text += strspn(text, " \t\n"); *text == '.'; text += strspn(text, " \t\n")) // Modifiers may stand apart.
        take_word(writer, &text);
    for (unsigned count = 0; *text && *text != ';'; count++) {
        const char *start = text;
        for (int depth = 0; *text && *text != ';' && (*text != ',' || depth || count + 1 == MOST_OPERANDS); text++)
            depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
        statement->operands[count] = arena_string(&writer->arena, start, (size_t)(text - start));
        text += *text == ',';
        text += strspn(text, " \t\n");
    }
    return text + (*text == ';');
}

// The assembler may fuse a product and a sum unless their rounding is spelt out. The engine never does.
static void adjust_opcode(struct scout_writer *writer, struct statement *statement)
{
    const char *opcode = statement->opcode, *type = strrchr(opcode, '.'), *space = strstr(opcode, ".const");
    bool is_rounded =
        opcode_has(opcode, "rn") || opcode_has(opcode, "rz") || opcode_has(opcode, "rm") || opcode_has(opcode, "rp");
    if (opcode_is_any(opcode, "add|sub|mul") && type && ptx_type_is_float(ptx_type_named(type + 1, strlen(type + 1))) &&
        !is_rounded)
        statement->opcode = arena_format(&writer->arena, "%.3s.rn%s", opcode, opcode + 3);
    else if (space && opcode_is_any(opcode, "ld|cvta")) // The program's constants are global memory to the scout.
        statement->opcode =
            arena_format(&writer->arena, "%.*s.global%s", (int)(space - opcode), opcode, space + strlen(".const"));
}

static void write_statement(struct scout_writer *writer, const struct statement *statement)
{
    struct text *text = &writer->scout->text;
    text_format(text, "%s%s %s", statement->guard ? "@" : "", statement->guard ? statement->guard : "",
                statement->opcode);
    for (unsigned i = 0; i < MOST_OPERANDS && statement->operands[i]; i++)
        text_format(text, "%s %s", i ? "," : "", statement->operands[i]);
    text_add(text, ";\n");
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
        writer->scout->text.length = start;
        writer->scout->has_vague_test = true;
    }
    scout_write(writer, "call warpstep_hit, ();\n$ws_%u:", done);
}

static bool may_loop(const struct ptx_instruction *instruction, uint32_t index)
{
    return opcode_is(instruction->opcode, "brx") ||
           (opcode_is(instruction->opcode, "bra") && instruction->operand_count &&
            instruction->operands->index <= index);
}

// Gives whether the statement must then run only if %ws_p is set.
static bool write_preparation(struct scout_writer *writer, struct statement *statement)
{
    const struct ptx_instruction *instruction = statement->instruction;
    const struct ptx_function *callee = instruction_callee(instruction);
    if (opcode_is_any(instruction->opcode, "trap|brkpt") || (callee && string_equal(callee->name, "__assertfail")))
        scout_write(writer, "bra $ws_bad;");
    if (callee && string_equal(callee->name, "vprintf")) {
        scout_write(writer, "ld.const.u64 %%ws_a, [" SCOUT_CONTROL_NAME "+%zu]; setp.ne.u64 %%ws_p, %%ws_a, 0;",
                    offsetof(struct scout_control, is_real));
        return true;
    }
    for (uint32_t i = 1; i < MIN(instruction->operand_count, MOST_OPERANDS); i++) {
        const struct ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == PTX_OPERAND_VARIABLE && is_in_global_memory(operand->variable)) {
            write_global_address(writer, "%ws_a", operand->variable, operand->value);
            statement->operands[i] = "%ws_a";
        }
    }
    write_access_checks(writer, statement);
    return false;
}

static void write_instruction(struct scout_writer *writer, struct statement *statement, uint32_t index)
{
    struct text *text = &writer->scout->text;
    if (may_loop(statement->instruction, index))
        scout_write(writer,
                    "add.u32 %%ws_n, %%ws_n, 1; and.b32 %%ws_w, %%ws_n, %d; setp.eq.u32 %%ws_p, %%ws_w, 0;"
                    " @%%ws_p call warpstep_poll, ();",
                    ITERATIONS_PER_POLL - 1);
    const char *guard = statement->guard;
    size_t before = text->length;
    unsigned skip = guard ? scout_new_label(writer) : 0;
    if (guard)
        scout_write(writer, "@%s%s bra $ws_%u;", *guard == '!' ? "" : "!", guard + (*guard == '!'), skip);
    size_t after = text->length;
    bool prints = write_preparation(writer, statement);
    bool is_prepared = text->length > after;
    if (!is_prepared)
        text->length = before;
    if (prints)
        statement->guard = "%ws_p";
    adjust_opcode(writer, statement);
    write_statement(writer, statement);
    if (guard && is_prepared)
        scout_write(writer, "$ws_%u:", skip);
}

static void write_body(struct scout_writer *writer, const struct ptx_function *function)
{
    const struct image *image = writer->request->survey->image;
    const char *source = function->module->text, *next = source + function->begin;
    bool has_traps = !writer->request->ignores_breakpoints && image_traps_function(image, function);
    writer->function = function;
    writer->origins = find_origins(writer);
    scout_write(writer, "\n{ .reg .b64 %%ws_a, %%ws_b, %%ws_c, %%ws_s; .reg .b32 %%ws_w, %%ws_n; .reg .pred %%ws_p;\n"
                        "mov.u32 %%ws_n, 0;");
    if (function->is_kernel)
        write_kernel_entry(writer);
    for (uint32_t i = 0; i < function->body->instruction_count; i++) {
        struct statement statement = {&function->body->instructions[i]};
        void *site = has_traps ? image_trap_at(image, function, i) : NULL;
        copy_between(writer, next, source + statement.instruction->address);
        text_add(&writer->scout->text, "\n");
        if (site)
            write_breakpoint(writer, site);
        if (i + 1 == function->body->instruction_count) // The parser added this one.
            break;
        next = split_statement(writer, source + statement.instruction->address, &statement);
        write_instruction(writer, &statement, i);
    }
    scout_write(writer, "ret;\n$ws_bad: call warpstep_hit, (); exit; }");
    arena_release(&writer->arena);
}

static void write_functions(struct scout_writer *writer)
{
    const struct kernel_survey *survey = writer->request->survey;
    VEC_EACH(function, survey->externals) {
        write_head(writer, ".extern .func ", *function);
        scout_write(writer, ";");
    }
    write_shared_variables(writer);
    write_helpers(writer);
    for (size_t i = 1; i < survey->functions.count; i++) {
        write_head(writer, ".func ", survey->functions.items[i]);
        scout_write(writer, ";");
    }
    VEC_EACH(function, survey->functions) {
        write_head(writer, (*function)->is_kernel ? ".visible .entry" : ".func ", *function);
        if ((*function)->is_kernel) // The tests must not take so many registers that a block no longer fits.
            text_format(&writer->scout->text, " .maxntid %lu, 1, 1", align_up(writer->request->threads, 256));
        write_body(writer, *function);
    }
}

struct error *scout_create(const struct scout_request *request, struct scout *scout)
{
    const struct ptx_module *module = kernel_describe(request->kernel)->function->module;
    const char *target = strstr(module->text, ".target");
    target = target ? skip_spaces(target + strlen(".target")) : "";
    *scout = (struct scout){0};
    write_functions(&(struct scout_writer){request, scout});
    if (scout->slots.count > SCOUT_MOST_SLOTS)
        return error_new("it uses more than %d variables", SCOUT_MOST_SLOTS);
    AUTO_FREE char *functions = text_take(&scout->text);
    text_format(&scout->text,
                ".version %u.%u\n.target %.*s\n.address_size 64\n.visible .const .align 16 .b8 " SCOUT_CONTROL_NAME
                "[%zu];\n%s",
                module->version / 10, module->version % 10, (int)strcspn(target, ", \t\n"), target,
                sizeof(struct scout_control) + scout->slots.count * sizeof(struct scout_entry), functions);
    return NULL;
}

void scout_release(struct scout *scout)
{
    text_release(&scout->text);
    VEC_FREE(scout->slots);
}
