// Throwaway copies of blocks: to look at one that is not resident, and to call a function in one that is.
#include "base/text.h"
#include "engine/access.h"
#include "engine/control.h"

enum { LONGEST_PROLOGUE = 1 << 16, CALL_SLICE = 1 << 12, LONGEST_CALL = 1 << 27 };

// No observer knows of a preview.
void launch_end_preview(struct launch *launch)
{
    const struct observer *observer = launch->observer;
    launch->observer = NULL;
    cluster_destroy(launch->preview);
    launch->preview = NULL;
    launch->observer = observer;
}

// A copy that belongs to another launch.
static struct cluster *clone_for(struct launch *launch, const struct cluster *cluster)
{
    size_t size = sizeof *cluster + launch->blocks_per_cluster * sizeof(struct block);
    AUTO_FREE struct cluster *header = memcpy(allocate(size), cluster, size);
    header->launch = launch;
    struct cluster *clone = cluster_clone(header);
    for (struct warp *warp = clone->warps; warp < clone->warps + launch->warps_per_cluster; warp++) {
        warp->runner = &launch->runner;
        warp->observed = warp->followed_closely = warp->frozen = false;
    }
    return clone;
}

// Has the same memory as the launch, but no observer, blocks or past.
static struct launch *stand_in_for(const struct launch *launch)
{
    static const struct launch_control quiet = {.until = TIME_UNKNOWN};
    struct launch *stand_in = NEW(struct launch);
    memcpy(stand_in, launch, offsetof(struct launch, resident));
    stand_in->observer = NULL;
    stand_in->control = &quiet;
    stand_in->passed_breakpoint = stand_in->history.next_time = TIME_UNKNOWN;
    stand_in->runner.launch = stand_in;
    pthread_mutex_init(&stand_in->lock, NULL);
    runner_forget_windows(&stand_in->runner);
    return stand_in;
}

static void adopt_preview(struct launch *launch, struct launch *stand_in)
{
    for (uint32_t i = 0; launch->preview && i < launch->warps_per_cluster; i++)
        launch->preview->warps[i].runner = &launch->runner;
    if (launch->preview)
        launch->preview->launch = launch;
    free(stand_in);
}

static void preview_start(struct launch *launch, uint64_t index, uint32_t first_instruction)
{
    struct launch *stand_in = stand_in_for(launch);
    struct runner *runner = &stand_in->runner;
    launch->preview = cluster_start(runner, index);
    runner->speculation = speculation_create(); // So that nothing is written, whatever the prologue does.
    speculation_reset(runner->speculation, stand_in);
    for (struct warp *warp = launch->preview->warps; warp < launch->preview->warps + launch->warps_per_cluster; warp++)
        for (int steps = 0; steps < LONGEST_PROLOGUE && !runner->stopped && warp_choose_group(warp) &&
                            !warp->running->frame && warp->running->pc->instruction < first_instruction;
             steps++)
            warp_run(warp, 1);
    speculation_destroy(runner->speculation);
    adopt_preview(launch, stand_in);
}

// Each warp is copied as its first lanes end, but the wanted thread's as that thread does.
struct last_look {
    struct launch *launch, *stand_in;
    struct dim3 block;
    uint64_t thread, time;
    uint32_t copied_warps;
};

static uint32_t lanes_to_see(void *context, const struct warp *warp)
{
    return dim3_equal(warp->block->index, ((struct last_look *)context)->block) ? EVERY_LANE : 0;
}

static bool is_about_to_exit(const struct warp *warp, uint32_t *lanes)
{
    const struct op *op = warp->running->pc;
    *lanes =
        warp->running->lanes & (op->flags & OP_GUARDED ? *predicate(warp, op->guard) ^ op->guard_flip : EVERY_LANE);
    if (!*lanes || !(op->flags & OP_ENDS))
        return false;
    const char *opcode = warp->frame->code->function->source->body->instructions[op->instruction].opcode;
    return starts_with(opcode, "exit") || (!warp->frame->depth && op->flags & OP_CONTROL && !starts_with(opcode, "br"));
}

static bool copy_at_exit(void *context, struct thread thread)
{
    struct last_look *look = context;
    struct launch *launch = look->launch;
    const struct warp *warp = thread.warp;
    uint32_t lanes;
    if (!is_about_to_exit(warp, &lanes))
        return false;
    bool is_wanted = warp->index == look->thread / WARP_SIZE && lanes >> look->thread % WARP_SIZE & 1;
    if (!launch->preview)
        launch->preview = clone_for(look->stand_in, warp->block->cluster);
    struct block *block = &launch->preview->blocks[warp->block->rank];
    if (is_wanted || !(look->copied_warps >> warp->index & 1)) {
        warp_release(&block->warps[warp->index]);
        warp_copy(&block->warps[warp->index], warp);
    }
    memcpy(block->shared, warp->block->shared, launch->shared_extent);
    look->copied_warps |= 1U << warp->index;
    look->time = is_wanted ? launch->time : look->time;
    return warp->block->live_warps == 1 && lanes == warp->alive;
}

static void see_last_lines(struct launch *launch, uint64_t now, void *context)
{
    struct last_look *look = context;
    struct launch_stop stop;
    launch_replay(launch,
                  &(struct launch_control){.context = look,
                                           .on_follow = copy_at_exit,
                                           .followed_block = look->block,
                                           .until = now,
                                           .also_follows = lanes_to_see},
                  &stop);
}

bool launch_preview(struct launch *launch, struct dim3 block, struct dim3 thread, uint32_t first_instruction,
                    uint64_t *time)
{
    launch_end_preview(launch);
    uint64_t index = launch_cluster_of(launch, block);
    if (index >= launch->next_cluster) {
        preview_start(launch, index, first_instruction);
        return true;
    }
    struct last_look look = {launch, stand_in_for(launch), block, dim3_index(launch->config.block, thread),
                             TIME_UNKNOWN};
    history_visit(launch, index, see_last_lines, &look);
    adopt_preview(launch, look.stand_in);
    *time = look.time;
    if (look.time == TIME_UNKNOWN)
        launch_end_preview(launch);
    return look.time != TIME_UNKNOWN;
}

// Where a call that the debugger made returns to.
static const struct op *end_call(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return warp_stop(warp, op, LAUNCH_THREAD_ENDED, first_lane(lanes));
}

static void put_local(struct warp *warp, unsigned lane, uint32_t offset, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *local_byte(warp, lane, offset + (uint32_t)i) = ((const uint8_t *)bytes)[i];
}

static void pass_arguments(struct warp *warp, unsigned lane, const struct warp_frame *frame, uint32_t copies_at,
                           const struct call_argument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct call_argument argument = arguments[i];
        struct place place = frame->code->parameters[i];
        uint64_t bits = LOCAL_WINDOW + LOCAL_FLOOR + copies_at;
        if (argument.by_address) {
            put_local(warp, lane, copies_at, argument.bytes, argument.size);
            copies_at += (uint32_t)align_up(argument.size, 16);
        } else {
            bits = 0;
            memcpy(&bits, argument.bytes, MIN(argument.size, sizeof bits));
        }
        if (!place.in_memory)
            row_set(frame_row(warp, frame, place.at), slot_width(place.at), lane, bits);
        else
            put_local(warp, lane, frame->local_base + place.at, argument.by_address ? &bits : argument.bytes,
                      MIN(place.size, argument.by_address ? sizeof bits : argument.size));
    }
}

// Leaves the lane alone in its warp, at the start of the function. `site` gets the result's place in the stack.
static void enter_call(struct warp *warp, unsigned lane, const struct code *code, const struct op *call,
                       const struct call_argument *arguments, size_t count)
{
    const struct call_site *site = call->data;
    struct call_frame top;
    thread_top_frame((struct thread){warp, lane}, &top);
    struct warp_frame *caller = &warp->frames.items[top.id];
    uint32_t result_at = (uint32_t)align_up(caller->local_top, 16);
    uint32_t copies_at = result_at + (uint32_t)align_up(site->results->size, 16), base = copies_at;
    for (size_t i = 0; i < count; i++)
        base += arguments[i].by_address ? (uint32_t)align_up(arguments[i].size, 16) : 0;
    base = (uint32_t)align_up(base, MAX(code->local_alignment, 16));
    site->results->at = result_at - caller->local_base;
    VEC_PUSH(warp->frames,
             {code, call, 1U << lane, VEC_LAST(warp->frames).offset + VEC_LAST(warp->frames).capacity,
              code->register_bytes, base, base + code->local_bytes, (uint16_t)top.id, (uint16_t)(top.depth + 1)});
    struct warp_frame *frame = &VEC_LAST(warp->frames);
    warp_reserve(warp, frame);
    memset(warp->registers + frame->offset, 0, frame->capacity);
    pass_arguments(warp, lane, frame, copies_at, arguments, count);
    warp->groups[0] = (struct group){.pc = code->ops, .lanes = 1U << lane, .frame = (uint16_t)(warp->frames.count - 1)};
    warp->group_count = 1;
    warp->running = NULL;
}

static const char *run_call(struct warp *warp, const atomic_bool *interrupt)
{
    const struct runner *runner = warp->runner;
    for (uint64_t steps = 0; !runner->stopped; steps += warp_run(warp, CALL_SLICE)) {
        warp->yielded = warp->passes_turn = false;
        if (!warp_choose_group(warp) && !(warp->yielded && warp_choose_group(warp)))
            return warp->alive ? "it waits for other threads, and only this one runs" : "it ends the thread";
        if (steps > LONGEST_CALL || (interrupt && *interrupt))
            return "it did not return";
    }
    if (runner->stop.outcome == LAUNCH_THREAD_ENDED)
        return NULL;
    return runner->stop.fault.kind <= FAULT_WRONG_SPACE      ? "it made a bad memory access"
           : runner->stop.fault.kind == FAULT_UNSUPPORTED    ? "it uses an instruction that is not supported"
           : runner->stop.fault.kind == FAULT_STACK_OVERFLOW ? "it overflowed the stack"
                                                             : "it faulted";
}

static void drop_child(void *context, const struct launch_config *config, bool tail)
{
}

static void drop_copy(void *context, struct device_copy copy, bool tail)
{
}

const char *thread_call(struct thread thread, const struct ptx_function *function,
                        const struct call_argument *arguments, size_t count, void *result, size_t result_size)
{
    struct launch *launch = warp_launch(thread.warp);
    struct function *callee = image_resolve_function(launch->config.kernel->info.image, function);
    if (thread.warp->runner->speculation)
        return "its block is running ahead";
    if (!callee || thread_state(thread) == THREAD_EXITED)
        return "it is not in the kernel's module";
    const struct code *code = function_code(callee);
    if (count != callee->source->parameter_count || (count && !code->parameters))
        return "its parameters are not as its debug information says";
    struct place place = {true, 0, (uint32_t)align_up(result_size, 8)};
    struct call_site site = {callee, .results = &place, .result_count = result_size && callee->source->result_count};
    const struct op call[] = {{.data = &site}, {.exec = end_call}};
    AUTO_FREE struct launch *stand_in = stand_in_for(launch);
    struct cluster *cluster = clone_for(stand_in, thread.warp->block->cluster);
    struct warp *warp = cluster->warps + (thread.warp - thread.warp->block->cluster->warps);
    struct gpu *gpu = launch->gpu;
    __auto_type launch_child = gpu->launch_child;
    __auto_type copy_as_child = gpu->copy_as_child;
    gpu->launch_child = drop_child;
    gpu->copy_as_child = drop_copy;
    launch_begin_history(stand_in, UINT64_MAX);
    enter_call(warp, thread.lane, code, call, arguments, count);
    uint32_t result_at = warp->frames.items[VEC_LAST(warp->frames).parent].local_base + place.at;
    const char *failure = run_call(warp, launch->control ? launch->control->interrupt : NULL);
    for (uint32_t i = 0; i < result_size && !failure; i++)
        ((uint8_t *)result)[i] = *local_byte(warp, thread.lane, result_at + i);
    launch->written_regions |= stand_in->written_regions; // A block that runs ahead may have seen those writes.
    launch_rewind(stand_in, 0);
    launch_forget(stand_in);
    gpu->launch_child = launch_child;
    gpu->copy_as_child = copy_as_child;
    VEC_FREE(stand_in->heap_events);
    cluster_destroy(cluster);
    return failure;
}
