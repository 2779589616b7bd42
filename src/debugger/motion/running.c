// The debugger's use of the event loop. Each turn attends to gdb, and then runs the device with the engine's hooks set.
#include "debugger/motion/running.h"

#include "base/assert.h"
#include "debugger/breakpoints/logs.h"
#include "debugger/breakpoints/watch.h"
#include "debugger/breakpoints/watch_accesses.h"
#include "debugger/breakpoints/watch_steps.h"
#include "debugger/dumps.h"
#include "debugger/event_loop.h"
#include "debugger/host/process.h"
#include "debugger/host/stepping.h"
#include "debugger/host/stops.h"
#include "debugger/motion/crossing.h"
#include "debugger/motion/events.h"
#include "debugger/motion/history.h"
#include "debugger/motion/launch_end.h"
#include "debugger/motion/warps.h"
#include "debugger/python/asking.h"
#include "debugger/state.h"
#include "debugger/why/tree.h"
#include "device/findings.h"

void forget_launch(struct debugger *debugger)
{
    debugger->launch = NULL;
    debugger->focus.preview = BLOCK_RESIDENT;
    debugger->warned_of_atomics = false;
    debugger->is_at_launch_end = false;
    debugger->seen_moments.count = 0;
    debugger->user_writes.count = 0;
    debugger->watches.count = 0;
    hits_drop_kept(debugger);
    logs_forget_times(debugger);
}

void leave_launch(struct debugger *debugger)
{
    if (!debugger->travel.is_in_past)
        why_forget(debugger);
    debugger->travel.is_returning = false;
    watches_forget_launch(debugger, debugger->launch);
    watches_snapshot_memory(debugger);

    // Another launch may be given this one's address, and must not inherit the step.
    if (is_stepping(debugger))
        debugger->step.motion = MOTION_CONTINUE;
    forget_launch(debugger);
}

// The ends of a motion

void begin_moving(struct debugger *debugger, struct stop *stop)
{
    arena_release(&debugger->stop_arena);
    *stop = (struct stop){0};
    if (debugger->listener.moving)
        debugger->listener.moving(debugger->listener.context);
}

void end_moving(struct debugger *debugger, const struct stop *stop)
{
    ASSERT(!debugger->going_back);
    debugger->stopped_on_host = stop->on_host;
    if (stop->kind != STOP_ORIGIN_ELSEWHERE) {
        debugger->last_stop.kind = stop->kind;
        debugger->last_stop.breakpoint = stop->breakpoint;
    }
    if (debugger->listener.stopped)
        debugger->listener.stopped(debugger->listener.context, stop);
}

// A finding's report has already chosen a file, and the stop must agree with it.
static size_t find_frame_of_stop(const struct debugger *debugger, const struct stop *stop)
{
    if (debugger->focus.dump)
        return dump_find_users_frame(debugger);

    const stack_frame_list *frames = &debugger->focus.frames;
    const char *wanted = stop->finding && stop->finding->place.is_own ? stop->finding->place.file : NULL;
    for (size_t i = 0; wanted && i < frames->count; i++)
        if (frames->items[i].position.file == wanted)
            return i;
    return find_users_frame(debugger, frames);
}

void settle_at_stop(struct debugger *debugger, struct stop *stop)
{
    debugger_flush_output(debugger);
    travel_note_stop(debugger, stop);

    // The present has the frame selected that it had.
    if (stop->kind == STOP_PRESENT) {
        end_moving(debugger, stop);
        return;
    }
    focus_refresh_frames(debugger);

    // A fault inside CUDA's own code, as every failed assert is, is shown where the user's code called it.
    if (stop->kind != STOP_STEPPED && stop->kind != STOP_BREAKPOINT && stop->kind != STOP_LAUNCH)
        debugger->focus.selected = find_frame_of_stop(debugger, stop);

    const struct step *step = &debugger->step;
    const struct stack_frame *top = focus_frame(debugger, 0);
    if (top && (top->scope.routine != step->first_routine || top->call.depth != step->first_depth))
        stop->new_routine = true;

    stop->kept_hits = hits_kept(debugger).count;
    end_moving(debugger, stop);
}

// The engine's hooks

static bool on_follow(void *context, struct thread thread)
{
    struct debugger *debugger = context;
    if (watches_check_frames(debugger, thread.warp) || crossing_reaches_segment(debugger, thread.warp))
        return true;
    return is_stepping(debugger) && step_on_follow(debugger, thread.warp);
}

static uint32_t also_follows(void *context, const struct warp *warp)
{
    const struct debugger *debugger = context;
    uint32_t lanes = watches_followed_lanes(debugger, warp);
    if (is_stepping(debugger))
        lanes |= step_other_lanes(debugger, warp);
    return lanes;
}

// A hook costs time even when it finds nothing, so only those that are needed are set.
static void set_hooks(struct debugger *debugger, struct device_turn *turn)
{
    struct launch_control *control = &turn->control;
    control->context = debugger;
    control->on_trap = hits_on_trap;
    control->followed_block = debugger->focus.block;
    control->followed_thread = debugger->focus.thread;

    if (debugger->launch && (is_stepping(debugger) || watches_need_steps(debugger))) {
        control->on_follow = on_follow;
        turn->subject = debugger->launch;
    }
    if (debugger->travel.is_returning) {
        crossing_prepare_return(debugger, control);
        if (debugger->travel.awaits_segment)
            control->on_follow = on_follow;
        turn->subject = debugger->launch;
    }
    if (watches_need_steps(debugger) || debugger->step.extent != STEP_THREAD)
        control->also_follows = also_follows;
    if (watches_need_accesses(debugger))
        control->on_access = watches_on_access;
}

// One turn of the loop

struct forward_run {
    struct debugger *debugger;
    struct stop *stop;
};

static struct progress measure_progress(const struct debugger *debugger)
{
    if (!debugger->launch)
        return (struct progress){0};

    struct progress progress = {.kernel = current_kernel(debugger),
                                .blocks = dim3_volume(launch_describe(debugger->launch)->grid)};
    block_range_list ranges = {0};
    launch_list_blocks(debugger->launch, &ranges);
    VEC_EACH(range, ranges)
        if (range->state == BLOCK_FINISHED)
            progress.block += range->count;
    VEC_FREE(ranges);
    return progress;
}

static void answer_call_back(struct debugger *debugger)
{
    bool was_asked = atomic_exchange(&debugger->call_back, false);
    if (!was_asked || !debugger->listener.called_back)
        return;

    struct progress progress = measure_progress(debugger);
    debugger->listener.called_back(debugger->listener.context, &progress);
}

static bool prepare_turn(void *context, struct device_turn *turn)
{
    struct forward_run *run = context;
    struct debugger *debugger = run->debugger;

    // The flag is lowered before its causes are looked at, so that one that comes meanwhile raises it again.
    debugger->wake = false;
    answer_call_back(debugger);

    const struct travel *travel = &debugger->travel;
    if (travel->is_in_past && !debugger->launch && cross_forwards(debugger, run->stop))
        return false;

    // During a step in a kernel the host stays as it is, unless the kernel waits for it.
    bool host_may_run = !is_stepping(debugger) || debugger->step.needs_host;
    bool is_catching_up = travel->is_in_past || travel->is_returning;
    if (host_may_run && !is_catching_up && host_attend(debugger, run->stop))
        return false;

    // An interrupt stays pending until it has stopped the program.
    if (debugger->interrupt)
        debugger->wake = true;

    if (debugger->launch) {
        traps_arm(debugger);
        launch_end_prepare(debugger);
    }
    set_hooks(debugger, turn);
    debugger->hit.breakpoint = NULL;
    debugger->trap_to_log = NULL;
    debugger->stopped_quietly = false;
    return true;
}

static bool handle_event(void *context, const struct device_event *event)
{
    struct forward_run *run = context;
    struct debugger *debugger = run->debugger;
    if (debugger->launch && !device_has_launch(debugger->device, debugger->launch))
        forget_launch(debugger);

    bool is_stop = on_device_event(debugger, event, run->stop);
    return !is_stop;
}

// Lets go of whatever has been holding the program at the last stop.
static void leave_stop(struct debugger *debugger)
{
    if (debugger->faulted && debugger->fault.kind == FAULT_BREAKPOINT) {
        launch_pass_breakpoint(debugger->launch);
    } else if (debugger->faulted) {
        if (!debugger->travel.is_in_past)
            device_abandon_launch(debugger->device, &debugger->fault);
        leave_launch(debugger);
    }
    debugger->faulted = false;
    debugger->focus.shown = NULL;
    if (debugger->travel.is_in_past)
        return;

    if (debugger->paused_by_signal)
        device_pause_program(debugger->device, false);
    debugger->paused_by_signal = false;
    dumps_leave(debugger);
}

static void end_steps(struct debugger *debugger)
{
    // Something else may have stopped the program during a host step, and gdb would go on with that step.
    if (debugger->host.step.motion != MOTION_CONTINUE)
        error_free(host_pause(debugger));
    host_step_end(debugger);

    // Holding warps has changed the schedule, so a replay would not come out the same.
    if (is_stepping(debugger) && debugger->step.extent == STEP_BLOCK) {
        step_release_warps(debugger);
        begin_history(debugger);
    }
}

void run_until_stop(struct debugger *debugger, struct stop *stop)
{
    if (!debugger->travel.is_in_past) {
        debugger->resumptions++;
        if (!debugger->launch)
            why_forget(debugger);
        python_leave_stop(debugger);
        device_refresh_stops(debugger->device);
    }
    leave_stop(debugger);
    if (debugger->launch) {
        watches_arm(debugger);
        watches_refresh(debugger);
    }

    begin_moving(debugger, stop);
    debugger->host.is_at_stop = false;
    debugger->host.has_selection = false;
    debugger->host.recorded_stop = (struct host_stack){0};
    watches_snapshot_memory(debugger);

    struct forward_run run = {debugger, stop};
    struct event_loop loop = {
        .context = &run, .interrupt = &debugger->wake, .prepare = prepare_turn, .handle = handle_event};
    event_loop_run(debugger->device, &loop);

    if (!debugger->launch)
        watches_report_outside_changes(debugger);
    end_steps(debugger);
    settle_at_stop(debugger, stop);
}
