// Runs the program until something stops it.
#include "debugger/watches.h"
#include "device/inspect.h"
#include "symbols/host.h"

void forget_launch(struct debugger *debugger)
{
    debugger->launch = NULL;
    debugger->shown_copy = BLOCK_RESIDENT;
    debugger->seen_moments.count = debugger->watches.count = 0;
    breakpoints_drop_kept(debugger);
    logs_forget_times(debugger);
}

static void end_launch(struct debugger *debugger)
{
    watches_forget_launch(debugger, debugger->launch);
    watches_look_outside(debugger, false);
    if (is_stepping(debugger)) // Another launch may be given its address.
        debugger->step.motion = MOTION_CONTINUE;
    forget_launch(debugger);
}

static void forget_past_hits(struct debugger *debugger)
{
    size_t kept = 0;
    breakpoints_drop_kept(debugger);
    VEC_EACH(moment, debugger->seen_moments)
        if (*moment >= moment_of(launch_time(debugger->launch), false))
            debugger->seen_moments.items[kept++] = *moment;
    debugger->seen_moments.count = kept;
}

void begin_history(struct debugger *debugger)
{
    unsigned kept;
    if (breakpoints_kept(debugger, &kept) != TIME_UNKNOWN)
        notify(debugger, "History starts again here, so the breakpoints that other threads reached during earlier "
                         "steps are not kept.");
    forget_past_hits(debugger);
    logs_forget_times(debugger);
    launch_begin_history(debugger->launch, debugger->history_budget);
}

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

// What the host or another stream does next cannot be taken back.
static bool on_waiting(struct debugger *debugger, struct stop *stop)
{
    if (is_stepping(debugger) && debugger->step.gathers)
        return report_step(debugger, stop);
    debugger->step.needs_host = true;
    watches_look_outside(debugger, false);
    if (step_release_warps(debugger)) // The focus may be waiting for one of them.
        debugger->step.extent = STEP_THREAD;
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
        end_launch(debugger);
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

static bool on_event(struct debugger *debugger, const struct device_event *event, struct stop *stop)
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

static bool on_follow(void *context, struct thread thread)
{
    struct debugger *debugger = context;
    return watches_look(debugger, thread.warp) || (is_stepping(debugger) && step_on_follow(debugger, thread.warp));
}

static uint32_t also_follows(void *context, const struct warp *warp)
{
    const struct debugger *debugger = context;
    return watches_lanes(debugger, warp) | (is_stepping(debugger) ? step_other_lanes(debugger, warp) : 0);
}

static void call_back(struct debugger *debugger)
{
    struct progress progress = {0};
    block_range_list ranges = {0};
    if (debugger->launch) {
        const struct launch_config *config = launch_describe(debugger->launch);
        progress = (struct progress){kernel_describe(config->kernel)->function, 0, dim3_volume(config->grid)};
        launch_list_blocks(debugger->launch, &ranges);
    }
    VEC_EACH(range, ranges)
        progress.block += range->state == BLOCK_FINISHED ? range->count : 0;
    VEC_FREE(ranges);
    debugger->listener.called_back(debugger->listener.context, &progress);
}

static void run_device(struct debugger *debugger, struct device_event *event)
{
    if (debugger->launch)
        breakpoints_arm(debugger);
    bool follows = debugger->launch && (is_stepping(debugger) || watches_need_steps(debugger));
    struct launch_control control = {
        .context = debugger,
        .on_trap = breakpoints_on_trap,
        .on_follow = follows ? on_follow : NULL,
        .followed_block = debugger->block,
        .followed_thread = debugger->thread,
        .until = TIME_UNKNOWN,
        .interrupt = &debugger->wake,
        .on_access = watches_need_accesses(debugger) ? watches_on_access : NULL,
        .also_follows = watches_need_steps(debugger) || debugger->step.extent != STEP_THREAD ? also_follows : NULL};
    debugger->hit.breakpoint = NULL;
    debugger->logging = NULL;
    debugger->stopped_quietly = false;
    device_run(debugger->device, &control, follows ? debugger->launch : NULL, event);
    if (debugger->launch && !device_has_launch(debugger->device, debugger->launch)) // It is no longer the current one.
        forget_launch(debugger);
}

// Gives true at a stop. During a step in a kernel the host stays as it is, unless the kernel waits for it.
static bool take_turn(struct debugger *debugger, struct stop *stop)
{
    struct device_event event;
    debugger->wake = false;
    if (atomic_exchange(&debugger->call_back, false) && debugger->listener.called_back)
        call_back(debugger);
    if ((!is_stepping(debugger) || debugger->step.needs_host) && host_attend(debugger, stop))
        return true;
    if (debugger->interrupt)
        debugger->wake = true;
    run_device(debugger, &event);
    return on_event(debugger, &event, stop);
}

void debugger_flush_output(struct debugger *debugger)
{
    AUTO_FREE char *output = debugger->device ? device_take_output(debugger->device) : NULL;
    if (output)
        debugger->listener.output(debugger->listener.context, output);
}

void begin_moving(struct debugger *debugger, struct stop *stop)
{
    arena_release(&debugger->stop_arena);
    *stop = (struct stop){0};
    if (debugger->listener.moving)
        debugger->listener.moving(debugger->listener.context);
}

void end_moving(struct debugger *debugger, const struct stop *stop)
{
    if (debugger->listener.stopped)
        debugger->listener.stopped(debugger->listener.context, stop);
}

void settle_at_stop(struct debugger *debugger, struct stop *stop)
{
    const struct step *step = &debugger->step;
    debugger_flush_output(debugger);
    refresh_frames(debugger);
    // A fault inside CUDA's own code, as every failed assert is, is shown where the user's code called it.
    for (size_t i = debugger->frames.count; stop->kind != STOP_STEPPED && stop->kind != STOP_BREAKPOINT && i-- > 0;) {
        const char *file = debugger->frames.items[i].position.file;
        debugger->selected = file && !is_system_source(file) ? i : debugger->selected;
    }
    const struct stack_frame *top = debugger->frames.items;
    stop->new_routine |=
        debugger->frames.count && (top->scope.routine != step->first_routine || top->call.depth != step->first_depth);
    breakpoints_kept(debugger, &stop->kept_hits);
    end_moving(debugger, stop);
}

static void run_until_stop(struct debugger *debugger, struct stop *stop)
{
    debugger->resumptions++;
    device_refresh_stops(debugger->device);
    if (debugger->faulted && debugger->fault.kind == FAULT_BREAKPOINT) {
        launch_pass_breakpoint(debugger->launch);
    } else if (debugger->faulted) {
        device_abandon_launch(debugger->device, &debugger->fault);
        end_launch(debugger);
    }
    if (debugger->host_paused)
        device_pause_program(debugger->device, false);
    debugger->faulted = debugger->host_paused = false;
    debugger->shown = NULL;
    if (debugger->launch) {
        watches_arm(debugger);
        watches_refresh(debugger);
    }
    begin_moving(debugger, stop);
    debugger->host.is_at_stop = debugger->host.has_selection = false;
    watches_look_outside(debugger, false);
    while (!take_turn(debugger, stop))
        continue;
    if (!debugger->launch)
        watches_look_outside(debugger, true);
    if (debugger->host.step.motion != MOTION_CONTINUE) // gdb would go on with it.
        error_free(host_pause(debugger));
    host_step_end(debugger);
    if (is_stepping(debugger) && debugger->step.extent == STEP_BLOCK) { // Holding warps has changed the schedule.
        step_release_warps(debugger);
        begin_history(debugger);
    }
    settle_at_stop(debugger, stop);
}

static void return_to_kept_hit(struct debugger *debugger)
{
    unsigned count;
    uint64_t time = breakpoints_kept(debugger, &count);
    if (time < launch_history_start(debugger->launch))
        notify(debugger, "Some breakpoints that other threads reached during steps are before the start of history.");
    if (time != TIME_UNKNOWN) {
        launch_travel(debugger->launch, MAX(time, launch_history_start(debugger->launch)));
        debugger->faulted = false;
    }
    forget_past_hits(debugger);
}

// Moves time to where a copy of the block has been showing the focus. Gives false if something else stopped it first.
static bool catch_up_with_copy(struct debugger *debugger, struct stop *stop)
{
    enum block_state state = debugger->shown_copy;
    end_copy(debugger);
    if (state == BLOCK_FINISHED) {
        travel(debugger, debugger->copy_time);
        refresh_frames(debugger);
    }
    if (state != BLOCK_NOT_STARTED)
        return true;
    step_into_launch(debugger);
    run_until_stop(debugger, stop);
    return stop->kind == STOP_STEPPED;
}

struct error *debugger_resume(struct debugger *debugger, enum motion motion, const char *place, struct stop *stop)
{
    if (!debugger->device)
        return error_new("The program is not being run.");
    debugger->interrupt = false;
    if (motion >= MOTION_REVERSE_CONTINUE)
        return go_back(debugger, motion, stop);
    if (motion == MOTION_CONTINUE || debugger_host_frame(debugger)) {
        if (motion != MOTION_CONTINUE)
            TRY(host_step_begin(debugger, motion, place));
        end_copy(debugger);
        debugger->step = (struct step){.targets = debugger->step.targets};
        if (debugger->launch)
            return_to_kept_hit(debugger);
        debugger->has_focus = false;
    } else {
        if (debugger->shown_copy == BLOCK_NOT_STARTED)
            TRY(step_begin(debugger, motion, place)); // What would be refused is refused before anything moves.
        if (!catch_up_with_copy(debugger, stop))
            return NULL;
        TRY(step_begin(debugger, motion, place));
    }
    run_until_stop(debugger, stop);
    return NULL;
}

struct error *debugger_run(struct debugger *debugger, char *const *arguments, struct stop *stop)
{
    VEC(char *) line = {0};
    debugger_kill(debugger);
    TRY(reload_if_rebuilt(debugger));
    VEC_PUSH(line, debugger->executable.path);
    do
        VEC_PUSH(line, *arguments);
    while (*arguments++);
    VEC_EACH(breakpoint, debugger->breakpoints)
        (*breakpoint)->hits = 0;
    host_begin_run(debugger);
    struct error *error =
        device_start(debugger->executable.path, line.items, debugger->options, &debugger->library, &debugger->device);
    VEC_FREE(line);
    return error ? error : debugger_resume(debugger, MOTION_CONTINUE, NULL, stop);
}
