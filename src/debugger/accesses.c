// Decides which instructions count as the line's.
//
// In optimised code, other lines' instructions lie among them. So the look goes on for as long as one of the line's
// accesses can still be reached, and ends where the line would begin again, which is where a breakpoint would next
// stop.
#include "debugger/accesses.h"

#include "debugger/access_names.h"
#include "debugger/build_advice.h"
#include "debugger/dumps.h"
#include "debugger/state.h"
#include "doctor/line_runs.h"
#include "engine/look_ahead.h"
#include "ptx/flow.h"

enum instruction_mark { ON_LINE = 1, STARTS_LINE = 2, LEADS_TO_ACCESS = 4 };

struct line_guide {
    uint8_t *marks; // By instruction of the frame's function.
    uint32_t depth; // Of the frame's call.

    uint32_t last; // The instruction of that function that the thread was last at.
    bool call_is_on_line;
};

// nvcc may forget which call an instruction was inlined at, so that it seems to be the caller's but has a line of
// another file. It counts as part of the line that follows it.
static void mark_strays(const struct stack_frame *frame, uint8_t *marks)
{
    const struct ptx_function *function = frame->scope.function;
    const char *own_file = scope_outermost(frame->scope).routine->declared_at.file;
    for (size_t i = function->body->instruction_count - 1; i-- > 0 && !function->module->debug;) {
        const struct ptx_location *location = function->body->instructions[i].location;
        bool is_stray =
            location && !location->inlined_at && ptx_file_name(function->module, location->file) != own_file;
        if (is_stray)
            marks[i] |= marks[i + 1] & ON_LINE;
    }
}

static void mark_line(const struct stack_frame *frame, uint8_t *marks)
{
    const struct ptx_body *body = frame->scope.function->body;
    scope_list instructions = {0};
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        struct scope scope = symbols_scope(frame->scope.symbols, frame->scope.function, i);
        if (!routine_is_within(scope.routine, frame->scope.routine))
            continue;

        scope.routine = frame->scope.routine;
        if (!same_line(scope_position(scope), frame->position))
            continue;

        marks[i] = ON_LINE;
        const struct ptx_location *location = body->instructions[i].location;
        if (location && location->line)
            VEC_PUSH(instructions, scope);
    }

    scope_list starts = {0};
    find_line_starts(&instructions, &starts);
    VEC_EACH(start, starts)
        marks[start->instruction] |= STARTS_LINE;
    VEC_FREE(instructions);
    VEC_FREE(starts);
}

static bool may_access(const struct ptx_opcode *opcode)
{
    if (opcode->mnemonic == PTX_CALL)
        return true;
    return ptx_has_trait(opcode, PTX_READS_MEMORY | PTX_WRITES_MEMORY) && opcode->space != PTX_PARAM;
}

// What lies beyond a start belongs to the line's next run.
static bool leads_to_access(const struct ptx_body *body, const uint8_t *marks, uint32_t index)
{
    if (marks[index] & ON_LINE && may_access(body->instructions[index].parsed))
        return true;

    EACH_SUCCESSOR(next, body, index)
        if (marks[next.to] & LEADS_TO_ACCESS && !(marks[next.to] & STARTS_LINE))
            return true;
    return false;
}

static void mark_ways_to_accesses(const struct ptx_body *body, uint8_t *marks)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = (uint32_t)body->instruction_count; i-- > 0;) {
            if (!(marks[i] & LEADS_TO_ACCESS) && leads_to_access(body, marks, i)) {
                marks[i] |= LEADS_TO_ACCESS;
                has_changed = true;
            }
        }
    }
}

// A step may end at arithmetic that was moved ahead of its line's start. That start then belongs to the present run.
static void forget_coming_start(const struct ptx_body *body, uint8_t *marks, uint32_t from)
{
    for (uint32_t i = from; i < body->instruction_count; i++) {
        const struct ptx_opcode *opcode = body->instructions[i].parsed;
        if (marks[i] & STARTS_LINE) {
            if (i > from)
                marks[i] &= ~STARTS_LINE;
            return;
        }
        if (ptx_has_trait(opcode, PTX_JUMPS) || (marks[i] & ON_LINE && may_access(opcode)))
            return;
    }
}

static enum look_verdict guide_look(void *context, struct call_frame call)
{
    struct line_guide *guide = context;
    if (call.depth > guide->depth)
        return guide->call_is_on_line ? LOOK_RECORD : LOOK_PASS;
    if (call.depth < guide->depth)
        return LOOK_STOP;

    uint8_t mark = guide->marks[call.instruction];
    bool has_moved = call.instruction != guide->last;
    guide->last = call.instruction;
    if (!(mark & LEADS_TO_ACCESS) || (has_moved && mark & STARTS_LINE))
        return LOOK_STOP;

    guide->call_is_on_line = mark & ON_LINE;
    return mark & ON_LINE ? LOOK_RECORD : LOOK_PASS;
}

static const char *why_unfinished(enum look_end end, const future_access_list *accesses)
{
    switch (end) {
    case LOOK_WAITS:
        return "What follows depends on other warps.";
    case LOOK_CALLS_OUT:
        return "The warp then calls printf or the like, which is not tried in advance.";
    case LOOK_FAULTS:
        return accesses->count && VEC_LAST(*accesses).is_bad ? NULL : "The warp then faults.";
    case LOOK_RUNS_TOO_LONG:
        return "The line goes on for too long to list the rest.";
    case LOOK_COMPLETE:
        break;
    }
    return NULL;
}

static enum look_end look_along_line(struct thread thread, const struct stack_frame *frame,
                                     future_access_list *accesses)
{
    const struct ptx_body *body = frame->scope.function->body;
    AUTO_FREE uint8_t *marks = NEW_ARRAY(uint8_t, body->instruction_count);
    mark_line(frame, marks);
    mark_strays(frame, marks);
    forget_coming_start(body, marks, frame->call.instruction);
    mark_ways_to_accesses(body, marks);

    struct line_guide guide = {marks, frame->call.depth, frame->call.instruction, .call_is_on_line = true};
    return thread_look_ahead(thread, frame->call.id, guide_look, &guide, accesses);
}

struct error *frame_list_accesses(const struct frame *frame, struct arena *arena, struct line_accesses *accesses)
{
    TRY(frame_require(frame));
    TRY(refuse_dump_in_focus(frame->debugger));
    if (frame->side != FRAME_DEVICE)
        return error_new("Only a line of device code can be asked for its accesses.");
    if (!frame->position.file)
        return error_new("This code has no lines. %s", frame_build_advice(frame));

    struct debugger *debugger = frame->debugger;
    const struct stack_frame *own = focus_frame(debugger, frame->handle.index);
    future_access_list found = {0};
    enum look_end end = look_along_line(focused_thread(debugger), own, &found);

    *accesses = (struct line_accesses){.count = found.count, .unfinished = why_unfinished(end, &found)};
    accesses->items = describe_accesses(debugger, frame->handle.index, &found, arena);
    VEC_FREE(found);
    return NULL;
}
