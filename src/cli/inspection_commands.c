// Commands that show frames, and what is in them.
#include "cli/cli.h"

static void print_numbered_frame(struct cli *cli, const struct stack_frame *frames, size_t index)
{
    struct environment environment = debugger_environment(cli->debugger, index);
    printf("#%-2zu ", index);
    print_frame(stdout, &frames[index], &environment);
}

static struct error *backtrace(struct cli *cli, const char *argument, int which)
{
    const struct stack_frame *frames;
    size_t count;
    unsigned long wanted;
    bool outermost = *argument == '-';
    TRY(parse_argument_count(argument + outermost, SIZE_MAX, &wanted));
    TRY(debugger_frames(cli->debugger, &frames, &count));
    wanted = MIN(wanted, count);
    for (size_t i = 0; i < wanted; i++)
        print_numbered_frame(cli, frames, outermost ? count - wanted + i : i);
    if (wanted < count && !outermost)
        puts("(More frames follow.)");
    return NULL;
}

static struct error *select_frame(struct cli *cli, const char *argument, int direction)
{
    const struct stack_frame *frames;
    size_t count, current = debugger_selected_frame(cli->debugger);
    unsigned long number;
    TRY(parse_argument_count(argument, direction ? 1 : current, &number));
    TRY(debugger_frames(cli->debugger, &frames, &count));
    if (direction && current == (direction > 0 ? count - 1 : 0))
        return error_new(direction > 0 ? "This is the kernel's own frame; there is none above it."
                                       : "This is the innermost frame; there is none below it.");
    if (!direction && number >= count)
        return error_new("There is no frame %lu; the frames are 0 to %zu.", number, count - 1);
    number = direction > 0 ? current + MIN(number, count - 1 - current)
             : direction   ? current - MIN(number, current)
                           : number;
    debugger_select_frame(cli->debugger, number);
    print_numbered_frame(cli, frames, number);
    print_current_line(cli, false);
    return NULL;
}

static struct error *need_frame(const struct cli *cli, struct environment *environment)
{
    const struct stack_frame *frames;
    size_t count;
    *environment = selected_environment(cli);
    return debugger_frames(cli->debugger, &frames, &count);
}

static struct error *info_variables(struct cli *cli, const char *argument, int parameters)
{
    struct environment environment;
    variable_list variables = {0};
    size_t shown = 0;
    TRY(need_frame(cli, &environment));
    scope_variables(environment.scope, &variables);
    VEC_EACH(variable, variables)
        if (variable->is_parameter == parameters && ++shown)
            print_variable(variable, &environment, false, stdout);
    VEC_FREE(variables);
    if (!shown && !environment.scope.routine->entry)
        puts("This function has no variable information; build it with nvcc -G. \"info registers\" shows its PTX "
             "registers.");
    else if (!shown)
        puts(parameters ? "No arguments." : "No locals.");
    return NULL;
}

static struct error *print_register(const struct environment *environment, const char *name, bool even_if_absent)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text bits = {0};
    AUTO_TEXT struct text value = {0};
    const struct expression *expression;
    const char *absent, *reason;
    name += *name == '%' || *name == '$';
    TRY(expression_compile(arena_format(&arena, "%%%s", name), environment, &arena, &expression));
    if (!even_if_absent && expression_absent_part(expression, &absent, &reason))
        return NULL;
    TRY(expression_format(expression, environment->subject, (struct format){.letter = 'x'}, &bits));
    TRY(expression_format(expression, environment->subject, (struct format){0}, &value));
    say(stdout, STYLE_VARIABLE, "%%%-9s", name);
    printf(" %-19s %s\n", bits.bytes, value.bytes);
    return NULL;
}

static struct error *info_registers(struct cli *cli, const char *argument, int which)
{
    struct environment environment;
    TRY(need_frame(cli, &environment));
    AUTO_ARENA struct arena arena = {0};
    const struct ptx_body *body = environment.scope.function->body;
    for (size_t i = 0; !*argument && i < body->register_range_count; i++) {
        const struct ptx_register_range *range = &body->register_ranges[i];
        for (uint32_t number = 0; number < MAX(range->count, 1); number++)
            error_free(print_register(
                &environment, range->count ? arena_format(&arena, "%s%u", range->name, number) : range->name, false));
    }
    for (size_t length; (length = strcspn(argument, " \t")); argument = skip_spaces(argument + length))
        TRY(print_register(&environment, arena_string(&arena, argument, length), true));
    return NULL;
}

static struct error *info(struct cli *cli, const char *argument, int which)
{
    const struct command *command = NULL;
    size_t length = command_word_length(argument);
    if (!length)
        return error_new("Say what to show. \"help info\" lists the choices.");
    TRY(error_context(command_find((const struct command *[]){info_commands, NULL}, argument, length, &command),
                      "info"));
    return command->run(cli, skip_spaces(argument + length), command->which);
}

const struct command info_commands[] = {
    {"args", "", info_variables, true, .help = "The selected frame's arguments."},
    {"locals", "", info_variables, false, .help = "The selected frame's local variables."},
    {"registers", "r", info_registers, .help = "Its PTX registers that hold a value, or those named."},
    {"breakpoints", "b", info_breakpoints, .help = "The breakpoints, and why any is pending."},
    {"display", "", info_displays, .help = "The expressions that are shown at each stop."},
    {"history", "", info_history, .help = "How far back the launch can go, and the memory that takes."},
    {"cuda", "", info_cuda, .help = "With kernels, blocks, warps, lanes, threads or devices: those."},
    {0},
};

const struct command inspection_commands[] = {
    {"backtrace", "bt|where", backtrace, .syntax = "[COUNT]",
     .help = "Show the device calls that the thread in focus is in."},
    {"frame", "f", select_frame, 0, .syntax = "[NUMBER]", .help = "Select a frame, or show the selected one."},
    {"up", "", select_frame, 1, .repeats = true, "[COUNT]", "Select the caller's frame."},
    {"down", "", select_frame, -1, .repeats = true, "[COUNT]", "Select the callee's frame."},
    {"list", "l", list_source, 0, COMPLETE_PLACE, .syntax = "[PLACE | FIRST,LAST | -]", .help = "Show source lines."},
    {"disassemble", "disas", disassemble, 0, COMPLETE_PLACE, .syntax = "[PLACE]",
     .help = "Show a function's PTX, with its source lines between."},
    {"info", "i", info, 0, COMPLETE_INFO, .syntax = "WHAT",
     .help = "Show arguments, locals, registers, breakpoints or threads."},
    {0},
};
