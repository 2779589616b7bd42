// Decides what a motion means where the user is, and prepares for it.
#include "debugger/motion/motion.h"

#include "debugger/dumps.h"
#include "debugger/host/process.h"
#include "debugger/host/stepping.h"
#include "debugger/host/threads.h"
#include "debugger/motion/entering.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/motion/launch_end.h"
#include "debugger/motion/reverse.h"
#include "debugger/motion/running.h"
#include "debugger/motion/travel.h"
#include "debugger/stack.h"
#include "debugger/state.h"
#include "debugger/surroundings.h"
#include "debugger/windows.h"
#include "device/timeline/long_replays.h"
#include "engine/history.h"

bool motion_goes_back(enum motion motion)
{
    return motion >= MOTION_REVERSE_CONTINUE;
}

bool motion_continues_back(enum motion motion)
{
    return motion == MOTION_REVERSE_CONTINUE || motion == MOTION_REVERSE_CONTINUE_ALL;
}

bool motion_is_by_instruction(enum motion motion)
{
    return motion == MOTION_NEXT_INSTRUCTION || motion == MOTION_STEP_INSTRUCTION ||
           motion == MOTION_REVERSE_NEXT_INSTRUCTION || motion == MOTION_REVERSE_STEP_INSTRUCTION;
}

// Rewinds to the earliest breakpoint that another thread reached during a step, so that it is the next stop.
static void return_to_kept_hit(struct debugger *debugger)
{
    struct kept_hits kept = hits_kept(debugger);
    if (kept.count) {
        uint64_t time = enter_segment_of(debugger, kept.earliest);
        if (time < launch_history_start(debugger->launch))
            notify(debugger,
                   "Some breakpoints that other threads reached during steps are before the start of history.");
        replay_to(debugger, time);
        debugger->faulted = false;
    }
    hits_forget_past(debugger);
}

// For `continue` and for a step in host code, neither of which follows a device thread.
static void run_without_focus(struct debugger *debugger, struct stop *stop)
{
    focus_end_preview(debugger);
    step_reset(debugger, MOTION_CONTINUE);
    if (debugger->launch)
        return_to_kept_hit(debugger);
    debugger->focus.exists = false;
    run_until_stop(debugger, stop);
}

// Moves time to where a preview has been showing the focus. Gives false if something else stopped the launch first.
static bool catch_up_with_preview(struct debugger *debugger, struct stop *stop)
{
    enum block_state state = debugger->focus.preview;
    focus_end_preview(debugger);

    if (state == BLOCK_FINISHED) {
        move_present_to(debugger, enter_segment_of(debugger, debugger->focus.preview_end));
        focus_refresh_frames(debugger);
    } else if (state == BLOCK_NOT_STARTED) {
        step_into_launch(debugger);
        run_until_stop(debugger, stop);
        return stop->kind == STOP_STEPPED;
    }
    return true;
}

static struct error *step_on_device(struct debugger *debugger, enum motion motion, const char *place, struct stop *stop)
{
    TRY(refuse_step_at_launch_end(debugger));

    // Catching up runs the launch, so a step that would be refused is refused first.
    bool starts_block = debugger->focus.preview == BLOCK_NOT_STARTED;
    if (starts_block)
        TRY(step_begin(debugger, motion, place));
    if (!catch_up_with_preview(debugger, stop))
        return NULL;

    TRY(step_begin(debugger, motion, place));

    // The user chose the block, and not the line of a library's kernel that it starts at.
    enum author reach = reach_from(debugger, AUTHOR_USER);
    if (starts_block && debugger->step.reach > reach &&
        kernel_has_code_within(debugger, current_kernel(debugger), reach)) {
        debugger->step.reach = reach;
        debugger->step.is_passing = true;
    }
    run_until_stop(debugger, stop);
    return NULL;
}

struct error *debugger_resume(struct debugger *debugger, enum motion motion, const char *place, struct stop *stop)
{
    TRY(debugger_need_run(debugger));
    bool leaves_dump =
        motion == MOTION_CONTINUE || (motion_continues_back(motion) && debugger_has_earlier_launch(debugger));
    if (!leaves_dump)
        TRY(refuse_dump_in_focus(debugger));
    debugger->interrupt = false;

    if (motion_goes_back(motion))
        return go_back(debugger, motion, stop);
    if (motion != MOTION_CONTINUE) {
        if (!host_selected_frame(debugger))
            return step_on_device(debugger, motion, place, stop);
        TRY(refuse_in_past(debugger, "step its host code"));
        TRY(host_step_begin(debugger, motion, place));
    } else if (!debugger->travel.is_in_past) {
        TRY(host_check_gdb_answers(debugger));
    }
    run_without_focus(debugger, stop);
    return NULL;
}

static bool step_leaves_kernel(struct debugger *debugger, enum motion motion)
{
    if (debugger->is_at_launch_end)
        return !debugger->travel.is_in_past;

    size_t depth = debugger->focus.frames.count;
    return depth == 0 || (motion == MOTION_FINISH && !has_caller_within_reach(debugger));
}

// The host frame that a step out of the kernel goes on in, or null if the step stays inside.
static const struct host_frame *find_way_out_of_kernel(struct debugger *debugger, enum motion motion)
{
    if (!step_leaves_kernel(debugger, motion))
        return NULL;

    struct host_stack stack;
    error_free(host_read_stack(debugger, HOST_THREAD_CURRENT, &stack));
    const struct host_frame *users = host_find_users_frame(stack);
    if (users)
        users = host_find_in_gdb(debugger, users);

    // A stack that was made from return addresses has no thread that gdb could step.
    return users && users->thread ? users : NULL;
}

struct error *debugger_resume_thread(struct debugger *debugger, unsigned thread, enum motion motion, struct stop *stop)
{
    // If the stop is shown where the user's code called a library, a step by lines is made from there.
    bool is_shown_in_caller = debugger->focus.selected == find_users_frame(debugger, &debugger->focus.frames);
    bool keeps_frame = is_shown_in_caller && debugger_just_my_code(debugger) && !motion_is_by_instruction(motion);
    focus_select_frame(debugger, keeps_frame ? debugger->focus.selected : 0);
    if (motion == MOTION_CONTINUE || motion_goes_back(motion))
        return debugger_resume(debugger, motion, NULL, stop);

    if (thread != THREAD_IN_FOCUS || debugger->stopped_on_host) {
        TRY(debugger_select_host_thread(debugger, thread));
        return debugger_resume(debugger, motion, NULL, stop);
    }

    if (step_leaves_kernel(debugger, motion))
        TRY(refuse_for_windows(debugger, "A step cannot go on into host code. Continue, or choose another thread."));

    const struct host_frame *outside = find_way_out_of_kernel(debugger, motion);
    if (!outside)
        return debugger_resume(debugger, motion, NULL, stop);
    host_select_frame(debugger, outside);
    return debugger_resume(debugger, MOTION_NEXT, NULL, stop);
}

static struct error *start_program(struct debugger *debugger)
{
    host_begin_run(debugger);
    TRY(surroundings_prepare(debugger));

    VEC(char *) command = {0};
    VEC_PUSH(command, debugger->executable.path);
    VEC_EACH(argument, debugger->arguments)
        VEC_PUSH(command, *argument);
    VEC_PUSH(command, NULL);

    struct error *error = device_start(debugger->executable.path, command.items, debugger->options, &debugger->library,
                                       &debugger->device);
    VEC_FREE(command);
    TRY(error);

    const struct listener *listener = &debugger->listener;
    device_set_replay_listener(debugger->device, (struct replay_listener){listener->context, listener->notice});
    return NULL;
}

struct error *run_with_same_arguments(struct debugger *debugger, struct stop *stop)
{
    TRY(refuse_dump_file(debugger));
    debugger_kill(debugger);
    TRY(reload_if_rebuilt(debugger));
    VEC_EACH(breakpoint, debugger->breakpoints)
        (*breakpoint)->hits = 0;

    TRY(start_program(debugger));
    return debugger_resume(debugger, MOTION_CONTINUE, NULL, stop);
}

void forget_arguments(struct debugger *debugger)
{
    VEC_EACH(argument, debugger->arguments)
        free(*argument);
    VEC_FREE(debugger->arguments);
}

struct error *debugger_run(struct debugger *debugger, char *const *arguments, struct stop *stop)
{
    forget_arguments(debugger);
    for (; *arguments; arguments++)
        VEC_PUSH(debugger->arguments, copy_string(*arguments));
    return run_with_same_arguments(debugger, stop);
}
