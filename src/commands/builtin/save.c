// `save breakpoints`, which writes the commands that would make them again.
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/files.h"
#include "commands/state.h"
#include "debugger/breakpoints/logs.h"
#include "debugger/session.h"

// A place may have been typed as a bare line, or relative to a stop, so it is written in full.
static void add_place(const struct place_name *place, struct text *script)
{
    if (place->address) {
        text_format(script, "*0x%lx", place->address);
        return;
    }

    if (place->file)
        text_format(script, strpbrk(place->file, " :,") ? "'%s':" : "%s:", place->file);
    if (place->function)
        text_add(script, place->function);
    else
        text_format(script, "%u", place->line);
}

static void add_place_command(const struct breakpoint *breakpoint, struct text *line)
{
    if (breakpoint->log)
        text_add(line, "dprintf ");
    else
        text_add(line, breakpoint->temporary ? "tbreak " : "break ");
    add_place(&breakpoint->place, line);

    if (breakpoint->log) {
        text_add(line, ", ");
        log_write_as_printf(breakpoint->log, line);
    }
}

static void add_making_command(const struct breakpoint *breakpoint, struct text *line)
{
    switch (breakpoint->kind) {
    case BREAK_AT_PLACE:
        add_place_command(breakpoint, line);
        break;
    case BREAK_AT_LAUNCH:
        text_format(line, "%s launch ", breakpoint->temporary ? "tcatch" : "catch");
        text_format(line, "%s%s", breakpoint->edge == AT_LAUNCH_END ? "end " : "", breakpoint->text);
        break;
    case BREAK_IN_GDB:
        text_add(line, breakpoint->text);
        break;
    case BREAK_ON_CHANGE:
        text_format(line, "watch %s", breakpoint->text);
        break;
    case BREAK_ON_READ:
        text_format(line, "rwatch %s", breakpoint->text);
        break;
    case BREAK_ON_ACCESS:
        text_format(line, "awatch %s", breakpoint->text);
        break;
    }
}

static struct error *add_breakpoint(const struct breakpoint *breakpoint, const char *actions, struct text *script)
{
    // A file's name comes from the program, and a line break in it would start a command of its own.
    AUTO_TEXT struct text command = {0};
    add_making_command(breakpoint, &command);
    const char *condition = breakpoint->condition;
    if (strpbrk(text_string(&command), "\r\n") || (condition && strpbrk(condition, "\r\n")))
        return error_new("Breakpoint %u is not saved, because it has a line break in it.", breakpoint->number);

    text_format(script, "%s\n", text_string(&command));
    if (condition)
        text_format(script, "condition $bpnum %s\n", condition);
    if (breakpoint->ignore_count)
        text_format(script, "ignore $bpnum %u\n", breakpoint->ignore_count);
    if (actions) {
        text_add(script, "commands\n");
        add_indented(actions, "  ", script);
        text_add(script, "end\n");
    }
    if (!breakpoint->enabled)
        text_add(script, "disable $bpnum\n");
    return NULL;
}

static bool is_watchpoint(const struct breakpoint *breakpoint)
{
    return breakpoint->kind == BREAK_ON_CHANGE || breakpoint->kind == BREAK_ON_READ ||
           breakpoint->kind == BREAK_ON_ACCESS;
}

// Gives whether there is a watchpoint among them.
static bool add_breakpoints(struct interpreter *interpreter, struct text *script)
{
    size_t count;
    struct breakpoint *const *breakpoints = debugger_breakpoints(interpreter->debugger, &count);
    bool has_watchpoint = false;
    for (size_t i = 0; i < count; i++) {
        const char *actions = actions_of(interpreter, breakpoints[i]->number);
        report_error(interpreter, add_breakpoint(breakpoints[i], actions, script));
        has_watchpoint |= is_watchpoint(breakpoints[i]);
    }

    if (debugger_checks(interpreter->debugger) & CHECK_OF(FINDING_NAN))
        text_add(script, "catch nan\n");
    return has_watchpoint;
}

static struct error *save(struct interpreter *interpreter, const char *argument, int variant)
{
    if (!take_abbreviation(&argument, "breakpoints"))
        return error_of_kind(ERROR_UNKNOWN_ARGUMENT, "Write `save breakpoints FILE`.");

    AUTO_ARENA struct arena arena = {0};
    const char *path;
    TRY(take_last_path(argument, &arena, &path));

    AUTO_TEXT struct text script = {0};
    bool has_watchpoint = add_breakpoints(interpreter, &script);
    if (!script.length)
        return error_new("There are no breakpoints to save.");

    FILE *file;
    TRY(file_open(path, "we", &file));
    fputs(text_string(&script), file);
    TRY(file_finish(file, path));

    sink_print(interpreter->out, "Saved to file '%s'.\n", path);
    if (has_watchpoint)
        sink_print(interpreter->out, "A watchpoint is saved as its expression, so `source` the file at a stop where "
                                     "that means the same.\n");
    return NULL;
}

const struct command save_commands[] = {
    {"save", .run = save, .gives_way = true, .syntax = "breakpoints FILE",
     .help = "Write the breakpoints to a file, from which `source` makes them again."},
    {0},
};
