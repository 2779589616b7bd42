// Runs the program until something stops it.
//
// A step must leave the focus where it is, so a breakpoint that another thread reaches during one does not stop it.
// That hit is *kept*: the next `continue` rewinds the launch to it, and so shows it with the values that it had.
#include "debugger/session.h"
#include "symbols/host.h"

static void notify(const struct debugger *debugger, const char *message)
{
    debugger->listener.notice(debugger->listener.context, message);
}

static void forget_launch(struct debugger *debugger)
{
    debugger->launch = NULL;
    debugger->seen_times.count = 0;
    breakpoints_drop_kept(debugger);
}

// Without kept hits time only moves forward, so the past is of no more use.
static void forget_past(struct debugger *debugger)
{
    size_t kept = 0;
    launch_forget(debugger->launch);
    breakpoints_drop_kept(debugger);
    VEC_EACH(time, debugger->seen_times)
        if (*time >= launch_time(debugger->launch))
            debugger->seen_times.items[kept++] = *time;
    debugger->seen_times.count = kept;
}

static void focus_on(struct debugger *debugger, struct thread thread)
{
    debugger->has_focus = true;
    debugger->block = warp_block(thread.warp);
    debugger->thread = thread_index(thread);
}

static const char *keep(struct debugger *debugger, char *text)
{
    const char *kept = text ? arena_format(&debugger->stop_arena, "%s", text) : NULL;
    free(text);
    return kept;
}

static void report_hit(struct debugger *debugger, struct stop *stop)
{
    struct breakpoint *breakpoint = debugger->hit.breakpoint;
    stop->kind = STOP_BREAKPOINT;
    stop->breakpoint = breakpoint->number;
    stop->temporary = breakpoint->temporary;
    stop->message = debugger->hit.problem[0] ? debugger->hit.problem : NULL;
    debugger->shown = debugger->hit.routine;
    if (breakpoint->temporary)
        debugger_delete(debugger, breakpoint);
}

static void report_step(struct debugger *debugger, struct thread thread, struct stop *stop)
{
    const struct step *step = &debugger->step;
    const struct type *type =
        step->motion == MOTION_FINISH && !step->scope.routine->caller ? scope_result_type(step->scope) : NULL;
    stop->kind = STOP_STEPPED;
    debugger->shown = step->shown;
    if (type && type->kind != TYPE_VOID && type->size) {
        void *bytes = arena_allocate(&debugger->stop_arena, type->size);
        stop->returned = thread_read_returned(thread, bytes, type->size)
                             ? expression_of_bytes(type, bytes, &debugger->stop_arena)
                             : NULL;
    }
    if (breakpoints_hit_by_focus(debugger))
        report_hit(debugger, stop);
}

// Gives whether the user should hear of it.
static bool on_launch_stop(struct debugger *debugger, const struct launch_stop *launch_stop, struct stop *stop)
{
    bool stepping = debugger->step.motion != MOTION_CONTINUE && debugger->launch == debugger->step.launch;
    unsigned kept;
    switch (launch_stop->outcome) {
    case LAUNCH_FINISHED:
        forget_launch(debugger);
        return false;
    case LAUNCH_WAITING: // What the host or another stream does next cannot be taken back.
        if (breakpoints_kept(debugger, &kept) != TIME_UNKNOWN)
            notify(debugger, "The kernel waits for the host or another stream, so the breakpoints that other threads "
                             "reached during this step are not kept.");
        forget_past(debugger);
        debugger->can_rewind = false;
        return false;
    case LAUNCH_PAUSED:
        stop->kind = STOP_INTERRUPTED;
        if (!stepping)
            focus_on(debugger, launch_stop->thread);
        return true;
    case LAUNCH_THREAD_ENDED:
        stop->kind = STOP_THREAD_FINISHED;
        return true;
    case LAUNCH_FAULTED:
        focus_on(debugger, launch_stop->thread);
        debugger->faulted = true;
        debugger->fault = launch_stop->fault;
        stop->kind = STOP_FAULT;
        stop->message = keep(debugger, device_explain_fault(debugger->device, launch_stop));
        stop->launch_site = keep(debugger, device_launch_site(debugger->device));
        return true;
    default:
        if (debugger->hit.breakpoint) {
            focus_on(debugger, (struct thread){launch_stop->thread.warp, debugger->hit.lane});
            report_hit(debugger, stop);
        } else {
            report_step(debugger, launch_stop->thread, stop);
        }
        return true;
    }
}

static bool on_event(struct debugger *debugger, const struct device_event *event, struct stop *stop)
{
    switch (event->kind) {
    case DEVICE_NOTICE:
        notify(debugger, event->message);
        return false;
    case DEVICE_FOUND:
        notify(debugger, event->finding->message);
        return false;
    case DEVICE_CODE_LOADED:
        breakpoints_bind(debugger);
        return false;
    case DEVICE_LAUNCH_RUNS:
        forget_launch(debugger);
        debugger->launch = event->launch;
        return false;
    case DEVICE_LAUNCH_STOPS:
        return on_launch_stop(debugger, &event->stop, stop);
    case DEVICE_INTERRUPTED:
        stop->kind = STOP_INTERRUPTED_ON_HOST;
        debugger->host_paused = true;
        debugger->has_focus = false;
        device_pause_program(debugger->device, true);
        return true;
    default:
        stop->kind = event->kind == DEVICE_EXITED ? STOP_EXITED : STOP_REFUSED;
        stop->wait_status = event->wait_status;
        stop->message = event->message ? keep(debugger, copy_string(event->message)) : NULL;
        debugger_kill(debugger);
        return true;
    }
}

static void run_until_stop(struct debugger *debugger, struct stop *stop)
{
    const struct step *step = &debugger->step;
    struct launch_control control = {debugger,
                                     breakpoints_on_trap,
                                     step->motion == MOTION_CONTINUE ? NULL : step_on_follow,
                                     debugger->block,
                                     debugger->thread,
                                     TIME_UNKNOWN,
                                     &debugger->interrupt};
    struct device_event event;
    debugger->hit.breakpoint = NULL;
    debugger->shown = NULL;
    do {
        if (debugger->launch)
            breakpoints_arm(debugger);
        device_run(debugger->device, &control, step->launch, &event);
        if (debugger->launch &&
            !device_has_launch(debugger->device, debugger->launch)) // It is no longer the current one.
            forget_launch(debugger);
    } while (!on_event(debugger, &event, stop));
    if (debugger->device) {
        AUTO_FREE char *output = device_take_output(debugger->device);
        debugger->listener.output(debugger->listener.context, output);
    }
    refresh_frames(debugger);
    // A fault inside CUDA's own code, as every failed assert is, is shown where the user's code called it.
    for (size_t i = debugger->frames.count; debugger->faulted && i-- > 0;) {
        const char *file = debugger->frames.items[i].position.file;
        debugger->selected = file && !is_system_source(file) ? i : debugger->selected;
    }
    const struct stack_frame *top = debugger->frames.items;
    stop->new_routine =
        debugger->frames.count && (top->scope.routine != step->first_routine || top->call.depth != step->first_depth);
    breakpoints_kept(debugger, &stop->kept_hits);
}

// Gives whether it went back.
static bool return_to_kept_hit(struct debugger *debugger)
{
    unsigned count;
    uint64_t time = debugger->launch ? breakpoints_kept(debugger, &count) : TIME_UNKNOWN;
    if (time != TIME_UNKNOWN) {
        struct launch_stop stop = {.outcome = LAUNCH_WAITING};
        launch_rewind(debugger->launch, time);
        breakpoints_arm(debugger);
        while (stop.outcome != LAUNCH_PAUSED && stop.outcome != LAUNCH_FINISHED) {
            launch_run(debugger->launch, &(struct launch_control){.until = time}, &stop);
            launch_pass_breakpoint(debugger->launch); // No other fault can lie in the past.
        }
    }
    if (debugger->launch)
        forget_past(debugger);
    return time != TIME_UNKNOWN;
}

static void prepare_step(struct debugger *debugger)
{
    unsigned kept;
    if (breakpoints_kept(debugger, &kept) != TIME_UNKNOWN)
        return;
    forget_past(debugger);
    debugger->can_rewind = debugger->breakpoints.count;
    if (debugger->can_rewind)
        launch_begin_history(debugger->launch, UINT64_C(1) << 30);
}

struct error *debugger_resume(struct debugger *debugger, enum motion motion, const char *place, struct stop *stop)
{
    if (!debugger->device)
        return error_new("The program is not being run.");
    if (motion != MOTION_CONTINUE) {
        TRY(step_begin(debugger, motion, place));
        prepare_step(debugger);
    } else {
        debugger->step = (struct step){.targets = debugger->step.targets};
        debugger->faulted &= !return_to_kept_hit(debugger);
        debugger->has_focus = false;
    }
    if (debugger->faulted && debugger->fault.kind == FAULT_BREAKPOINT) {
        launch_pass_breakpoint(debugger->launch);
    } else if (debugger->faulted) {
        device_abandon_launch(debugger->device, &debugger->fault);
        forget_launch(debugger);
    }
    if (debugger->host_paused)
        device_pause_program(debugger->device, false);
    debugger->faulted = debugger->host_paused = false;
    debugger->interrupt = false;
    arena_release(&debugger->stop_arena);
    *stop = (struct stop){0};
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
    struct error *error =
        device_start(debugger->executable.path, line.items, debugger->options, &debugger->library, &debugger->device);
    VEC_FREE(line);
    return error ? error : debugger_resume(debugger, MOTION_CONTINUE, NULL, stop);
}
