// `display`, `undisplay` and `info display`, which keep the expressions that are shown at each stop.
#include "commands/wording/displays.h"
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/session.h"

static struct error *add_display(struct interpreter *interpreter, const char *argument, int variant)
{
    if (!*argument) {
        print_displays(interpreter);
        return NULL;
    }

    // Before the program runs, there is no frame to try the expression in.
    unsigned number = interpreter->last_display_number + 1;
    if (debugger_is_running(interpreter->debugger))
        TRY(print_display(interpreter, number, argument));

    interpreter->last_display_number = number;
    VEC_PUSH(interpreter->displays, {.number = number, .text = copy_string(argument)});
    return NULL;
}

static struct error *remove_display(struct interpreter *interpreter, const char *argument, int variant)
{
    if (!*argument) {
        VEC_EACH(display, interpreter->displays)
            free(display->text);
        interpreter->displays.count = 0;
        return NULL;
    }

    unsigned long number;
    TRY(parse_count_argument(argument, 0, &number));
    for (size_t i = 0; i < interpreter->displays.count; i++) {
        if (interpreter->displays.items[i].number == number) {
            free(interpreter->displays.items[i].text);
            VEC_REMOVE(interpreter->displays, i);
            return NULL;
        }
    }
    return error_new("No display number %lu.", number);
}

static struct error *info_displays(struct interpreter *interpreter, const char *argument, int variant)
{
    VEC_EACH(display, interpreter->displays)
        sink_print(interpreter->out, "%u: %s\n", display->number, display->text);
    if (!interpreter->displays.count)
        sink_print(interpreter->out, "Nothing is displayed.\n");
    return NULL;
}

const struct command display_commands[] = {
    {"display", "disp", .run = add_display, .completion = COMPLETE_EXPRESSION, .syntax = "[/FORMAT] [EXPRESSION]",
     .help = "Show an expression at each stop at which it has a meaning."},
    {"undisplay", .run = remove_display, .syntax = "[NUMBER]", .help = "Stop showing one such expression, or all."},
    {0},
};

const struct command display_info_commands[] = {
    {"display", .run = info_displays, .help = "The expressions that are shown at each stop."},
    {0},
};
