// Warps as wholes: freezing them, and steps that are about more than one thread.
#include "debugger/session.h"

struct error *debugger_freeze(struct debugger *debugger, uint32_t warps, bool frozen)
{
    struct focus focus = {0};
    TRY(debugger_focus(debugger, &focus));
    if (focus.block_state != BLOCK_RESIDENT)
        return error_new("The block in focus %s.", focus.block_state == BLOCK_FINISHED
                                                       ? "has finished"
                                                       : "has not started. Step it first, which starts it");
    unsigned count = (unsigned)align_up(dim3_volume(focus.block_size), WARP_SIZE) / WARP_SIZE;
    if (warps != low_bits(warps, count))
        return error_new("There is no such warp: the block has %u.", count);
    bool changes = false;
    EACH_LANE(number, warps) {
        struct warp *warp = warp_sibling(focused_thread(debugger).warp, number * WARP_SIZE).warp;
        changes |= warp_is_frozen(warp) != frozen;
        warp_freeze(warp, frozen);
    }
    if (changes)
        begin_history(debugger);
    return NULL;
}

uint32_t step_other_lanes(const struct debugger *debugger, const struct warp *warp)
{
    if (debugger->step.extent == STEP_THREAD || !dim3_equal(warp_block(warp), debugger->block))
        return 0;
    return debugger->step.extent == STEP_BLOCK || warp == focused_thread(debugger).warp ? EVERY_LANE : 0;
}

static bool hold(struct debugger *debugger, struct warp *warp)
{
    warp_freeze(warp, true);
    debugger->step.held |= 1U << warp_number(warp);
    return debugger->stopped_quietly = true;
}

bool step_release_warps(struct debugger *debugger)
{
    uint32_t held = debugger->step.held;
    struct thread focus = focused_thread(debugger);
    EACH_LANE(number, focus.warp ? held : 0)
        warp_freeze(warp_sibling(focus.warp, number * WARP_SIZE).warp, false);
    debugger->step.held = 0;
    return held;
}

// The other warps run only while the focus waits for them, and afterwards as far as it has got.
static bool follow_in_block(struct debugger *debugger, struct warp *warp, struct thread focus)
{
    struct step *step = &debugger->step;
    struct call_frame call;
    thread_top_frame((struct thread){warp, (unsigned)__builtin_ctz(warp_running_lanes(warp))}, &call);
    if (warp != focus.warp)
        return (step->gathers ? call.function == step->call.function && call.instruction == step->call.instruction
                              : thread_state(focus) != THREAD_AT_BARRIER) &&
               hold(debugger, warp);
    if (!(warp_running_lanes(warp) >> focus.lane & 1) || !step_ends_here(debugger, focus))
        return false;
    step_release_warps(debugger);
    step->gathers = true;
    step->call = call;
    return hold(debugger, warp);
}

// Lanes that have gone another way than the focus end the step at their next line, and take the focus.
static bool follow_other_lanes(struct debugger *debugger, struct thread thread)
{
    struct step *step = &debugger->step;
    struct call_frame call;
    thread_top_frame(thread, &call);
    if (!call.starts_line || !call.function->body || call.instruction < function_body_start(call.function))
        return false;
    struct stack_frame frame = innermost_frame(debugger, call);
    enum level level = level_of(step, &frame);
    if (level == INLINED_DEEPER && step->motion == MOTION_NEXT)
        frame.scope.routine = step->scope.routine;
    if ((level == CALLED_DEEPER && step->motion == MOTION_NEXT) || !is_worth_entering(frame.scope) ||
        same_line(scope_position(frame.scope), step->position))
        return false;
    step->shown = frame.scope.routine;
    step->has_new_thread = true;
    focus_on(debugger, thread);
    return true;
}

bool step_on_follow(struct debugger *debugger, struct warp *warp)
{
    struct thread focus = focused_thread(debugger);
    uint32_t lanes = warp_running_lanes(warp);
    if (debugger->step.extent == STEP_BLOCK)
        return step_other_lanes(debugger, warp) && follow_in_block(debugger, warp, focus);
    if (warp != focus.warp)
        return false;
    if (lanes >> focus.lane & 1)
        return step_ends_here(debugger, focus);
    return debugger->step.extent == STEP_WARP &&
           follow_other_lanes(debugger, (struct thread){warp, (unsigned)__builtin_ctz(lanes)});
}
