// Commands that evaluate expressions: `print` and its kin for their values, and `ptype` and `whatis` for their types.
#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/breakpoints/logs.h"
#include "debugger/frame.h"

static struct error *print_value(struct interpreter *interpreter, const char *argument, int hides_void)
{
    struct print_options options = {.hides_void = hides_void};
    TRY(take_format_letter(&argument, &options.letter));

    struct frame frame = frame_selected(interpreter->debugger);
    AUTO_TEXT struct text value = {0};
    size_t number = 0;
    TRY(frame_print(&frame, argument, options, &value, &number));
    if (number)
        sink_print(interpreter->out, "$%zu = %s\n", number, text_string(&value));
    return NULL;
}

// Options are as in "-pretty -elements 4 -- EXPRESSION". Each is a setting that `with` can change for one command.
static struct error *print_with_options(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    const char *end = strstr(argument, " -- ");
    if (take_switch(&argument, "--") || *argument != '-' || !isalpha((unsigned char)argument[1]) || !end) {
        TRY(change_variables_in_argument(interpreter, &argument, &arena));
        return print_value(interpreter, argument, false);
    }

    int length = (int)(strstr(argument, " -") - argument);
    run_line(interpreter,
             arena_format(&arena, "with print %.*s -- print%s", length - 1, argument + 1, argument + length));
    return NULL;
}

static struct error *output_value(struct interpreter *interpreter, const char *argument, int variant)
{
    char letter;
    TRY(take_format_letter(&argument, &letter));

    struct frame frame = frame_selected(interpreter->debugger);
    AUTO_TEXT struct text value = {0};
    TRY(frame_display(&frame, argument, letter, &value));
    sink_print(interpreter->out, "%s", text_string(&value));
    return NULL;
}

static struct error *print_formatted(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_TEXT struct text text = {0};
    TRY(debugger_printf(interpreter->debugger, argument, &text));
    sink_print(interpreter->out, "%s", text_string(&text));
    return NULL;
}

static struct error *run_formatted(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_TEXT struct text line = {0};
    TRY(debugger_printf(interpreter->debugger, argument, &line));

    // The format may have made the name of an argument, as "$arg%d" does.
    AUTO_ARENA struct arena arena = {0};
    const char *command;
    TRY(substitute_arguments(interpreter, text_string(&line), &arena, &command));
    run_line(interpreter, command);
    return NULL;
}

static struct error *print_type(struct interpreter *interpreter, const char *argument, int with_members)
{
    struct frame frame = frame_selected(interpreter->debugger);
    AUTO_TEXT struct text description = {0};
    struct error *error = frame_describe_type(&frame, argument, with_members, &description);

    // gdb may have written part of an answer before it failed.
    sink_print(interpreter->out, "%s", text_string(&description));
    return error;
}

const struct command print_commands[] = {
    {"print", "p|inspect", .run = print_with_options, .completion = COMPLETE_EXPRESSION, .repeats = true,
     .syntax = "[/FORMAT] EXPRESSION",
     .help = "Show the value of a C++ expression in the selected frame.\n"
             "a[i]@n is n elements. $1 is an earlier result, and %r1 a PTX register.\n"
             "Options come first, as in `print -pretty -elements 8 -- s`.\n"
             "FORMAT is x, z, o, t (binary), d, u, a, c or f, or r for the members of a library's type."},
    {"call", .run = print_value, .variant = true, .completion = COMPLETE_EXPRESSION, .evaluates = true,
     .syntax = "EXPRESSION", .help = "As print, for a call. What a device function writes is taken back."},
    {"output", .run = output_value, .completion = COMPLETE_EXPRESSION, .evaluates = true, .gives_way = true,
     .syntax = "[/FORMAT] EXPRESSION", .help = "As print, but with no $N and no new line."},
    {"printf", .run = print_formatted, .completion = COMPLETE_EXPRESSION, .evaluates = true, .gives_way = true,
     .syntax = "\"FORMAT\", ARGUMENTS", .help = "Print values as C's printf does."},
    {"eval", .run = run_formatted, .completion = COMPLETE_EXPRESSION, .evaluates = true, .gives_way = true,
     .syntax = "\"FORMAT\", ARGUMENTS", .help = "Run the command that printf would print."},
    {0},
};

const struct command type_commands[] = {
    {"ptype", .run = print_type, .variant = true, .completion = COMPLETE_EXPRESSION, .syntax = "EXPRESSION|TYPE",
     .help = "Show a type with its members."},
    {"whatis", .run = print_type, .variant = false, .completion = COMPLETE_EXPRESSION, .syntax = "EXPRESSION|TYPE",
     .help = "Show the name of a type."},
    {0},
};
