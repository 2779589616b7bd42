// Commands that evaluate one expression: `print` and `call` for its value, and `ptype` and `whatis` for its type.
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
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
    {"print", "p|inspect", .run = print_value, .variant = false, .completion = COMPLETE_EXPRESSION, .repeats = true,
     .syntax = "[/FORMAT] EXPRESSION",
     .help = "Show the value of a C++ expression in the selected frame.\n"
             "a[i]@n is n elements. $1 is an earlier result, and %r1 a PTX register.\n"
             "FORMAT is x, z, o, t (binary), d, u, a, c or f."},
    {"call", .run = print_value, .variant = true, .completion = COMPLETE_EXPRESSION, .syntax = "EXPRESSION",
     .help = "As print, for a call. What a device function writes is taken back."},
    {0},
};

const struct command type_commands[] = {
    {"ptype", .run = print_type, .variant = true, .completion = COMPLETE_EXPRESSION, .syntax = "EXPRESSION|TYPE",
     .help = "Show a type with its members."},
    {"whatis", .run = print_type, .variant = false, .completion = COMPLETE_EXPRESSION, .syntax = "EXPRESSION|TYPE",
     .help = "Show the name of a type."},
    {0},
};
