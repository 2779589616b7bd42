// Keeps the breakpoints' commands, and runs those of each stop.
#include "commands/actions.h"

#include <sys/wait.h>

#include "commands/state.h"
#include "commands/wording/stops.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/convenience.h"
#include "debugger/session.h"

static const char silent_line[] = "silent\n";

const char *actions_of(const struct interpreter *interpreter, unsigned number)
{
    VEC_EACH(actions, interpreter->actions)
        if (actions->number == number)
            return actions->body;
    return NULL;
}

void set_actions(struct interpreter *interpreter, unsigned number, const char *body)
{
    for (size_t i = interpreter->actions.count; i-- > 0;) {
        struct breakpoint_actions *actions = &interpreter->actions.items[i];
        if (actions->number == number) {
            free(actions->body);
            VEC_REMOVE(interpreter->actions, i);
        }
    }
    if (*body)
        VEC_PUSH(interpreter->actions, {number, copy_string(body)});
}

void release_actions(struct interpreter *interpreter)
{
    VEC_EACH(actions, interpreter->actions)
        free(actions->body);
    VEC_FREE(interpreter->actions);
    text_release(&interpreter->due_actions);
}

// Stops

void pass_stop(struct interpreter *interpreter)
{
    size_t count;
    struct breakpoint *const *breakpoints = debugger_breakpoints(interpreter->debugger, &count);
    for (size_t i = 0; i < count; i++)
        breakpoints[i]->has_new_hit = false;
    interpreter->due_actions.length = 0;
}

// Appends a breakpoint's commands. Gives whether they ask for silence.
static bool add_actions(const struct interpreter *interpreter, unsigned number, struct text *due)
{
    const char *body = actions_of(interpreter, number);
    if (!body)
        return false;

    bool is_silent = starts_with(body, silent_line);
    text_add(due, is_silent ? body + strlen(silent_line) : body);
    return is_silent;
}

static bool is_hit(const struct stop *stop)
{
    return stop->kind == STOP_BREAKPOINT || stop->kind == STOP_WATCHPOINT || stop->kind == STOP_LAUNCH ||
           stop->kind == STOP_LAUNCH_END;
}

static bool has_stopped(const struct breakpoint *breakpoint)
{
    return breakpoint->has_new_hit && !breakpoint->log;
}

// A stop names only one of the breakpoints that were hit, and that one may have been deleted. As in gdb, their commands
// come in the order of their numbers. Gives whether all of them are silent.
static bool gather_actions(const struct interpreter *interpreter, const struct stop *stop, struct text *due)
{
    size_t count;
    struct breakpoint *const *breakpoints = debugger_breakpoints(interpreter->debugger, &count);
    bool is_silent = true;
    for (size_t i = 0; i < count; i++)
        if (has_stopped(breakpoints[i]) && breakpoints[i]->number < stop->breakpoint)
            is_silent &= add_actions(interpreter, breakpoints[i]->number, due);

    is_silent &= add_actions(interpreter, stop->breakpoint, due);
    for (size_t i = 0; i < count; i++)
        if (has_stopped(breakpoints[i]) && breakpoints[i]->number > stop->breakpoint)
            is_silent &= add_actions(interpreter, breakpoints[i]->number, due);
    return is_silent;
}

static void set_variables(struct debugger *debugger, const struct stop *stop)
{
    if (is_hit(stop))
        debugger_set_integer(debugger, "$_hit_bpnum", (int)stop->breakpoint);
    if (stop->kind != STOP_EXITED)
        return;

    debugger_set_variable(debugger, "$_exitcode", NULL, NULL);
    debugger_set_variable(debugger, "$_exitsignal", NULL, NULL);
    if (WIFSIGNALED(stop->wait_status))
        debugger_set_integer(debugger, "$_exitsignal", WTERMSIG(stop->wait_status));
    else
        debugger_set_integer(debugger, "$_exitcode", WEXITSTATUS(stop->wait_status));
}

// Gives whether the stop is to be shown.
static bool react_to_stop(struct interpreter *interpreter, const struct stop *stop)
{
    struct debugger *debugger = interpreter->debugger;
    AUTO_TEXT struct text due = {0};

    // A condition that could not be tested is always reported.
    bool is_silent = is_hit(stop) && gather_actions(interpreter, stop, &due) && !stop->message;
    pass_stop(interpreter);
    set_variables(debugger, stop);
    interpreter->list.next.file = NULL;

    // If the hook moves or ends the program, this stop is a thing of the past.
    interpreter->stops_shown++;
    unsigned stops = interpreter->stops_shown;
    bool was_running = debugger_is_running(debugger);
    run_hook(interpreter, "hook-", "stop");
    if (interpreter->stops_shown != stops || debugger_is_running(debugger) != was_running)
        return false;

    text_add(&interpreter->due_actions, text_string(&due));
    return !is_silent;
}

void announce_stop(struct interpreter *interpreter, const struct stop *stop, enum motion motion)
{
    bool has_moved = stop->kind != STOP_ORIGIN_ELSEWHERE;
    if (!has_moved || react_to_stop(interpreter, stop))
        print_stop(interpreter, stop, motion);
}

void note_stop(struct interpreter *interpreter, const struct stop *stop)
{
    react_to_stop(interpreter, stop);
}

// Gives false if a command failed.
static bool run_one_stops_actions(struct interpreter *interpreter)
{
    AUTO_ARENA struct arena arena = {0};
    struct statement_list list = split_body(interpreter, text_string(&interpreter->due_actions), &arena);
    interpreter->due_actions.length = 0;

    unsigned stops = interpreter->stops_shown;
    for (size_t i = 0; i < list.count && interpreter->stops_shown == stops; i++)
        if (!run_statements(interpreter, (struct statement_list){&list.items[i], 1}))
            return false;
    return true;
}

void run_due_actions(struct interpreter *interpreter)
{
    struct script_context outer = interpreter->script;
    if (outer.defers_actions)
        return;

    interpreter->script.arguments = NULL;
    interpreter->script.is_in_loop = false;
    interpreter->script.defers_actions = true;
    while (interpreter->due_actions.length) {
        struct error *interrupt = check_script_interrupt(interpreter);
        bool goes_on = !interrupt && run_one_stops_actions(interpreter);
        report_error(interpreter, interrupt);
        if (!goes_on)
            interpreter->due_actions.length = 0;
    }
    interpreter->script = outer;
}
