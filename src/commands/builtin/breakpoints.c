// Commands that set and list breakpoints, watchpoints and catchpoints.
#include <ctype.h>

#include "binary/path_spelling.h"
#include "commands/arguments.h"
#include "commands/builtin/breakpoint_numbers.h"
#include "commands/builtin/checks.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/breakpoints.h"
#include "commands/wording/plural.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/breakpoints/logs.h"
#include "debugger/functions.h"
#include "debugger/session.h"
#include "debugger/windows.h"

// Setting

// Finds the word "if".
static const char *find_condition_keyword(const char *text)
{
    for (const char *at = strstr(text, "if"); at; at = strstr(at + 2, "if")) {
        bool starts_word = at == text || isspace((unsigned char)at[-1]);
        bool ends_word = !at[2] || isspace((unsigned char)at[2]) || at[2] == '(';
        if (starts_word && ends_word)
            return at;
    }
    return NULL;
}

// Splits "PLACE if CONDITION". Gives the place, which the caller frees. The condition is null if there is no "if".
static char *split_condition(const char *text, const char **condition)
{
    const char *keyword = find_condition_keyword(text);
    *condition = keyword ? skip_spaces(keyword + strlen("if")) : NULL;

    size_t length = keyword ? (size_t)(keyword - text) : strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return strndup(text, length);
}

static void announce_breakpoint(struct interpreter *interpreter, const struct breakpoint *breakpoint)
{
    const struct sink *out = interpreter->out;
    note_new_breakpoint(interpreter, breakpoint->number);
    if (breakpoint->why_pending)
        sink_print(out, "%s %u (%s) is pending: it binds if such code is loaded. %s\n", breakpoint_title(breakpoint),
                   breakpoint->number, breakpoint->text, breakpoint->why_pending);
    else
        print_binding(out, breakpoint);
}

static struct error *set_breakpoint(struct interpreter *interpreter, const char *argument, int is_temporary)
{
    note_new_breakpoint(interpreter, 0);

    const char *condition;
    AUTO_FREE char *place = split_condition(argument, &condition);

    const struct breakpoint *breakpoint;
    TRY(debugger_break(interpreter->debugger, place, condition, is_temporary, &breakpoint));
    announce_breakpoint(interpreter, breakpoint);
    return NULL;
}

// The argument is "[FILE:]PATTERN". A function that refuses its breakpoint does not keep the others from theirs.
static struct error *break_at_matches(struct interpreter *interpreter, const char *argument, int variant)
{
    note_new_breakpoint(interpreter, 0);

    AUTO_ARENA struct arena arena = {0};
    const char *colon = strchr(has_drive(argument) ? argument + strlen("C:") : argument, ':');
    bool has_file = colon && colon[1] != ':' && !memchr(argument, '[', (size_t)(colon - argument));
    const char *file = has_file ? arena_string(&arena, argument, (size_t)(colon - argument)) : NULL;
    const char *pattern = has_file ? skip_spaces(colon + 1) : argument;

    const char **names;
    size_t count;
    TRY(debugger_match_functions(interpreter->debugger, file, pattern, &arena, &names, &count));
    if (!count) {
        TRY(refuse_for_windows(interpreter->debugger, "No device function of your own source matches that."));
        return error_new("No function of your own source matches \"%s\". Host code needs -g.", argument);
    }

    unsigned interruptions = debugger_interruptions(interpreter->debugger);
    unsigned first = 0, last = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(check_interrupt(interpreter, interruptions));
        const char *place = file ? arena_format(&arena, "%s:%s", file, names[i]) : names[i];
        report_error(interpreter, set_breakpoint(interpreter, place, false));
        last = MAX(last, interpreter->last_breakpoint);
        if (!first)
            first = last;
    }

    note_new_breakpoint(interpreter, last);
    interpreter->first_new_breakpoint = first;
    return NULL;
}

static struct error *set_dprintf(struct interpreter *interpreter, const char *argument, int variant)
{
    note_new_breakpoint(interpreter, 0);

    const char *format = strchr(argument, '"');
    const char *comma = format ? memrchr(argument, ',', (size_t)(format - argument)) : NULL;
    if (!comma)
        return error_new("Write a place, a format and its arguments, as in: dprintf a.cu:7, \"i is %%d\\n\", i");

    const char *condition;
    AUTO_FREE char *before_format = strndup(argument, (size_t)(comma - argument));
    AUTO_FREE char *place = split_condition(before_format, &condition);
    const struct breakpoint *made;
    TRY(debugger_break(interpreter->debugger, place, condition, false, &made));

    struct breakpoint *breakpoint = debugger_find_breakpoint(interpreter->debugger, made->number);
    struct error *error = debugger_set_log(interpreter->debugger, breakpoint, format, LOG_PRINTF);
    if (error) {
        debugger_delete(interpreter->debugger, breakpoint);
        return error;
    }
    announce_breakpoint(interpreter, breakpoint);
    return NULL;
}

static struct error *set_watchpoint(struct interpreter *interpreter, const char *argument, int kind)
{
    note_new_breakpoint(interpreter, 0);

    // gdb's flag changes nothing, since what is in memory is always watched by its location.
    take_switch(&argument, "-l|-location");
    const char *condition;
    AUTO_FREE char *expression = split_condition(argument, &condition);
    if (!*expression)
        return error_new("Say what to watch.");

    const struct breakpoint *breakpoint;
    TRY(debugger_watch(interpreter->debugger, kind, expression, condition, &breakpoint));
    sink_print(interpreter->out, "%s %u: %s\n", breakpoint_title(breakpoint), breakpoint->number, expression);
    note_new_breakpoint(interpreter, breakpoint->number);
    return NULL;
}

static void print_caught_launches(const struct sink *out, const struct breakpoint *catchpoint)
{
    const char *edge = catchpoint->edge == AT_LAUNCH_END ? "the end of a launch" : "the launch";
    sink_print(out, "%s of %s", edge, *catchpoint->text ? catchpoint->text : "any kernel");
}

// Moves past the word "end", unless it can be the name of one of the program's kernels.
static enum launch_edge take_launch_edge(struct interpreter *interpreter, const char **argument)
{
    const char *rest = *argument;
    if (!take_switch(&rest, "end"))
        return AT_LAUNCH_START;

    bool names_other_kernel = *rest && !is_all_digits(rest);
    if (!names_other_kernel && debugger_has_kernel(interpreter->debugger, "end")) {
        sink_print(interpreter->out,
                   "A kernel is named \"end\". `catch launch end *` catches the end of any launch.\n");
        return AT_LAUNCH_START;
    }

    *argument = rest;
    return AT_LAUNCH_END;
}

// The argument is "[end] [KERNEL] [N]". With N, only that launch is caught.
static struct error *catch_launch(struct interpreter *interpreter, const char *argument, bool is_temporary)
{
    enum launch_edge edge = take_launch_edge(interpreter, &argument);
    const char *space = strrchr(argument, ' ');
    const char *last_word = space ? space + 1 : argument;
    bool is_counted = is_all_digits(last_word);
    unsigned long number = 1;
    size_t kernel_length = strlen(argument);
    if (is_counted) {
        number = strtoul(last_word, NULL, 10);
        kernel_length = space ? (size_t)(space - argument) : 0;
    }
    if (!number || number > UINT32_MAX)
        return error_new("Launches are counted from 1.");

    AUTO_FREE char *kernel = strndup(argument, kernel_length);
    bool stops_once = is_counted || is_temporary;
    const struct breakpoint *made = edge == AT_LAUNCH_END
                                        ? debugger_catch_launch_end(interpreter->debugger, kernel, stops_once)
                                        : debugger_catch_launch(interpreter->debugger, kernel, stops_once);
    struct breakpoint *catchpoint = debugger_find_breakpoint(interpreter->debugger, made->number);
    catchpoint->ignore_count = (unsigned)number - 1;
    note_new_breakpoint(interpreter, catchpoint->number);

    const struct sink *out = interpreter->out;
    sink_print(out, "Catchpoint %u at ", catchpoint->number);
    print_caught_launches(out, catchpoint);
    if (catchpoint->ignore_count)
        sink_print(out, ", after %u of them", catchpoint->ignore_count);
    sink_print(out, ".\n");
    if (catchpoint->why_pending)
        sink_print(out, "%s\n", catchpoint->why_pending);
    return NULL;
}

static struct error *catch_on_host(struct interpreter *interpreter, const char *event, bool is_temporary)
{
    const struct breakpoint *catchpoint;
    TRY(debugger_catch_on_host(interpreter->debugger, event, is_temporary, &catchpoint));
    sink_print(interpreter->out, "Breakpoint %u: %s\n", catchpoint->number, catchpoint->text);
    note_new_breakpoint(interpreter, catchpoint->number);
    return NULL;
}

static struct error *catch_event(struct interpreter *interpreter, const char *argument, int is_temporary)
{
    static const char host_events[] = "throw|rethrow|catch|syscall|signal|fork|vfork|exec|load|unload";
    note_new_breakpoint(interpreter, 0);
    if (take_word(&argument, "launch"))
        return catch_launch(interpreter, argument, is_temporary);
    if (word_index(host_events, argument, command_word_length(argument)) >= 0)
        return catch_on_host(interpreter, argument, is_temporary);

    if (string_equal(argument, "nan") && !is_temporary) {
        sink_print(interpreter->out,
                   "Kernels stop where a NaN or an infinity is first made. `set check nan off` undoes this.\n");
        return set_check(interpreter, "nan on");
    }

    enum error_kind kind = *argument ? ERROR_UNKNOWN_ARGUMENT : ERROR_OTHER;
    return error_of_kind(kind, "Say what to catch. \"help catch\" lists the choices.");
}

// Listing

static void print_what_column(const struct sink *out, const struct breakpoint *breakpoint)
{
    switch (breakpoint->kind) {
    case BREAK_AT_PLACE:
        if (breakpoint->why_pending)
            sink_print(out, "<pending> %s\n\t%s", breakpoint->text, breakpoint->why_pending);
        else
            print_breakpoint_sites(out, breakpoint);
        break;
    case BREAK_AT_LAUNCH:
        print_caught_launches(out, breakpoint);
        break;
    case BREAK_IN_GDB:
        sink_print(out, "%s", breakpoint->text);
        break;
    case BREAK_ON_CHANGE:
        sink_print(out, "watch %s", breakpoint->text);
        break;
    case BREAK_ON_READ:
        sink_print(out, "rwatch %s", breakpoint->text);
        break;
    case BREAK_ON_ACCESS:
        sink_print(out, "awatch %s", breakpoint->text);
        break;
    }
}

static void print_breakpoint_row(struct interpreter *interpreter, struct breakpoint *breakpoint, const void *context)
{
    const struct sink *out = interpreter->out;
    const char *disposition = breakpoint->temporary ? "del" : "keep";
    sink_print(out, "%-4u %-4s %-3s ", breakpoint->number, disposition, breakpoint->enabled ? "y" : "n");
    print_what_column(out, breakpoint);
    sink_print(out, "\n");

    if (breakpoint->log)
        sink_print(out, "\tprint %s\n", breakpoint->log_text);
    if (breakpoint->condition)
        sink_print(out, "\tstop only if %s\n", breakpoint->condition);
    if (breakpoint->hits)
        sink_print(out, "\tbreakpoint already hit %u time%s\n", breakpoint->hits, plural(breakpoint->hits, "s"));
    if (breakpoint->ignore_count)
        sink_print(out, "\tignore next %u hits\n", breakpoint->ignore_count);

    const char *actions = actions_of(interpreter, breakpoint->number);
    AUTO_TEXT struct text indented = {0};
    add_indented(actions ? actions : "", "        ", &indented);
    sink_print(out, "%s", text_string(&indented));
}

static struct error *info_breakpoints(struct interpreter *interpreter, const char *argument, int variant)
{
    size_t count;
    struct breakpoint *const *breakpoints = debugger_breakpoints(interpreter->debugger, &count);
    sink_print(interpreter->out, "%s\n", count ? "Num  Disp Enb What" : "No breakpoints.");
    if (*argument)
        return visit_breakpoints(interpreter, argument, print_breakpoint_row, NULL);

    for (size_t i = 0; i < count; i++)
        print_breakpoint_row(interpreter, breakpoints[i], NULL);
    return NULL;
}

const struct command breakpoint_commands[] = {
    {"break", "b|br", .run = set_breakpoint, .variant = false, .completion = COMPLETE_PLACE,
     .syntax = "[PLACE] [if CONDITION]",
     .help = "Stop at a line or function, in device or host code.\n"
             "PLACE is FILE:LINE, LINE or FUNCTION; a bare name matches every overload and template instance.\n"
             "In a device function's name, * stands for any text, as in triton_poi_*.\n"
             "It stops once for each warp in which a thread meets the condition, such as\n"
             "`blockIdx.x == 2 && sum < 0` or `@threadIdx(5,0,0)`.\n"
             "In a Triton kernel it stops once for each program instance, as in `row == 3 and tl.program_id(1) > 0`."},
    {"tbreak", .run = set_breakpoint, .variant = true, .completion = COMPLETE_PLACE, .syntax = "[PLACE] [if CONDITION]",
     .help = "As break, but stop only once."},
    {"rbreak", .run = break_at_matches, .completion = COMPLETE_PLACE, .gives_way = true, .syntax = "[FILE:]PATTERN",
     .help = "Stop at each function of your own source whose name matches a regular expression."},
    {"hbreak", .run = set_breakpoint, .variant = false, .completion = COMPLETE_PLACE, .gives_way = true,
     .syntax = "[PLACE] [if CONDITION]", .help = "The same as break."},
    {"thbreak", .run = set_breakpoint, .variant = true, .completion = COMPLETE_PLACE, .gives_way = true,
     .syntax = "[PLACE] [if CONDITION]", .help = "The same as tbreak."},
    {"dprintf", .run = set_dprintf, .completion = COMPLETE_PLACE,
     .syntax = "PLACE [if CONDITION], \"FORMAT\", ARGUMENTS",
     .help = "Print for each thread that reaches a place, without stopping.\n"
             "The format is printf's, and %V shows any value as print does."},
    {"watch", "wa", .run = set_watchpoint, .variant = BREAK_ON_CHANGE, .completion = COMPLETE_EXPRESSION,
     .syntax = "EXPRESSION [if CONDITION]",
     .help = "Stop when a value changes.\n"
             "Memory is watched at its present address, whichever thread writes it. Anything else is watched in the\n"
             "thread in focus. The condition is tested in the thread that made the change, and may use $old and $new."},
    {"rwatch", .run = set_watchpoint, .variant = BREAK_ON_READ, .completion = COMPLETE_EXPRESSION,
     .syntax = "EXPRESSION [if CONDITION]", .help = "Stop when memory is read."},
    {"awatch", .run = set_watchpoint, .variant = BREAK_ON_ACCESS, .completion = COMPLETE_EXPRESSION,
     .syntax = "EXPRESSION [if CONDITION]", .help = "Stop when memory is read or written."},
    {"catch", .run = catch_event, .completion = COMPLETE_PLACE, .syntax = "launch [end] [KERNEL] [N] | nan | EVENT",
     .help = "Stop at a launch, where a NaN is made, or at an event in host code.\n"
             "EVENT is one of gdb's: throw, rethrow, catch, syscall, signal, fork, vfork, exec, load or unload.\n"
             "`catch launch` stops at the first line of every launch, of one kernel's, or only of the Nth from now.\n"
             "`catch launch end` stops when such a launch has finished. For a kernel that is named end, write ::end."},
    {"tcatch", .run = catch_event, .variant = true, .completion = COMPLETE_PLACE, .gives_way = true,
     .syntax = "launch [end] [KERNEL] | EVENT", .help = "As catch, but stop only once."},
    {0},
};

const struct command breakpoint_info_commands[] = {
    {"breakpoints", "b|watchpoints", .run = info_breakpoints, .help = "The breakpoints, and why any is pending."},
    {0},
};
