// Commands that show frames, and what is in them.
#include <ctype.h>

#include "cli/cli.h"

// The device's frames go on into those of the host thread that launched the kernel.
struct stack {
    const struct stack_frame *device;
    const struct host_frame *host;
    size_t device_count, count, selected;
};

// Host frames take gdb, so they are left out unless more than the device's are `wanted`.
static struct error *read_stack(struct cli *cli, size_t wanted, struct stack *stack)
{
    const struct host_frame *selected = debugger_host_frame(cli->debugger);
    size_t host_count = 0;
    *stack = (struct stack){.selected = debugger_selected_frame(cli->debugger)};
    struct error *no_device = debugger_frames(cli->debugger, &stack->device, &stack->device_count);
    if (!selected)
        TRY(no_device);
    else
        error_free(no_device);
    if (selected || wanted > stack->device_count)
        TRY(debugger_host_frames(cli->debugger, stack->device_count || !selected ? 0 : selected->thread, &stack->host,
                                 &host_count));
    if (selected && stack->device_count && (!host_count || stack->host->thread != selected->thread)) {
        stack->device_count = 0;
        TRY(debugger_host_frames(cli->debugger, selected->thread, &stack->host, &host_count));
    }
    stack->count = stack->device_count + host_count;
    for (size_t i = 0; selected && i < host_count; i++)
        stack->selected = stack->host[i].level == selected->level ? stack->device_count + i : stack->selected;
    return NULL;
}

static void print_numbered_frame(struct cli *cli, const struct stack *stack, size_t index)
{
    struct environment environment = debugger_environment(cli->debugger, index);
    printf("#%-2zu ", index);
    if (index < stack->device_count) {
        print_frame(stdout, &stack->device[index], &environment);
        return;
    }
    if (stack->device_count)
        say(stdout, STYLE_QUIET, "[host] ");
    print_host_frame(cli, &stack->host[index - stack->device_count]);
}

static struct error *backtrace(struct cli *cli, const char *argument, int which)
{
    struct stack stack;
    unsigned long wanted;
    bool outermost = *argument == '-';
    if (isalpha((unsigned char)argument[outermost]) && debugger_host_frame(cli->debugger))
        return pass_to_gdb(cli, "backtrace %s", argument);
    TRY(parse_argument_count(argument + outermost, SIZE_MAX, &wanted));
    TRY(read_stack(cli, outermost ? SIZE_MAX : wanted, &stack));
    wanted = MIN(wanted, stack.count);
    for (size_t i = 0; i < wanted; i++)
        print_numbered_frame(cli, &stack, outermost ? stack.count - wanted + i : i);
    if (wanted < stack.count && !outermost)
        puts("(More frames follow.)");
    return NULL;
}

static struct error *select_frame(struct cli *cli, const char *argument, int direction)
{
    struct stack stack;
    unsigned long number;
    TRY(read_stack(cli, 0, &stack));
    size_t current = stack.selected;
    TRY(parse_argument_count(argument, direction ? 1 : current, &number));
    number = MIN(number, UINT32_MAX);
    TRY(read_stack(cli, direction < 0 ? 0 : number + (direction ? current : 0) + 1, &stack));
    if (direction && current == (direction > 0 ? stack.count - 1 : 0))
        return error_new(direction > 0 ? "This is the outermost frame; there is none above it."
                                       : "This is the innermost frame; there is none below it.");
    if (!direction && number >= stack.count)
        return error_new("There is no frame %lu; the frames are 0 to %zu.", number, stack.count - 1);
    number = direction > 0 ? current + MIN(number, stack.count - 1 - current)
             : direction   ? current - MIN(number, current)
                           : number;
    if (number < stack.device_count)
        debugger_select_frame(cli->debugger, number);
    else
        debugger_select_host_frame(cli->debugger, &stack.host[number - stack.device_count]);
    print_numbered_frame(cli, &stack, number);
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
    if (debugger_host_frame(cli->debugger))
        return pass_to_gdb(cli, "info %s %s", parameters ? "args" : "locals", argument);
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
    if (debugger_host_frame(cli->debugger))
        return pass_to_gdb(cli, "info registers %s", argument);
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
    struct error *unknown = command_find((const struct command *[]){info_commands, NULL}, argument, length, &command);
    if (unknown && debugger_host_frame(cli->debugger)) {
        error_free(unknown);
        return pass_to_gdb(cli, "info %s", argument);
    }
    TRY(error_context(unknown, "info"));
    return command->run(cli, skip_spaces(argument + length), command->which);
}

const struct command info_commands[] = {
    {"args", "", info_variables, true, .help = "The selected frame's arguments."},
    {"locals", "", info_variables, false, .help = "The selected frame's local variables."},
    {"registers", "r", info_registers, .help = "Its PTX registers that hold a value, or those named."},
    {"breakpoints", "b|watchpoints", info_breakpoints, .help = "The breakpoints, and why any is pending."},
    {"threads", "", info_threads, .help = "The host's threads."},
    {"findings", "", info_findings, .help = "What the checks have found in this run, and which are on."},
    {"display", "", info_displays, .help = "The expressions that are shown at each stop."},
    {"history", "", info_history, .help = "How far back the launch can go, and the memory that takes."},
    {"cuda", "", info_cuda, .help = "With kernels, blocks, warps, lanes, threads or devices: those."},
    {0},
};

const struct command inspection_commands[] = {
    {"backtrace", "bt|where", backtrace, .syntax = "[COUNT]",
     .help = "Show the calls that the thread is in, and the host's that launched its kernel."},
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
