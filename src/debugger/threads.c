// Groups the launch's threads by where they are.
#include "debugger/threads.h"

#include "debugger/state.h"
#include "device/inspect.h"

// Lanes that are together have the same frames, so the last thread's answer is kept for the next.
struct frame_cache {
    const struct warp *warp;
    struct call_frame top;
    struct stack_frame users_frame;
};

// Gives an empty frame for a thread that has exited.
static struct stack_frame users_frame_of(const struct debugger *debugger, struct thread thread,
                                         struct frame_cache *cache)
{
    struct call_frame top;
    if (!thread_top_frame(thread, &top))
        return (struct stack_frame){0};
    if (cache->warp == thread.warp && cache->top.id == top.id && cache->top.instruction == top.instruction)
        return cache->users_frame;

    stack_frame_list frames = {0};
    list_frames(debugger, thread, NULL, &frames);
    *cache = (struct frame_cache){.warp = thread.warp, .top = top};
    if (frames.count)
        cache->users_frame = frames.items[find_users_frame(debugger, &frames)];
    VEC_FREE(frames);
    return cache->users_frame;
}

static struct thread_group *find_like_group(thread_group_list *groups, const struct thread_group *like)
{
    for (size_t i = groups->count; i-- > 0;) {
        struct thread_group *group = &groups->items[i];
        bool is_in_same_state =
            group->block_state == like->block_state && group->state == like->state && group->frozen == like->frozen;
        bool is_at_same_place = group->frame.call.function == like->frame.call.function &&
                                group->frame.call.instruction == like->frame.call.instruction;
        if (is_in_same_state && is_at_same_place)
            return group;
    }
    return NULL;
}

static void add_thread(struct debugger *debugger, struct thread thread, struct frame_cache *cache,
                       thread_group_list *groups)
{
    struct dim3 block = warp_block(thread.warp);
    struct dim3 index = thread_index(thread);
    enum thread_state state = thread_state(thread);
    struct thread_group own = {.block_state = BLOCK_RESIDENT,
                               .state = state,
                               .frozen = state != THREAD_EXITED && warp_is_frozen(thread.warp),
                               .frame = users_frame_of(debugger, thread, cache),
                               .first_block = block,
                               .first_thread = index};

    struct thread_group *group = find_like_group(groups, &own);
    if (!group) {
        VEC_PUSH(*groups, own);
        group = &VEC_LAST(*groups);
    }

    group->last_block = block;
    group->last_thread = index;
    group->count++;
    group->lanes |= lane_bit(thread.lane);
    if (dim3_equal(block, debugger->focus.block) && dim3_equal(index, debugger->focus.thread))
        group->has_focus = true;
}

static struct thread_group group_of_absent_blocks(const struct debugger *debugger, const struct block_range *range)
{
    const struct launch_config *config = launch_describe(debugger->launch);
    uint64_t block_size = dim3_volume(config->block);
    uint64_t focus = dim3_index(config->grid, debugger->focus.block);
    bool spans_focus =
        focus >= dim3_index(config->grid, range->first) && focus <= dim3_index(config->grid, range->last);

    return (struct thread_group){.block_state = range->state,
                                 .state = THREAD_EXITED,
                                 .has_focus = spans_focus && range->state == debugger->focus.preview,
                                 .first_block = range->first,
                                 .last_block = range->last,
                                 .last_thread = dim3_position(config->block, block_size - 1),
                                 .count = range->count * block_size};
}

struct error *debugger_group_threads(struct debugger *debugger, thread_group_list *groups)
{
    TRY(need_kernel(debugger));

    uint64_t block_size = dim3_volume(launch_describe(debugger->launch)->block);
    struct frame_cache cache = {0};
    block_range_list ranges = {0};
    launch_list_blocks(debugger->launch, &ranges);
    VEC_EACH(range, ranges) {
        struct thread first = {0};
        if (range->state == BLOCK_RESIDENT)
            launch_find_thread(debugger->launch, range->first, (struct dim3){0}, &first);
        if (!first.warp) {
            VEC_PUSH(*groups, group_of_absent_blocks(debugger, range));
            continue;
        }
        for (unsigned i = 0; i < block_size; i++)
            add_thread(debugger, warp_sibling(first.warp, i), &cache, groups);
    }
    VEC_FREE(ranges);
    return NULL;
}

struct error *debugger_group_lanes(struct debugger *debugger, unsigned warp, thread_group_list *groups)
{
    TRY(need_kernel(debugger));
    struct thread focus = focused_thread(debugger);
    if (!focus.warp)
        return NULL;

    uint64_t block_size = dim3_volume(launch_describe(debugger->launch)->block);
    struct frame_cache cache = {0};
    for (unsigned i = warp * WARP_SIZE; i < MIN(block_size, (warp + 1) * WARP_SIZE); i++)
        add_thread(debugger, warp_sibling(focus.warp, i), &cache, groups);
    return NULL;
}

struct error *debugger_list_blocks(struct debugger *debugger, block_range_list *ranges)
{
    TRY(need_kernel(debugger));
    launch_list_blocks(debugger->launch, ranges);

    size_t kept = 0;
    VEC_EACH(range, *ranges) {
        struct block_range *previous = kept ? &ranges->items[kept - 1] : NULL;
        if (previous && previous->state == range->state) {
            previous->last = range->last;
            previous->count += range->count;
        } else {
            ranges->items[kept] = *range;
            kept++;
        }
    }
    ranges->count = kept;
    return NULL;
}

struct error *debugger_describe_launch(struct debugger *debugger, struct launch_summary *summary)
{
    TRY(need_kernel(debugger));
    *summary =
        (struct launch_summary){.config = launch_describe(debugger->launch),
                                .number = launch_number(debugger->launch),
                                .site = keep_for_stop(debugger, device_launch_site(debugger->device)),
                                .whereabouts = keep_for_stop(debugger, device_launch_whereabouts(debugger->device)),
                                .device = device_launch_gpu(debugger->device)};
    return NULL;
}

struct error *debugger_describe_gpus(struct debugger *debugger, struct gpu_summary *summary)
{
    TRY(debugger_need_run(debugger));
    const struct gpu_model *model = device_model(debugger->device);
    if (!model)
        return error_new("The program has not used CUDA yet.");

    *summary = (struct gpu_summary){model->count, model->architecture, model->multiprocessors, model->memory};
    return NULL;
}
