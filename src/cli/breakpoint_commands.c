// Commands that set and change breakpoints.
#include <ctype.h>

#include "cli/cli.h"

static void print_sites(const struct breakpoint *breakpoint)
{
    const struct site *site = breakpoint->sites.items;
    struct source_position position = breakpoint->sites.count ? site->position : breakpoint->host.position;
    if (position.file) {
        print_position(stdout, position);
        fputs(" in ", stdout);
    }
    if (breakpoint->sites.count)
        say(stdout, STYLE_FUNCTION, "%s", site->scope.routine->name);
    else
        say(stdout, STYLE_PLAIN, "%s%shost code", position.file ? "" : breakpoint->text, position.file ? "" : " in ");
    if (breakpoint->sites.count > 1)
        printf(" (%zu locations)", breakpoint->sites.count);
    if (breakpoint->sites.count && breakpoint->host.exists)
        fputs(", in both device and host code", stdout);
}

static const char *title_of(const struct breakpoint *breakpoint)
{
    static const char *const titles[] = {NULL,         "Catchpoint",      "Breakpoint",
                                         "Watchpoint", "Read watchpoint", "Access watchpoint"};
    if (breakpoint->kind != BREAK_AT_PLACE || breakpoint->log)
        return breakpoint->log ? "Dprintf" : titles[breakpoint->kind];
    return breakpoint->temporary ? "Temporary breakpoint" : "Breakpoint";
}

void print_binding(void *context, const struct breakpoint *breakpoint)
{
    printf("%s %u at ", title_of(breakpoint), breakpoint->number);
    print_sites(breakpoint);
    puts(".");
    unsigned line = breakpoint->sites.count ? breakpoint->sites.items->position.line : breakpoint->host.position.line;
    if (breakpoint->place.line && line != breakpoint->place.line)
        printf("Line %u has no code of its own, so it is at the next line of the same function that has.\n",
               breakpoint->place.line);
    fflush(stdout);
}

void print_unbound_breakpoints(struct cli *cli)
{
    size_t count;
    struct breakpoint *const *breakpoints = debugger_breakpoints(cli->debugger, &count);
    for (size_t i = 0; i < count; i++)
        if (breakpoints[i]->why_pending)
            say(stdout, STYLE_PLAIN, "%s %u (%s) never bound. %s\n", title_of(breakpoints[i]), breakpoints[i]->number,
                breakpoints[i]->text, breakpoints[i]->why_pending);
}

static const char *find_condition(const char *text)
{
    for (const char *at = text; (at = strstr(at, "if")); at += 2)
        if ((at == text || isspace((unsigned char)at[-1])) && (!at[2] || isspace((unsigned char)at[2]) || at[2] == '('))
            return at;
    return NULL;
}

// Gives what comes before the condition. The caller frees it.
static char *split_condition(const char *text, const char **condition)
{
    *condition = find_condition(text);
    size_t length = *condition ? (size_t)(*condition - text) : strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    *condition = *condition ? skip_spaces(*condition + 2) : NULL;
    return strndup(text, length);
}

static void print_new_breakpoint(struct cli *cli, const struct breakpoint *breakpoint)
{
    if (breakpoint->why_pending)
        say(stdout, STYLE_PLAIN, "%s %u (%s) is pending: it binds if such code is loaded. %s\n", title_of(breakpoint),
            breakpoint->number, breakpoint->text, breakpoint->why_pending);
    else
        print_binding(cli, breakpoint);
}

static struct error *set_breakpoint(struct cli *cli, const char *argument, int temporary)
{
    const char *condition;
    AUTO_FREE char *place = split_condition(argument, &condition);
    const struct breakpoint *breakpoint;
    TRY(debugger_break(cli->debugger, place, condition, temporary, &breakpoint));
    print_new_breakpoint(cli, breakpoint);
    return NULL;
}

static struct error *set_dprintf(struct cli *cli, const char *argument, int which)
{
    const char *format = strchr(argument, '"'), *comma = format ? memrchr(argument, ',', format - argument) : NULL;
    if (!comma)
        return error_new("Write a place, a format and its arguments, as in: dprintf a.cu:7, \"i is %%d\\n\", i");
    const char *condition;
    AUTO_FREE char *before = strndup(argument, (size_t)(comma - argument));
    AUTO_FREE char *place = split_condition(before, &condition);
    const struct breakpoint *made;
    TRY(debugger_break(cli->debugger, place, condition, false, &made));
    struct breakpoint *breakpoint = debugger_find_breakpoint(cli->debugger, made->number);
    struct error *error = debugger_set_log(cli->debugger, breakpoint, format, LOG_PRINTF);
    if (error)
        debugger_delete(cli->debugger, breakpoint);
    else
        print_new_breakpoint(cli, breakpoint);
    return error;
}

static struct error *set_watchpoint(struct cli *cli, const char *argument, int kind)
{
    const char *condition;
    size_t first = strcspn(argument, " ");
    if (word_index("-l|-location", argument, first) >= 0) // What is in memory is always watched by its location.
        argument = skip_spaces(argument + first);
    AUTO_FREE char *expression = split_condition(argument, &condition);
    const struct breakpoint *breakpoint;
    TRY(*expression ? debugger_watch(cli->debugger, kind, expression, condition, &breakpoint)
                    : error_new("Say what to watch."));
    say(stdout, STYLE_PLAIN, "%s %u: %s\n", title_of(breakpoint), breakpoint->number, expression);
    return NULL;
}

static void print_launches(const struct breakpoint *breakpoint)
{
    say(stdout, STYLE_PLAIN, "the launch of %s", *breakpoint->text ? breakpoint->text : "any kernel");
}

static struct error *catch_launch(struct cli *cli, const char *argument)
{
    const char *last = strrchr(argument, ' ') ? strrchr(argument, ' ') + 1 : argument;
    bool is_counted = *last && !last[strspn(last, "0123456789")];
    unsigned long number = is_counted ? strtoul(last, NULL, 10) : 1;
    AUTO_FREE char *kernel =
        strndup(argument, is_counted ? (size_t)(last - argument) - (last != argument) : strlen(argument));
    if (!number || number > UINT32_MAX)
        return error_new("Launches are counted from 1.");
    struct breakpoint *breakpoint =
        debugger_find_breakpoint(cli->debugger, debugger_catch_launch(cli->debugger, kernel, is_counted)->number);
    breakpoint->ignore_count = (unsigned)number - 1;
    printf("Catchpoint %u at ", breakpoint->number);
    print_launches(breakpoint);
    printf(number > 1 ? ", after %u of them.\n" : ".\n", breakpoint->ignore_count);
    if (breakpoint->why_pending)
        say(stdout, STYLE_PLAIN, "%s\n", breakpoint->why_pending);
    return NULL;
}

static struct error *catch_event(struct cli *cli, const char *argument, int which)
{
    size_t length = command_word_length(argument);
    if (word_index("launch", argument, length) == 0)
        return catch_launch(cli, skip_spaces(argument + length));
    if (string_equal(argument, "nan")) {
        puts("Kernels stop where a NaN or an infinity is first made. `set check nan off` undoes this.");
        return set_check(cli, "nan on");
    }
    if (*argument && debugger_host_frame(cli->debugger))
        return pass_to_gdb(cli, "catch %s", argument);
    return error_new("Say what to catch. \"help catch\" lists the choices.");
}

static struct error *take_breakpoint(struct cli *cli, const char **text, struct breakpoint **breakpoint)
{
    char *end;
    unsigned long number = strtoul(*text, &end, 10);
    if (!isdigit((unsigned char)**text) || (*end && !isspace((unsigned char)*end)))
        return error_new("Give a breakpoint's number. \"info breakpoints\" lists them.");
    *text = skip_spaces(end);
    *breakpoint = debugger_find_breakpoint(cli->debugger, number);
    return *breakpoint ? NULL : error_new("No breakpoint number %lu.", number);
}

static struct error *set_condition(struct cli *cli, const char *argument, int which)
{
    struct breakpoint *breakpoint = NULL;
    TRY(take_breakpoint(cli, &argument, &breakpoint));
    TRY(debugger_set_condition(cli->debugger, breakpoint, *argument ? argument : NULL));
    if (!*argument)
        printf("Breakpoint %u is now unconditional.\n", breakpoint->number);
    return NULL;
}

static struct error *set_ignore_count(struct cli *cli, const char *argument, int which)
{
    struct breakpoint *breakpoint = NULL;
    unsigned long count;
    TRY(take_breakpoint(cli, &argument, &breakpoint));
    TRY(*argument ? parse_argument_count(argument, 0, &count) : error_new("Give the number of hits to ignore."));
    breakpoint->ignore_count = (unsigned)MIN(count, UINT32_MAX);
    printf("Will ignore the next %u hit%s of breakpoint %u.\n", breakpoint->ignore_count, count == 1 ? "" : "s",
           breakpoint->number);
    return NULL;
}

enum change { DELETE, ENABLE, DISABLE };

static void change(struct cli *cli, struct breakpoint *breakpoint, enum change what)
{
    if (what == DELETE)
        debugger_delete(cli->debugger, breakpoint);
    else
        debugger_enable(cli->debugger, breakpoint, what == ENABLE);
}

static struct error *change_breakpoints(struct cli *cli, const char *argument, int what)
{
    size_t count;
    struct breakpoint *const *breakpoints = debugger_breakpoints(cli->debugger, &count);
    while (!*argument && count)
        change(cli, breakpoints[--count], what);
    for (struct breakpoint *breakpoint = NULL; *argument; change(cli, breakpoint, what))
        TRY(take_breakpoint(cli, &argument, &breakpoint));
    return NULL;
}

struct error *info_breakpoints(struct cli *cli, const char *argument, int which)
{
    size_t count;
    struct breakpoint *const *breakpoints = debugger_breakpoints(cli->debugger, &count);
    puts(count ? "Num  Disp Enb What" : "No breakpoints.");
    for (size_t i = 0; i < count; i++) {
        const struct breakpoint *breakpoint = breakpoints[i];
        printf("%-4u %-4s %-3s ", breakpoint->number, breakpoint->temporary ? "del" : "keep",
               breakpoint->enabled ? "y" : "n");
        if (breakpoint->kind >= BREAK_ON_CHANGE)
            say(stdout, STYLE_PLAIN, "%s %s",
                (const char *[]){"watch", "rwatch", "awatch"}[breakpoint->kind - BREAK_ON_CHANGE], breakpoint->text);
        else if (breakpoint->kind == BREAK_IN_GDB)
            say(stdout, STYLE_PLAIN, "%s", breakpoint->text);
        else if (breakpoint->kind == BREAK_AT_LAUNCH)
            print_launches(breakpoint);
        else if (breakpoint->why_pending)
            say(stdout, STYLE_PLAIN, "<pending> %s\n\t%s", breakpoint->text, breakpoint->why_pending);
        else
            print_sites(breakpoint);
        puts("");
        if (breakpoint->log)
            say(stdout, STYLE_PLAIN, "\tprint %s\n", breakpoint->log_text);
        if (breakpoint->condition)
            say(stdout, STYLE_PLAIN, "\tstop only if %s\n", breakpoint->condition);
        if (breakpoint->hits)
            printf("\tbreakpoint already hit %u time%s\n", breakpoint->hits, breakpoint->hits == 1 ? "" : "s");
        if (breakpoint->ignore_count)
            printf("\tignore next %u hits\n", breakpoint->ignore_count);
    }
    return NULL;
}

const struct command breakpoint_commands[] = {
    {"break", "b|br", set_breakpoint, false, COMPLETE_PLACE, .syntax = "[PLACE] [if CONDITION]",
     .help = "Stop at a line or function, in device or host code.\n"
             "PLACE is FILE:LINE, LINE or FUNCTION; a bare name matches every overload and template instance.\n"
             "It stops once for each warp in which a thread meets the condition, such as\n"
             "`blockIdx.x == 2 && sum < 0` or `@threadIdx(5,0,0)`."},
    {"tbreak", "", set_breakpoint, true, COMPLETE_PLACE, .syntax = "[PLACE] [if CONDITION]",
     .help = "As break, but stop only once."},
    {"dprintf", "", set_dprintf, 0, COMPLETE_PLACE, .syntax = "PLACE [if CONDITION], \"FORMAT\", ARGUMENTS",
     .help = "Print for each thread that reaches a place, without stopping.\n"
             "The format is printf's, and %V shows any value as print does."},
    {"watch", "wa", set_watchpoint, BREAK_ON_CHANGE, COMPLETE_EXPRESSION, .syntax = "EXPRESSION [if CONDITION]",
     .help = "Stop when a value changes.\n"
             "Memory is watched at its present address, whichever thread writes it. Anything else is watched in the\n"
             "thread in focus. The condition is tested in the thread that made the change, and may use $old and $new."},
    {"rwatch", "", set_watchpoint, BREAK_ON_READ, COMPLETE_EXPRESSION, .syntax = "EXPRESSION [if CONDITION]",
     .help = "Stop when memory is read."},
    {"awatch", "", set_watchpoint, BREAK_ON_ACCESS, COMPLETE_EXPRESSION, .syntax = "EXPRESSION [if CONDITION]",
     .help = "Stop when memory is read or written."},
    {"catch", "", catch_event, 0, COMPLETE_PLACE, .syntax = "launch [KERNEL] [N] | nan",
     .help = "Stop at a launch, or where a NaN is made.\n"
             "`catch launch` stops at the first line of every launch, of one kernel's, or only of the Nth from now."},
    {"condition", "cond", set_condition, 0, COMPLETE_EXPRESSION, .syntax = "NUMBER [CONDITION]",
     .help = "Change or remove a breakpoint's condition."},
    {"ignore", "", set_ignore_count, .syntax = "NUMBER COUNT", .help = "Let a breakpoint's next hits pass."},
    {"delete", "d", change_breakpoints, DELETE, .syntax = "[NUMBER...]", .help = "Delete some breakpoints, or all."},
    {"enable", "en", change_breakpoints, ENABLE, .syntax = "[NUMBER...]", .help = "Enable some breakpoints, or all."},
    {"disable", "dis", change_breakpoints, DISABLE, .syntax = "[NUMBER...]",
     .help = "Disable some breakpoints, or all."},
    {0},
};
