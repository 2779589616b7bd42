// Takes a past from one moment to another, by jumping to a checkpoint and running the entries after it again.
#include "device/timeline/past.h"

#include "base/assert.h"
#include "device/child_launches.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/long_replays.h"
#include "device/timeline/past_memory.h"
#include "device/timeline/thinning.h"
#include "engine/handover.h"
#include "engine/heap.h"
#include "engine/history.h"

struct past {
    // It has the GPU, and as much of the real process as a report needs. It is not among the device's processes.
    struct process process;
    struct past_memory memory;
    bool is_placed; // Memory is as the timeline has it at its moment, apart from what `launch` has done.
    struct launch *launch;
    size_t texture_changes; // How many of the timeline's the GPU has.
    atomic_bool has_missed;
};

// The engine's hooks

static bool bring(void *context, struct region *region, uint64_t address, bool writes, uint64_t *start, uint64_t *size)
{
    struct past *past = context;
    bool is_there = past_memory_bring(&past->memory, region, address, start, size);
    if (!is_there)
        past->has_missed = true;
    return is_there;
}

static void fetch_nothing(void *context, struct region *region)
{
}

static void print_nothing(void *context, const char *text, size_t length)
{
}

// What a kernel launches or copies has entries of its own.
static void launch_nothing(void *context, const struct launch_config *config, bool tail)
{
}

static void copy_nothing(void *context, struct device_copy copy, bool tail)
{
}

// Opening and closing

static void init_gpu(struct past *past, const struct gpu *present)
{
    struct gpu *gpu = &past->process.gpu;
    gpu_init(gpu, present->threads);
    gpu->repeatable = true;
    gpu->seed = present->seed;

    gpu->context = past;
    gpu->bring = bring;
    gpu->fetch = fetch_nothing;
    gpu->print = print_nothing;
    gpu->check_child = child_launch_check;
    gpu->launch_child = launch_nothing;
    gpu->copy_as_child = copy_nothing;
}

struct past *past_open(struct device *device)
{
    struct timeline *timeline = timeline_of(device);
    ASSERT(timeline);
    const struct process *present = timeline->process;

    struct past *past = NEW(struct past);
    past->process = (struct process){.device = device,
                                     .pid = present->pid,
                                     .rank = present->rank,
                                     .is_windows = present->is_windows,
                                     .model = present->model,
                                     .real_gpu_count = present->real_gpu_count,
                                     .host_lines = present->host_lines,
                                     .checker = present->checker};
    memcpy(past->process.gpu_of_context, present->gpu_of_context, sizeof present->gpu_of_context);
    init_gpu(past, &present->gpu);
    past_memory_init(&past->memory, timeline, &past->process.gpu);

    timeline->open_pasts++;
    return past;
}

// Memory is left as the launch has made it, so only a jump can follow.
static void abandon_launch(struct past *past)
{
    if (!past->launch)
        return;

    heap_undo(past->launch, 0);
    launch_destroy(past->launch);
    past->launch = NULL;
    past->is_placed = false;
}

void past_close(struct past *past)
{
    if (!past)
        return;

    past->memory.timeline->open_pasts--;
    abandon_launch(past);
    past_memory_deinit(&past->memory);
    gpu_deinit(&past->process.gpu);
    free(past);
}

struct process *past_process(struct past *past)
{
    return &past->process;
}

// Launches

static const struct recorded_entry *entry_of(const struct past *past)
{
    return recorded_entry(past->memory.timeline, past->memory.moment);
}

static void restore_textures(struct past *past)
{
    const struct timeline *timeline = past->memory.timeline;
    struct gpu *gpu = &past->process.gpu;
    size_t count = COUNT_BEFORE(i, timeline->textures.count, timeline->textures.items[i].moment <= past->memory.moment);
    if (count < past->texture_changes) {
        VEC_EACH(texture, gpu->textures)
            free(*texture);
        gpu->textures.count = 0;
        past->texture_changes = 0;
    }

    for (; past->texture_changes < count; past->texture_changes++) {
        const struct texture_change *change = &timeline->textures.items[past->texture_changes];
        while (gpu->textures.count <= change->handle)
            VEC_PUSH(gpu->textures, NULL);

        free(gpu->textures.items[change->handle]);
        gpu->textures.items[change->handle] = copy_of(change->texture, change->texture ? sizeof *change->texture : 0);
    }
}

static void create_launch(struct past *past)
{
    const struct recorded_entry *entry = entry_of(past);
    struct gpu *gpu = &past->process.gpu;
    gpu->launch_count = entry->about.launch_number - 1;
    gpu->nanoseconds = entry->settings.nanoseconds;
    gpu->heap_limit = entry->settings.heap_limit;
    gpu->heap_used = entry->settings.heap_used;
    gpu->heap_next = entry->settings.heap_next;
    gpu->stack_limit = entry->settings.stack_limit;
    gpu->multiprocessors = entry->settings.multiprocessors;
    restore_textures(past);

    past->launch = launch_create(gpu, &entry->about.config);
    if (entry->first_block)
        launch_skip_to(past->launch, entry->first_block);
}

struct launch *past_start_launch(struct past *past)
{
    ASSERT(past->is_placed && !past->launch && entry_can_be_entered(&entry_of(past)->about));
    create_launch(past);

    // The present's launch keeps its history meanwhile, so this one has what is left, or at least a little.
    const struct timeline *timeline = past->memory.timeline;
    uint64_t budget = past->process.device->options.history_budget;
    uint64_t spent = timeline_bytes(timeline);
    if (timeline->open_launch)
        spent += launch_history_bytes(timeline->open_launch);
    launch_begin_history(past->launch, budget - MIN(spent, budget - budget / 8));
    return past->launch;
}

struct launch *past_launch(const struct past *past)
{
    return past->launch;
}

bool past_launch_agrees(struct past *past)
{
    uint64_t duration = entry_of(past)->about.duration;
    if (duration && launch_time(past->launch) != duration)
        return false;
    return past_memory_agrees(&past->memory);
}

// Moving

static struct error *interrupted(void)
{
    return error_new("Interrupted, while earlier launches were being run again.");
}

static struct error *run_launch_again(struct past *past, const atomic_bool *interrupt)
{
    if (!past->launch)
        create_launch(past);
    launch_forget(past->launch);

    // One step more than it took is enough to see that it has gone another way, and may never end.
    const struct timeline_entry *entry = &entry_of(past)->about;
    struct launch_control control = {.until = entry->duration ? entry->duration + 1 : TIME_UNKNOWN,
                                     .interrupt = interrupt};
    struct launch_stop stop = {0};
    if (launch_time(past->launch) <= control.until)
        replay_with_progress(past->process.device, past->launch, &control, &stop);

    if (stop.outcome == LAUNCH_PAUSED && interrupt && *interrupt)
        return interrupted();
    if (!past_launch_agrees(past))
        return error_new("That moment cannot be reached, because launch %lu does not run as it did the first time. "
                         "Another thread may have written its memory meanwhile. With a larger history budget, no "
                         "launch need be run again.",
                         entry->launch_number);

    launch_destroy(past->launch);
    past->launch = NULL;
    return NULL;
}

// Gives null if the bytes cannot be had.
static uint8_t *bring_side(struct past *past, const struct copy_side *side, uint64_t extent)
{
    struct gpu *gpu = &past->process.gpu;
    struct region *region = memory_map_find(&gpu->memory, side->address);
    if (!region || !region_holds(region, side->address, extent) || !gpu_bring(gpu, region, side->address, extent, true))
        return NULL;
    return region->bytes + (side->address - region->start);
}

static struct error *copy_again(struct past *past)
{
    const struct transfer_shape *shape = &entry_of(past)->about.shape;
    if (!shape->width)
        return NULL;

    struct copy_request copy = {
        .to = shape->to, .from = shape->from, .width = shape->width, .height = shape->height, .depth = shape->depth};
    uint8_t *to = bring_side(past, &shape->to, shape->to_extent);
    const uint8_t *from = bring_side(past, &shape->from, shape->from_extent);
    if (to && from)
        transfer_copy(&copy, to, from);

    if (!past_memory_agrees(&past->memory))
        return error_new("That moment cannot be reached, because a copy does not give what it did the first time.");
    return NULL;
}

// An entry that is not repeatable needs no running, since the timeline has all that it wrote.
static struct error *go_to_next(struct past *past, const atomic_bool *interrupt)
{
    const struct timeline_entry *entry = &entry_of(past)->about;
    if (interrupt && *interrupt)
        return interrupted();

    if (entry_is_repeatable(entry))
        TRY(entry->kind == ENTRY_LAUNCH ? run_launch_again(past, interrupt) : copy_again(past));
    past_memory_advance(&past->memory);
    return NULL;
}

static size_t find_checkpoint(const struct timeline *timeline, size_t moment)
{
    while (moment < timeline_end_number(timeline) && !recorded_entry(timeline, moment)->is_checkpoint)
        moment--;
    return moment;
}

// A launch that is not repeatable may have written what the timeline does not know of.
static bool can_go_on_to(const struct past *past, size_t checkpoint, size_t entry)
{
    size_t moment = past->memory.moment;
    if (!past->is_placed || moment < checkpoint || moment > entry)
        return false;
    return !past->launch || (moment < entry && entry_is_repeatable(&entry_of(past)->about));
}

struct error *past_go_to(struct past *past, size_t entry, const atomic_bool *interrupt)
{
    const struct timeline *timeline = past->memory.timeline;
    ASSERT(entry <= timeline_end_number(timeline));
    if (entry < timeline->first_moment) {
        abandon_launch(past);
        past->is_placed = false;
        return error_new("Memory from so long ago has been forgotten, to stay within the history budget.");
    }

    size_t checkpoint = find_checkpoint(timeline, entry);
    if (!can_go_on_to(past, checkpoint, entry)) {
        abandon_launch(past);
        past_memory_jump(&past->memory, checkpoint);
        past->is_placed = true;
    }

    while (past->memory.moment < entry) {
        struct error *error = go_to_next(past, interrupt);
        if (error) {
            abandon_launch(past);
            past->is_placed = false;
            return error;
        }
    }
    return NULL;
}

size_t past_entry(const struct past *past)
{
    return past->is_placed ? past->memory.moment : NO_ENTRY;
}

size_t past_read(struct past *past, uint64_t address, void *bytes, size_t size)
{
    struct region *region = past->is_placed ? memory_map_find(&past->process.gpu.memory, address) : NULL;
    if (!region)
        return 0;

    size = MIN(size, region->size - (address - region->start));
    return size && memory_read(&past->process, region, address, bytes, size) ? size : 0;
}

bool past_take_miss(struct past *past)
{
    return atomic_exchange(&past->has_missed, false);
}
