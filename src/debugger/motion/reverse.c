// Searches the past, makes the final replay to what was found, and describes the stop.
#include "debugger/motion/reverse.h"

#include "base/assert.h"
#include "debugger/motion/crossing.h"
#include "debugger/motion/entering.h"
#include "debugger/motion/events.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/motion/instances.h"
#include "debugger/motion/launch_end.h"
#include "debugger/motion/running.h"
#include "debugger/motion/search.h"
#include "debugger/motion/travel.h"
#include "debugger/state.h"
#include "engine/history.h"

void begin_going_back(struct debugger *debugger, enum motion motion, struct stop *stop)
{
    // A step in a previewed block that has finished starts from where its thread ended.
    bool is_step = motion != MOTION_REVERSE_CONTINUE;
    bool starts_in_past = is_step && debugger->focus.preview == BLOCK_FINISHED;
    focus_end_preview(debugger);
    if (starts_in_past)
        move_present_to(debugger, enter_segment_of(debugger, debugger->focus.preview_end));

    step_reset(debugger, motion);
    if (is_step)
        debugger->step.launch = debugger->launch;
    bool is_from_selected = motion == MOTION_REVERSE_NEXT || motion == MOTION_REVERSE_FINISH;
    const struct stack_frame *frame = focus_frame(debugger, is_from_selected ? debugger->focus.selected : 0);
    if (frame)
        step_start_at(debugger, frame);

    debugger->step.is_by_marks = is_step && runs_marked_kernel(debugger) && !motion_is_by_instruction(motion);
    if (debugger->step.is_by_marks)
        focus_on_instance(debugger, false);

    // If none of the user's code is there to go back to, a library's will do.
    bool lacks_users_code = false;
    if (motion == MOTION_REVERSE_FINISH)
        lacks_users_code = !has_caller_within_reach(debugger);
    else if (is_step && !frame)
        lacks_users_code = !kernel_has_code_within(debugger, current_kernel(debugger), debugger->step.reach);
    if (lacks_users_code)
        debugger->step.reach = AUTHOR_UNKNOWN;

    begin_moving(debugger, stop);
    stop->backwards = true;
}

void stop_at_time(struct debugger *debugger, uint64_t time)
{
    move_present_to(debugger, time);

    // A replay of no length says which thread that is.
    struct launch_stop next;
    launch_replay(debugger->launch, &(struct launch_control){.until = launch_time(debugger->launch)}, &next);
    if (next.outcome != LAUNCH_FINISHED)
        focus_on(debugger, next.thread);
    debugger->focus.shown = NULL;
}

void stop_search_interrupted(struct debugger *debugger, struct stop *stop)
{
    stop_at_time(debugger, launch_time(debugger->launch));
    stop->kind = STOP_INTERRUPTED;
}

static struct error *check_can_go_back(const struct debugger *debugger, enum motion motion)
{
    if (!has_kernel(debugger))
        return error_new("No kernel is stopped. Going back works within a launch, not in host code.%s",
                         debugger_has_earlier_launch(debugger) ? " `reverse-continue` goes into the last launch." : "");
    if (debugger->focus.preview == BLOCK_NOT_STARTED && motion != MOTION_REVERSE_CONTINUE)
        return error_new("The block in focus has not started, so it has no past.");
    if (motion == MOTION_REVERSE_FINISH && debugger->focus.selected + 1 >= debugger->focus.frames.count)
        return error_new("\"reverse-finish\" is not meaningful in the kernel's own frame.");
    return NULL;
}

// Code without lines is stepped an instruction at a time.
static enum motion suit_to_code(const struct debugger *debugger, enum motion motion)
{
    const struct stack_frame *top = focus_frame(debugger, 0);
    if (!top || top->position.file)
        return motion;
    if (motion == MOTION_REVERSE_NEXT)
        return MOTION_REVERSE_NEXT_INSTRUCTION;
    if (motion == MOTION_REVERSE_STEP)
        return MOTION_REVERSE_STEP_INSTRUCTION;
    return motion;
}

static void go_back_in_launch(struct debugger *debugger, enum motion motion, struct stop *stop)
{
    traps_arm(debugger);

    uint64_t now = launch_time(debugger->launch);
    bool is_step = motion != MOTION_REVERSE_CONTINUE;
    struct search_result found =
        search_back(debugger, (struct search_goal){.at_breakpoints = true, .at_step = is_step});

    if (found.was_interrupted) {
        stop_search_interrupted(debugger, stop);
    } else if (debugger->hit.breakpoint) {
        move_present_to(debugger, debugger->hit.time);
        debugger->hit.breakpoint->hits++;
        report_hit(debugger, stop);
    } else if (found.step_time != TIME_UNKNOWN) {
        ASSERT(found.step_time <= now);
        move_present_to(debugger, found.step_time);
        debugger->focus.shown = debugger->step.scope.routine;
        stop->kind = STOP_STEPPED;
    } else if (is_step) {
        // The thread has no earlier line, so it stays where it was.
        replay_to(debugger, now);
        stop->kind = STOP_HISTORY_START;
    } else {
        enter_first_segment(debugger);
        stop_at_time(debugger, launch_history_start(debugger->launch));
        stop->kind = STOP_HISTORY_START;
        stop->is_at_launch_start = true;
    }
}

static bool start_is_caught(const struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->breakpoints)
        if (catches_launch(debugger, *breakpoint, AT_LAUNCH_START))
            return true;
    return false;
}

static void go_back_through_launches(struct debugger *debugger, struct stop *stop)
{
    while (stop->is_at_launch_start && !start_is_caught(debugger) && debugger_has_earlier_launch(debugger)) {
        struct error *error = cross_backwards(debugger, true);
        if (error) {
            notify(debugger, "%s", error->message);
            error_free(error);
            return;
        }

        stop->is_at_launch_start = false;
        step_reset(debugger, MOTION_REVERSE_CONTINUE);
        if (!launch_end_is_caught_going_back(debugger, stop))
            go_back_in_launch(debugger, MOTION_REVERSE_CONTINUE, stop);
    }
}

struct error *go_back(struct debugger *debugger, enum motion asked, struct stop *stop)
{
    bool passes_starts = asked == MOTION_REVERSE_CONTINUE_ALL;
    if (passes_starts)
        asked = MOTION_REVERSE_CONTINUE;

    bool is_between_launches = !has_kernel(debugger) || debugger->travel.is_at_start;
    bool crosses = asked == MOTION_REVERSE_CONTINUE && is_between_launches && debugger_has_earlier_launch(debugger);
    if (crosses)
        TRY(cross_backwards(debugger, passes_starts));
    else
        TRY(check_can_go_back(debugger, asked));

    enum motion motion = suit_to_code(debugger, asked);
    begin_going_back(debugger, motion, stop);
    if (!crosses || !launch_end_is_caught_going_back(debugger, stop))
        go_back_in_launch(debugger, motion, stop);
    if (passes_starts)
        go_back_through_launches(debugger, stop);

    // History had nothing before the launch's end, so the focus needs its preview again.
    if (debugger->is_at_launch_end && debugger->focus.preview == BLOCK_RESIDENT)
        error_free(debugger_set_focus(debugger, debugger->focus.block, debugger->focus.thread));

    settle_at_stop(debugger, stop);
    return NULL;
}
