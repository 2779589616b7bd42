// Opens and closes a timeline's entries. allocations.c has the rest of recording.h, which is about memory.
#include "device/timeline/recording.h"

#include "device/memory.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/allocations.h"
#include "device/timeline/host_writes.h"
#include "device/timeline/thinning.h"
#include "engine/handover.h"
#include "engine/heap.h"
#include "engine/history.h"

static const char waited_for_other_work[] = "it waited while other work ran";

// The timeline's life

void timeline_begin(struct process *process)
{
    if (process->timeline)
        return;

    struct timeline *timeline = NEW(struct timeline);
    timeline->process = process;
    pthread_mutex_init(&timeline->lock, NULL);
    process->timeline = timeline;
    process->gpu.before_write = allocations_before_write;
    process->gpu.note_use = host_writes_note_use;

    VEC_EACH(region, process->gpu.memory.regions)
        if (!(*region)->freed)
            timeline_note_allocation(process, *region, false);
    VEC_EACH(allocation, timeline->allocations)
        (*allocation)->about.is_older = true;

    for (size_t handle = 0; handle < process->gpu.textures.count; handle++)
        if (process->gpu.textures.items[handle])
            timeline_note_texture(process, handle, process->gpu.textures.items[handle]);
}

static size_t parameter_bytes(const struct timeline_entry *entry)
{
    return entry->config.kernel ? kernel_describe(entry->config.kernel)->parameter_bytes : 0;
}

void entry_release(struct timeline *timeline, struct recorded_entry *entry)
{
    timeline->entry_bytes -= sizeof *entry + parameter_bytes(&entry->about) + VEC_BYTES(entry->written);
    free((void *)entry->about.config.parameters);
    VEC_FREE(entry->written);
}

void timeline_end(struct process *process)
{
    struct timeline *timeline = process->timeline;
    if (!timeline)
        return;

    VEC_EACH(entry, timeline->entries)
        entry_release(timeline, entry);
    VEC_EACH(change, timeline->textures)
        free(change->texture);
    VEC_EACH(image, timeline->unloaded_images)
        image_destroy(*image);
    allocations_release(timeline);
    page_store_release(&timeline->store);

    VEC_FREE(timeline->entries);
    VEC_FREE(timeline->textures);
    VEC_FREE(timeline->unloaded_images);
    name_map_release(&timeline->names);
    arena_release(&timeline->arena);
    pthread_mutex_destroy(&timeline->lock);

    if (process->device->latest_timeline == timeline)
        process->device->latest_timeline = NULL;
    process->timeline = NULL;
    process->gpu.before_write = NULL;
    process->gpu.note_use = NULL;
    process->gpu.other_history_bytes = 0;
    free(timeline);
}

// Entries

static int compare_ranges(const void *first, const void *second)
{
    const struct written_pages *a = first;
    const struct written_pages *b = second;
    uint64_t a_address = a->allocation->about.region.start + a->first * TIMELINE_PAGE;
    uint64_t b_address = b->allocation->about.region.start + b->first * TIMELINE_PAGE;
    return (a_address > b_address) - (a_address < b_address);
}

// Blocks write their pages in any order, but together they usually cover a few ranges.
static void join_ranges(struct recorded_entry *entry)
{
    struct written_pages *ranges = entry->written.items;
    if (!entry->written.count)
        return;
    qsort(ranges, entry->written.count, sizeof *ranges, compare_ranges);

    size_t last = 0;
    for (size_t i = 1; i < entry->written.count; i++) {
        if (ranges[i].allocation == ranges[last].allocation && ranges[i].first == ranges[last].end) {
            ranges[last].end = ranges[i].end;
        } else {
            last++;
            ranges[last] = ranges[i];
        }
    }

    entry->written.count = last + 1;
    VEC_UNSHARE(entry->written);
    free(ranges);
}

static void limit_exactness(struct timeline_entry *entry, uint64_t time, const char *reason)
{
    if (time >= entry->exact_until)
        return;
    entry->exact_until = time;
    entry->why_inexact = reason;
}

static void close_entry(struct timeline *timeline)
{
    if (timeline->open_launch)
        allocations_note_heap(timeline, timeline->open_launch);

    struct recorded_entry *entry = &VEC_LAST(timeline->entries);
    join_ranges(entry);
    timeline->entry_bytes += VEC_BYTES(entry->written);
    host_writes_end_entry(timeline, entry);

    timeline->has_open_entry = false;
    timeline->open_launch = NULL;
    thinning_keep_budget(timeline);
}

struct timeline_entry *timeline_current_entry(struct process *process)
{
    struct timeline *timeline = process->timeline;
    return timeline && timeline->has_open_entry ? &VEC_LAST(timeline->entries).about : NULL;
}

void timeline_close_entry(struct process *process)
{
    struct timeline *timeline = process->timeline;
    if (!timeline || !timeline->has_open_entry)
        return;

    // A launch that ends closes its own entry, so this one is under way.
    if (timeline->open_launch)
        limit_exactness(&VEC_LAST(timeline->entries).about, launch_time(timeline->open_launch), waited_for_other_work);
    close_entry(timeline);
}

static const char *keep_name(struct timeline *timeline, const char *name)
{
    char *kept = name_map_find(&timeline->names, name);
    if (!kept) {
        kept = arena_string(&timeline->arena, name, strlen(name));
        name_map_put(&timeline->names, kept, strlen(kept), kept);
    }
    return kept;
}

static const uint64_t *keep_origin(struct process *process, const uint64_t *origin)
{
    return origin && origin[0] ? process_keep_origin(process, origin) : NULL;
}

struct timeline_entry *timeline_open_entry(struct process *process, struct timeline_entry entry)
{
    struct timeline *timeline = process->timeline;
    if (!timeline)
        return NULL;
    timeline_close_entry(process);

    entry.origin = keep_origin(process, entry.origin);
    entry.graph_origin = keep_origin(process, entry.graph_origin);
    entry.config.parameters = copy_of(entry.config.parameters, parameter_bytes(&entry));
    if (entry.name)
        entry.name = keep_name(timeline, entry.name);

    VEC_PUSH(timeline->entries, {.about = entry, .is_checkpoint = thinning_wants_checkpoint(timeline)});
    timeline->entry_bytes += sizeof(struct recorded_entry) + parameter_bytes(&entry);
    timeline->has_open_entry = true;
    if (entry_is_launch(&entry) || entry.kind == ENTRY_COPY_IN_DEVICE)
        timeline->last_use_end = timeline_end_number(timeline);

    process->device->latest_timeline = timeline;
    return &VEC_LAST(timeline->entries).about;
}

static struct timeline_entry describe_request(const struct process *process, const struct request *request,
                                              enum entry_kind kind)
{
    return (struct timeline_entry){.kind = kind,
                                   .origin = request->origin,
                                   .graph_origin = request->graph_step.launch_origin,
                                   .graph = request->graph_step.graph,
                                   .graph_node = request->graph_step.node,
                                   .graph_launch = request->graph_step.launch,
                                   .stream = request->stream,
                                   .gpu = process_gpu_of(process, request),
                                   .exact_until = TIME_UNKNOWN};
}

// Transfers

static bool is_on_host(const struct region *region)
{
    return !region || region->kind == REGION_PINNED || region->kind == REGION_REGISTERED;
}

static enum entry_kind kind_of_transfer(struct process *process, const struct request *request)
{
    if (request->kind == REQUEST_FILL)
        return ENTRY_FILL;
    if (request->kind == REQUEST_WRITE_WORD)
        return ENTRY_WORD;
    if (request->kind == REQUEST_ACCESS)
        return ENTRY_LIBRARY;

    struct memory_map *map = &process->gpu.memory;
    if (is_on_host(memory_map_find(map, request->copy.to.address)))
        return ENTRY_COPY_TO_HOST;
    if (is_on_host(memory_map_find(map, request->copy.from.address)))
        return ENTRY_COPY_TO_DEVICE;
    return ENTRY_COPY_IN_DEVICE;
}

// What a transfer writes to observed memory is found later, as if the host had written it.
static void record_transfer(struct process *process, struct timeline_entry entry)
{
    const struct transfer_shape *shape = &entry.shape;
    const struct region *to = memory_map_find(&process->gpu.memory, shape->to.address);
    const struct region *from = memory_map_find(&process->gpu.memory, shape->from.address);
    if ((to && to->is_observed) || (from && from->is_observed))
        limit_exactness(&entry, 0, "the host can write its memory");

    timeline_open_entry(process, entry);
    if (!to || to->is_remote)
        return;

    for (uint64_t z = 0; z < shape->depth && !to->is_observed; z++)
        for (uint64_t y = 0; y < shape->height; y++)
            timeline_note_write(process, to, transfer_row_address(&shape->to, y, z) - to->start, shape->width);
}

void timeline_note_transfer(struct process *process, const struct request *request)
{
    if (!process->timeline)
        return;

    struct timeline_entry entry = describe_request(process, request, kind_of_transfer(process, request));
    entry.shape = transfer_shape(request);
    if (request->kind == REQUEST_FILL) {
        entry.fill_value = request->fill.value;
        entry.fill_size = request->fill.element_size;
    }
    record_transfer(process, entry);
}

static struct transfer_shape shape_of_row(uint64_t to, uint64_t from, uint64_t size)
{
    struct request request = {.kind = REQUEST_COPY,
                              .copy = {.to.address = to, .from.address = from, .width = size, .height = 1, .depth = 1}};
    return transfer_shape(&request);
}

void timeline_note_child_copy(struct process *process, struct device_copy copy)
{
    if (!process->timeline)
        return;

    struct timeline_entry entry = {.kind = ENTRY_COPY_IN_DEVICE,
                                   .is_child = true,
                                   .exact_until = TIME_UNKNOWN,
                                   .shape = shape_of_row(copy.to, copy.from, copy.size)};
    record_transfer(process, entry);
}

void timeline_note_user_write(struct process *process, uint64_t address, uint64_t size)
{
    const struct timeline *timeline = process->timeline;
    if (!timeline)
        return;
    if (!timeline->open_launch) {
        record_transfer(process, (struct timeline_entry){.kind = ENTRY_USER, .shape = shape_of_row(address, 0, size)});
        return;
    }

    // It counts as a part of the launch that is stopped.
    const struct region *region = memory_map_find(&process->gpu.memory, address);
    if (!region->is_remote)
        timeline_note_write(process, region, address - region->start, size);
    timeline_note_launch_changed(process->device->queue.current, "you changed a value");
}

// Launches

// Creating the launch has already taken a cooperative one's workspace from the heap, and will do so again.
static struct gpu_settings settings_of(const struct gpu *gpu, const struct launch *launch)
{
    struct gpu_settings settings = {.nanoseconds = gpu->nanoseconds,
                                    .heap_limit = gpu->heap_limit,
                                    .stack_limit = gpu->stack_limit,
                                    .multiprocessors = gpu->multiprocessors};
    heap_before_launch(launch, &settings.heap_used, &settings.heap_next);
    return settings;
}

void timeline_note_launch_runs(struct work *work)
{
    struct process *process = work->process;
    struct timeline *timeline = process->timeline;
    struct launch *launch = work->launch;
    if (!timeline)
        return;

    // It is the launch's own history that notices its first write to each page, so a new entry needs a new history.
    bool is_open = timeline->open_launch == launch;
    bool is_resumed = work->recorded_launch == launch_number(launch);
    if (!launch_keeps_history(launch) || (is_resumed && !is_open))
        launch_begin_history(launch, process->device->options.history_budget);
    process->device->latest_timeline = timeline;
    if (is_open)
        return;

    struct timeline_entry entry =
        describe_request(process, &work->request, is_resumed ? ENTRY_RESUMED_LAUNCH : ENTRY_LAUNCH);
    entry.launch_number = launch_number(launch);
    entry.name = work_kernel(work)->name;
    entry.config = *launch_describe(launch);
    entry.is_child = work->has_begun_children;
    if (is_resumed)
        limit_exactness(&entry, 0, waited_for_other_work);

    timeline_open_entry(process, entry);
    timeline->open_launch = launch;
    work->recorded_launch = launch_number(launch);

    struct recorded_entry *recorded = &VEC_LAST(timeline->entries);
    recorded->settings = settings_of(&process->gpu, launch);
    recorded->first_block = launch_next_block(launch);
    recorded->context = work->request.device;
    host_writes_begin_launch(timeline);
}

void timeline_note_launch_changed(struct work *work, const char *reason)
{
    struct timeline *timeline = work->process->timeline;
    if (!timeline || !work->launch || timeline->open_launch != work->launch)
        return;

    // A real GPU's blocks take no time here, so the time is not one that running it again on the engine would have.
    bool is_shared = device_capabilities(work->process->device)->is_hardware;
    limit_exactness(&VEC_LAST(timeline->entries).about, is_shared ? 0 : launch_time(work->launch), reason);
}

void timeline_note_launch_waits(struct work *work)
{
    const struct timeline *timeline = work->process->timeline;
    if (timeline && timeline->observed.count)
        timeline_note_launch_changed(work, "it waited for the host");
}

void timeline_note_launch_ends(struct work *work)
{
    struct timeline *timeline = work->process->timeline;
    if (!timeline || timeline->open_launch != work->launch)
        return;

    const struct work_queue *queue = &work->process->device->queue;
    bool has_finished = queue->current == work && queue->current_is_finished;
    struct timeline_entry *entry = &VEC_LAST(timeline->entries).about;
    entry->has_faulted = !has_finished && work->has_faulted;
    if (!has_finished && !entry->has_faulted)
        timeline_note_launch_changed(work, "it was cut short");

    if (device_capabilities(work->process->device)->is_hardware) {
        allocations_note_heap(timeline, work->launch);
        timeline->open_launch = NULL;
    } else {
        entry->duration = launch_time(work->launch);
        close_entry(timeline);
    }
}

// The rest of what launches use

void timeline_note_texture(struct process *process, uint64_t handle, const struct texture *texture)
{
    struct timeline *timeline = process->timeline;
    if (!timeline)
        return;

    // A real GPU's textures are given to the engine when the launch that samples them has already begun.
    size_t moment = timeline_end_number(timeline);
    if (texture && timeline->open_launch)
        moment--;
    VEC_PUSH(timeline->textures, {moment, handle, copy_of(texture, texture ? sizeof *texture : 0)});
}

bool timeline_keep_image(struct process *process, struct image *image)
{
    struct timeline *timeline = process->timeline;
    if (!timeline)
        return false;

    VEC_EACH(entry, timeline->entries) {
        const struct kernel *kernel = entry->about.config.kernel;
        if (kernel && kernel_describe(kernel)->image == image) {
            image_outlive_variables(image);
            VEC_PUSH(timeline->unloaded_images, image);
            return true;
        }
    }
    return false;
}
