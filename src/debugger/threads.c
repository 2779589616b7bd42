// Many threads at once: their values side by side, and where they are.
#include "debugger/session.h"
#include "debugger/views.h"
#include "device/inspect.h"

// The thread's frame for the routine that the user has selected, at the same depth if it has one there.
static const struct stack_frame *matching_frame(const frame_list *frames, const struct stack_frame *selected)
{
    const struct stack_frame *found = NULL;
    VEC_EACH(frame, *frames)
        if (frame->scope.routine == selected->scope.routine && (!found || frame->call.depth == selected->call.depth))
            found = frame;
    return found;
}

static const char *value_in(const char *text, const struct environment *environment, struct arena *arena)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_TEXT struct text value = {0};
    const struct expression *expression;
    struct error *error = expression_compile(text, environment, &scratch, &expression);
    error = error ? error : expression_format(expression, environment->subject, (struct format){0}, &value);
    const char *problem = error ? error_to_arena(error, &scratch) : NULL;
    return !problem                            ? arena_format(arena, "%s", text_string(&value))
           : starts_with(problem, "No symbol") ? "<not in scope>"
                                               : arena_format(arena, "<%.*s>", (int)strlen(problem) - 1, problem);
}

struct error *debugger_lanes(struct debugger *debugger, const char *const *expressions, size_t count, bool whole_block,
                             struct arena *arena, struct lane_row **rows, size_t *row_count)
{
    const struct stack_frame *own;
    size_t depth;
    TRY(debugger_frames(debugger, &own, &depth));
    struct environment environment = debugger_environment(debugger, debugger->selected);
    for (size_t i = 0; i < count; i++)
        TRY(expression_type_of(expressions[i], &environment, arena, &(const struct type *){0}));
    struct thread focus = focused_thread(debugger);
    unsigned first = whole_block ? 0 : warp_number(focus.warp) * WARP_SIZE;
    *row_count = MIN(dim3_volume(launch_describe(debugger->launch)->block) - first, whole_block ? SIZE_MAX : WARP_SIZE);
    *rows = ARENA_ARRAY(arena, struct lane_row, *row_count);
    frame_list frames = {0};
    for (struct lane_row *row = *rows; row < *rows + *row_count; row++) {
        struct thread thread = warp_sibling(focus.warp, first + (unsigned)(row - *rows));
        *row = (struct lane_row){thread_index(thread), first + (unsigned)(row - *rows), thread_state(thread)};
        list_frames(debugger, thread, NULL, &frames);
        const struct stack_frame *frame = matching_frame(&frames, &own[debugger->selected]);
        if (frames.count) {
            row->is_with_focus = frames.items->call.function == own->call.function &&
                                 frames.items->call.instruction == own->call.instruction;
            row->position = (frame ? frame : frames.items)->position;
        }
        row->values = frame ? ARENA_ARRAY(arena, const char *, count) : NULL;
        environment = frame_environment(debugger, thread, frame);
        for (size_t i = 0; frame && i < count; i++)
            row->values[i] = value_in(expressions[i], &environment, arena);
    }
    VEC_FREE(frames);
    return NULL;
}

// Lanes that are together have the same frames, so the last thread's are kept.
struct last_seen {
    const struct warp *warp;
    struct call_frame top;
    struct stack_frame frame;
};

static struct stack_frame place_of(const struct debugger *debugger, struct thread thread, struct last_seen *last)
{
    struct call_frame top;
    if (!thread_top_frame(thread, &top))
        return (struct stack_frame){0};
    if (last->warp != thread.warp || last->top.id != top.id || last->top.instruction != top.instruction) {
        frame_list frames = {0};
        list_frames(debugger, thread, NULL, &frames);
        *last = (struct last_seen){thread.warp, top};
        if (frames.count)
            last->frame = frames.items[users_frame(&frames)];
        VEC_FREE(frames);
    }
    return last->frame;
}

static void add_thread(struct debugger *debugger, struct thread thread, struct last_seen *last,
                       thread_group_list *groups)
{
    struct stack_frame frame = place_of(debugger, thread, last);
    struct dim3 block = warp_block(thread.warp), index = thread_index(thread);
    enum thread_state state = thread_state(thread);
    bool frozen = state != THREAD_EXITED && warp_is_frozen(thread.warp);
    struct thread_group *group = NULL;
    for (size_t i = groups->count; !group && i-- > 0;) {
        struct thread_group *other = &groups->items[i];
        if (other->block_state == BLOCK_RESIDENT && other->state == state && other->frozen == frozen &&
            other->frame.call.function == frame.call.function &&
            other->frame.call.instruction == frame.call.instruction)
            group = other;
    }
    if (!group) {
        VEC_PUSH(*groups, {BLOCK_RESIDENT, state, frozen, false, frame, block, index});
        group = &VEC_LAST(*groups);
    }
    group->last_block = block;
    group->last_thread = index;
    group->count++;
    group->lanes |= 1U << thread.lane;
    group->has_focus |= dim3_equal(block, debugger->block) && dim3_equal(index, debugger->thread);
}

struct error *debugger_group_threads(struct debugger *debugger, thread_group_list *groups)
{
    TRY(need_kernel(debugger));
    const struct launch_config *config = launch_describe(debugger->launch);
    uint64_t size = dim3_volume(config->block), focus = dim3_index(config->grid, debugger->block);
    struct last_seen last = {0};
    block_range_list ranges = {0};
    launch_list_blocks(debugger->launch, &ranges);
    VEC_EACH(range, ranges) {
        struct thread first = {0};
        if (range->state == BLOCK_RESIDENT)
            launch_find_thread(debugger->launch, range->first, (struct dim3){0}, &first);
        for (unsigned i = 0; first.warp && i < size; i++)
            add_thread(debugger, warp_sibling(first.warp, i), &last, groups);
        if (!first.warp)
            VEC_PUSH(*groups, {range->state, THREAD_EXITED,
                               .has_focus = range->state == debugger->shown_copy &&
                                            focus >= dim3_index(config->grid, range->first) &&
                                            focus <= dim3_index(config->grid, range->last),
                               .first_block = range->first, .last_block = range->last,
                               .last_thread = dim3_position(config->block, size - 1), .count = range->count * size});
    }
    VEC_FREE(ranges);
    return NULL;
}

struct error *debugger_group_lanes(struct debugger *debugger, unsigned warp, thread_group_list *groups)
{
    TRY(need_kernel(debugger));
    struct thread focus = focused_thread(debugger);
    uint64_t size = dim3_volume(launch_describe(debugger->launch)->block);
    struct last_seen last = {0};
    for (unsigned i = warp * WARP_SIZE; focus.warp && i < MIN(size, (warp + 1) * WARP_SIZE); i++)
        add_thread(debugger, warp_sibling(focus.warp, i), &last, groups);
    return NULL;
}

struct error *debugger_list_blocks(struct debugger *debugger, block_range_list *ranges)
{
    TRY(need_kernel(debugger));
    launch_list_blocks(debugger->launch, ranges);
    size_t kept = 0;
    VEC_EACH(range, *ranges) {
        struct block_range *last = kept ? &ranges->items[kept - 1] : NULL;
        if (last && last->state == range->state)
            *last = (struct block_range){last->state, last->first, range->last, last->count + range->count};
        else
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
    return NULL;
}

struct error *debugger_describe_launch(struct debugger *debugger, struct launch_summary *summary)
{
    TRY(need_kernel(debugger));
    *summary = (struct launch_summary){launch_describe(debugger->launch), launch_number(debugger->launch),
                                       keep_for_stop(debugger, device_launch_site(debugger->device)),
                                       device_launch_gpu(debugger->device)};
    return NULL;
}

struct error *debugger_describe_gpus(struct debugger *debugger, struct gpu_summary *summary)
{
    const struct gpu_model *model = debugger->device ? device_model(debugger->device) : NULL;
    if (!model)
        return error_new(debugger->device ? "The program has not used CUDA yet." : "The program is not being run.");
    *summary = (struct gpu_summary){model->count, model->architecture, model->multiprocessors, model->memory};
    return NULL;
}
