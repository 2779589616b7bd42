// Begins a step forwards, and decides where it ends.
#include "debugger/motion/stepping.h"

#include "debugger/state.h"
#include "engine/traps.h"

enum step_level step_level_of(const struct step *step, const struct stack_frame *frame)
{
    if (frame->call.depth != step->call.depth)
        return frame->call.depth > step->call.depth ? LEVEL_CALLED_DEEPER : LEVEL_SHALLOWER;
    if (frame->scope.routine == step->scope.routine)
        return LEVEL_SAME;
    return routine_is_within(frame->scope.routine, step->scope.routine) ? LEVEL_INLINED_DEEPER : LEVEL_SHALLOWER;
}

bool is_worth_entering(struct scope scope)
{
    return is_users_source(scope_position(scope));
}

bool is_in_prologue(struct call_frame call)
{
    return call.instruction < function_body_start(call.function);
}

bool is_stepping(const struct debugger *debugger)
{
    return debugger->step.motion != MOTION_CONTINUE && debugger->step.launch == debugger->launch;
}

// Beginning

void step_reset(struct debugger *debugger, enum motion motion)
{
    VEC_FREE(debugger->step.targets);
    debugger->step = (struct step){.motion = motion};
}

void step_start_at(struct step *step, const struct stack_frame *frame)
{
    step->call = frame->call;
    step->scope = frame->scope;
    step->position = frame->position;
    step->first_routine = frame->scope.routine;
    step->first_depth = frame->call.depth;
}

void step_into_launch(struct debugger *debugger)
{
    step_reset(debugger, MOTION_ENTER);
    debugger->step.launch = debugger->launch;
    debugger->step.has_moved = true;
}

static enum step_extent extent_of(enum motion motion)
{
    switch (motion) {
    case MOTION_NEXT_WARP:
    case MOTION_STEP_WARP:
        return STEP_WARP;
    case MOTION_NEXT_BLOCK:
    case MOTION_STEP_BLOCK:
        return STEP_BLOCK;
    default:
        return STEP_THREAD;
    }
}

static enum motion without_extent(enum motion motion)
{
    switch (motion) {
    case MOTION_NEXT_WARP:
    case MOTION_NEXT_BLOCK:
        return MOTION_NEXT;
    case MOTION_STEP_WARP:
    case MOTION_STEP_BLOCK:
        return MOTION_STEP;
    default:
        return motion;
    }
}

static struct error *check_can_step(struct debugger *debugger, enum motion motion)
{
    TRY(need_device_frames(debugger));
    if (warp_is_frozen(focused_thread(debugger).warp))
        return error_new("The warp in focus is frozen. `thaw` lets it run.");
    if (has_fatal_fault(debugger))
        return error_new("The kernel has faulted, so it cannot be stepped. `continue` gives the program its error.");
    if (motion == MOTION_FINISH && debugger->focus.selected + 1 == debugger->focus.frames.count)
        return error_new("\"finish\" is not meaningful in the kernel's own frame.");
    return NULL;
}

// Some instructions cost no step, so each target becomes the instruction at which a thread would be seen.
static struct error *find_targets(struct debugger *debugger, const char *place, site_list *targets)
{
    TRY(place_resolve(debugger, place, targets));
    VEC_EACH(target, *targets) {
        struct scope *scope = &target->scope;
        scope->instruction = image_stopping_point(current_image(debugger), scope->function, scope->instruction);
    }
    return NULL;
}

struct error *step_begin(struct debugger *debugger, enum motion asked, const char *place)
{
    enum motion motion = without_extent(asked);
    TRY(check_can_step(debugger, motion));
    site_list targets = {0};
    if (place)
        TRY(find_targets(debugger, place, &targets));

    bool is_from_innermost = motion == MOTION_STEP || motion_is_by_instruction(motion);
    const struct stack_frame *frame = &debugger->focus.frames.items[is_from_innermost ? 0 : debugger->focus.selected];

    // Code without lines is stepped an instruction at a time.
    bool is_by_line = !place && motion != MOTION_FINISH && !motion_is_by_instruction(motion);
    if (is_by_line && !frame->position.file)
        motion = motion == MOTION_STEP ? MOTION_STEP_INSTRUCTION : MOTION_NEXT_INSTRUCTION;

    // A thread that waits has already run its op. And `step` enters an inlined call that starts here without any op.
    enum thread_state state = thread_state(focused_thread(debugger));
    bool is_waiting = state == THREAD_AT_BARRIER || state == THREAD_AT_WARP_SYNC;
    bool enters_in_place =
        motion == MOTION_STEP && frame->scope.routine != innermost_frame(debugger, frame->call).scope.routine;

    struct step *step = &debugger->step;
    step_reset(debugger, motion);
    step_start_at(step, frame);
    step->extent = extent_of(asked);
    step->launch = debugger->launch;
    step->targets = targets;
    step->awaits_first_op = !is_waiting && !enters_in_place;
    step->first_op_time = TIME_UNKNOWN;
    step->has_moved = is_waiting;
    return NULL;
}

// Ending

// The step's routine has returned, so the step goes on in the caller, from the line of the call.
static void move_out(struct step *step, const struct stack_frame *frame)
{
    if (frame->call.depth == step->call.depth) {
        while (step->scope.routine->caller && !routine_is_within(frame->scope.routine, step->scope.routine)) {
            step->position = step->scope.routine->called_at;
            step->scope.routine = step->scope.routine->caller;
        }
    } else {
        step->scope = symbols_scope(frame->scope.symbols, frame->scope.function, frame->call.returned_from);
        step->position = scope_position(step->scope);
    }
    step->call = frame->call;
}

static bool must_move_out(const struct step *step, const struct stack_frame *frame)
{
    bool has_caller = frame->call.depth != step->call.depth || step->scope.routine->caller;
    return has_caller && step_level_of(step, frame) == LEVEL_SHALLOWER;
}

// The outermost of the inlined calls between the step's level and the scope that is worth entering, or null.
static const struct routine *find_inlined_call_to_enter(const struct step *step, struct scope scope)
{
    const struct routine *outermost = NULL;
    for (; scope.routine != step->scope.routine; scope.routine = scope.routine->caller)
        if (is_worth_entering(scope))
            outermost = scope.routine;
    return outermost;
}

static bool ends_line_step(struct step *step, const struct stack_frame *frame)
{
    while (must_move_out(step, frame))
        move_out(step, frame);
    if (!frame->call.starts_line)
        return false;

    enum step_level level = step_level_of(step, frame);
    if (level == LEVEL_CALLED_DEEPER)
        return step->motion == MOTION_STEP && !is_in_prologue(frame->call) && is_worth_entering(frame->scope);

    // The step's own routine sees an inlined call's instructions as being on the line of the call.
    struct scope scope = frame->scope;
    scope.routine = step->scope.routine;
    struct source_position position = scope_position(scope);
    if (!same_line(position, step->position) && !is_misplaced(scope)) {
        step->shown = scope.routine;
        bool has_looped_back = scope.routine == step->first_routine && position.line <= step->position.line;
        return step->motion != MOTION_UNTIL || !has_looped_back;
    }

    if (step->motion != MOTION_STEP || level != LEVEL_INLINED_DEEPER)
        return false;
    step->shown = find_inlined_call_to_enter(step, frame->scope);
    return step->shown != NULL;
}

static bool ends_instruction_step(const struct step *step, const struct stack_frame *frame)
{
    // One instruction may take several ops.
    if (frame->call.depth == step->call.depth)
        return frame->call.instruction != step->call.instruction;
    return frame->call.depth < step->call.depth || step->motion == MOTION_STEP_INSTRUCTION;
}

static const struct site *find_target(const struct step *step, const struct stack_frame *frame)
{
    VEC_EACH(target, step->targets)
        if (target->scope.function == frame->call.function && target->scope.instruction == frame->call.instruction)
            return target;
    return NULL;
}

// For `finish`, and for `until` or `advance` with a place.
static bool ends_run_to_target(struct step *step, const struct stack_frame *frame)
{
    enum step_level level = step_level_of(step, frame);
    const struct site *target = find_target(step, frame);
    if (target)
        step->shown = target->scope.routine;
    if (level == LEVEL_SHALLOWER)
        return true;
    if (!target)
        return false;

    // As in gdb, `until` passes over recursive calls, and `advance` does not.
    bool is_recursive = level == LEVEL_CALLED_DEEPER && frame->call.function == step->call.function;
    return step->motion == MOTION_ADVANCE || !is_recursive;
}

// The engine asks again about an op if the launch stopped before it, so the first op is known by its time.
static bool is_at_first_op(struct step *step, uint64_t time)
{
    if (step->awaits_first_op) {
        step->first_op_time = time;
        step->awaits_first_op = false;
    }
    return step->first_op_time == time;
}

bool step_ends_here(struct debugger *debugger, struct thread thread)
{
    struct step *step = &debugger->step;
    struct call_frame call;
    thread_top_frame(thread, &call);
    if (step->motion == MOTION_ENTER)
        return !call.function->body || !is_in_prologue(call);

    if (is_at_first_op(step, launch_time(debugger->launch)))
        return false;
    step->has_moved = true;
    if (!call.function->body)
        return false;

    // This runs before every op of the thread, so the frame's position is left for those who need it.
    struct symbols *symbols = library_symbols(&debugger->library, call.function->module);
    struct stack_frame frame = {.scope = symbols_scope(symbols, call.function, call.instruction), .call = call};
    if (motion_is_by_instruction(step->motion))
        return ends_instruction_step(step, &frame);
    if (step->motion == MOTION_FINISH || step->targets.count)
        return ends_run_to_target(step, &frame);
    return ends_line_step(step, &frame);
}
