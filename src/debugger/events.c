// Decides which of the device's events are stops, and describes those.
#include "debugger/watches.h"
#include "device/inspect.h"

void report_breakpoint(struct debugger *debugger, struct breakpoint *breakpoint, struct stop *stop)
{
    bool is_target = breakpoint->number && breakpoint->number == debugger->host.step.target;
    stop->kind = is_target ? STOP_STEPPED : STOP_BREAKPOINT;
    stop->new_routine = stop->new_thread = is_target;
    stop->breakpoint = is_target ? 0 : breakpoint->number;
    stop->temporary = breakpoint->temporary;
    if (breakpoint->temporary)
        debugger_delete(debugger, breakpoint);
}

void report_hit(struct debugger *debugger, struct stop *stop)
{
    const struct hit *hit = &debugger->hit;
    struct breakpoint *breakpoint = hit->breakpoint;
    const struct watch *watch = breakpoint->watch;
    if (watch && !hit->left_scope)
        stop->watch = watch_report(debugger, watch);
    report_breakpoint(debugger, breakpoint, stop);
    stop->kind = !watch ? stop->kind : hit->left_scope ? STOP_WATCH_ENDED : STOP_WATCHPOINT;
    stop->message = hit->problem[0] ? hit->problem : NULL;
    debugger->has_focus = true;
    debugger->block = hit->block;
    debugger->thread = hit->thread;
    debugger->shown = hit->routine;
    if (hit->left_scope && stop->breakpoint)
        debugger_delete(debugger, breakpoint);
    debugger->watches.count = 0;
}

static bool report_step(struct debugger *debugger, struct stop *stop)
{
    const struct step *step = &debugger->step;
    const struct type *type =
        step->motion == MOTION_FINISH && !step->scope.routine->caller ? scope_result_type(step->scope) : NULL;
    stop->kind = step->launch_breakpoint ? STOP_LAUNCH : STOP_STEPPED;
    stop->breakpoint = step->launch_breakpoint;
    stop->temporary = step->launch_temporary;
    stop->new_thread = step->has_new_thread;
    debugger->shown = step->shown;
    if (type && type->kind != TYPE_VOID && type->size) {
        void *bytes = arena_allocate(&debugger->stop_arena, type->size);
        stop->returned = thread_read_returned(focused_thread(debugger), bytes, type->size)
                             ? expression_of_bytes(type, bytes, &debugger->stop_arena)
                             : NULL;
    }
    if (step->extent != STEP_BLOCK && breakpoints_hit_by_focus(debugger))
        report_hit(debugger, stop);
    return true;
}

static bool on_thread_end(struct debugger *debugger, struct stop *stop)
{
    struct thread focus = focused_thread(debugger);
    stop->kind = STOP_THREAD_FINISHED;
    return is_stepping(debugger) && focus.warp && thread_state(focus) == THREAD_EXITED &&
           (debugger->step.extent != STEP_WARP || !warp_live_lanes(focus.warp));
}

static bool on_frozen(struct debugger *debugger, const struct launch_stop *launch_stop, struct stop *stop)
{
    if (is_stepping(debugger) && debugger->step.gathers)
        return report_step(debugger, stop);
    if (step_release_warps(debugger))
        return false;
    stop->kind = STOP_FROZEN;
    if (!is_stepping(debugger))
        focus_on(debugger, launch_stop->thread);
    return true;
}

static bool on_fault(struct debugger *debugger, const struct device_event *event, struct stop *stop)
{
    step_release_warps(debugger);
    focus_on(debugger, event->stop.thread);
    debugger->faulted = event->stop.outcome == LAUNCH_FAULTED;
    debugger->fault = event->stop.fault;
    stop->kind = STOP_FAULT;
    stop->finding = event->finding;
    stop->is_fatal = debugger->faulted && debugger->fault.kind != FAULT_BREAKPOINT;
    stop->message = debugger->faulted ? keep_for_stop(debugger, device_explain_fault(debugger->device, &event->stop))
                                      : event->finding->message;
    stop->launch_site = keep_for_stop(debugger, device_launch_site(debugger->device));
    if (!debugger->faulted) // Any breakpoint here has had its turn.
        VEC_PUSH(debugger->seen_moments, moment_of(launch_time(debugger->launch), false));
    return true;
}

static void stop_on_host(struct debugger *debugger, struct host_caller caller, struct stop *stop)
{
    debugger->has_focus = false;
    if (host_stop_here(debugger, caller.pid, caller.thread, stop))
        return;
    debugger->host_paused = true;
    device_pause_program(debugger->device, true);
}

static bool on_host_finding(struct debugger *debugger, const struct finding *finding, struct stop *stop)
{
    struct host_caller culprit = device_culprit(debugger->device);
    const struct finding_place *place = &finding->place;
    if (finding->kind == FINDING_LEAK ||
        (finding->kind == FINDING_API_ERROR && debugger->api_failures != FAILURES_STOPPED_AT)) {
        notify(debugger, "%s%s%.0u%swarning: %s", place->file ? base_name(place->file) : "", place->file ? ":" : "",
               place->line, place->file ? ": " : "", finding->message);
        return false;
    }
    *stop = (struct stop){STOP_FAULT, .message = finding->message, .finding = finding,
                          .is_fatal = finding->kind == FINDING_DEVICE_POINTER};
    stop_on_host(debugger, culprit, stop);
    return true;
}

// What the host writes next cannot be taken back. The device itself tells of other work, by announcing the launch
// again.
static bool on_waiting(struct debugger *debugger, struct stop *stop)
{
    if (is_stepping(debugger) && debugger->step.gathers)
        return report_step(debugger, stop);
    debugger->step.needs_host = true;
    watches_look_outside(debugger, false);
    bool was_holding = debugger->step.extent == STEP_BLOCK;
    if (step_release_warps(debugger)) // The focus may be waiting for one of them.
        debugger->step.extent = STEP_THREAD;
    if (was_holding || device_shares_memory(debugger->device))
        begin_history(debugger);
    return false;
}

// Gives whether the user should hear of it.
static bool on_launch_stop(struct debugger *debugger, const struct device_event *event, struct stop *stop)
{
    const struct launch_stop *launch_stop = &event->stop;
    enum launch_outcome outcome = launch_stop->outcome;
    if (outcome == LAUNCH_WATCHED)
        watches_after_access(debugger, launch_stop->thread.warp);
    if (outcome == LAUNCH_THREAD_ENDED)
        watches_look(debugger, NULL);
    if (debugger->hit.breakpoint) {
        step_release_warps(debugger);
        report_hit(debugger, stop);
        return true;
    }
    switch (outcome) {
    case LAUNCH_FINISHED:
        leave_launch(debugger);
        return false;
    case LAUNCH_WAITING:
        return on_waiting(debugger, stop);
    case LAUNCH_PAUSED:
        if (!debugger->interrupt)
            return false;
        stop->kind = STOP_INTERRUPTED;
        if (!is_stepping(debugger) || !focused_thread(debugger).warp)
            focus_on(debugger, launch_stop->thread);
        return true;
    case LAUNCH_THREAD_ENDED:
        return on_thread_end(debugger, stop);
    case LAUNCH_FROZEN:
        return on_frozen(debugger, launch_stop, stop);
    case LAUNCH_ALARMED:
        return event->finding && on_fault(debugger, event, stop);
    case LAUNCH_FAULTED:
        return on_fault(debugger, event, stop);
    case LAUNCH_TRAPPED:
        if (debugger->logging)
            logs_print(debugger, debugger->logging, launch_stop->thread.warp);
        return !debugger->stopped_quietly && report_step(debugger, stop);
    default:
        return false;
    }
}

static void on_launch_runs(struct debugger *debugger, struct launch *launch)
{
    if (launch != debugger->launch)
        forget_launch(debugger);
    number_map_remove(&debugger->host.stacks, 0); // That of the last launch's host thread.
    debugger->launch = launch;
    watches_look_outside(debugger, !launch_time(launch));
    begin_history(debugger);
    struct breakpoint *breakpoint = launch_time(launch) ? NULL : breakpoints_hit_by_launch(debugger);
    if (!breakpoint && (launch_time(launch) || !host_steps_into_launch(debugger)))
        return;
    step_into_launch(debugger);
    debugger->has_focus = debugger->step.has_new_thread = true;
    debugger->block = debugger->thread = (struct dim3){0};
    debugger->step.launch_breakpoint = breakpoint ? breakpoint->number : 0;
    debugger->step.launch_temporary = breakpoint && breakpoint->temporary;
    if (debugger->step.launch_temporary)
        debugger_delete(debugger, breakpoint);
}

bool on_event(struct debugger *debugger, const struct device_event *event, struct stop *stop)
{
    switch (event->kind) {
    case DEVICE_NOTICE:
        notify(debugger, "%s", event->message);
        return false;
    case DEVICE_FOUND:
        return on_host_finding(debugger, event->finding, stop);
    case DEVICE_CODE_LOADED:
        breakpoints_bind(debugger);
        return false;
    case DEVICE_LAUNCH_RUNS:
        on_launch_runs(debugger, event->launch);
        return false;
    case DEVICE_LAUNCH_STOPS:
        return on_launch_stop(debugger, event, stop);
    case DEVICE_INTERRUPTED:
        if (!debugger->interrupt)
            return false;
        stop->kind = STOP_INTERRUPTED_ON_HOST;
        stop_on_host(debugger, (struct host_caller){0}, stop);
        return true;
    default:
        stop->kind = event->kind == DEVICE_EXITED ? STOP_EXITED : STOP_REFUSED;
        stop->wait_status = event->wait_status;
        stop->message = event->message ? keep_for_stop(debugger, copy_string(event->message)) : NULL;
        debugger_kill(debugger);
        return true;
    }
}
