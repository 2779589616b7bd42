// How each kind of stop is worded.
#include "commands/wording/stops.h"

#include <sys/wait.h>

#include "commands/state.h"
#include "commands/wording/accesses.h"
#include "commands/wording/breakpoints.h"
#include "commands/wording/displays.h"
#include "commands/wording/dumps.h"
#include "commands/wording/findings.h"
#include "commands/wording/frames.h"
#include "commands/wording/source.h"
#include "commands/wording/threads.h"
#include "debugger/motion/history.h"
#include "debugger/motion/travel.h"
#include "debugger/session.h"
#include "debugger/stack.h"
#include "debugger/value.h"
#include "debugger/windows.h"
#include "symbols/names.h"

// Where the program is

// A thread that has finished is still in focus, though it has no frame.
static bool has_thread(struct debugger *debugger)
{
    struct focus focus;
    struct error *no_focus = debugger_focus(debugger, &focus);
    bool has_focus = !no_focus;
    error_free(no_focus);
    return has_focus || frame_selected(debugger).side != FRAME_ABSENT;
}

static void print_thread(struct interpreter *interpreter)
{
    struct frame frame = frame_selected(interpreter->debugger);
    if (frame.side == FRAME_PYTHON) {
        sink_print(interpreter->out, "Python");
        return;
    }
    if (frame.side == FRAME_HOST) {
        // A thread has a number only if gdb has given it one.
        if (frame.host_thread)
            sink_print(interpreter->out, "host thread %u", frame.host_thread);
        else
            sink_print(interpreter->out, "host code");
        return;
    }

    if (debugger_dump(interpreter->debugger)) {
        print_dump_thread(interpreter->out, debugger_dump(interpreter->debugger));
        return;
    }

    struct focus focus = {0};
    error_free(debugger_focus(interpreter->debugger, &focus));
    print_focus_position(interpreter->out, &focus);
}

static void print_selected_frame(struct interpreter *interpreter)
{
    struct frame frame = frame_selected(interpreter->debugger);
    if (frame.side == FRAME_ABSENT)
        sink_print(interpreter->out, "which has finished.\n");
    else
        print_frame(interpreter->out, &frame);
}

// Writes the thread, its frame and its line, after the words that lead up to them.
static void print_location(struct interpreter *interpreter, const char *lead)
{
    sink_print(interpreter->out, "%s", lead);
    print_thread(interpreter);
    sink_print(interpreter->out, ", ");
    print_selected_frame(interpreter);
    print_current_line(interpreter, false);
}

static void print_stopped_in(struct interpreter *interpreter)
{
    print_location(interpreter, "Stopped in ");
}

// The kinds of stop

static void print_untested_condition(const struct sink *out, const struct stop *stop)
{
    if (stop->message)
        sink_print_styled(out, STYLE_ALARM, "The condition of breakpoint %u could not be tested. %s\n",
                          stop->breakpoint, stop->message);
}

static void print_breakpoint_hit(struct interpreter *interpreter, const struct stop *stop)
{
    const struct sink *out = interpreter->out;
    print_untested_condition(out, stop);
    sink_print(out, "\n%s %u", stop->temporary ? "Temporary breakpoint" : "Breakpoint", stop->breakpoint);
    print_location(interpreter, ", ");

    struct frame caller;
    if (stack_find_caller_with_source(interpreter->debugger, &caller)) {
        sink_print(out, "Called from ");
        print_frame(out, &caller);
        print_source_line(interpreter, caller.position);
    }
}

static void print_access(const struct sink *out, const struct stop *stop)
{
    const struct watch_report *watch = &stop->watch;
    sink_print_styled(out, STYLE_VARIABLE, "%s", watch->name);
    if (!watch->after) {
        sink_print(out, " has not changed since this call.\n");
        return;
    }

    bool is_write = watch->before != NULL;
    sink_print(out, " %s %s", stop->backwards ? "is about to be" : "was", is_write ? "written" : "read");
    if (watch->position.file) {
        sink_print(out, " at ");
        print_position(out, watch->position);
    }

    if (is_write)
        sink_print(out, ".\nOld value = %s\nNew value = %s\n", watch->before, watch->after);
    else
        sink_print(out, ".\nValue = %s\n", watch->after);
}

// A step says only what has changed: the thread, the function, or just the line.
static void print_step(struct interpreter *interpreter, const struct stop *stop, enum motion motion)
{
    if (stop->new_thread && !stop->on_host) {
        print_location(interpreter, "Now in ");
        return;
    }

    if (stop->new_routine || motion == MOTION_ADVANCE)
        print_selected_frame(interpreter);
    print_current_line(interpreter, motion_is_by_instruction(motion));
}

static bool is_in_program_instance(const struct debugger *debugger)
{
    struct focus focus = {0};
    error_free(debugger_focus(debugger, &focus));
    return focus.is_program;
}

static void print_finished(struct interpreter *interpreter)
{
    sink_print(interpreter->out,
               "The %s finished: ", is_in_program_instance(interpreter->debugger) ? "instance" : "thread");
    print_thread(interpreter);
    sink_print(interpreter->out, ". The kernel is still stopped.\n");
}

static void print_fault(struct interpreter *interpreter, const struct stop *stop)
{
    const struct sink *out = interpreter->out;
    sink_print(out, "\n");
    if (stop->finding) {
        print_finding(out, debugger_executable(interpreter->debugger), stop->finding);
    } else {
        sink_print_styled(out, STYLE_ALARM, "%s.\n", stop->message);
        if (stop->launch_site)
            sink_print(out, "The kernel was launched at %s.\n", stop->launch_site);
    }

    if (has_thread(interpreter->debugger))
        print_stopped_in(interpreter);
    if (debugger_dump(interpreter->debugger))
        print_dump_remarks(out, debugger_dump(interpreter->debugger));
    if (stop->finding && !stop->is_fatal)
        sink_print_styled(out, STYLE_QUIET, "(It can go on from here. `set check %s off` stops looking for these.)\n",
                          finding_kind_names[stop->finding->kind]);
}

static const char *why_history_ends(const struct debugger *debugger, enum motion motion)
{
    if (debugger_history_status(debugger).start)
        return "it starts partway through this launch (see `info history`)";
    if (motion_continues_back(motion))
        return "this is the start of the launch";
    if (is_in_program_instance(debugger))
        return "this instance has no earlier line";
    return "this thread has no earlier line";
}

static void print_exit(const struct sink *out, const struct debugger *debugger, int wait_status)
{
    const char *advice = advice_on_windows_crash(debugger, wait_status);
    if (advice)
        sink_print(out, "%s\n", advice);

    if (WIFSIGNALED(wait_status))
        sink_print_styled(out, STYLE_ALARM, "[The program was ended by signal %d, %s]\n", WTERMSIG(wait_status),
                          strsignal(WTERMSIG(wait_status)));
    else if (WEXITSTATUS(wait_status))
        sink_print(out, "[The program exited with status %d]\n", WEXITSTATUS(wait_status));
    else
        sink_print(out, "[The program exited normally]\n");
}

static void print_cause(struct interpreter *interpreter, const struct stop *stop, enum motion motion)
{
    const struct sink *out = interpreter->out;
    switch (stop->kind) {
    case STOP_BREAKPOINT:
        print_breakpoint_hit(interpreter, stop);
        break;
    case STOP_LAUNCH:
        sink_print(out, "\nCatchpoint %u (kernel launch)", stop->breakpoint);
        print_location(interpreter, ", ");
        break;
    case STOP_LAUNCH_END:
        sink_print(out, "\nCatchpoint %u (end of launch %lu)", stop->breakpoint, stop->launch_number);
        print_location(interpreter, ", ");
        break;
    case STOP_WATCHPOINT:
        print_untested_condition(out, stop);
        sink_print(out, "\nWatchpoint %u: ", stop->breakpoint);
        print_access(out, stop);
        print_stopped_in(interpreter);
        break;
    case STOP_WATCH_ENDED:
        sink_print(out, "\nWatchpoint %u is deleted, because its variable is out of scope.\n", stop->breakpoint);
        print_stopped_in(interpreter);
        break;
    case STOP_ORIGIN:
        if (stop->message)
            sink_print(out, "%s\n", stop->message);
        print_access(out, stop);
        print_stopped_in(interpreter);
        break;
    case STOP_ORIGIN_ELSEWHERE:
        sink_print(out, "%s\n", stop->message);
        break;
    case STOP_STEPPED:
        print_step(interpreter, stop, motion);
        break;
    case STOP_THREAD_FINISHED:
        print_finished(interpreter);
        break;
    case STOP_FAULT:
        print_fault(interpreter, stop);
        break;
    case STOP_SIGNAL:
        sink_print_styled(out, STYLE_ALARM, "\nThe program received signal %s.\n", stop->message);
        print_stopped_in(interpreter);
        break;
    case STOP_FROZEN:
        sink_print(out, "\nOnly frozen warps can go on. `thaw` lets them.\n");
        print_stopped_in(interpreter);
        break;
    case STOP_HISTORY_START:
        sink_print(out, "\nNo more reverse-execution history: %s.\n", why_history_ends(interpreter->debugger, motion));
        if (stop->is_at_launch_start && debugger_has_earlier_launch(interpreter->debugger))
            sink_print_styled(out, STYLE_QUIET, "(Another `reverse-continue` goes into the launch before.)\n");
        else if (stop->is_at_launch_start && debugger_past_launch(interpreter->debugger))
            sink_print_styled(out, STYLE_QUIET, "(No earlier launch can be entered.)\n");
        print_stopped_in(interpreter);
        break;
    case STOP_ARRIVED:
        print_stopped_in(interpreter);
        break;
    case STOP_PRESENT:
        sink_print(out, "\nBack in the present.\n");
        if (stop->on_host || has_thread(interpreter->debugger))
            print_stopped_in(interpreter);
        break;
    case STOP_INTERRUPTED:
        print_location(interpreter, "\nInterrupted, ");
        break;
    case STOP_INTERRUPTED_ON_HOST:
        sink_print(out, "\nInterrupted in host code, %s.\n", stop->message ? stop->message : "with no kernel running");
        if (stop->on_host)
            print_stopped_in(interpreter);
        break;
    case STOP_REFUSED:
        report_error(interpreter, error_new("The program cannot go on: %s.", stop->message));
        print_unbound_breakpoints(out, interpreter->debugger);
        break;
    case STOP_EXITED:
        print_exit(out, interpreter->debugger, stop->wait_status);
        print_unbound_breakpoints(out, interpreter->debugger);
        break;
    }
}

static void print_returned_value(struct interpreter *interpreter, const struct stop *stop)
{
    AUTO_TEXT struct text value = {0};
    size_t number = 0;
    struct error *error = debugger_print_returned(interpreter->debugger, stop, &value, &number);
    if (!error && !number)
        return;

    sink_print(interpreter->out, "Value returned is ");
    if (error)
        report_error(interpreter, error);
    else
        sink_print(interpreter->out, "$%zu = %s\n", number, text_string(&value));
}

static void print_new_time(struct interpreter *interpreter, const struct stop *stop)
{
    const struct sink *out = interpreter->out;
    const struct timeline_entry *past = debugger_past_launch(interpreter->debugger);
    if (!past) {
        if (stop->kind != STOP_PRESENT)
            sink_print(out, "[Back in the present]\n");
        return;
    }

    AUTO_FREE char *kernel = demangle_shortly(past->name);
    AUTO_FREE char *site = debugger_launch_site(interpreter->debugger);
    sink_print(out, "[In the past: launch %lu, of %s", past->launch_number, kernel);
    if (site)
        sink_print(out, ", at %s", site);
    sink_print(out, "]\n");

    if (past->why_may_differ)
        sink_print_styled(out, STYLE_QUIET, "(It is being run again, and may give other values than it did: %s.)\n",
                          past->why_may_differ);
}

void print_stop(struct interpreter *interpreter, const struct stop *stop, enum motion motion)
{
    interpreter->stops_shown++;
    if (stop->new_time)
        print_new_time(interpreter, stop);
    print_cause(interpreter, stop, motion);
    if (stop->kind == STOP_BREAKPOINT || stop->kind == STOP_LAUNCH || stop->kind == STOP_STEPPED)
        print_accesses_at_stop(interpreter);
    print_returned_value(interpreter, stop);

    bool has_moved = stop->kind != STOP_ORIGIN_ELSEWHERE;
    if (has_moved && debugger_is_running(interpreter->debugger))
        print_displays(interpreter);
}
