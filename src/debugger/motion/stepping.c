// Begins a step forwards, and decides where it ends.
#include "debugger/motion/stepping.h"

#include "debugger/motion/entering.h"
#include "debugger/motion/instances.h"
#include "debugger/state.h"
#include "engine/traps.h"
#include "symbols/triton/statements.h"

enum step_level step_level_of(const struct step *step, const struct stack_frame *frame)
{
    if (frame->call.depth != step->call.depth)
        return frame->call.depth > step->call.depth ? LEVEL_CALLED_DEEPER : LEVEL_SHALLOWER;
    if (frame->scope.routine == step->scope.routine)
        return LEVEL_SAME;
    return routine_is_within(frame->scope.routine, step->scope.routine) ? LEVEL_INLINED_DEEPER : LEVEL_SHALLOWER;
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
    debugger->step = (struct step){.motion = motion, .reach = reach_from(debugger, AUTHOR_USER)};
}

void step_start_at(struct debugger *debugger, const struct stack_frame *frame)
{
    struct step *step = &debugger->step;
    step->call = frame->call;
    step->scope = frame->scope;
    step->position = frame->position;
    step->first_routine = frame->scope.routine;
    step->first_position = frame->position;
    step->first_depth = frame->call.depth;
    step->last_instruction = frame->call.instruction;

    // After an interrupt or a watchpoint's stop in a library, the user's frame is the selected one.
    const struct stack_frame *selected = focus_frame(debugger, debugger->focus.selected);
    step->reach = reach_from(debugger, author_of_routine(debugger, selected->scope));
    step->is_passing = author_of_routine(debugger, frame->scope) > step->reach;
}

void step_into_launch(struct debugger *debugger)
{
    step_reset(debugger, MOTION_ENTER);
    debugger->step.launch = debugger->launch;
    debugger->step.has_moved = true;
}

void step_to_op(struct debugger *debugger, uint64_t number)
{
    step_into_launch(debugger);
    debugger->step.ops_left = number;
    debugger->step.last_counted_time = TIME_UNKNOWN;
}

void step_through_kernel(struct debugger *debugger, enum author reach)
{
    const struct ptx_function *kernel = current_kernel(debugger);
    if (author_of_function(debugger, kernel) <= reach || !kernel_has_code_within(debugger, kernel, reach))
        return;

    // A library may give its first thread other work, so any lane of the warp will do.
    debugger->step.reach = reach;
    debugger->step.is_passing = true;
    debugger->step.extent = STEP_WARP;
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

    bool is_by_marks = runs_marked_kernel(debugger) && !motion_is_by_instruction(motion);
    if (is_by_marks)
        focus_on_instance(debugger, true);

    // A thread that waits has already run its op. And `step` enters an inlined call that starts here without any op.
    enum thread_state state = thread_state(focused_thread(debugger));
    bool is_waiting = state == THREAD_AT_BARRIER || state == THREAD_AT_WARP_SYNC;
    bool enters_in_place =
        motion == MOTION_STEP && frame->scope.routine != innermost_frame(debugger, frame->call).scope.routine;

    struct step *step = &debugger->step;
    step_reset(debugger, motion);
    step_start_at(debugger, frame);
    step->extent = is_by_marks ? STEP_THREAD : extent_of(asked);
    step->is_by_marks = is_by_marks;
    step->launch = debugger->launch;
    step->targets = targets;
    step->awaits_first_op = !is_waiting && !enters_in_place;
    step->first_op_time = TIME_UNKNOWN;
    step->has_moved = is_waiting;
    return NULL;
}

// Ending

// The step's routine has returned, so the step goes on in the caller, from the line of the call.
static void move_out(struct debugger *debugger, const struct stack_frame *frame)
{
    struct step *step = &debugger->step;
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
    step_note_caller(debugger);
}

static bool must_move_out(const struct step *step, const struct stack_frame *frame)
{
    bool has_caller = frame->call.depth != step->call.depth || step->scope.routine->caller;
    return has_caller && step_level_of(step, frame) == LEVEL_SHALLOWER;
}

static void watch_for_loop(struct step *step, struct call_frame call)
{
    if (call.depth > step->first_depth)
        return;
    if (call.depth < step->first_depth || call.instruction < step->last_instruction)
        step->has_looped = true;
    step->last_instruction = call.instruction;
}

// For a frame that is deeper than the step's level.
static bool ends_in_call(struct debugger *debugger, struct thread thread, const struct stack_frame *frame)
{
    struct step *step = &debugger->step;
    if (!frame->call.starts_line || is_in_prologue(frame->call))
        return false;

    struct scope scope = frame->scope;
    scope.routine = find_entrance(debugger, frame, find_skipped_caller(debugger, thread.warp, frame->call)).outermost;
    if (!scope.routine)
        return false;

    bool is_first_call = scope.routine == step->first_routine && frame->call.depth == step->first_depth;
    if (is_first_call && !step->has_looped && same_line(scope_position(scope), step->first_position))
        return false;
    step->shown = scope.routine;
    return true;
}

static bool ends_line_step(struct debugger *debugger, struct thread thread, const struct stack_frame *frame)
{
    struct step *step = &debugger->step;
    watch_for_loop(step, frame->call);
    while (must_move_out(step, frame))
        move_out(debugger, frame);
    if (!frame->call.starts_line)
        return false;

    enum step_level level = step_level_of(step, frame);
    if (level == LEVEL_CALLED_DEEPER)
        return step_enters_calls(step) && ends_in_call(debugger, thread, frame);

    // The step's own routine sees an inlined call's instructions as being on the line of the call.
    struct scope scope = frame->scope;
    scope.routine = step->scope.routine;
    struct source_position position = scope_position(scope);
    if (!same_line(position, step->position) && is_within_reach(debugger, scope) && !is_misplaced(scope)) {
        step->shown = scope.routine;
        bool has_looped_back = scope.routine == step->first_routine && position.line <= step->position.line;
        return step->motion != MOTION_UNTIL || !has_looped_back;
    }
    return level == LEVEL_INLINED_DEEPER && step_enters_calls(step) && ends_in_call(debugger, thread, frame);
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

// What the step's function has just returned. Null if there is nothing to show.
static const struct expression *read_returned_value(struct debugger *debugger, struct thread thread)
{
    const struct step *step = &debugger->step;
    bool is_inlined = step->scope.routine->caller != NULL;
    if (step->motion != MOTION_FINISH || is_inlined)
        return NULL;

    const struct type *by_address = scope_result_by_address(step->scope);
    const struct type *type = by_address ? by_address : scope_result_type(step->scope);
    if (!type || type->kind == TYPE_VOID || !type->size)
        return NULL;

    void *bytes = arena_allocate(&debugger->stop_arena, type->size);
    bool is_read = by_address ? thread_read_returned_by_address(thread, bytes, type->size)
                              : thread_read_returned(thread, bytes, type->size);
    if (!is_read)
        return NULL;
    return expression_of_bytes(type, bytes, &debugger->stop_arena);
}

// If a library made the call that has returned, the library's own call must return too.
static bool ends_in_caller(struct debugger *debugger, struct thread thread, const struct stack_frame *frame)
{
    struct step *step = &debugger->step;
    if (!step->has_returned)
        step->returned = read_returned_value(debugger, thread);
    step->has_returned = true;

    while (must_move_out(step, frame))
        move_out(debugger, frame);
    step->shown = step->scope.routine;
    return !step->is_passing;
}

// For `finish`, and for `until` or `advance` with a place.
static bool ends_run_to_target(struct debugger *debugger, struct thread thread, const struct stack_frame *frame)
{
    struct step *step = &debugger->step;
    enum step_level level = step_level_of(step, frame);
    bool has_left = level == LEVEL_SHALLOWER && ends_in_caller(debugger, thread, frame);
    const struct site *target = find_target(step, frame);
    if (target)
        step->shown = target->scope.routine;
    if (has_left || !target)
        return has_left;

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

// For the same reason, an op is counted only if time has moved on.
static bool is_at_counted_op(struct step *step, uint64_t time)
{
    if (time != step->last_counted_time)
        step->ops_left--;
    step->last_counted_time = time;
    return step->ops_left == 0;
}

static bool has_entered_kernel(struct debugger *debugger, struct thread thread, struct call_frame call)
{
    if (!call.function->body)
        return true;

    struct stack_frame frame = innermost_frame(debugger, call);
    if (scope_is_marked(frame.scope))
        return scope_triton_place(frame.scope)->is_mark;
    if (!debugger->step.is_passing)
        return !is_in_prologue(call);
    return ends_in_call(debugger, thread, &frame);
}

bool step_ends_here(struct debugger *debugger, struct thread thread)
{
    struct step *step = &debugger->step;
    if (step->ops_left)
        return is_at_counted_op(step, launch_time(debugger->launch));

    struct call_frame call;
    thread_top_frame(thread, &call);
    if (step->motion == MOTION_ENTER)
        return has_entered_kernel(debugger, thread, call);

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
    if (step->is_by_marks)
        return step_ends_at_mark(debugger, frame.scope);
    if (step->motion == MOTION_FINISH || step->targets.count)
        return ends_run_to_target(debugger, thread, &frame);
    return ends_line_step(debugger, thread, &frame);
}
