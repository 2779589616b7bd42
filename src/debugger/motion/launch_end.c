#include "debugger/motion/launch_end.h"

#include "debugger/motion/events.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/travel.h"
#include "debugger/state.h"
#include "device/launch_end.h"
#include "engine/handover.h"
#include "engine/preview.h"

void launch_end_prepare(struct debugger *debugger)
{
    if (debugger->travel.is_in_past)
        return;

    bool will_stop = false;
    VEC_EACH(breakpoint, debugger->breakpoints)
        if (catches_launch(debugger, *breakpoint, AT_LAUNCH_END) && !(*breakpoint)->ignore_count)
            will_stop = true;
    device_expect_stop_at_end(debugger->device, will_stop);
}

bool launch_has_finished(const struct debugger *debugger)
{
    const struct launch *launch = debugger->launch;
    return launch_is_between_blocks(launch) && launch_next_block(launch) == launch_block_count(launch);
}

bool preview_arguments_at_launch_end(struct debugger *debugger, struct dim3 block, struct dim3 thread,
                                     uint32_t first_instruction)
{
    struct focus_state *focus = &debugger->focus;
    if (!debugger->is_at_launch_end || !dim3_equal(block, focus->block) || !dim3_equal(thread, focus->thread))
        return false;

    launch_preview_start(debugger->launch, block, first_instruction);
    focus->preview_end = bookmark_now(debugger);
    focus->shows_only_arguments = true;
    return true;
}

static void focus_on_last_block(struct debugger *debugger)
{
    struct dim3 grid = launch_describe(debugger->launch)->grid;
    struct dim3 last = {grid.x - 1, grid.y - 1, grid.z - 1};
    struct dim3 first_thread = {0};

    debugger->focus.exists = true;
    debugger->focus.shows_only_arguments = false;
    debugger->focus.block = last;
    debugger->focus.thread = first_thread;
    error_free(debugger_set_focus(debugger, last, first_thread));

    if (debugger->focus.shows_only_arguments)
        notify(debugger, "History does not reach this thread's end, so it is shown at its first line.");
}

static void stop_at_end(struct debugger *debugger, struct breakpoint *breakpoint, struct stop *stop)
{
    debugger->is_at_launch_end = true;
    focus_on_last_block(debugger);

    report_breakpoint(debugger, breakpoint, stop);
    stop->kind = STOP_LAUNCH_END;
    stop->launch_number = launch_number(debugger->launch);
}

bool launch_end_is_caught(struct debugger *debugger, struct stop *stop)
{
    // A launch that was stopped here finishes once more when it goes on. A past one may only have been cut short.
    if (debugger->is_at_launch_end || !launch_has_finished(debugger))
        return false;

    // The session is on its way back to a stop that was here, even if its catchpoint has gone.
    const struct travel *travel = &debugger->travel;
    if (travel->is_returning && travel->forward_stop.is_at_launch_end) {
        device_hold_finished_launch(debugger->device);
        debugger->focus.exists = true;
        stop_in_present(debugger, stop);
        return true;
    }

    struct breakpoint *breakpoint = hits_test_launch(debugger, AT_LAUNCH_END);
    if (!breakpoint)
        return false;

    if (!travel->is_in_past)
        device_hold_finished_launch(debugger->device);
    stop_at_end(debugger, breakpoint, stop);
    return true;
}

bool launch_end_is_caught_going_back(struct debugger *debugger, struct stop *stop)
{
    if (!launch_has_finished(debugger))
        return false;

    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        if (catches_launch(debugger, breakpoint, AT_LAUNCH_END)) {
            breakpoint->hits++;
            stop_at_end(debugger, breakpoint, stop);
            return true;
        }
    }
    return false;
}

struct error *refuse_step_at_launch_end(const struct debugger *debugger)
{
    if (!debugger->is_at_launch_end)
        return NULL;
    return error_new("The launch has finished. `continue` goes on, and `reverse-step` goes back into it.");
}
