// Evaluates expressions thread by thread. Threads may be at different instructions, so each compiles its own.
#include "debugger/lanes.h"

#include "debugger/state.h"
#include "eval/format.h"

struct lane_query {
    struct debugger *debugger;
    const char *const *expressions;
    size_t count;
    struct arena *arena;
    stack_frame_list frames; // Of the thread that is being looked at.
};

// The thread's frame for the routine that the user has selected, at the same depth if it has one there.
static const struct stack_frame *find_matching_frame(const stack_frame_list *frames, const struct stack_frame *selected)
{
    const struct stack_frame *found = NULL;
    VEC_EACH(frame, *frames) {
        if (frame->scope.routine != selected->scope.routine)
            continue;
        if (!found || frame->call.depth == selected->call.depth)
            found = frame;
    }
    return found;
}

static struct error *format_value(const struct debugger *debugger, const char *text,
                                  const struct environment *environment, struct text *value)
{
    AUTO_ARENA struct arena arena = {0};
    const struct expression *expression;
    TRY(expression_compile(text, environment, &arena, &expression));
    return expression_format(expression, environment->subject, debugger_format(debugger, (struct format){0}, false),
                             value);
}

static const char *describe_cell(const struct debugger *debugger, const char *text,
                                 const struct environment *environment, struct arena *arena)
{
    AUTO_TEXT struct text value = {0};
    struct error *error = format_value(debugger, text, environment, &value);
    if (!error)
        return arena_format(arena, "%s", text_string(&value));

    const char *cell = "<not in scope>";
    if (!error_is(error, ERROR_UNKNOWN_NAME)) {
        int without_full_stop = (int)strlen(error->message) - 1;
        cell = arena_format(arena, "<%.*s>", without_full_stop, error->message);
    }
    error_free(error);
    return cell;
}

static struct lane_row make_row(struct lane_query *query, struct thread thread, unsigned number)
{
    struct debugger *debugger = query->debugger;
    struct lane_row row = {.thread = thread_index(thread), .number = number, .state = thread_state(thread)};
    list_frames(debugger, thread, NULL, &query->frames);
    if (!query->frames.count)
        return row;

    const struct stack_frame *top = &query->frames.items[0];
    const struct call_frame *focus = &focus_frame(debugger, 0)->call;
    row.is_with_focus = top->call.function == focus->function && top->call.instruction == focus->instruction;

    const struct stack_frame *selected = &debugger->focus.frames.items[debugger->focus.selected];
    const struct stack_frame *frame = find_matching_frame(&query->frames, selected);
    row.position = frame ? frame->position : top->position;
    if (!frame)
        return row;

    struct environment environment = source_frame_environment(debugger, thread, frame);
    row.values = ARENA_ARRAY(query->arena, const char *, query->count);
    for (size_t i = 0; i < query->count; i++)
        row.values[i] = describe_cell(debugger, query->expressions[i], &environment, query->arena);
    return row;
}

struct error *debugger_lanes(struct debugger *debugger, const char *const *expressions, size_t count, bool whole_block,
                             struct arena *arena, struct lane_row **rows, size_t *row_count)
{
    // An expression that means nothing to the thread in focus is an error, and not a column of errors.
    TRY(need_device_frames(debugger));
    struct environment environment = debugger_selected_environment(debugger);
    for (size_t i = 0; i < count; i++) {
        const struct type *type;
        TRY(expression_type_of(expressions[i], &environment, arena, &type));
    }

    struct warp *warp = focused_thread(debugger).warp;
    size_t block_size = dim3_volume(launch_describe(debugger->launch)->block);
    unsigned first = whole_block ? 0 : warp_number(warp) * WARP_SIZE;
    *row_count = whole_block ? block_size : MIN(block_size - first, WARP_SIZE);
    *rows = ARENA_ARRAY(arena, struct lane_row, *row_count);

    struct lane_query query = {.debugger = debugger, .expressions = expressions, .count = count, .arena = arena};
    for (unsigned i = 0; i < *row_count; i++)
        (*rows)[i] = make_row(&query, warp_sibling(warp, first + i), first + i);
    VEC_FREE(query.frames);
    return NULL;
}
