// Runs the program until something stops it.
#include "debugger/watches.h"

void forget_launch(struct debugger *debugger)
{
    debugger->launch = NULL;
    debugger->shown_copy = BLOCK_RESIDENT;
    debugger->told_of_order = false;
    debugger->seen_moments.count = debugger->watches.count = 0;
    breakpoints_drop_kept(debugger);
    logs_forget_times(debugger);
}

void leave_launch(struct debugger *debugger)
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
    if (breakpoints_kept(debugger, &kept).time != TIME_UNKNOWN)
        notify(debugger, "History starts again here, so the breakpoints that other threads reached during earlier "
                         "steps are not kept.");
    forget_past_hits(debugger);
    logs_forget_times(debugger);
    device_forget_past(debugger->device);
    launch_begin_history(debugger->launch, debugger->history_budget);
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
    debugger->stopped_on_host = stop->on_host;
    if (debugger->listener.stopped)
        debugger->listener.stopped(debugger->listener.context, stop);
}

void settle_at_stop(struct debugger *debugger, struct stop *stop)
{
    const struct step *step = &debugger->step;
    debugger_flush_output(debugger);
    refresh_frames(debugger);
    // A fault inside CUDA's own code, as every failed assert is, is shown where the user's code called it.
    if (stop->kind != STOP_STEPPED && stop->kind != STOP_BREAKPOINT)
        debugger->selected = users_frame(&debugger->frames);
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
        leave_launch(debugger);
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
    struct bookmark kept = breakpoints_kept(debugger, &count);
    uint64_t time = kept.time == TIME_UNKNOWN ? TIME_UNKNOWN : approach(debugger, kept);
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
        travel(debugger, approach(debugger, debugger->copy_end));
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

// The host frame that a step out of the kernel goes on in, or null if the step stays inside.
static const struct host_frame *find_way_out_of_kernel(struct debugger *debugger, enum motion motion)
{
    size_t depth = debugger->frames.count;
    bool leaves_kernel = depth == 0 || (depth == 1 && motion == MOTION_FINISH);
    if (!leaves_kernel)
        return NULL;

    struct host_stack stack = {0};
    error_free(debugger_host_frames(debugger, HOST_THREAD_CURRENT, &stack.frames, &stack.count));
    for (size_t i = 0; i < stack.count; i++)
        if (stack.frames[i].thread && stack.frames[i].is_users)
            return &stack.frames[i];
    return NULL;
}

struct error *debugger_resume_thread(struct debugger *debugger, unsigned thread, enum motion motion, struct stop *stop)
{
    debugger_select_frame(debugger, 0);
    if (motion == MOTION_CONTINUE || motion >= MOTION_REVERSE_CONTINUE)
        return debugger_resume(debugger, motion, NULL, stop);

    if (thread != THREAD_IN_FOCUS || debugger->stopped_on_host) {
        TRY(debugger_select_host_thread(debugger, thread));
        return debugger_resume(debugger, motion, NULL, stop);
    }

    const struct host_frame *outside = find_way_out_of_kernel(debugger, motion);
    if (!outside)
        return debugger_resume(debugger, motion, NULL, stop);
    debugger_select_host_frame(debugger, outside);
    return debugger_resume(debugger, MOTION_NEXT, NULL, stop);
}
