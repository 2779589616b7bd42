// `set`, `show` and `with`, and the table of settings that they share.
#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/checks.h"
#include "commands/builtin/print_settings.h"
#include "commands/builtin/program_start.h"
#include "commands/builtin/scripting.h"
#include "commands/builtin/source_settings.h"
#include "commands/builtin/tables.h"
#include "commands/gdb.h"
#include "commands/state.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/convenience.h"
#include "debugger/motion/history.h"
#include "debugger/motion/run_history.h"
#include "debugger/session.h"
#include "debugger/settings.h"
#include "debugger/windows.h"

#define LARGEST_HISTORY_BUDGET 0x1p60

static struct error *set_variable(struct interpreter *interpreter, const char *assignment)
{
    return debugger_assign(interpreter->debugger, assignment);
}

static struct error *show_variables(struct interpreter *interpreter, const char *text)
{
    AUTO_TEXT struct text listing = {0};
    debugger_list_variables(interpreter->debugger, &listing);
    if (!listing.length)
        text_add(&listing, "No convenience variable has a value. `set $i = 0` gives one a value.\n");
    sink_print(interpreter->out, "%s", text_string(&listing));
    return NULL;
}

// Scripts that were written for gdb change these, which are about things that warpstep does not have or does not do.
static struct error *ignore_setting(struct interpreter *interpreter, const char *text)
{
    return NULL;
}

// Scripts set these too, to what they already are. Other values would not be harmless.
static const char usual_values[] =
    "follow-fork-mode parent|detach-on-fork on|non-stop off|language auto|language c++|"
    "output-radix 10|input-radix 10|radix 10|unwindonsignal on|unwind-on-signal on|listsize 10";

static struct error *set_tracing(struct interpreter *interpreter, const char *text)
{
    return parse_switch_argument(text, &interpreter->traces_commands);
}

static struct error *set_pending(struct interpreter *interpreter, const char *text)
{
    if (is_one_of(text, "off|0|no"))
        return error_new("`set breakpoint pending off` is not supported. Device code is often loaded late.");
    return NULL;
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

static struct error *set_run_history(struct interpreter *interpreter, const char *text)
{
    bool keeps;
    TRY(parse_switch_argument(text, &keeps));
    return debugger_set_run_history(interpreter->debugger, keeps);
}

static struct error *show_run_history(struct interpreter *interpreter, const char *text)
{
    sink_print(interpreter->out, "Keeping the history of the whole run is %s.\n",
               debugger_keeps_run_history(interpreter->debugger) ? "on" : "off");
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

static struct error *set_waiting(struct interpreter *interpreter, const char *text)
{
    bool waits;
    TRY(parse_switch_argument(text, &waits));
    return debugger_set_waiting(interpreter->debugger, waits);
}

static struct error *show_waiting(struct interpreter *interpreter, const char *text)
{
    sink_print(interpreter->out, "Waiting for a Windows debugger at the start of a run is %s.\n",
               debugger_is_set_to_wait(interpreter->debugger) ? "on" : "off");
    return NULL;
}

// Any of the functions may be null. Each text is what follows the name.
static const struct setting {
    const char *name;
    struct error *(*change)(struct interpreter *interpreter, const char *text);
    struct error *(*show)(struct interpreter *interpreter, const char *text);
    // Writes the value as `change` takes it, so that `with` can put it back.
    void (*read)(struct interpreter *interpreter, struct text *value);
} settings[] = {
    {"args", set_arguments, show_arguments},
    {"environment", set_environment, show_environment},
    {"cwd", set_program_folder, show_program_folder},
    {"var", set_variable},
    {"variable", set_variable},
    {"convenience", .show = show_variables},
    {"user", .show = show_user},
    {"logging", set_logging, show_logging},
    {"print pretty", set_pretty, show_pretty, read_pretty},
    {"print accesses", set_accesses, show_accesses, read_accesses},
    {"print elements", set_elements, show_elements, read_elements},
    {"print repeats", set_repeats, show_repeats, read_repeats},
    {"just-my-code", set_just_my_code, show_just_my_code, read_just_my_code},
    {"directories", set_directories, show_directories},
    {"substitute-path", set_substitute_path, show_substitute_path},
    {"listsize", set_list_size, show_list_size, read_list_size},
    {"history-budget", set_history_budget},
    {"history run", set_run_history, show_run_history},
    {"cuda break_on_launch", set_break_on_launch},
    {"cuda api_failures", set_api_failures},
    {"check", set_check},
    {"wait-for-debugger", set_waiting, show_waiting},
    {"trace-commands", set_tracing},
    {"breakpoint pending", set_pending},

    {"auto-load", ignore_setting},
    {"complaints", ignore_setting},
    {"confirm", ignore_setting},
    {"debuginfod", ignore_setting},
    {"editing", ignore_setting},
    {"extended-prompt", ignore_setting},
    {"height", ignore_setting},
    {"history", ignore_setting},
    {"pagination", ignore_setting},
    {"print inferior-events", ignore_setting},
    {"print symbol-loading", ignore_setting},
    {"print thread-events", ignore_setting},
    {"prompt", ignore_setting},
    {"python print-stack", ignore_setting},
    {"startup-quietly", ignore_setting},
    {"startup-with-shell", ignore_setting},
    {"style", ignore_setting},
    {"tui", ignore_setting},
    {"verbose", ignore_setting},
    {"width", ignore_setting},
};

// Finding a setting

enum name_match { MATCH_NONE, MATCH_ABBREVIATED, MATCH_WHOLE };

// If each word of the name is there, whole or abbreviated, moves past them.
static enum name_match take_name(const char **text, const char *name)
{
    enum name_match match = MATCH_WHOLE;
    for (const char *at = *text; *name; *text = at) {
        size_t typed = strcspn(at, " \t");
        size_t length = strcspn(name, " ");
        if (!typed || typed > length || strncmp(at, name, typed) != 0)
            return MATCH_NONE;
        if (typed < length)
            match = MATCH_ABBREVIATED;

        at = skip_spaces(at + typed);
        name = skip_spaces(name + length);
    }
    return match;
}

// Finds the setting that a text names, or else the only one that it abbreviates, and moves past the name.
static const struct setting *find_setting(const char **text, bool is_for_show)
{
    const struct setting *abbreviated = NULL;
    size_t abbreviated_count = 0;
    for (const struct setting *setting = settings; setting < settings + COUNT_OF(settings); setting++) {
        const char *rest = *text;
        bool applies = is_for_show ? setting->show != NULL : setting->change != NULL;
        enum name_match match = applies ? take_name(&rest, setting->name) : MATCH_NONE;
        if (match == MATCH_WHOLE) {
            *text = rest;
            return setting;
        }
        if (match == MATCH_ABBREVIATED) {
            abbreviated = setting;
            abbreviated_count++;
        }
    }

    if (abbreviated_count != 1)
        return NULL;
    take_name(text, abbreviated->name);
    return abbreviated;
}

// gdb has no settings for CUDA, so it is not asked about those.
static struct error *no_such_setting(const char *command, const char *argument)
{
    enum error_kind kind = starts_with(argument, "cuda") ? ERROR_OTHER : ERROR_UNKNOWN_ARGUMENT;
    return error_of_kind(kind, "There is no setting \"%s\", or it is not supported. \"help %s\" lists them.", argument,
                         command);
}

// The commands

// The program may have a variable with a setting's name, as in "set width = 3" or "set height *= 2".
static bool continues_assignment(const char *value)
{
    return value[strspn(value, "+-*/%&|^<>")] == '=' && !starts_with(value, "--");
}

static struct error *set(struct interpreter *interpreter, const char *argument, int variant)
{
    if (!*argument)
        return error_new("Give a setting or an assignment. \"help set\" lists the settings.");

    const char *value = argument;
    const struct setting *setting = find_setting(&value, false);
    if (setting && !continues_assignment(value))
        return setting->change(interpreter, value);

    bool is_expression = strchr(argument, '=') || strstr(argument, "++") || strchr("$-", *argument);
    if (is_expression)
        return set_variable(interpreter, argument);
    if (is_one_of(argument, usual_values) && !gdb_takes_commands(interpreter))
        return NULL;
    if (is_gdbs_setting(argument))
        return set_for_gdb(interpreter, argument);
    return no_such_setting("set", argument);
}

static struct error *show(struct interpreter *interpreter, const char *argument, int variant)
{
    const struct setting *setting = find_setting(&argument, true);
    return setting ? setting->show(interpreter, argument) : no_such_setting("show", argument);
}

// The argument is "SETTING [VALUE] -- COMMAND".
static struct error *with(struct interpreter *interpreter, const char *argument, int variant)
{
    const char *separator = strstr(argument, " -- ");
    if (!separator)
        return error_new("Give a setting, a value and a command, as in `with print pretty on -- print *this`.");

    AUTO_ARENA struct arena arena = {0};
    const char *value = trim_spaces(arena_string(&arena, argument, (size_t)(separator - argument)), &arena);
    const struct setting *setting = find_setting(&value, false);
    if (!setting || (!setting->read && setting->change != ignore_setting))
        return error_of_kind(ERROR_UNKNOWN_ARGUMENT, "`with` is not supported for that. \"help with\" says what for.");

    AUTO_TEXT struct text before = {0};
    if (setting->read)
        setting->read(interpreter, &before);
    TRY(setting->change(interpreter, value));
    run_line(interpreter, separator + strlen(" -- "));
    return setting->change(interpreter, text_string(&before));
}

// gdb sees a signal only while it is attached. Until then, a signal reaches the program without a stop.
static struct error *handle_signals(struct interpreter *interpreter, const char *argument, int variant)
{
    if (!*argument)
        return error_new("Give a signal and what to do with it, as in `handle SIGUSR1 nostop noprint`.");
    TRY(refuse_for_windows(interpreter->debugger, "The program has no signals to handle."));
    if (gdb_takes_commands(interpreter))
        TRY(pass_to_gdb(interpreter, "handle %s", argument));

    AUTO_ARENA struct arena arena = {0};
    return debugger_keep_for_gdb(interpreter->debugger, arena_format(&arena, "handle %s", argument), "");
}

const struct command setting_commands[] = {
    {"set", .run = set, .completion = COMPLETE_EXPRESSION, .syntax = "SETTING VALUE",
     .help = "Change a variable or a setting.\n"
             "  set var X = VALUE                  In the thread in focus. It starts a new history.\n"
             "  set $NAME = VALUE                  A convenience variable, which host and device code share.\n"
             "  set args ARGUMENTS                 For the next run, with redirections such as > out.txt.\n"
             "  set environment NAME = VALUE\n"
             "  set cwd FOLDER\n"
             "  set print pretty on|off            A line for each member of a struct.\n"
             "  set print elements N|unlimited     How much of an array or a string is shown.\n"
             "  set print repeats N|unlimited      The longest run of equal elements that is written out.\n"
             "  set print accesses on|off          Whether a stop in optimised code lists its loads and stores.\n"
             "  set logging enabled|overwrite|redirect on|off\n"
             "  set logging file FILE\n"
             "  set just-my-code on|off            Whether steps pass through libraries.\n"
             "  set substitute-path FROM TO        Where the sources that were built in FROM are now.\n"
             "  set listsize N|unlimited\n"
             "  set history-budget SIZE            The memory kept for going back, such as 512M.\n"
             "  set history run on|off             Whether earlier launches can be gone back to. Off on a real GPU.\n"
             "  set check KIND|all on|off          `info findings` lists the kinds.\n"
             "  set wait-for-debugger on|off       Whether a Windows program waits for Visual Studio to attach.\n"
             "  set cuda break_on_launch application|none\n"
             "  set cuda api_failures ignore|warn|stop"},
    {"show", .run = show, .gives_way = true, .syntax = "SETTING",
     .help = "Show a setting.\n"
             "It may be args, environment, cwd, logging, print pretty, print elements, print repeats,\n"
             "just-my-code, directories, substitute-path, listsize, history run or wait-for-debugger.\n"
             "`show convenience` lists the convenience variables, and `show user` your own commands."},
    {"with", "w", .run = with, .gives_way = true, .syntax = "SETTING [VALUE] -- COMMAND",
     .help = "Run one command with another value of a print setting, just-my-code or listsize."},
    {"handle", .run = handle_signals, .gives_way = true, .syntax = "SIGNAL ACTION...",
     .help = "Tell gdb what to do with a signal in host code, in this run and later ones."},
    {0},
};
