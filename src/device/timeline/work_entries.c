// Describes each transfer and each launch as an entry. This is the part of recording.h that is about work.
#include "device/memory.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/allocations.h"
#include "device/timeline/host_writes.h"
#include "device/timeline/recording.h"
#include "engine/handover.h"
#include "engine/heap.h"
#include "engine/history.h"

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

static enum entry_kind kind_of_transfer(struct process *process, const struct request *request)
{
    if (request->kind == REQUEST_FILL)
        return ENTRY_FILL;
    if (request->kind == REQUEST_WRITE_WORD)
        return ENTRY_WORD;
    if (request->kind == REQUEST_ACCESS)
        return ENTRY_LIBRARY;

    struct memory_map *map = &process->gpu.memory;
    if (is_host_side(memory_map_find(map, request->copy.to.address)))
        return ENTRY_COPY_TO_HOST;
    if (is_host_side(memory_map_find(map, request->copy.from.address)))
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
        limit_exactness(&entry, 0, WAITED_FOR_OTHER_WORK);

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

    bool is_hardware = device_capabilities(work->process->device)->is_hardware;
    if (!is_hardware)
        entry->duration = launch_time(work->launch);
    allocations_note_heap(timeline, work->launch);

    timeline->open_launch = NULL;
    if (!is_hardware)
        timeline_close_entry(work->process);
}
