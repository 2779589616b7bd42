// The `set` command.
#include <ctype.h>

#include "cli/cli.h"

static struct error *set_history_budget(struct cli *cli, const char *text)
{
    char *end;
    double size = strtod(text, &end);
    const char *unit = skip_spaces(end), *const units = "KMGT", *found = *unit ? strchr(units, toupper(*unit)) : NULL;
    size *= found ? (double)(UINT64_C(1) << 10 * (found - units + 1)) : 1;
    if (!isdigit((unsigned char)*text) || !(size < 0x1p60) ||
        (*unit && (!found || (unit[1] && word_index("B|iB|b", unit + 1, strlen(unit + 1)) < 0))))
        return error_new("Give a size, such as 512M or 4G.");
    debugger_set_history_budget(cli->debugger, (uint64_t)size);
    return NULL;
}

struct error *info_history(struct cli *cli, const char *argument, int which)
{
    struct history_status history = debugger_history_status(cli->debugger);
    printf("The budget is %.1f MiB, of which %.1f MiB is used.\n", (double)history.budget / 0x1p20,
           (double)history.bytes / 0x1p20);
    if (history.is_partial)
        printf("The launch is shared with the GPU, and can go back %s.\n",
               history.start ? "only part of the way" : "to its start");
    else if (history.now)
        printf("The launch has run %lu warp instructions, and can go back to %s%.0lu.\n", history.now,
               history.start ? "number " : "its start", history.start);
    if (history.start)
        puts("History starts again when a value is changed, a warp is frozen, a block is stepped or the kernel waits "
             "for the host,\nand loses its oldest part when the budget is spent.");
    return NULL;
}

static struct error *set_break_on_launch(struct cli *cli, const char *text)
{
    int choice = word_index("none|system|application|all", text, strlen(text));
    if (choice < 0)
        return error_new("The choices are application, all and none.");
    struct breakpoint *old = debugger_find_breakpoint(cli->debugger, cli->launch_breakpoint);
    if (old)
        debugger_delete(cli->debugger, old);
    cli->launch_breakpoint = choice >= 2 ? debugger_catch_launch(cli->debugger, "", false)->number : 0;
    return NULL;
}

static struct error *set_api_failures(struct cli *cli, const char *text)
{
    int choice = word_index("ignore|warn|stop|hide|stop_all|ignore_all", text, strlen(text));
    if (choice < 0)
        return error_new("The choices are ignore, warn and stop.");
    debugger_set_api_failures(cli->debugger, choice <= FAILURES_STOPPED_AT ? (enum api_failures)choice
                                             : starts_with(text, "stop")   ? FAILURES_STOPPED_AT
                                                                           : FAILURES_IGNORED);
    return NULL;
}

static void print_kinds(const char *title, uint32_t kinds)
{
    fputs(kinds ? title : "", stdout);
    EACH_LANE(kind, kinds)
        printf(" %s%s", finding_kind_names[kind], kinds >> kind >> 1 ? "," : ".\n");
}

struct error *set_check(struct cli *cli, const char *text)
{
    size_t length = strcspn(text, " \t");
    const char *rest = skip_spaces(text + length);
    int kind = finding_kind_named(text, length), on = word_index("off|on", rest, strlen(rest));
    if (on < 0 || (kind < 0 && word_index("all", text, length) < 0))
        return error_new("Write a kind or `all`, and then `on` or `off`. `info findings` lists the kinds.");
    uint32_t kinds = kind < 0 ? ALL_CHECKS : CHECK_OF(kind), before = debugger_checks(cli->debugger);
    debugger_set_checks(cli->debugger, on ? before | kinds : before & ~kinds);
    if (on)
        debugger_check_every_block(cli->debugger);
    if (on && debugger_is_running(cli->debugger))
        print_kinds("These may find nothing until the next launch or allocation:",
                    kinds & ~before &
                        (CHECK_OF(FINDING_RACE) | CHECK_OF(FINDING_BARRIER) | CHECK_OF(FINDING_UNINITIALIZED)));
    return NULL;
}

struct error *info_findings(struct cli *cli, const char *argument, int which)
{
    size_t count;
    const struct finding *const *findings = debugger_findings(cli->debugger, &count);
    for (size_t i = 0; i < count; i++)
        print_finding(stdout, debugger_executable(cli->debugger), findings[i]);
    puts(count ? "" : "Nothing has been found.");
    print_kinds("Checks that are on:", debugger_checks(cli->debugger));
    print_kinds("Checks that are off:", ALL_CHECKS & ~debugger_checks(cli->debugger));
    return NULL;
}

static const struct {
    const char *name;
    struct error *(*change)(struct cli *cli, const char *text);
} settings[] = {
    {"args", parse_program_arguments},
    {"var", assign},
    {"variable", assign},
    {"history-budget", set_history_budget},
    {"cuda break_on_launch", set_break_on_launch},
    {"cuda api_failures", set_api_failures},
    {"check", set_check},
};

struct error *change_setting(struct cli *cli, const char *argument, int which)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        size_t length = strlen(settings[i].name);
        if (starts_with(argument, settings[i].name) && (!argument[length] || isspace((unsigned char)argument[length])))
            return settings[i].change(cli, skip_spaces(argument + length));
    }
    // Scripts written for gdb ask for what is always so here.
    if (word_index("pagination off|confirm off|breakpoint pending on|width 0|height 0", argument, strlen(argument)) >=
        0)
        return NULL;
    if (strchr(argument, '=') && !starts_with(argument, "env"))
        return assign(cli, argument);
    if (debugger_host_frame(cli->debugger) && !starts_with(argument, "cuda"))
        return pass_to_gdb(cli, "set %s", argument);
    return error_new("There is no setting \"%s\". \"help set\" lists them.", argument);
}
