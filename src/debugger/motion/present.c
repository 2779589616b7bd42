// Saves and restores the debugger's view of the present.
#include "debugger/motion/present.h"

#include "base/assert.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/motion/running.h"
#include "debugger/motion/travel.h"
#include "debugger/state.h"
#include "device/timeline/visit.h"

// The two vectors have types of their own, though their members are the same.
#define MOVE_VECTOR(to, from) \
    do { \
        free((to).items); \
        memcpy(&(to), &(from), sizeof(to)); \
        memset(&(from), 0, sizeof(from)); \
    } while (0)

static void clear_view(struct debugger *debugger)
{
    forget_launch(debugger);
    debugger->faulted = false;
    debugger->focus = (struct focus_state){.preview = BLOCK_RESIDENT, .frames = debugger->focus.frames};
    debugger->focus.frames.count = 0;

    debugger->stopped_on_host = false;
    debugger->host.is_at_stop = false;
    debugger->host.has_selection = false;
    debugger->host.recorded_stop = (struct host_stack){0};
    host_forget_launcher(debugger);
}

void present_set_aside(struct debugger *debugger)
{
    struct saved_present *saved = &debugger->travel.present;
    ASSERT(!debugger->travel.is_in_past);
    *saved = (struct saved_present){.launch = debugger->launch,
                                    .focus = debugger->focus,
                                    .is_at_launch_end = debugger->is_at_launch_end,
                                    .faulted = debugger->faulted,
                                    .fault = debugger->fault,
                                    .stopped_on_host = debugger->stopped_on_host,
                                    .host_is_at_stop = debugger->host.is_at_stop,
                                    .has_host_selection = debugger->host.has_selection,
                                    .host_selection = debugger->host.selection,
                                    .recorded_stop = debugger->host.recorded_stop};
    MOVE_VECTOR(saved->seen_moments, debugger->seen_moments);
    MOVE_VECTOR(saved->user_writes, debugger->user_writes);
    VEC_EACH(breakpoint, debugger->breakpoints)
        VEC_PUSH(saved->kept_hits, {(*breakpoint)->number, (*breakpoint)->kept_hit});

    focus_end_preview(debugger);
    clear_view(debugger);
    debugger->travel.is_in_past = true;
}

static void restore_focus(struct debugger *debugger, const struct saved_present *saved)
{
    stack_frame_list frames = debugger->focus.frames;
    debugger->focus = saved->focus;
    debugger->focus.frames = frames;
    debugger->focus.preview = BLOCK_RESIDENT;
    if (saved->focus.preview != BLOCK_RESIDENT)
        error_free(debugger_set_focus(debugger, saved->focus.block, saved->focus.thread));
    focus_refresh_frames(debugger);
    debugger->focus.selected = saved->focus.selected;

    debugger->stopped_on_host = saved->stopped_on_host;
    debugger->host.is_at_stop = saved->host_is_at_stop;
    debugger->host.has_selection = saved->has_host_selection;
    debugger->host.selection = saved->host_selection;
    debugger->host.recorded_stop = saved->recorded_stop;
}

void present_take_up(struct debugger *debugger)
{
    struct saved_present *saved = &debugger->travel.present;
    leave_past_launch(debugger);
    device_end_visit(debugger->device);
    clear_view(debugger);
    debugger->travel.is_in_past = false;

    debugger->launch = saved->launch;
    debugger->is_at_launch_end = saved->is_at_launch_end;
    debugger->faulted = saved->faulted;
    debugger->fault = saved->fault;
    MOVE_VECTOR(debugger->seen_moments, saved->seen_moments);
    MOVE_VECTOR(debugger->user_writes, saved->user_writes);
    VEC_EACH(hit, saved->kept_hits) {
        struct breakpoint *breakpoint = debugger_find_breakpoint(debugger, hit->breakpoint);
        if (breakpoint)
            breakpoint->kept_hit = hit->kept;
    }
    VEC_FREE(saved->kept_hits);

    restore_focus(debugger, saved);
}

void present_go_to_forward_stop(struct debugger *debugger)
{
    const struct forward_stop *target = &debugger->travel.forward_stop;
    if (!has_kernel(debugger) || (launch_time(debugger->launch) == target->time.time && !debugger->travel.is_returning))
        return;

    focus_end_preview(debugger);
    move_present_to(debugger, enter_segment_of(debugger, target->time));
    debugger->is_at_launch_end = target->is_at_launch_end;
    debugger->faulted = target->faulted;
    debugger->fault = target->fault;
    debugger->focus.shown = NULL;
    debugger->focus.block = target->block;
    debugger->focus.thread = target->thread;
    error_free(debugger_set_focus(debugger, target->block, target->thread));
}

void present_forget(struct debugger *debugger)
{
    struct saved_present *saved = &debugger->travel.present;
    VEC_FREE(saved->seen_moments);
    VEC_FREE(saved->user_writes);
    VEC_FREE(saved->kept_hits);
    debugger->travel = (struct travel){0};
}

void travel_note_stop(struct debugger *debugger, struct stop *stop)
{
    struct travel *travel = &debugger->travel;
    const struct timeline_entry *past = debugger_past_launch(debugger);
    uint64_t number = past ? past->launch_number : 0;
    stop->new_time = number != travel->told_launch;
    travel->told_launch = number;
    travel->is_returning = false;
    travel->is_at_start = stop->is_at_launch_start;

    bool came_forwards = !stop->backwards && stop->kind != STOP_ARRIVED;
    if (came_forwards && !past && has_kernel(debugger))
        travel->forward_stop =
            (struct forward_stop){bookmark_now(debugger), debugger->focus.block, debugger->focus.thread,
                                  debugger->faulted,      debugger->fault,       debugger->is_at_launch_end};
}
