// Freezes warps, for the user and for a step of the block, and follows the lanes of a step of the warp.
#include "debugger/motion/warps.h"

#include "debugger/motion/entering.h"
#include "debugger/motion/history.h"
#include "debugger/motion/travel.h"
#include "debugger/state.h"

static struct warp *warp_in_same_block(const struct warp *warp, unsigned number)
{
    return warp_sibling(warp, number * WARP_SIZE).warp;
}

static struct thread first_running_thread(struct warp *warp)
{
    return (struct thread){warp, first_lane(warp_running_lanes(warp))};
}

struct error *debugger_freeze(struct debugger *debugger, uint32_t warps, bool frozen)
{
    struct focus focus = {0};
    TRY(debugger_focus(debugger, &focus));
    TRY(refuse_in_past(debugger, "freeze a warp"));
    if (focus.block_state == BLOCK_FINISHED)
        return error_new("The block in focus has finished.");
    if (focus.block_state == BLOCK_NOT_STARTED)
        return error_new("The block in focus has not started. Step it first, which starts it.");

    unsigned count = (unsigned)align_up(dim3_volume(focus.block_size), WARP_SIZE) / WARP_SIZE;
    if (warps != low_bits(warps, count))
        return error_new("There is no such warp: the block has %u.", count);

    bool has_changed = false;
    EACH_LANE(number, warps) {
        struct warp *warp = warp_in_same_block(focused_thread(debugger).warp, number);
        if (warp_is_frozen(warp) != frozen)
            has_changed = true;
        warp_freeze(warp, frozen);
    }
    if (has_changed) {
        note_reordering(debugger, "you froze a warp, which changed the order of its warps");
        begin_history(debugger);
    }
    return NULL;
}

uint32_t step_other_lanes(const struct debugger *debugger, const struct warp *warp)
{
    if (debugger->step.extent == STEP_THREAD || !dim3_equal(warp_block(warp), debugger->focus.block))
        return 0;
    if (debugger->step.extent == STEP_WARP && warp != focused_thread(debugger).warp)
        return 0;
    return EVERY_LANE;
}

// A step of the block

// The launch must then stop for a moment, so that the engine chooses another warp.
static void hold(struct debugger *debugger, struct warp *warp)
{
    note_reordering(debugger, "you stepped a block, which changed the order of its warps");
    warp_freeze(warp, true);
    debugger->step.held_warps |= 1U << warp_number(warp);
    debugger->stopped_quietly = true;
}

bool step_release_warps(struct debugger *debugger)
{
    uint32_t held = debugger->step.held_warps;
    debugger->step.held_warps = 0;

    struct thread focus = focused_thread(debugger);
    if (focus.warp) {
        EACH_LANE(number, held)
            warp_freeze(warp_in_same_block(focus.warp, number), false);
    }
    return held != 0;
}

static bool must_hold_other_warp(const struct step *step, struct call_frame call, struct thread focus)
{
    if (step->is_gathering)
        return call.function == step->call.function && call.instruction == step->call.instruction;
    return thread_state(focus) != THREAD_AT_BARRIER;
}

static bool follow_block(struct debugger *debugger, struct warp *warp, struct thread focus)
{
    struct step *step = &debugger->step;
    struct call_frame call;
    thread_top_frame(first_running_thread(warp), &call);

    if (warp != focus.warp) {
        if (!must_hold_other_warp(step, call, focus))
            return false;
    } else {
        if (!has_lane(warp_running_lanes(warp), focus.lane) || !step_ends_here(debugger, focus))
            return false;
        step_release_warps(debugger);
        step->is_gathering = true;
        step->call = call;
    }

    hold(debugger, warp);
    return true;
}

// A step of the warp

// The routine in which lanes that are at this frame would be shown, or null if they are in a call that is stepped over.
static const struct routine *routine_to_show(struct debugger *debugger, struct thread thread,
                                             const struct stack_frame *frame)
{
    const struct step *step = &debugger->step;
    enum step_level level = step_level_of(step, frame);
    if (step->motion == MOTION_STEP || step->is_passing || level == LEVEL_SHALLOWER) {
        struct skipped_caller skipped = find_skipped_caller(debugger, thread.warp, frame->call);
        const struct routine *entered = find_entrance(debugger, frame, skipped).innermost;
        if (entered || level == LEVEL_SHALLOWER)
            return entered;
    }
    return level == LEVEL_CALLED_DEEPER ? NULL : step->scope.routine;
}

// Lanes that have gone another way than the focus end the step at their next line, and take the focus.
static bool ends_in_other_lanes(struct debugger *debugger, struct thread thread)
{
    struct step *step = &debugger->step;
    if (step->motion == MOTION_ENTER)
        return step_ends_here(debugger, thread);

    struct call_frame call;
    thread_top_frame(thread, &call);
    if (!call.starts_line || !call.function->body || is_in_prologue(call))
        return false;

    struct stack_frame frame = innermost_frame(debugger, call);
    struct scope scope = frame.scope;
    scope.routine = routine_to_show(debugger, thread, &frame);
    if (!scope.routine || !is_within_reach(debugger, scope))
        return false;
    if (same_line(scope_position(scope), step->position) || is_misplaced(scope))
        return false;

    step->shown = scope.routine;
    return true;
}

static bool follow_other_lanes(struct debugger *debugger, struct thread thread)
{
    if (!ends_in_other_lanes(debugger, thread))
        return false;

    debugger->step.has_new_thread = true;
    focus_on(debugger, thread);
    return true;
}

bool step_on_follow(struct debugger *debugger, struct warp *warp)
{
    struct thread focus = focused_thread(debugger);
    if (debugger->step.extent == STEP_BLOCK) {
        // A watchpoint may be following a warp of another block.
        if (!step_other_lanes(debugger, warp))
            return false;
        return follow_block(debugger, warp, focus);
    }

    if (warp != focus.warp)
        return false;
    if (has_lane(warp_running_lanes(warp), focus.lane))
        return step_ends_here(debugger, focus);
    if (debugger->step.extent == STEP_WARP)
        return follow_other_lanes(debugger, first_running_thread(warp));
    return false;
}
