// Checks copies and fills against the regions of pools. An allocator may clear or upload a pool, or many of its
// regions, in one call, so only a transfer that seems to be meant for a single region is held to it.
#include "device/annotations.h"
#include "device/process.h"
#include "device/reports/annotations.h"
#include "device/transfers.h"

// Whether the range has all of a region other than `first`, which it starts in.
static bool covers_another_region(const struct annotation_map *map, const struct annotated_range *first, uint64_t start,
                                  uint64_t end)
{
    for (const struct span *span; (span = spans_first_in(&map->spans, start, end)); start = span->end) {
        const struct annotated_range *range = span->range;
        if (range != first && range->kind == RANGE_REGION && range->start >= start && range_end(range) <= end)
            return true;
    }
    return false;
}

static bool is_all_usable(const struct annotation_map *map, uint64_t start, uint64_t end)
{
    for (const struct span *span; (span = spans_first_in(&map->spans, start, end)); start = span->end)
        if (!range_is_usable(span->range))
            return false;
    return true;
}

// `first` is the range that the row starts in.
static bool is_meant_for_pool(const struct annotation_map *map, const struct annotated_range *first, uint64_t start,
                              uint64_t end)
{
    // The results may be fetched from a pool that has ended.
    if (first->kind == RANGE_POOL && first->is_released)
        return true;

    const struct annotated_range *pool = number_map_get(&map->pools, start);
    if (!pool)
        return false;

    // A row from the pool's start may clear only as much as is going to be used, before there are regions.
    bool outgrows_old_region = first->is_released && end > range_end(first);
    return end >= range_end(pool) || first == pool || outgrows_old_region;
}

static bool is_bad_row(const struct annotation_map *map, uint64_t start, uint64_t end)
{
    const struct annotated_range *first = annotations_find(map, start);
    if (first && first->tensor_noun)
        return !range_is_usable(first) || end > range_end(first);
    if (!first || is_meant_for_pool(map, first, start, end))
        return false;

    bool fits = range_is_suballocation(first) ? end <= range_end(first) : is_all_usable(map, start, end);
    return !fits && !covers_another_region(map, first, start, end);
}

static void check_side(struct process *process, const struct request *request, const struct transfer_shape *shape,
                       enum access_kind kind)
{
    const struct copy_side *side = kind == ACCESS_WRITE ? &shape->to : &shape->from;
    uint64_t extent = kind == ACCESS_WRITE ? shape->to_extent : shape->from_extent;

    // A transfer that leaves its allocation fails, and is reported for that.
    const struct annotation_map *map = &process->gpu.memory.annotations;
    const struct region *allocation = memory_map_find(&process->gpu.memory, side->address);
    if (!allocation || !region_holds(allocation, side->address, extent))
        return;
    if (!is_bad_row(map, side->address, side->address + extent))
        return;

    // The rows may lie in different regions.
    for (uint64_t z = 0; z < shape->depth; z++) {
        for (uint64_t y = 0; y < shape->height; y++) {
            uint64_t row = transfer_row_address(side, y, z);
            if (is_bad_row(map, row, row + shape->width)) {
                report_transfer_outside_region(process, request, kind, row, shape->width);
                return;
            }
        }
    }
}

void annotations_check_transfer(struct process *process, const struct request *request)
{
    bool is_transfer = request_is_transfer(request) || request->kind == REQUEST_ACCESS;
    if (!is_transfer || !process->gpu.memory.annotations.spans.root)
        return;

    struct transfer_shape shape = transfer_shape(request);
    if (!shape.width)
        return;

    check_side(process, request, &shape, ACCESS_WRITE);
    check_side(process, request, &shape, ACCESS_READ);
}
