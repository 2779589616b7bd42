// Commands that change breakpoints which exist, or delete them.
#include <limits.h>

#include "commands/arguments.h"
#include "commands/builtin/breakpoint_numbers.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/plural.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/breakpoints/matching.h"

static struct error *set_condition(struct interpreter *interpreter, const char *argument, int variant)
{
    struct breakpoint *breakpoint = NULL;
    TRY(take_breakpoint(interpreter, &argument, &breakpoint));

    const char *condition = *argument ? argument : NULL;
    TRY(debugger_set_condition(interpreter->debugger, breakpoint, condition));
    if (!condition)
        sink_print(interpreter->out, "Breakpoint %u is now unconditional.\n", breakpoint->number);
    return NULL;
}

static struct error *set_ignore_count(struct interpreter *interpreter, const char *argument, int variant)
{
    struct breakpoint *breakpoint = NULL;
    TRY(take_breakpoint(interpreter, &argument, &breakpoint));
    if (!*argument)
        return error_new("Give the number of hits to ignore.");
    unsigned long count;
    TRY(evaluate_count_argument(interpreter, argument, 0, &count));

    breakpoint->ignore_count = (unsigned)MIN(count, UINT32_MAX);
    sink_print(interpreter->out, "Will ignore the next %u hit%s of breakpoint %u.\n", breakpoint->ignore_count,
               plural(count, "s"), breakpoint->number);
    return NULL;
}

static void give_actions(struct interpreter *interpreter, struct breakpoint *breakpoint, const void *body)
{
    if (breakpoint->log)
        report_error(interpreter, error_new("Breakpoint %u prints and does not stop, so it cannot have commands.",
                                            breakpoint->number));
    else
        set_actions(interpreter, breakpoint->number, body);
}

static struct error *set_commands(struct interpreter *interpreter, const char *argument, int variant)
{
    const char *body = interpreter->body;
    if (*argument)
        return visit_breakpoints(interpreter, argument, give_actions, body);

    if (!visit_breakpoint_range(interpreter, interpreter->first_new_breakpoint, interpreter->last_breakpoint,
                                give_actions, body))
        return error_new("No breakpoint has just been made, so `commands` needs a number. Its lines were not kept.");
    return NULL;
}

// As the first of a breakpoint's commands, it is never run.
static struct error *refuse_silent(struct interpreter *interpreter, const char *argument, int variant)
{
    return error_new("`silent` must be the first of a breakpoint's commands.");
}

// Deleting, enabling and disabling

enum breakpoint_change { CHANGE_DELETE, CHANGE_ENABLE, CHANGE_DISABLE };

static void change_breakpoint(struct interpreter *interpreter, struct breakpoint *breakpoint, const void *context)
{
    const enum breakpoint_change *change = context;
    if (*change == CHANGE_DELETE) {
        set_actions(interpreter, breakpoint->number, "");
        debugger_delete(interpreter->debugger, breakpoint);
    } else {
        debugger_enable(interpreter->debugger, breakpoint, *change == CHANGE_ENABLE);
    }
}

static struct error *change_breakpoints(struct interpreter *interpreter, const char *argument, int variant)
{
    static const char other_forms[] = "once|count|delete|display|mem|pretty-printer|tracepoints|checkpoint|bookmark";
    enum breakpoint_change change = variant;
    take_abbreviation(&argument, "breakpoints");
    if (word_index(other_forms, argument, command_word_length(argument)) >= 0)
        return error_new("\"%.*s\" is not supported here. Give the numbers of breakpoints.",
                         (int)command_word_length(argument), argument);

    if (*argument)
        return visit_breakpoints(interpreter, argument, change_breakpoint, &change);
    visit_breakpoint_range(interpreter, 1, UINT_MAX, change_breakpoint, &change);
    return NULL;
}

static struct error *clear(struct interpreter *interpreter, const char *argument, int variant)
{
    breakpoint_list found = {0};
    TRY(debugger_breakpoints_at(interpreter->debugger, argument, &found));
    if (!found.count)
        return error_new("No breakpoint at %s.", *argument ? argument : "this line");

    sink_print(interpreter->out, "Deleted breakpoint%s", plural(found.count, "s"));
    VEC_EACH(breakpoint, found) {
        sink_print(interpreter->out, " %u", (*breakpoint)->number);
        change_breakpoint(interpreter, *breakpoint, &(enum breakpoint_change){CHANGE_DELETE});
    }
    sink_print(interpreter->out, "\n");
    VEC_FREE(found);
    return NULL;
}

const struct command breakpoint_change_commands[] = {
    {"condition", "cond", .run = set_condition, .completion = COMPLETE_EXPRESSION, .syntax = "NUMBER [CONDITION]",
     .help = "Change or remove a breakpoint's condition."},
    {"ignore", .run = set_ignore_count, .syntax = "NUMBER COUNT", .help = "Let a breakpoint's next hits pass."},
    {"commands", "com", .run = set_commands, .body = BODY_COMMANDS, .gives_way = true, .syntax = "[NUMBER...]",
     .help = "Run the lines up to `end` whenever a breakpoint stops the program.\n"
             "Without a number, it means the last breakpoint, or all that `rbreak` made. A range is written 2-4.\n"
             "A command that moves the program, such as `continue`, is the last to run."},
    {"silent", .run = refuse_silent, .gives_way = true, .syntax = "",
     .help = "As the first of a breakpoint's commands, keep its stops from being shown."},
    {"delete", "d", .run = change_breakpoints, .variant = CHANGE_DELETE, .syntax = "[NUMBER...]",
     .help = "Delete some breakpoints, or all."},
    {"clear", .run = clear, .completion = COMPLETE_PLACE, .gives_way = true, .syntax = "[PLACE]",
     .help = "Delete the breakpoints at a place, or at the selected frame's line."},
    {"enable", "en", .run = change_breakpoints, .variant = CHANGE_ENABLE, .syntax = "[NUMBER...]",
     .help = "Enable some breakpoints, or all."},
    {"disable", "dis", .run = change_breakpoints, .variant = CHANGE_DISABLE, .syntax = "[NUMBER...]",
     .help = "Disable some breakpoints, or all."},
    {0},
};
