// Decides where a step ends. The engine asks before each op of the thread in focus; the rest of the launch runs as
// it would anyway.
#include "debugger/session.h"
#include "symbols/host.h"

enum level level_of(const struct step *step, const struct stack_frame *frame)
{
    if (frame->call.depth != step->call.depth)
        return frame->call.depth > step->call.depth ? CALLED_DEEPER : SHALLOWER;
    if (frame->scope.routine == step->scope.routine)
        return SAME_LEVEL;
    return routine_is_within(frame->scope.routine, step->scope.routine) ? INLINED_DEEPER : SHALLOWER;
}

bool same_line(struct source_position a, struct source_position b)
{
    return a.line == b.line && a.file == b.file;
}

bool is_stepping(const struct debugger *debugger)
{
    return debugger->step.motion != MOTION_CONTINUE && debugger->step.launch == debugger->launch;
}

void step_into_launch(struct debugger *debugger)
{
    debugger->step =
        (struct step){MOTION_ENTER, .launch = debugger->launch, .has_moved = true, .targets = debugger->step.targets};
}

struct error *step_begin(struct debugger *debugger, enum motion motion, const char *place)
{
    const struct stack_frame *frames;
    size_t count;
    struct step *step = &debugger->step;
    enum step_extent extent = motion >= MOTION_NEXT_BLOCK  ? STEP_BLOCK
                              : motion >= MOTION_NEXT_WARP ? STEP_WARP
                                                           : STEP_THREAD;
    if (extent != STEP_THREAD)
        motion = motion == MOTION_NEXT_WARP || motion == MOTION_NEXT_BLOCK ? MOTION_NEXT : MOTION_STEP;
    TRY(debugger_frames(debugger, &frames, &count));
    if (warp_is_frozen(focused_thread(debugger).warp))
        return error_new("The warp in focus is frozen. `thaw` lets it run.");
    if (debugger->faulted && debugger->fault.kind != FAULT_BREAKPOINT)
        return error_new("The kernel has faulted, so it cannot be stepped. `continue` gives the program its error.");
    if (motion == MOTION_FINISH && debugger->selected + 1 == count)
        return error_new("\"finish\" is not meaningful in the kernel's own frame.");
    bool by_instruction = motion == MOTION_STEP_INSTRUCTION || motion == MOTION_NEXT_INSTRUCTION;
    const struct stack_frame *frame = &frames[by_instruction || motion == MOTION_STEP ? 0 : debugger->selected];
    if (!frame->position.file && !place && motion != MOTION_FINISH && !by_instruction)
        motion = motion == MOTION_STEP ? MOTION_STEP_INSTRUCTION : MOTION_NEXT_INSTRUCTION;
    step->targets.count = 0;
    if (place) {
        struct place_name name;
        bool final;
        TRY(place_parse(debugger, place, &name));
        place_find(debugger, &name, 0, &step->targets);
        AUTO_FREE char *why = step->targets.count ? NULL : place_explain(debugger, &name, &final);
        place_release(&name);
        if (why)
            return error_new("%s", why);
    }
    VEC_EACH(target, step->targets)
        target->scope.instruction =
            image_stopping_point(current_image(debugger), target->scope.function, target->scope.instruction);
    enum thread_state state = thread_state(focused_thread(debugger));
    bool waits = state == THREAD_AT_BARRIER || state == THREAD_AT_WARP_SYNC;
    bool enters_hidden =
        motion == MOTION_STEP && frame->scope.routine != innermost_frame(debugger, frame->call).scope.routine;
    *step = (struct step){motion,
                          extent,
                          debugger->launch,
                          .skipped = TIME_UNKNOWN,
                          .skips_first = !waits && !enters_hidden,
                          .has_moved = waits,
                          .call = frame->call,
                          .scope = frame->scope,
                          .position = frame->position,
                          .first_routine = frame->scope.routine,
                          .first_depth = frame->call.depth,
                          .targets = step->targets};
    return NULL;
}

static bool is_target(const struct step *step, const struct stack_frame *frame)
{
    VEC_EACH(target, step->targets)
        if (target->scope.function == frame->call.function && target->scope.instruction == frame->call.instruction)
            return true;
    return false;
}

// Goes on at the caller's level, from the line of the call.
static void move_out(struct step *step, const struct stack_frame *frame)
{
    struct scope scope = frame->scope;
    if (frame->call.depth == step->call.depth) {
        for (; !routine_is_within(scope.routine, step->scope.routine) && step->scope.routine->caller;
             step->scope.routine = step->scope.routine->caller)
            step->position = step->scope.routine->called_at;
    } else {
        scope = symbols_scope(scope.symbols, scope.function, frame->call.returned_from);
        step->scope = scope;
        step->position = scope_position(scope);
    }
    step->call = frame->call;
}

// CUDA's own headers are stepped over, though not the user's code that they call.
bool is_worth_entering(struct scope scope)
{
    const char *file = scope_position(scope).file;
    return file && !is_system_source(file);
}

// nvcc leaves some of an inlined call's instructions outside its range, where they seem to be the caller's.
bool is_stray(struct scope scope)
{
    const char *own = scope.routine->declared_at.file, *file = scope_position(scope).file;
    return own && file && own != file && is_system_source(file) && !is_system_source(own);
}

static bool ends_line_step(struct step *step, const struct stack_frame *frame)
{
    while (level_of(step, frame) == SHALLOWER && (frame->call.depth != step->call.depth || step->scope.routine->caller))
        move_out(step, frame);
    enum level level = level_of(step, frame);
    struct scope scope = frame->scope;
    if (level == CALLED_DEEPER)
        return step->motion == MOTION_STEP && frame->call.starts_line &&
               frame->call.instruction >= function_body_start(scope.function) && is_worth_entering(scope);
    scope.routine = step->scope.routine;
    if (frame->call.starts_line && !same_line(scope_position(scope), step->position) && !is_stray(scope)) {
        step->shown = scope.routine;
        return step->motion != MOTION_UNTIL || scope.routine != step->first_routine ||
               scope_position(scope).line > step->position.line;
    }
    if (step->motion != MOTION_STEP || level != INLINED_DEEPER || !frame->call.starts_line)
        return false;
    step->shown = NULL;
    for (scope = frame->scope; scope.routine != step->scope.routine; scope.routine = scope.routine->caller)
        step->shown = is_worth_entering(scope) ? scope.routine : step->shown;
    return step->shown != NULL;
}

bool step_ends_here(struct debugger *debugger, struct thread thread)
{
    struct step *step = &debugger->step;
    struct call_frame call;
    thread_top_frame(thread, &call);
    if (step->motion == MOTION_ENTER)
        return !call.function->body || call.instruction >= function_body_start(call.function);
    if (step->skips_first)
        step->skipped = launch_time(debugger->launch);
    step->skips_first = false;
    if (step->skipped == launch_time(debugger->launch))
        return false;
    step->has_moved = true;
    if (!call.function->body)
        return false;
    struct stack_frame frame = {.scope = symbols_scope(library_symbols(&debugger->library, call.function->module),
                                                       call.function, call.instruction),
                                .call = call};
    enum level level = level_of(step, &frame);
    if (step->motion == MOTION_STEP_INSTRUCTION || step->motion == MOTION_NEXT_INSTRUCTION)
        return call.depth == step->call.depth ? call.instruction != step->call.instruction
                                              : level == SHALLOWER || step->motion == MOTION_STEP_INSTRUCTION;
    if (step->motion == MOTION_FINISH || step->targets.count)
        return level == SHALLOWER ||
               (is_target(step, &frame) &&
                (step->motion == MOTION_ADVANCE || level != CALLED_DEEPER || call.function != step->call.function));
    return ends_line_step(step, &frame);
}
