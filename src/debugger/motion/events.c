// Handles each kind of event. Every function here whose name starts with `on_` gives whether the event is a stop.
#include "debugger/motion/events.h"

#include "base/assert.h"
#include "debugger/breakpoints/logs.h"
#include "debugger/breakpoints/watch_accesses.h"
#include "debugger/breakpoints/watch_hits.h"
#include "debugger/breakpoints/watch_steps.h"
#include "debugger/dumps.h"
#include "debugger/host/binaries.h"
#include "debugger/host/origins.h"
#include "debugger/host/stepping.h"
#include "debugger/host/stops.h"
#include "debugger/host/threads.h"
#include "debugger/motion/history.h"
#include "debugger/motion/instances.h"
#include "debugger/motion/launch_end.h"
#include "debugger/motion/running.h"
#include "debugger/motion/travel.h"
#include "debugger/motion/warps.h"
#include "debugger/state.h"
#include "debugger/windows.h"
#include "device/inspect.h"
#include "engine/history.h"

void report_breakpoint(struct debugger *debugger, struct breakpoint *breakpoint, struct stop *stop)
{
    // The hidden breakpoint of a host `until` or `advance` is the end of a step, as far as the user knows.
    bool ends_step = breakpoint->number == STEP_TARGET_BREAKPOINT;
    stop->kind = ends_step ? STOP_STEPPED : STOP_BREAKPOINT;
    stop->breakpoint = ends_step ? 0 : breakpoint->number;
    stop->new_routine = ends_step;
    stop->new_thread = ends_step;

    stop->temporary = breakpoint->temporary;
    if (breakpoint->temporary)
        debugger_delete(debugger, breakpoint);
}

void report_hit(struct debugger *debugger, struct stop *stop)
{
    const struct hit *hit = &debugger->hit;
    struct breakpoint *breakpoint = hit->breakpoint;
    ASSERT(breakpoint);

    bool is_watchpoint = breakpoint->watch != NULL;
    if (is_watchpoint && !hit->left_scope)
        stop->watch = watch_report(debugger, breakpoint->watch);
    report_breakpoint(debugger, breakpoint, stop);
    if (is_watchpoint)
        stop->kind = hit->left_scope ? STOP_WATCH_ENDED : STOP_WATCHPOINT;
    stop->message = hit->problem[0] ? hit->problem : NULL;

    debugger->focus.exists = true;
    debugger->focus.block = hit->block;
    debugger->focus.thread = hit->thread;
    debugger->focus.shown = hit->routine;

    // The watchpoint that `origin` uses has no number, and is not in the list.
    if (hit->left_scope && stop->breakpoint)
        debugger_delete(debugger, breakpoint);
    debugger->watches.count = 0;
}

static bool on_step_end(struct debugger *debugger, struct stop *stop)
{
    const struct step *step = &debugger->step;
    stop->kind = step->launch_breakpoint ? STOP_LAUNCH : STOP_STEPPED;
    stop->breakpoint = step->launch_breakpoint;
    stop->temporary = step->launch_breakpoint_is_temporary;
    stop->new_thread = step->has_new_thread;
    stop->returned = step->returned;
    debugger->focus.shown = step->shown;

    if (step->extent != STEP_BLOCK && hits_test_focus(debugger))
        report_hit(debugger, stop);
    return true;
}

// The kernel's first warp has ended without calling the user's code. A catchpoint then stops at the kernel's own first
// line after all, and a step that came from the host goes on there.
static void give_up_entering(struct debugger *debugger)
{
    struct step *step = &debugger->step;
    if (step->launch_breakpoint) {
        move_present_to(debugger, launch_history_start(debugger->launch));
        step->is_passing = false;
        step->extent = STEP_THREAD;
    } else {
        step_reset(debugger, MOTION_CONTINUE);
        debugger->focus.exists = false;
    }
}

static bool on_thread_end(struct debugger *debugger, struct stop *stop)
{
    struct thread focus = focused_thread(debugger);
    if (!is_stepping(debugger) || !focus.warp || thread_state(focus) != THREAD_EXITED)
        return false;

    // A step of the warp goes on while any of its lanes does.
    if (debugger->step.extent == STEP_WARP && warp_live_lanes(focus.warp))
        return false;
    if (debugger->step.is_by_marks && follow_rest_of_instance(debugger))
        return false;
    if (debugger->step.motion == MOTION_ENTER && debugger->step.is_passing) {
        give_up_entering(debugger);
        return false;
    }

    stop->kind = STOP_THREAD_FINISHED;
    stop->returned = debugger->step.returned;
    return true;
}

// A step of the block ends when no more of its warps can be brought to the focus.
static bool is_gathering(const struct debugger *debugger)
{
    return is_stepping(debugger) && debugger->step.is_gathering;
}

static bool on_frozen(struct debugger *debugger, const struct launch_stop *launch_stop, struct stop *stop)
{
    if (is_gathering(debugger))
        return on_step_end(debugger, stop);

    // The warps may be frozen only because a step of the block is holding them.
    bool was_holding = step_release_warps(debugger);
    if (was_holding)
        return false;

    stop->kind = STOP_FROZEN;
    if (!is_stepping(debugger))
        focus_on(debugger, launch_stop->thread);
    return true;
}

// For a fault, and for a finding that the launch can go on from.
static bool on_fault(struct debugger *debugger, const struct device_event *event, struct stop *stop)
{
    step_release_warps(debugger);
    focus_on(debugger, event->stop.thread);
    debugger->faulted = event->stop.outcome == LAUNCH_FAULTED;
    debugger->fault = event->stop.fault;

    stop->kind = STOP_FAULT;
    stop->finding = event->finding;
    stop->is_fatal = has_fatal_fault(debugger);
    if (debugger->faulted) {
        stop->message = keep_for_stop(debugger, device_explain_fault(debugger->device, &event->stop));
    } else {
        stop->message = event->finding->message;
        hits_mark_seen(debugger, launch_time(debugger->launch)); // Any breakpoint here has had its turn.
    }
    stop->launch_site = keep_for_stop(debugger, device_launch_site(debugger->device));
    return true;
}

// Every block spins, so the launch gives way to the host.
static bool on_waiting(struct debugger *debugger, struct stop *stop)
{
    if (is_gathering(debugger))
        return on_step_end(debugger, stop);

    debugger->step.needs_host = true;
    host_forget_launcher(debugger);
    watches_snapshot_memory(debugger);

    // The focus may be waiting for one of the warps that its step is holding.
    bool was_block_step = debugger->step.extent == STEP_BLOCK;
    bool was_holding = step_release_warps(debugger);
    if (was_holding)
        debugger->step.extent = STEP_THREAD;

    // What the host writes next cannot be taken back. If other work of the device runs instead, the launch is announced
    // again, which starts a new history too.
    if (was_block_step || device_shares_memory(debugger->device))
        begin_history(debugger);
    return false;
}

// The launch also pauses for news from gdb, and for a call back.
static bool on_paused(struct debugger *debugger, const struct launch_stop *launch_stop, struct stop *stop)
{
    const struct travel *travel = &debugger->travel;
    if (travel->is_returning && !travel->awaits_segment &&
        launch_time(debugger->launch) >= travel->forward_stop.time.time) {
        debugger->focus.exists = true;
        stop_in_present(debugger, stop);
        return true;
    }
    if (!debugger->interrupt)
        return false;

    stop->kind = STOP_INTERRUPTED;
    if (!is_stepping(debugger) || !focused_thread(debugger).warp)
        focus_on(debugger, launch_stop->thread);
    return true;
}

// A hook has stopped the launch, and not for a hit.
static bool on_trapped(struct debugger *debugger, const struct launch_stop *launch_stop, struct stop *stop)
{
    if (debugger->trap_to_log)
        logs_print_on_device(debugger, debugger->trap_to_log, launch_stop->thread.warp);
    if (debugger->stopped_quietly)
        return false;
    return on_step_end(debugger, stop);
}

static bool on_launch_stop(struct debugger *debugger, const struct device_event *event, struct stop *stop)
{
    const struct launch_stop *launch_stop = &event->stop;
    if (launch_stop->outcome == LAUNCH_WATCHED)
        watches_after_access(debugger, launch_stop->thread.warp);
    if (launch_stop->outcome == LAUNCH_THREAD_ENDED)
        watches_check_frames(debugger, NULL);

    if (debugger->hit.breakpoint) {
        step_release_warps(debugger);
        report_hit(debugger, stop);
        return true;
    }

    switch (launch_stop->outcome) {
    case LAUNCH_FINISHED:
        if (launch_end_is_caught(debugger, stop))
            return true;
        leave_launch(debugger);
        return false;
    case LAUNCH_WAITING:
        return on_waiting(debugger, stop);
    case LAUNCH_PAUSED:
        return on_paused(debugger, launch_stop, stop);
    case LAUNCH_TRAPPED:
        return on_trapped(debugger, launch_stop, stop);
    case LAUNCH_THREAD_ENDED:
        return on_thread_end(debugger, stop);
    case LAUNCH_WATCHED:
        return false;
    case LAUNCH_ALARMED:
        if (!event->finding) // It is suppressed, or has been seen before.
            return false;
        return on_fault(debugger, event, stop);
    case LAUNCH_FROZEN:
        return on_frozen(debugger, launch_stop, stop);
    case LAUNCH_FAULTED:
        return on_fault(debugger, event, stop);
    }
    UNREACHABLE();
}

// Begins a step to the first line of the launch's first thread. The breakpoint is null if a host step led here.
static void aim_at_first_line(struct debugger *debugger, struct breakpoint *breakpoint)
{
    step_into_launch(debugger);
    step_through_kernel(debugger, breakpoint ? debugger->step.reach : debugger->host.step.reach);
    debugger->step.has_new_thread = true;
    debugger->focus.exists = true;
    debugger->focus.block = (struct dim3){0};
    debugger->focus.thread = (struct dim3){0};
    if (!breakpoint)
        return;

    debugger->step.launch_breakpoint = breakpoint->number;
    debugger->step.launch_breakpoint_is_temporary = breakpoint->temporary;
    if (breakpoint->temporary)
        debugger_delete(debugger, breakpoint);
}

void catch_launch_start(struct debugger *debugger)
{
    struct breakpoint *breakpoint = hits_test_launch(debugger, AT_LAUNCH_START);
    if (breakpoint || (!debugger->travel.is_in_past && host_steps_into_launch(debugger)))
        aim_at_first_line(debugger, breakpoint);
}

// The launch is starting, or else is going on after other work has run.
static bool on_launch_runs(struct debugger *debugger, struct launch *launch)
{
    if (launch != debugger->launch)
        forget_launch(debugger);
    host_forget_launcher(debugger);
    debugger->launch = launch;

    bool is_starting = launch_time(launch) == 0;
    if (is_starting)
        watches_report_outside_changes(debugger);
    else
        watches_snapshot_memory(debugger);
    begin_history(debugger);
    if (is_starting)
        catch_launch_start(debugger);
    return false;
}

// Without gdb there is nothing to show of the host, but it must still not run on.
static void stop_on_host(struct debugger *debugger, struct host_caller caller, struct stop *stop)
{
    debugger->focus.exists = false;
    if (is_python_caller(caller)) {
        host_stop_at_caller(debugger, caller, stop);
        return;
    }

    // gdb is slow to start among Python's libraries, and could show only the interpreter's own frames.
    bool is_worth_gdb = debugger->host.gdb || caller.pid || !host_runs_python(debugger);
    if (debugger_is_for_windows(debugger))
        host_stop_at_caller(debugger, caller, stop);
    else if (is_worth_gdb && host_stop_here(debugger, caller.pid, caller.thread, stop))
        return;

    debugger->paused_by_signal = true;
    device_pause_program(debugger->device, true);
}

static void warn_of(struct debugger *debugger, const struct finding *finding)
{
    // With "%.0u", a line of zero is left out.
    const struct finding_place *place = &finding->place;
    if (place->file)
        notify(debugger, "%s:%.0u: warning: %s", base_name(place->file), place->line, finding->message);
    else
        notify(debugger, "%.0uwarning: %s", place->line, finding->message);
}

static bool on_host_finding(struct debugger *debugger, const struct finding *finding, struct stop *stop)
{
    struct reported_dump dumped;
    if (device_take_dump(debugger->device, finding, &dumped)) {
        *stop = (struct stop){.kind = STOP_FAULT, .message = finding->message, .finding = finding, .is_fatal = true};
        dumps_enter(debugger, &dumped);
        return true;
    }

    bool is_tolerated_failure = finding->kind == FINDING_API_ERROR && debugger->api_failures != FAILURES_STOPPED_AT;
    if (finding->kind == FINDING_LEAK || is_tolerated_failure) {
        warn_of(debugger, finding);
        return false;
    }

    *stop = (struct stop){.kind = STOP_FAULT,
                          .message = finding->message,
                          .finding = finding,
                          .is_fatal = finding->kind == FINDING_DEVICE_POINTER};
    stop_on_host(debugger, device_culprit(debugger->device), stop);
    return true;
}

// The device is also woken for news from gdb, and for a call back.
static bool on_interrupted(struct debugger *debugger, struct stop *stop)
{
    if (!debugger->interrupt)
        return false;

    stop->kind = STOP_INTERRUPTED_ON_HOST;
    if (!host_interrupt_python(debugger, stop))
        stop_on_host(debugger, (struct host_caller){0}, stop);
    return true;
}

static bool on_program_end(struct debugger *debugger, const struct device_event *event, struct stop *stop)
{
    stop->kind = event->kind == DEVICE_EXITED ? STOP_EXITED : STOP_REFUSED;
    stop->wait_status = event->wait_status;
    stop->message = event->message ? arena_format(&debugger->stop_arena, "%s", event->message) : NULL;
    debugger_kill(debugger);
    return true;
}

bool on_device_event(struct debugger *debugger, const struct device_event *event, struct stop *stop)
{
    switch (event->kind) {
    case DEVICE_NOTICE:
        notify(debugger, "%s", event->message);
        return false;
    case DEVICE_CODE_LOADED:
        breakpoints_bind(debugger);
        return false;
    case DEVICE_FOUND:
        return on_host_finding(debugger, event->finding, stop);
    case DEVICE_LAUNCH_RUNS:
        return on_launch_runs(debugger, event->launch);
    case DEVICE_LAUNCH_STOPS:
        return on_launch_stop(debugger, event, stop);
    case DEVICE_INTERRUPTED:
        return on_interrupted(debugger, stop);
    case DEVICE_EXITED:
    case DEVICE_REFUSED:
        return on_program_end(debugger, event, stop);
    }
    UNREACHABLE();
}
