// Commands that show values and frames.
#include "cli/cli.h"

static struct environment selected_environment(const struct cli *cli)
{
    return debugger_environment(cli->debugger, debugger_selected_frame(cli->debugger));
}

struct error *print_result(struct cli *cli, const struct expression *expression, char letter)
{
    AUTO_TEXT struct text value = {0};
    struct subject subject = selected_environment(cli).subject;
    TRY(expression_format(expression, subject, (struct format){.letter = letter, .names_type = true}, &value));
    say(stdout, STYLE_PLAIN, "$%zu = %s\n", history_remember(debugger_history(cli->debugger), expression, subject),
        text_string(&value));
    return NULL;
}

// A name cannot be found without a frame, and why there is none says more.
static struct error *explain_missing_frame(struct cli *cli, struct error *error)
{
    const struct stack_frame *frames;
    size_t count;
    struct error *no_frame =
        error && starts_with(error->message, "No symbol") ? debugger_frames(cli->debugger, &frames, &count) : NULL;
    if (no_frame)
        error_free(error);
    return no_frame ? no_frame : error;
}

static struct error *print(struct cli *cli, const char *argument, int which)
{
    AUTO_ARENA struct arena arena = {0};
    struct environment environment = selected_environment(cli);
    const struct expression *expression;
    char letter = argument[0] == '/' ? argument[1] : '\0';
    if (argument[0] == '/' && (!letter || (argument[2] && argument[2] != ' ')))
        return error_new("Write one format letter after the slash, as in print/x.");
    argument = skip_spaces(argument + (letter ? 2 : 0));
    TRY(explain_missing_frame(cli, expression_compile(*argument ? argument : "$", &environment, &arena, &expression)));
    return print_result(cli, expression, letter);
}

static struct error *print_type(struct cli *cli, const char *argument, int with_members)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text text = {0};
    struct environment environment = selected_environment(cli);
    const struct type *type;
    TRY(explain_missing_frame(cli, expression_type_of(argument, &environment, &arena, &type)));
    (with_members ? type_describe : type_name)(type, &text);
    say(stdout, STYLE_PLAIN, "type = %s\n", text_string(&text));
    return NULL;
}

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
    {"cuda", "", info_cuda, .help = "With \"kernels\", the launch; with \"threads\", where the block's threads are."},
    {0},
};

const struct command inspection_commands[] = {
    {"print", "p|inspect", print, 0, COMPLETE_EXPRESSION, true, "[/FORMAT] EXPRESSION",
     "Show the value of a C++ expression in the selected frame.\n"
     "a[i]@n is n elements. $1 is an earlier result, and %r1 a PTX register.\n"
     "FORMAT is x, z, o, t (binary), d, u, a, c or f."},
    {"ptype", "", print_type, true, COMPLETE_EXPRESSION, .syntax = "EXPRESSION|TYPE",
     .help = "Show a type with its members."},
    {"whatis", "", print_type, false, COMPLETE_EXPRESSION, .syntax = "EXPRESSION|TYPE",
     .help = "Show the name of a type."},
    {"backtrace", "bt|where", backtrace, .syntax = "[COUNT]",
     .help = "Show the device calls that the thread in focus is in."},
    {"frame", "f", select_frame, 0, .syntax = "[NUMBER]", .help = "Select a frame, or show the selected one."},
    {"up", "", select_frame, 1, .repeats = true, "[COUNT]", "Select the caller's frame."},
    {"down", "", select_frame, -1, .repeats = true, "[COUNT]", "Select the callee's frame."},
    {"list", "l", list_source, 0, COMPLETE_PLACE, .syntax = "[PLACE | FIRST,LAST | -]", .help = "Show source lines."},
    {"cuda", "", switch_focus, .syntax = "[block (X,Y,Z)] [thread (X,Y,Z)] [warp N] [lane N]",
     .help = "Show the focus, or move it to another thread of the stopped block."},
    {"info", "i", info, 0, COMPLETE_INFO, .syntax = "WHAT",
     .help = "Show arguments, locals, registers, breakpoints or threads."},
    {0},
};
