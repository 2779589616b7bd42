// `set`, which changes a setting or a variable.
#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/checks.h"
#include "commands/builtin/motion.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/frame.h"
#include "debugger/motion/history.h"
#include "debugger/session.h"

#define LARGEST_HISTORY_BUDGET 0x1p60

// Scripts that were written for gdb ask for these, which are always so here.
static const char needless_settings[] = "pagination off|confirm off|breakpoint pending on|width 0|height 0";

static struct error *set_variable(struct interpreter *interpreter, const char *assignment)
{
    struct frame frame = frame_selected(interpreter->debugger);
    return frame_assign(&frame, assignment);
}

// The bytes in a unit such as "", "M", "kB" or "GiB", or zero if it is not one.
static uint64_t unit_size(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (!*unit)
        return 1;

    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    if (!prefix || (unit[1] && !is_one_of(unit + 1, "B|iB|b")))
        return 0;
    return UINT64_C(1024) << (10 * (prefix - prefixes));
}

static struct error *set_history_budget(struct interpreter *interpreter, const char *text)
{
    char *end;
    double number = strtod(text, &end);
    uint64_t unit = unit_size(skip_spaces(end));
    double bytes = number * (double)unit;
    if (!isdigit((unsigned char)*text) || !unit || bytes >= LARGEST_HISTORY_BUDGET)
        return error_new("Give a size, such as 512M or 4G.");

    debugger_set_history_budget(interpreter->debugger, (uint64_t)bytes);
    return NULL;
}

// The words are cuda-gdb's. Its "system" is for the driver's own kernels, which warpstep never sees.
static struct error *set_break_on_launch(struct interpreter *interpreter, const char *text)
{
    bool stops = is_one_of(text, "application|all");
    if (!stops && !is_one_of(text, "none|system"))
        return error_new("The choices are application, all and none.");

    struct breakpoint *old = debugger_find_breakpoint(interpreter->debugger, interpreter->launch_breakpoint);
    if (old)
        debugger_delete(interpreter->debugger, old);
    interpreter->launch_breakpoint = 0;

    if (stops)
        interpreter->launch_breakpoint = debugger_catch_launch(interpreter->debugger, "", false)->number;
    return NULL;
}

// The words after the first of each choice are cuda-gdb's.
static struct error *set_api_failures(struct interpreter *interpreter, const char *text)
{
    if (is_one_of(text, "ignore|hide|ignore_all"))
        debugger_set_api_failures(interpreter->debugger, FAILURES_IGNORED);
    else if (is_one_of(text, "warn"))
        debugger_set_api_failures(interpreter->debugger, FAILURES_WARNED_OF);
    else if (is_one_of(text, "stop|stop_all"))
        debugger_set_api_failures(interpreter->debugger, FAILURES_STOPPED_AT);
    else
        return error_new("The choices are ignore, warn and stop.");
    return NULL;
}

static const struct setting {
    const char *name;
    struct error *(*change)(struct interpreter *interpreter, const char *text);
} settings[] = {
    {"args", parse_program_arguments},
    {"var", set_variable},
    {"variable", set_variable},
    {"history-budget", set_history_budget},
    {"cuda break_on_launch", set_break_on_launch},
    {"cuda api_failures", set_api_failures},
    {"check", set_check},
};

// Finds the setting whose whole name a text starts with.
static const struct setting *find_setting(const char *text)
{
    for (const struct setting *setting = settings; setting < settings + COUNT_OF(settings); setting++) {
        if (!starts_with(text, setting->name))
            continue;
        char after = text[strlen(setting->name)];
        if (!after || isspace((unsigned char)after))
            return setting;
    }
    return NULL;
}

static struct error *set(struct interpreter *interpreter, const char *argument, int variant)
{
    const struct setting *setting = find_setting(argument);
    if (setting)
        return setting->change(interpreter, skip_spaces(argument + strlen(setting->name)));
    if (is_one_of(argument, needless_settings))
        return NULL;

    // gdb's `set environment NAME=VALUE` only looks like an assignment.
    if (strchr(argument, '=') && !starts_with(argument, "env"))
        return set_variable(interpreter, argument);

    // gdb has no settings for CUDA, so it is not asked about those.
    enum error_kind kind = starts_with(argument, "cuda") ? ERROR_OTHER : ERROR_UNKNOWN_ARGUMENT;
    return error_of_kind(kind, "There is no setting \"%s\". \"help set\" lists them.", argument);
}

const struct command setting_commands[] = {
    {"set", .run = set, .completion = COMPLETE_EXPRESSION, .syntax = "SETTING VALUE",
     .help = "Change a variable or a setting.\n"
             "  set var X = VALUE                  In the thread in focus. It starts a new history.\n"
             "  set args ARGUMENTS                 For the next run.\n"
             "  set history-budget SIZE            The memory kept for going back, such as 512M.\n"
             "  set check KIND|all on|off          `info findings` lists the kinds.\n"
             "  set cuda break_on_launch application|none\n"
             "  set cuda api_failures ignore|warn|stop"},
    {0},
};
