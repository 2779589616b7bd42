// Puts the checkers on a process's launches, allocations and transfers.
#include <stdio.h>

#include "device/state.h"

#define WATCHED_KINDS \
    (CHECK_OF(FINDING_OUT_OF_BOUNDS) | CHECK_OF(FINDING_UNINITIALIZED) | CHECK_OF(FINDING_RACE) | \
     CHECK_OF(FINDING_BARRIER) | CHECK_OF(FINDING_NAN))

static struct symbols *symbols_of(void *context, const struct ptx_module *module)
{
    return library_symbols(((struct device *)context)->library, module);
}

static bool may_track(const struct region *region)
{
    return region->kind == REGION_DEVICE && !region->is_remote && !(region->flags & (MEMORY_IMPORTED | MEMORY_EXPOSED));
}

static int rank_of(pid_t pid)
{
    AUTO_TEXT struct text path = {0};
    text_format(&path, "/proc/%d/environ", (int)pid);
    FILE *environment = fopen(path.bytes, "re");
    AUTO_FREE char *entry = NULL;
    int rank = -1;
    for (size_t capacity = 0; environment && rank < 0 && getdelim(&entry, &capacity, 0, environment) > 0;) {
        size_t length = strcspn(entry, "=");
        if (entry[length] && word_index(RANK_VARIABLES, entry, length) >= 0)
            rank = (int)strtol(entry + length + 1, NULL, 10);
    }
    if (environment)
        fclose(environment);
    return rank;
}

void checking_begin(struct process *process)
{
    struct device *device = process->device;
    process->host_lines = host_lines_create(process->pid);
    if (!device->options.checks && !device->options.debugging)
        return;
    process->checker = checker_create((struct check_host){device, symbols_of, may_track, &device->check_options});
    process->gpu.repeatable = true;
    // Where only some blocks run here, they are the ones that matter.
    device->check_options.samples &= device->options.kind != ON_GPU && !device->is_replay;
    process->record = device->checked.count;
    VEC_PUSH(device->checked, {process->pid, device->options.filter.separates_processes ? rank_of(process->pid) : -1});
}

void checking_end(struct process *process)
{
    stream_order_destroy(process->order);
    VEC_FREE(process->guards);
    checker_destroy(process->checker);
    host_lines_destroy(process->host_lines);
}

const struct checked_process *device_checked_processes(const struct device *device, size_t *count)
{
    *count = device->checked.count;
    return device->checked.items;
}

void device_set_checks(struct device *device, uint32_t kinds)
{
    device->check_options.kinds = kinds;
    for (struct work *work = device->first_work; work; work = work->next)
        if (work->launch)
            check_refresh(work->launch);
}

void device_set_sampling(struct device *device, bool samples)
{
    device->check_options.samples = samples;
}

void checking_note_allocation(struct process *process, struct region *region)
{
    uint32_t kinds = process->device->check_options.kinds;
    if (kinds & CHECK_OF(FINDING_LEAK) && region->origin)
        host_lines_remember(process->host_lines, region->origin, ORIGIN_DEPTH);
    if (kinds & CHECK_OF(FINDING_UNINITIALIZED) && may_track(region)) {
        region_track(region, true);
        process->tracks_regions = true;
    }
}

void checking_expose(struct region *region)
{
    if (region && may_track(region)) {
        region_track(region, false);
        region->flags |= MEMORY_EXPOSED;
    }
}

void checking_note_unseen_writes(struct process *process)
{
    for (size_t i = 0; process->tracks_regions && i < process->gpu.memory.regions.count; i++)
        region_track(process->gpu.memory.regions.items[i], false);
    process->tracks_regions = false;
}

void checking_begin_launch(struct work *work)
{
    struct process *process = work->process;
    struct device *device = process->device;
    const struct finding_filter *filter = &device->options.filter;
    if (!process->checker)
        return;
    const char *kernel = kernel_describe(launch_describe(work->launch)->kernel)->function->name;
    bool wanted = !filter->wants_launch || filter->wants_launch(filter->context, kernel);
    device->checked.items[process->record].launches += wanted;
    work->is_checked = wanted;
    work->extent = !wanted || !(device->check_options.kinds & CHECK_OF(FINDING_RACE)) ? NO_FOOTPRINT
                   : stream_order_follows(work)                                       ? WHOLE_FOOTPRINT
                   : guards_wanted(work)                                              ? FOOTPRINT_IN_HOSTS_REACH
                                                                                      : NO_FOOTPRINT;
    if (device->check_options.kinds & WATCHED_KINDS)
        checker_watch(process->checker, work->launch, !wanted, work->extent);
    else
        checking_note_unseen_writes(process);
}

static void hand_on(struct work *work, footprint *touches, bool may_guard)
{
    if (may_guard && guards_wanted(work))
        guards_add(work, touches);
    if (stream_order_follows(work))
        stream_order_touch(work, touches);
    else
        footprint_release(touches);
}

void checking_end_launch(struct work *work)
{
    footprint touches;
    if (!work->extent)
        return;
    work->extent = NO_FOOTPRINT;
    check_take_footprint(work->launch, &touches);
    hand_on(work, &touches, true);
}

static void touch_side(footprint *touches, const struct region *region, const struct copy_side *side,
                       const struct transfer_sides *sides, enum touch_kind kind)
{
    struct touch *touch = region ? footprint_touch(touches, region, 0, kind) : NULL;
    for (uint64_t z = 0; touch && z < sides->depth; z++)
        for (uint64_t y = 0; y < sides->height; y++)
            touch_add(touch, side->address - region->start + z * side->slice_pitch + y * side->pitch, sides->width);
}

void checking_note_transfer(struct work *work)
{
    struct memory_map *memory = &work->process->gpu.memory;
    if (!work->process->checker)
        return;
    struct transfer_sides sides = transfer_sides(&work->request);
    struct region *to = memory_map_find(memory, sides.to.address);
    const struct region *from = sides.from.address ? memory_map_find(memory, sides.from.address) : NULL;
    for (uint64_t z = 0; to && to->defined && z < sides.depth; z++)
        for (uint64_t y = 0; y < sides.height; y++)
            region_define_as(to, sides.to.address - to->start + z * sides.to.slice_pitch + y * sides.to.pitch, from,
                             from ? sides.from.address - from->start + z * sides.from.slice_pitch + y * sides.from.pitch
                                  : 0,
                             sides.width);
    // The driver may make other copies, and fills, before the call returns.
    bool is_asynchronous =
        from && to && MIN(from->kind, to->kind) == REGION_DEVICE && MAX(from->kind, to->kind) == REGION_PINNED;
    if (!stream_order_follows(work) && !(is_asynchronous && guards_wanted(work)))
        return;
    footprint touches = {0};
    touch_side(&touches, from, &sides.from, &sides, TOUCH_READ);
    touch_side(&touches, to, &sides.to, &sides, TOUCH_WRITE);
    hand_on(work, &touches, is_asynchronous);
}

void checking_note_free(struct work *work, const struct region *region)
{
    footprint touches = {0};
    if (work->host_waits || !stream_order_follows(work))
        return;
    touch_add(footprint_touch(&touches, region, 0, TOUCH_WRITE), 0, region->size);
    stream_order_touch(work, &touches);
}
