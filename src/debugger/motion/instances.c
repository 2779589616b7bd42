// Chooses the thread that stands for a program instance, and the mark at which its step ends.
#include "debugger/motion/instances.h"

#include "debugger/motion/entering.h"
#include "debugger/skips.h"
#include "debugger/state.h"
#include "symbols/triton/statements.h"

bool runs_marked_kernel(const struct debugger *debugger)
{
    const struct ptx_function *kernel = debugger->launch ? current_kernel(debugger) : NULL;
    if (!kernel || !kernel->body)
        return false;
    return scope_is_marked((struct scope){library_symbols(&debugger->library, kernel->module), kernel});
}

void focus_on_instance(struct debugger *debugger, bool is_forwards)
{
    struct thread focus = focused_thread(debugger);
    if (!focus.warp)
        return;

    struct thread first = warp_sibling(focus.warp, 0);
    if (!is_forwards || thread_state(first) != THREAD_EXITED)
        focus_on(debugger, first);
}

// A helper is entered only if the user would want to see it, and each helper that leads to it.
static bool may_enter(const struct debugger *debugger, struct scope scope)
{
    const struct routine *level = debugger->step.scope.routine;
    for (const struct routine *routine = scope.routine; routine && !routine_is_within(level, routine);
         routine = routine->caller)
        if (routine_is_skipped(debugger, routine))
            return false;
    return is_within_reach(debugger, scope);
}

static bool is_target(const struct step *step, struct scope scope)
{
    VEC_EACH(target, step->targets)
        if (target->scope.function == scope.function && target->scope.instruction == scope.instruction)
            return true;
    return false;
}

bool step_ends_at_mark(const struct debugger *debugger, struct scope scope)
{
    const struct triton_place *place = scope_triton_place(scope);
    if (!place || !place->is_mark)
        return false;

    // An instance that has finished goes back to the last statement of the kernel's own.
    const struct step *step = &debugger->step;
    const struct routine *level = step->scope.routine ? step->scope.routine : scope_outermost(scope).routine;
    bool is_at_level = scope.routine == level;
    bool is_in_caller = !is_at_level && routine_is_within(level, scope.routine);

    if (step->targets.count)
        return is_in_caller || is_target(step, scope);

    switch (step->motion) {
    case MOTION_FINISH:
    case MOTION_REVERSE_FINISH:
        return is_in_caller;
    case MOTION_UNTIL:
        return is_in_caller || (is_at_level && place->statement->position.line > step->position.line);
    case MOTION_STEP:
    case MOTION_REVERSE_STEP:
        return is_in_caller || is_at_level || may_enter(debugger, scope);
    default:
        return is_in_caller || is_at_level;
    }
}

bool follow_rest_of_instance(struct debugger *debugger)
{
    const struct warp *warp = focused_thread(debugger).warp;
    uint64_t count = dim3_volume(launch_describe(debugger->launch)->block);
    for (unsigned i = 0; i < count; i++) {
        struct thread other = warp_sibling(warp, i);
        if (thread_state(other) != THREAD_EXITED) {
            focus_on(debugger, other);
            return true;
        }
    }

    focus_on_instance(debugger, false);
    return false;
}
