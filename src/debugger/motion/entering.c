// Combines the authors of a thread's routines with the user's skips.
#include "debugger/motion/entering.h"

#include "debugger/skips.h"
#include "debugger/state.h"

struct skipped_caller find_skipped_caller(const struct debugger *debugger, const struct warp *warp,
                                          struct call_frame call)
{
    while (has_skips(debugger) && warp_caller_frame(warp, &call)) {
        const struct routine *routine = innermost_frame(debugger, call).scope.routine;
        for (; routine; routine = routine->caller)
            if (routine_is_skipped(debugger, routine))
                return (struct skipped_caller){routine, call.depth};
    }
    return (struct skipped_caller){0};
}

// A step that sets out from inside a skipped function goes on there as usual.
static bool is_deeper_than_step(const struct step *step, struct skipped_caller skipped)
{
    if (!skipped.routine || !step->scope.routine)
        return skipped.routine != NULL;
    if (skipped.depth != step->call.depth)
        return skipped.depth > step->call.depth;
    return skipped.routine != step->scope.routine && routine_is_within(skipped.routine, step->scope.routine);
}

struct entrance find_entrance(const struct debugger *debugger, const struct stack_frame *frame,
                              struct skipped_caller skipped)
{
    const struct step *step = &debugger->step;
    struct entrance entrance = {0};
    if (is_deeper_than_step(step, skipped))
        return entrance;

    const struct routine *level = frame->call.depth == step->call.depth ? step->scope.routine : NULL;
    for (struct scope scope = frame->scope; scope.routine && scope.routine != level;
         scope.routine = scope.routine->caller) {
        if (routine_is_skipped(debugger, scope.routine)) {
            entrance = (struct entrance){0};
        } else if (is_within_reach(debugger, scope)) {
            entrance.outermost = scope.routine;
            if (!entrance.innermost)
                entrance.innermost = scope.routine;
        }
    }
    return entrance;
}

bool is_within_reach(const struct debugger *debugger, struct scope scope)
{
    // nvcc leaves some instructions of an inlined call in its caller, so the line is judged as well as the routine.
    enum author reach = debugger->step.reach;
    return author_of_routine(debugger, scope) <= reach && author_of_file(debugger, scope_position(scope).file) <= reach;
}

bool has_caller_within_reach(const struct debugger *debugger)
{
    const stack_frame_list *frames = &debugger->focus.frames;
    size_t selected = debugger->focus.selected;
    enum author reach = reach_from(debugger, author_of_routine(debugger, frames->items[selected].scope));
    for (size_t i = selected + 1; i < frames->count; i++)
        if (author_of_routine(debugger, frames->items[i].scope) <= reach)
            return true;
    return false;
}

void step_note_caller(struct debugger *debugger)
{
    struct step *step = &debugger->step;
    enum author author = author_of_routine(debugger, step->scope);
    step->is_passing = author > step->reach && author != AUTHOR_UNKNOWN;
    if (author < step->reach)
        step->reach = reach_from(debugger, author);
}

bool step_enters_calls(const struct step *step)
{
    if (step->motion == MOTION_NEXT || step->motion == MOTION_REVERSE_NEXT)
        return step->is_passing;
    return step->motion == MOTION_STEP || step->motion == MOTION_REVERSE_STEP;
}
