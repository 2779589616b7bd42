// Lists a timeline's entries and allocations.
#include "device/timeline/entries.h"

#include "base/assert.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/allocations.h"
#include "device/timeline/recording.h"
#include "device/timeline/thinning.h"

struct timeline *timeline_of(const struct device *device)
{
    if (device->latest_timeline)
        return device->latest_timeline;

    VEC_EACH(process, device->processes)
        if ((*process)->timeline)
            return (*process)->timeline;
    return NULL;
}

struct timeline_status timeline_status(const struct device *device)
{
    const struct timeline *timeline = timeline_of(device);
    if (!timeline)
        return (struct timeline_status){.is_kept = !device->processes.count && device_keeps_timelines(device)};

    size_t end = timeline_end_number(timeline);
    return (struct timeline_status){.is_kept = true,
                                    .pid = timeline->process->pid,
                                    .first = timeline->first,
                                    .first_known = timeline->first_moment,
                                    .end = end,
                                    .present = timeline->open_launch ? end - 1 : end,
                                    .bytes = timeline_bytes(timeline)};
}

const struct timeline_entry *timeline_entry(const struct device *device, size_t number)
{
    const struct timeline *timeline = timeline_of(device);
    ASSERT(timeline && number >= timeline->first && number < timeline_end_number(timeline));
    return &recorded_entry(timeline, number)->about;
}

bool timeline_is_checkpoint(const struct device *device, size_t number)
{
    const struct timeline *timeline = timeline_of(device);
    return number == timeline_end_number(timeline) || recorded_entry(timeline, number)->is_checkpoint;
}

size_t timeline_find_launch(const struct device *device, uint64_t launch_number)
{
    const struct timeline *timeline = timeline_of(device);
    for (size_t i = 0; timeline && i < timeline->entries.count; i++) {
        const struct timeline_entry *entry = &timeline->entries.items[i].about;
        if (entry_is_launch(entry) && entry->launch_number == launch_number)
            return timeline->first + i;
    }
    return NO_ENTRY;
}

static bool wrote_pages(const struct recorded_entry *entry, const struct recorded_allocation *allocation,
                        uint64_t address, uint64_t size)
{
    uint64_t offset = address - allocation->about.region.start;
    VEC_EACH(range, entry->written) {
        bool overlaps = range->first * TIMELINE_PAGE < offset + size && offset < range->end * TIMELINE_PAGE;
        if (range->allocation == allocation && overlaps)
            return true;
    }

    // A transfer to observed memory lists no pages.
    const struct transfer_shape *shape = &entry->about.shape;
    return allocation->is_observed && shape->to.address < address + size &&
           address < shape->to.address + shape->to_extent;
}

bool timeline_entry_wrote_page(const struct device *device, size_t number, uint64_t address, uint64_t size)
{
    const struct timeline *timeline = timeline_of(device);
    const struct recorded_allocation *allocation = allocations_find(timeline, address, number);
    if (!allocation)
        allocation = allocations_find(timeline, address, number + 1);
    return allocation && wrote_pages(recorded_entry(timeline, number), allocation, address, size);
}

size_t timeline_find_page_writer(const struct device *device, uint64_t address, uint64_t size, size_t end)
{
    const struct timeline *timeline = timeline_of(device);
    const struct recorded_allocation *allocation = timeline ? allocations_find(timeline, address, end) : NULL;
    if (!allocation)
        return NO_ENTRY;

    // A kernel may write what it has allocated itself, which exists from the next moment on.
    size_t first = allocation->about.first;
    if (allocation->about.region.kind == REGION_HEAP && first > 0)
        first--;

    for (size_t number = end; number-- > MAX(first, timeline->first);)
        if (wrote_pages(recorded_entry(timeline, number), allocation, address, size))
            return number;
    return NO_ENTRY;
}

const struct timeline_allocation *timeline_find_allocation(const struct device *device, uint64_t address, size_t entry)
{
    const struct timeline *timeline = timeline_of(device);
    struct recorded_allocation *allocation = timeline ? allocations_find(timeline, address, entry) : NULL;
    return allocation ? allocation_describe(allocation) : NULL;
}

void timeline_set_budget(struct device *device, uint64_t bytes)
{
    device->options.history_budget = bytes;
    VEC_EACH(process, device->processes) {
        struct timeline *timeline = (*process)->timeline;
        if (timeline) {
            timeline->bytes_to_thin_at = 0;
            thinning_keep_budget(timeline);
        }
    }
}

bool device_keeps_timelines(const struct device *device)
{
    const struct device_options *options = &device->options;
    if (!options->debugging || options->run_history == RUN_HISTORY_OFF)
        return false;
    return options->run_history == RUN_HISTORY_ON || !device_capabilities(device)->is_hardware;
}
