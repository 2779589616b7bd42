#include "device/checking.h"

#include "device/annotations.h"
#include "device/guards.h"
#include "device/process.h"
#include "device/reports/arguments.h"
#include "device/state.h"
#include "device/stream_races.h"
#include "device/transfers.h"
#include "symbols/host_lines.h"
#include "symbols/producers.h"

// The kinds of finding for which a checker must observe a launch.
#define OBSERVED_KINDS \
    (CHECK_OF(FINDING_OUT_OF_BOUNDS) | CHECK_OF(FINDING_USE_AFTER_FREE) | CHECK_OF(FINDING_UNINITIALIZED) | \
     CHECK_OF(FINDING_RACE) | CHECK_OF(FINDING_BARRIER) | CHECK_OF(FINDING_NAN))

bool checking_looks_for(const struct process *process, enum finding_kind kind)
{
    return process->device->check_options.kinds & CHECK_OF(kind);
}

static struct symbols *symbols_of(void *context, const struct ptx_module *module)
{
    const struct device *device = context;
    return library_symbols(device->library, module);
}

// What has been written can be tracked only in memory that nothing writes unseen.
static bool may_track(const struct region *region)
{
    return region->kind == REGION_DEVICE && !region->is_remote && !(region->flags & (MEMORY_IMPORTED | MEMORY_EXPOSED));
}

void checking_init_process(struct process *process)
{
    struct device *device = process->device;
    if (!device->options.checks && !device->options.debugging)
        return;

    process->checker = checker_create((struct check_host){
        .context = device, .symbols_of = symbols_of, .may_track = may_track, .options = &device->check_options});
    process->gpu.repeatable = true;

    // Where only some blocks run on the engine, they are the ones that matter.
    if (!device_capabilities(device)->runs_whole_grids)
        device->check_options.samples = false;

    process->checked_index = device->checked_processes.count;
    VEC_PUSH(device->checked_processes, {.pid = process->pid, .rank = process->rank});
}

void checking_deinit_process(struct process *process)
{
    stream_races_destroy(process->stream_races);
    VEC_FREE(process->guards);
    checker_destroy(process->checker);
}

const struct checked_process *device_checked_processes(const struct device *device, size_t *count)
{
    *count = device->checked_processes.count;
    return device->checked_processes.items;
}

void device_set_checks(struct device *device, uint32_t kinds)
{
    device->check_options.kinds = kinds;
    for (struct work *work = device->queue.first; work; work = work->next)
        if (work->launch)
            check_refresh(work->launch);
}

void device_set_sampling(struct device *device, bool samples)
{
    device->check_options.samples = samples;
}

// Memory

bool checking_tracks(const struct process *process, const struct region *region)
{
    return checking_looks_for(process, FINDING_UNINITIALIZED) && may_track(region);
}

void checking_note_allocation(struct process *process, struct region *region)
{
    // A leak is reported after the process has ended, when its address space cannot be looked at any more.
    if (checking_looks_for(process, FINDING_LEAK) && region->origin)
        host_lines_remember(process->host_lines, region->origin, ORIGIN_DEPTH);

    if (checking_tracks(process, region)) {
        region_track(region, true);
        process->tracks_regions = true;
    }
}

void checking_note_exposure(struct region *region)
{
    if (may_track(region)) {
        region_track(region, false);
        region->flags |= MEMORY_EXPOSED;
    }
}

static void stop_tracking_regions(struct process *process)
{
    if (!process->tracks_regions)
        return;

    VEC_EACH(region, process->gpu.memory.regions)
        region_track(*region, false);
    process->tracks_regions = false;
}

// Launches

static enum footprint_extent footprint_needed(const struct work *work)
{
    if (!work->is_checked || !checking_looks_for(work->process, FINDING_RACE))
        return NO_FOOTPRINT;
    if (!stream_races_tracks(work))
        return NO_FOOTPRINT;

    // A whole footprint is slow to take. A part is kept even so, for the host and for streams that are made later.
    bool may_overlap = work->request.among_streams || work->process->model.count > 1;
    return may_overlap ? WHOLE_FOOTPRINT : PARTIAL_FOOTPRINT;
}

void checking_begin_launch(struct work *work)
{
    struct process *process = work->process;
    struct device *device = process->device;
    const struct finding_filter *filter = &device->options.filter;
    if (!process->checker)
        return;

    work->is_checked = !filter->wants_launch || filter->wants_launch(filter->context, work_kernel(work)->name);
    if (work->is_checked)
        device->checked_processes.items[process->checked_index].launches++;
    work->footprint_extent = footprint_needed(work);

    if (work->is_checked && checking_looks_for(process, FINDING_API_ERROR))
        report_bad_arguments(work);

    // A launch that nothing observes may write any region unseen.
    bool looks_at_peers = device->options.gpus > 1 && checking_looks_for(process, FINDING_DEVICE_POINTER);
    if (!(device->check_options.kinds & OBSERVED_KINDS) && !looks_at_peers) {
        stop_tracking_regions(process);
        return;
    }

    checker_observe(process->checker, work->launch, !work->is_checked, work->footprint_extent);
    check_set_origin(work->launch, hash_bytes(work->request.origin, sizeof work->request.origin));
    launch_set_rules(work->launch, annotations_rules_for(work));
    check_set_gpu(work->launch, work->request.device);

    // A user can give a library bad addresses, but can do nothing about how its threads work together.
    if (producer_is_library(symbols_producer(library_symbols(device->library, work_kernel(work)->module))))
        check_leave_out(work->launch, CHECK_OF(FINDING_RACE));
}

// This takes the footprint over.
static void use_footprint(struct work *work, footprint *touches, bool may_guard)
{
    if (may_guard && guards_wanted(work))
        guards_add(work, touches);

    if (stream_races_tracks(work))
        stream_races_add_footprint(work, touches);
    else
        footprint_release(touches);
}

void checking_end_launch(struct work *work)
{
    if (work->footprint_extent == NO_FOOTPRINT)
        return;
    work->footprint_extent = NO_FOOTPRINT;

    footprint touches;
    work->conduct = check_take_footprint(work->launch, &touches);
    use_footprint(work, &touches, !work->conduct.releases);
}

// Transfers and frees

// A byte that is copied is as written as its source was. With no region for a source, it counts as written.
static void copy_definedness(struct region *to, const struct region *from, const struct transfer_shape *shape)
{
    for (uint64_t z = 0; z < shape->depth; z++) {
        for (uint64_t y = 0; y < shape->height; y++) {
            uint64_t to_offset = transfer_row_address(&shape->to, y, z) - to->start;
            uint64_t from_offset = from ? transfer_row_address(&shape->from, y, z) - from->start : 0;
            region_define_as(to, to_offset, from, from_offset, shape->width);
        }
    }
}

static void touch_side(footprint *touches, const struct region *region, const struct copy_side *side,
                       const struct transfer_shape *shape, enum touch_kind kind)
{
    struct touch *touch = region ? footprint_touch(touches, region, 0, kind) : NULL;
    if (!touch)
        return;

    for (uint64_t z = 0; z < shape->depth; z++)
        for (uint64_t y = 0; y < shape->height; y++)
            touch_add(touch, transfer_row_address(side, y, z) - region->start, shape->width);
}

// Only a copy between device memory and pinned memory is sure to go on behind the host's back. The driver may make any
// other transfer before the call returns.
static bool is_truly_asynchronous(const struct region *to, const struct region *from)
{
    if (!to || !from)
        return false;
    return (to->kind == REGION_DEVICE && from->kind == REGION_PINNED) ||
           (to->kind == REGION_PINNED && from->kind == REGION_DEVICE);
}

void checking_note_transfer(struct work *work)
{
    if (!work->process->checker)
        return;

    struct memory_map *map = &work->process->gpu.memory;
    struct transfer_shape shape = transfer_shape(&work->request);
    struct region *to = memory_map_find(map, shape.to.address);
    const struct region *from = shape.from.address ? memory_map_find(map, shape.from.address) : NULL;
    if (to && to->defined)
        copy_definedness(to, from, &shape);

    // A word that a stream writes is a flag, which others are meant to poll meanwhile.
    if (work->request.kind == REQUEST_WRITE_WORD)
        return;

    bool may_guard = work->request.kind == REQUEST_ACCESS || is_truly_asynchronous(to, from);
    bool needs_footprint = stream_races_tracks(work) || (may_guard && guards_wanted(work));
    if (!needs_footprint)
        return;

    footprint touches = {0};
    touch_side(&touches, from, &shape.from, &shape, TOUCH_READ);
    touch_side(&touches, to, &shape.to, &shape, TOUCH_WRITE);
    use_footprint(work, &touches, may_guard);
}

// A free in a stream races with any use of the memory, just as a write of all of it would.
void checking_note_free(struct work *work, const struct region *region)
{
    if (work->host_waits || !stream_races_tracks(work))
        return;

    footprint touches = {0};
    touch_add(footprint_touch(&touches, region, 0, TOUCH_WRITE), 0, region->size);
    stream_races_add_footprint(work, &touches);
}
