// Walks a thread's ops backwards, by lines or by instructions.
#include "debugger/motion/step_back.h"

#include "debugger/motion/instances.h"
#include "debugger/state.h"

struct step_back step_back_begin(struct debugger *debugger)
{
    return (struct step_back){.debugger = debugger, .best.time = TIME_UNKNOWN};
}

static bool has_best(const struct step_back *walk)
{
    return walk->best.time != TIME_UNKNOWN;
}

// A thread that has finished has no level, and takes that of its last op.
static enum step_level level_of(const struct step *step, const struct stack_frame *frame)
{
    return step->scope.routine ? step_level_of(step, frame) : LEVEL_SHALLOWER;
}

static void move_to_level(struct step_back *walk, const struct stack_frame *frame)
{
    struct step *step = &walk->debugger->step;
    step->call = frame->call;
    step->scope = frame->scope;
    step->is_passing = false;
    walk->best.time = TIME_UNKNOWN;
}

// By lines

// The walk has left the step's routine by its start, and goes on in the caller. The op itself may be in another call
// that is inlined into that caller.
static void move_to_caller(struct step_back *walk, struct stack_frame frame)
{
    const struct step *step = &walk->debugger->step;
    bool is_in_same_call = step->scope.routine && frame.call.depth == step->call.depth;
    if (is_in_same_call) {
        while (frame.scope.routine->caller && !routine_is_within(step->scope.routine, frame.scope.routine))
            frame.scope.routine = frame.scope.routine->caller;
    }
    move_to_level(walk, &frame);
    step_note_caller(walk->debugger);
}

// Whether the best place so far comes just after a call on its own line, and so is not where that line starts.
static bool best_follows_call(const struct step_back *walk, const struct stack_frame *deeper, enum step_level level)
{
    struct scope scope = walk->debugger->step.scope;
    scope.instruction = level == LEVEL_CALLED_DEEPER ? walk->best.call.returned_from : deeper->call.instruction;
    return same_line(scope_position(scope), walk->line);
}

// Takes an op at the step's level, or in a call that is inlined there.
static bool take_at_level(struct step_back *walk, const struct traced_op *op, struct scope scope)
{
    scope.routine = walk->debugger->step.scope.routine;
    bool has_line = scope_position(scope).file != NULL;
    if ((has_line && !is_within_reach(walk->debugger, scope)) || is_misplaced(scope))
        return false;

    // An op that has no line belongs to whatever is around it.
    struct source_position line = scope_position(scope);
    if (has_best(walk) && !same_line(line, walk->line))
        return op->call.starts_line || line.file;

    walk->line = line;
    if (op->call.starts_line)
        walk->best = *op;
    return false;
}

// The routine in which the walk enters a call by its end, or null if it steps over the op.
static const struct routine *routine_to_enter(const struct step_back *walk, const struct traced_op *op,
                                              const struct stack_frame *frame)
{
    const struct step *step = &walk->debugger->step;
    if (!step_enters_calls(step))
        return NULL;

    struct entrance entrance = find_entrance(walk->debugger, frame, op->skipped);
    return step->motion == MOTION_REVERSE_STEP ? entrance.innermost : entrance.outermost;
}

static bool take_by_line(struct step_back *walk, const struct traced_op *op, const struct stack_frame *frame)
{
    const struct step *step = &walk->debugger->step;
    enum step_level level = level_of(step, frame);

    // A prologue is no place to stop, and before the kernel's own there is nothing.
    if (is_in_prologue(frame->call)) {
        if (level == LEVEL_CALLED_DEEPER)
            return false;
        return has_best(walk) || frame->call.depth == 0;
    }

    if (level == LEVEL_SHALLOWER) {
        if (has_best(walk))
            return true;
        move_to_caller(walk, *frame);
        return take_at_level(walk, op, frame->scope);
    }

    struct stack_frame entered = *frame;
    entered.scope.routine = level == LEVEL_SAME ? NULL : routine_to_enter(walk, op, frame);
    if (entered.scope.routine) {
        if (has_best(walk) && !best_follows_call(walk, frame, level))
            return true;
        move_to_level(walk, &entered);
    } else if (level == LEVEL_CALLED_DEEPER) {
        return false;
    }
    return take_at_level(walk, op, frame->scope);
}

// By instructions, which is also how `reverse-finish` goes

static bool is_passed_over(enum motion motion, enum step_level level)
{
    if (motion == MOTION_REVERSE_FINISH)
        return level != LEVEL_SHALLOWER;
    return motion == MOTION_REVERSE_NEXT_INSTRUCTION && level == LEVEL_CALLED_DEEPER;
}

static bool take_by_instruction(struct step_back *walk, const struct traced_op *op, const struct stack_frame *frame)
{
    const struct step *step = &walk->debugger->step;
    if (has_best(walk)) {
        // One instruction may take several ops, and the step ends at the first of them.
        bool is_same_instruction = op->call.instruction == step->call.instruction && op->call.id == step->call.id;
        if (!is_same_instruction)
            return true;
    } else {
        if (is_passed_over(step->motion, level_of(step, frame)))
            return false;
        if (step->motion == MOTION_REVERSE_FINISH)
            move_to_caller(walk, *frame);
        else
            move_to_level(walk, frame);
        if (step->is_passing)
            return false;
    }

    walk->best = *op;
    return false;
}

// By the marks of a Triton kernel

static bool take_by_mark(struct step_back *walk, const struct traced_op *op, const struct stack_frame *frame)
{
    if (!step_ends_at_mark(walk->debugger, frame->scope))
        return false;

    move_to_level(walk, frame);
    walk->best = *op;
    return true;
}

bool step_back_take(struct step_back *walk, const struct traced_op *op)
{
    enum motion motion = walk->debugger->step.motion;
    struct stack_frame frame = innermost_frame(walk->debugger, op->call);
    if (walk->debugger->step.is_by_marks)
        return take_by_mark(walk, op, &frame);
    if (motion == MOTION_REVERSE_NEXT || motion == MOTION_REVERSE_STEP)
        return take_by_line(walk, op, &frame);
    return take_by_instruction(walk, op, &frame);
}
