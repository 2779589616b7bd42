#include "debugger/rerun/approach.h"

#include "debugger/dumps.h"
#include "debugger/motion/history.h"
#include "debugger/motion/running.h"
#include "debugger/stack.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "engine/history.h"

// The user never sees the breakpoint that marks the landmark, so it has a number that none of theirs can have.
#define MARKER_BREAKPOINT (STEP_TARGET_BREAKPOINT - 1)

// The marker

static struct breakpoint *hide_breakpoint(struct debugger *debugger, const struct breakpoint *made)
{
    struct breakpoint *marker = debugger_find_breakpoint(debugger, made->number);
    marker->number = MARKER_BREAKPOINT;
    debugger->breakpoints_made--;
    return marker;
}

// Where gdb can test the indices too, the rounds of a loop pass without a stop each.
static const char *condition_at_line(const struct landmark *landmark, struct arena *arena)
{
    const char *indices = landmark->frame_index == 0 && !landmark->hits_before ? landmark->indices : NULL;
    if (indices && landmark->condition)
        return arena_format(arena, "(%s) && %s", landmark->condition, indices);
    return indices ? indices : landmark->condition;
}

static struct error *set_marker(struct debugger *debugger, const struct landmark *landmark)
{
    AUTO_ARENA struct arena arena = {0};
    const struct breakpoint *made;
    switch (landmark->kind) {
    case LANDMARK_IN_LAUNCH:
        made = debugger_catch_launch(debugger, landmark->kernel, false);
        hide_breakpoint(debugger, made)->first_launch = landmark->launch_number;
        break;
    case LANDMARK_LAUNCH_END:
        made = debugger_catch_launch_end(debugger, landmark->kernel, false);
        hide_breakpoint(debugger, made)->first_launch = landmark->launch_number;
        break;
    case LANDMARK_HOST_LINE:
        TRY(debugger_break(debugger, landmark->place, condition_at_line(landmark, &arena), false, &made));
        hide_breakpoint(debugger, made)->ignore_count = landmark->hits_before;
        break;
    case LANDMARK_GPU_FAULT:
    case LANDMARK_HOST_EVENT:
        break;
    }
    return NULL;
}

static void remove_marker(struct debugger *debugger)
{
    struct breakpoint *marker = debugger_find_breakpoint(debugger, MARKER_BREAKPOINT);
    if (marker)
        debugger_delete(debugger, marker);
}

// The selected frame

static bool is_landmarks_frame(const struct landmark *landmark, const struct frame *frame)
{
    return frame->function && string_equal(frame->function, landmark->function) &&
           frame->position.line == landmark->line;
}

// The stack may lack the frames of a library that the first stop was in, so the index only settles a recursion.
static bool select_landmarks_frame(struct debugger *debugger, const struct landmark *landmark)
{
    if (!landmark->function)
        return true;

    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack;
    size_t index = landmark->frame_index;
    if (!succeeded(stack_of_selection(debugger, index + 1, &arena, &stack)))
        return false;

    if (index >= stack.count || !is_landmarks_frame(landmark, &stack.frames[index])) {
        index = 0;
        while (index < stack.count && !is_landmarks_frame(landmark, &stack.frames[index]))
            index++;
    }
    if (index < stack.count)
        frame_select(&stack.frames[index]);
    return index < stack.count;
}

static bool has_same_indices(struct debugger *debugger, const struct landmark *landmark)
{
    if (!landmark->indices)
        return true;

    struct frame frame = frame_selected(debugger);
    AUTO_TEXT struct text result = {0};
    return succeeded(frame_display(&frame, landmark->indices, 'd', &result)) && string_equal(text_string(&result), "1");
}

// Judging a stop

enum stop_verdict { IS_BEFORE_LANDMARK, IS_AT_LANDMARK, HAS_MISSED_LANDMARK };

// The first run has gone on from the same findings and signals.
static enum stop_verdict judge_other_stop(const struct stop *stop)
{
    bool can_go_on = stop->kind == STOP_SIGNAL || (stop->kind == STOP_FAULT && !stop->is_fatal);
    return can_go_on ? IS_BEFORE_LANDMARK : HAS_MISSED_LANDMARK;
}

static enum stop_verdict judge_host_stop(struct debugger *debugger, const struct landmark *landmark)
{
    uint64_t submissions = device_count_submissions(debugger->device);
    if (submissions > landmark->submissions)
        return HAS_MISSED_LANDMARK;

    bool is_there = submissions == landmark->submissions && select_landmarks_frame(debugger, landmark) &&
                    has_same_indices(debugger, landmark);
    return is_there ? IS_AT_LANDMARK : IS_BEFORE_LANDMARK;
}

static enum stop_verdict judge_stop(struct debugger *debugger, const struct landmark *landmark, const struct stop *stop)
{
    bool is_at_marker = stop->breakpoint == MARKER_BREAKPOINT;
    switch (landmark->kind) {
    case LANDMARK_IN_LAUNCH:
    case LANDMARK_LAUNCH_END:
        if (is_at_marker)
            return launch_number(debugger->launch) == landmark->launch_number ? IS_AT_LANDMARK : HAS_MISSED_LANDMARK;
        break;
    case LANDMARK_GPU_FAULT:
        if (debugger_dump(debugger) || (has_kernel(debugger) && has_fatal_fault(debugger)))
            return IS_AT_LANDMARK;
        break;
    case LANDMARK_HOST_LINE:
        // A line of a __host__ __device__ function stops kernels too.
        if (is_at_marker)
            return stop->on_host ? judge_host_stop(debugger, landmark) : IS_BEFORE_LANDMARK;
        break;
    case LANDMARK_HOST_EVENT:
        if (stop->kind == landmark->event && stop->on_host)
            return judge_host_stop(debugger, landmark);
        break;
    }

    // The host's stop may come after a kernel's fault, which the program has then been told of.
    bool is_for_host = landmark->kind == LANDMARK_HOST_LINE || landmark->kind == LANDMARK_HOST_EVENT;
    if (is_for_host && stop->kind == STOP_FAULT)
        return IS_BEFORE_LANDMARK;
    return judge_other_stop(stop);
}

// Within the launch

static void focus_on_running_thread(struct debugger *debugger, const struct landmark *landmark)
{
    debugger->focus.exists = true;
    debugger->focus.block = landmark->running_block;
    debugger->focus.thread = landmark->running_thread;
}

static bool has_thread(const struct debugger *debugger, struct dim3 block, struct dim3 thread)
{
    const struct launch_config *config = launch_describe(debugger->launch);
    bool has_block = block.x < config->grid.x && block.y < config->grid.y && block.z < config->grid.z;
    return has_block && thread.x < config->block.x && thread.y < config->block.y && thread.z < config->block.z;
}

// The launch is stopped at its first line, which is a few ops into it.
static bool run_to_op(struct debugger *debugger, const struct landmark *landmark, struct stop *stop)
{
    if (!has_thread(debugger, landmark->running_block, landmark->running_thread))
        return false;

    move_present_to(debugger, launch_history_start(debugger->launch));
    step_to_op(debugger, landmark->op_number);
    do {
        focus_on_running_thread(debugger, landmark);
        run_until_stop(debugger, stop);
    } while (judge_other_stop(stop) == IS_BEFORE_LANDMARK && has_kernel(debugger));

    if (landmark->op_number == UINT64_MAX)
        return has_kernel(debugger) && has_fatal_fault(debugger);
    return stop->kind == STOP_STEPPED;
}

static bool settle_in_launch(struct debugger *debugger, const struct landmark *landmark, struct stop *stop)
{
    if (landmark->kind == LANDMARK_IN_LAUNCH && !run_to_op(debugger, landmark, stop))
        return false;
    if (!succeeded(debugger_set_focus(debugger, landmark->focus_block, landmark->focus_thread)))
        return false;
    return select_landmarks_frame(debugger, landmark);
}

// The whole way

// A fault that the scout finds first stops on the engine, where the launch can be gone back through.
static struct error *start_program_again(struct debugger *debugger, const struct landmark *landmark, struct stop *stop)
{
    bool scouted_all = debugger->options.scouts_all;
    if (landmark->kind == LANDMARK_GPU_FAULT)
        debugger->options.scouts_all = true;

    struct error *error = run_with_same_arguments(debugger, stop);
    debugger->options.scouts_all = scouted_all;
    return error;
}

static struct error *run_to_marker(struct debugger *debugger, const struct landmark *landmark, struct stop *stop,
                                   bool *has_arrived)
{
    unsigned interruptions = debugger_interruptions(debugger);
    TRY(set_marker(debugger, landmark));
    TRY(start_program_again(debugger, landmark, stop));

    // A short motion may end before it sees an interrupt, and the next would forget it.
    enum stop_verdict verdict = judge_stop(debugger, landmark, stop);
    while (verdict == IS_BEFORE_LANDMARK && debugger_interruptions(debugger) == interruptions) {
        TRY(debugger_resume(debugger, MOTION_CONTINUE, NULL, stop));
        verdict = judge_stop(debugger, landmark, stop);
    }
    *has_arrived = verdict == IS_AT_LANDMARK;
    return NULL;
}

struct error *run_to_landmark(struct debugger *debugger, const struct landmark *landmark, struct stop *stop,
                              bool *has_arrived)
{
    *has_arrived = false;
    struct error *error = run_to_marker(debugger, landmark, stop, has_arrived);
    remove_marker(debugger);
    if (error)
        return error;

    bool is_in_launch = landmark->kind == LANDMARK_IN_LAUNCH || landmark->kind == LANDMARK_LAUNCH_END;
    if (*has_arrived && is_in_launch)
        *has_arrived = settle_in_launch(debugger, landmark, stop);

    if (*has_arrived || stop->breakpoint == MARKER_BREAKPOINT)
        *stop = (struct stop){.kind = STOP_ARRIVED, .on_host = stop->on_host, .new_routine = true};
    return NULL;
}
