// Commands that set and change breakpoints.
#include <ctype.h>

#include "cli/cli.h"

static void print_sites(const struct breakpoint *breakpoint)
{
    const struct site *site = breakpoint->sites.items;
    if (site->position.file) {
        say(stdout, STYLE_FILE, "%s", base_name(site->position.file));
        printf(":%u in ", site->position.line);
    }
    say(stdout, STYLE_FUNCTION, "%s", site->scope.routine->name);
    if (breakpoint->sites.count > 1)
        printf(" (%zu locations)", breakpoint->sites.count);
}

static const char *title_of(const struct breakpoint *breakpoint)
{
    return breakpoint->temporary ? "Temporary breakpoint" : "Breakpoint";
}

void print_binding(void *context, const struct breakpoint *breakpoint)
{
    printf("%s %u at ", title_of(breakpoint), breakpoint->number);
    print_sites(breakpoint);
    puts(".");
    const struct site *site = breakpoint->sites.items;
    if (breakpoint->place.line && site->position.line != breakpoint->place.line)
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

static struct error *set_breakpoint(struct cli *cli, const char *argument, int temporary)
{
    const char *condition = find_condition(argument);
    size_t length = condition ? (size_t)(condition - argument) : strlen(argument);
    while (length && isspace((unsigned char)argument[length - 1]))
        length--;
    AUTO_FREE char *place = strndup(argument, length);
    const struct breakpoint *breakpoint;
    TRY(debugger_break(cli->debugger, place, condition ? skip_spaces(condition + 2) : NULL, temporary, &breakpoint));
    if (breakpoint->why_pending)
        say(stdout, STYLE_PLAIN, "%s %u (%s) is pending: it binds if such code is loaded. %s\n", title_of(breakpoint),
            breakpoint->number, place, breakpoint->why_pending);
    else
        print_binding(cli, breakpoint);
    return NULL;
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
        if (breakpoint->why_pending)
            say(stdout, STYLE_PLAIN, "<pending> %s\n\t%s", breakpoint->text, breakpoint->why_pending);
        else
            print_sites(breakpoint);
        puts("");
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
     .help = "Stop at a line or function of device code.\n"
             "PLACE is FILE:LINE, LINE or FUNCTION; a bare name matches every overload and template instance.\n"
             "It stops once for each warp in which a thread meets the condition, such as\n"
             "`blockIdx.x == 2 && sum < 0` or `@threadIdx(5,0,0)`."},
    {"tbreak", "", set_breakpoint, true, COMPLETE_PLACE, .syntax = "[PLACE] [if CONDITION]",
     .help = "As break, but stop only once."},
    {"condition", "", set_condition, 0, COMPLETE_EXPRESSION, .syntax = "NUMBER [CONDITION]",
     .help = "Change or remove a breakpoint's condition."},
    {"ignore", "", set_ignore_count, .syntax = "NUMBER COUNT", .help = "Let a breakpoint's next hits pass."},
    {"delete", "d", change_breakpoints, DELETE, .syntax = "[NUMBER...]", .help = "Delete some breakpoints, or all."},
    {"enable", "en", change_breakpoints, ENABLE, .syntax = "[NUMBER...]", .help = "Enable some breakpoints, or all."},
    {"disable", "dis", change_breakpoints, DISABLE, .syntax = "[NUMBER...]",
     .help = "Disable some breakpoints, or all."},
    {0},
};
