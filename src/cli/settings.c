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
    if (history.now)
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

static const struct {
    const char *name;
    struct error *(*change)(struct cli *cli, const char *text);
} settings[] = {
    {"args", parse_program_arguments},
    {"var", assign},
    {"variable", assign},
    {"history-budget", set_history_budget},
    {"cuda break_on_launch", set_break_on_launch},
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
    return error_new("There is no setting \"%s\". \"help set\" lists them.", argument);
}
