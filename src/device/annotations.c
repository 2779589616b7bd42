// Serves the annotations that are about pools and regions. One that is wrong makes a finding, and then takes effect as
// far as it can, so that one mistake does not make every later access look bad.
#include "device/annotations.h"

#include "check/check.h"
#include "check/shadow.h"
#include "device/annotation_call.h"
#include "device/checking.h"
#include "device/python/tensors.h"
#include "device/reports/annotations.h"
#include "device/state.h"
#include "symbols/host_lines.h"

enum { DEEPEST_NESTING = 32 };

#define HIGHEST_ADDRESS (UINT64_C(1) << 62) // Below it, a start and a size cannot overflow when they are added.

bool annotation_next_item(struct annotation_call *call, struct annotation_item *item)
{
    item->start = cursor_number(&call->payload, sizeof item->start);
    item->size = cursor_number(&call->payload, sizeof item->size);
    item->size = MIN(item->size, HIGHEST_ADDRESS);
    return !call->payload.overrun;
}

static struct region *allocation_at(const struct annotation_call *call, uint64_t address)
{
    return memory_map_find(&call->process->gpu.memory, address);
}

static bool is_valid_start(uint64_t address)
{
    return address && address < HIGHEST_ADDRESS;
}

static void object_to(const struct annotation_call *call, struct bad_annotation bad)
{
    report_bad_annotation(call->process, call->origin, bad);
}

static unsigned depth_of(const struct annotated_range *range)
{
    unsigned depth = 0;
    for (; range; range = range->parent)
        depth++;
    return depth;
}

struct annotation_subject annotation_find_subject(const struct annotation_call *call, uint64_t start, const char *deed)
{
    struct annotated_range *region = number_map_get(&call->map->regions, start);
    if (region)
        return (struct annotation_subject){.range = region};

    struct annotated_range *pool = number_map_get(&call->map->pools, start);
    if (pool && pool->start == start)
        return (struct annotation_subject){.range = pool};

    struct region *allocation = allocation_at(call, start);
    if (allocation && allocation->start == start)
        return (struct annotation_subject){.allocation = allocation};

    object_to(call, (struct bad_annotation){ANNOTATION_OF_NOTHING, deed, start});
    return (struct annotation_subject){0};
}

// Pools

// A pool may be cut from a region of another. Gives null if this one is not.
static struct annotated_range *find_parent_of_pool(const struct annotation_call *call, struct annotation_item item)
{
    struct annotated_range *outer = annotations_find(call->map, item.start);
    if (!outer || !range_is_usable(outer) || item.start + item.size > range_end(outer))
        return NULL;
    return depth_of(outer) < DEEPEST_NESTING ? outer : NULL;
}

static uint64_t add_pool(struct annotation_call *call, enum range_kind kind)
{
    static const char deed[] = "registers a pool";
    struct annotation_item item;
    if (!annotation_next_item(call, &item) || !is_valid_start(item.start))
        return NO_ANNOTATION;

    // Only mappings can lie side by side.
    const struct region *allocation = allocation_at(call, item.start);
    bool stands_alone = allocation && !(allocation->flags & MEMORY_IMPORTED);
    if (stands_alone && !region_holds(allocation, item.start, item.size)) {
        object_to(call, (struct bad_annotation){ANNOTATION_OUTSIDE, deed, item.start, item.size});
        item.size = allocation->start + allocation->size - item.start;
    }

    struct annotated_range *parent = find_parent_of_pool(call, item);
    const struct annotated_range *other = annotations_find_other(call->map, item.start, item.start + item.size, parent);
    if (other)
        object_to(call, (struct bad_annotation){ANNOTATION_OVERLAPS, deed, item.start, item.size, other});
    if (other && !parent)
        annotations_forget(call->map, item.start, item.size);

    // As under compute-sanitizer, an allocation that has been made a pool is good only for freeing once that has ended.
    bool is_whole_allocation = stands_alone && !parent && item.size == allocation->size;
    struct annotated_range pool = {.kind = kind,
                                   .start = item.start,
                                   .size = item.size,
                                   .origin = call->origin,
                                   .ends_allocation = kind == RANGE_POOL && is_whole_allocation,
                                   .parent = parent};
    return annotations_add(call->map, pool)->handle;
}

// Gives null if there is none. A pool's handle is an address in it, so one that went with its allocation gets no
// finding.
static struct annotated_range *find_pool(const struct annotation_call *call, const char *deed)
{
    struct annotated_range *pool = number_map_get(&call->map->pools, call->request.handle);
    if (!pool)
        object_to(call, (struct bad_annotation){ANNOTATION_OF_NOTHING, deed, call->request.handle});
    return pool;
}

static void release_regions_of_no_pool(const struct annotation_call *call)
{
    for (struct annotated_range *root = call->map->top.first_child, *next; root; root = next) {
        next = root->next_sibling;
        if (root->kind == RANGE_REGION)
            annotations_release(call->map, root, call->origin);
    }
}

static void reset_pool(const struct annotation_call *call)
{
    if (call->request.handle == ANY_POOL) {
        release_regions_of_no_pool(call);
        return;
    }

    struct annotated_range *pool = find_pool(call, "resets a pool");
    if (pool)
        annotations_empty(call->map, pool, call->origin);
}

static void end_pool(const struct annotation_call *call)
{
    struct annotated_range *pool = find_pool(call, "unregisters a pool");
    if (pool)
        annotations_release(call->map, pool, call->origin);
}

// Regions

// Gives the size that a region of this parent, which may be null, can have. Files a finding if it does not fit.
static uint64_t fit_region(const struct annotation_call *call, const char *deed, struct annotation_item item,
                           const struct annotated_range *parent, uint64_t old_size)
{
    if (parent && item.start + item.size > range_end(parent)) {
        object_to(call, (struct bad_annotation){ANNOTATION_OUTSIDE, deed, item.start, item.size, parent});
        return range_end(parent) - item.start;
    }

    const struct annotated_range *other =
        annotations_find_other(call->map, item.start + old_size, item.start + item.size, parent);
    if (other)
        object_to(call, (struct bad_annotation){ANNOTATION_OVERLAPS, deed, item.start, item.size, other});
    return item.size;
}

// Work that is still queued may be going to read what is there, so then the bytes stay as they are.
static void mark_unwritten(struct process *process, uint64_t start, uint64_t size)
{
    struct region *allocation = memory_map_find(&process->gpu.memory, start);
    if (!allocation || !checking_tracks(process, allocation) || work_is_queued_for(process))
        return;

    if (!allocation->defined) {
        region_track(allocation, true);
        if (!allocation->defined)
            return;
        memset(allocation->defined, BYTE_WRITTEN, allocation->size);
        process->tracks_regions = true;
    }

    uint64_t offset = start - allocation->start;
    memset(allocation->defined + offset, BYTE_UNWRITTEN, MIN(size, allocation->size - offset));
}

void annotation_hand_out(const struct annotation_call *call, const struct annotated_range *region, uint64_t old_size)
{
    if (!range_is_suballocation(region) || region->size <= old_size)
        return;

    spans_erase(&call->map->written, region->start + old_size, range_end(region));
    mark_unwritten(call->process, region->start + old_size, region->size - old_size);
}

// The innermost live pool at an address, or null.
static struct annotated_range *find_pool_at(const struct annotation_map *map, uint64_t address)
{
    const struct annotated_range *range = annotations_find(map, address);
    if (!range || (range->is_released && range->kind != RANGE_REGION))
        return NULL;
    return number_map_get(&map->pools, range->handle);
}

static void add_region(const struct annotation_call *call, struct annotated_range *pool, struct annotation_item item)
{
    static const char deed[] = "registers a region";
    if (pool && item.start - pool->start > pool->size) {
        object_to(call, (struct bad_annotation){ANNOTATION_OUTSIDE, deed, item.start, item.size, pool});
        return;
    }

    struct annotated_range region = {.kind = RANGE_REGION,
                                     .start = item.start,
                                     .size = fit_region(call, deed, item, pool, 0),
                                     .handle = pool ? pool->handle : ANY_POOL,
                                     .origin = call->origin,
                                     .parent = pool};
    annotation_hand_out(call, annotations_add(call->map, region), 0);
}

static void add_regions(struct annotation_call *call)
{
    bool names_pool = call->request.handle != ANY_POOL;
    struct annotated_range *pool = names_pool ? find_pool(call, "registers regions in a pool") : NULL;
    if (names_pool && !pool)
        return;

    // A leak is reported after the process has ended, when its address space cannot be looked at any more.
    if (checking_looks_for(call->process, FINDING_LEAK))
        host_lines_remember(call->process->host_lines, call->origin, ORIGIN_DEPTH);

    struct annotation_item item;
    while (annotation_next_item(call, &item))
        if (is_valid_start(item.start))
            add_region(call, names_pool ? pool : find_pool_at(call->map, item.start), item);
}

static struct annotated_range *find_region(const struct annotation_call *call, uint64_t start, const char *deed)
{
    struct annotated_range *region = number_map_get(&call->map->regions, start);
    if (!region)
        object_to(call, (struct bad_annotation){ANNOTATION_OF_NOTHING, deed, start});
    return region;
}

static void release_children_beyond(const struct annotation_call *call, struct annotated_range *region, uint64_t end)
{
    for (struct annotated_range *child = region->first_child, *next; child; child = next) {
        next = child->next_sibling;
        if (range_end(child) > end)
            annotations_release(call->map, child, call->origin);
    }
}

static void resize_region(struct annotation_call *call, struct annotation_item item)
{
    static const char deed[] = "resizes a region";
    struct annotated_range *region = find_region(call, item.start, deed);
    if (!region)
        return;

    uint64_t old_size = region->size;
    uint64_t size = fit_region(call, deed, item, region->parent, old_size);
    release_children_beyond(call, region, region->start + size);
    annotations_resize(call->map, region, size);
    annotation_hand_out(call, region, old_size);
}

static void release_region(struct annotation_call *call, struct annotation_item item)
{
    struct annotated_range *region = find_region(call, item.start, "unregisters a region");
    if (region)
        annotations_release(call->map, region, call->origin);
}

// Names and marks

// Gives null for an empty name.
static const char *take_name(struct annotation_call *call, uint64_t length)
{
    struct bytes name = cursor_slice(&call->payload, length);
    if (!name.size)
        return NULL;

    const char *text = (const char *)name.data;
    return annotations_keep_name(call->map, text, strnlen(text, MIN(name.size, LONGEST_ANNOTATED_NAME)));
}

static void name_subject(struct annotation_call *call, struct annotation_item item)
{
    const char *name = take_name(call, item.size);
    struct annotation_subject subject = annotation_find_subject(call, item.start, "names a region");
    if (subject.range)
        subject.range->name = name;
    else if (subject.allocation)
        subject.allocation->label = name;
}

static void name_pool(struct annotation_call *call, struct annotation_item item)
{
    const char *name = take_name(call, item.size);
    struct annotated_range *pool = number_map_get(&call->map->pools, item.start);
    if (pool)
        pool->name = name;
}

static void mark_written(struct annotation_call *call, struct annotation_item item)
{
    struct region *allocation = allocation_at(call, item.start);
    if (!allocation)
        return;

    uint64_t offset = item.start - allocation->start;
    uint64_t size = MIN(item.size, allocation->size - offset);
    if (allocation->is_remote)
        spans_put(&call->map->written, (struct span){item.start, item.start + size});
    else
        region_define_as(allocation, offset, NULL, 0, size);
}

// Dispatch

static void serve_each_item(struct annotation_call *call,
                            void (*serve)(struct annotation_call *call, struct annotation_item item))
{
    struct annotation_item item;
    while (annotation_next_item(call, &item))
        serve(call, item);
}

uint64_t annotations_serve(struct client *client)
{
    struct process *process = client->process;
    struct annotation_call call = {.process = process,
                                   .map = &process->gpu.memory.annotations,
                                   .request = client->request.annotation,
                                   .thread = client->request.thread,
                                   .origin = process_keep_origin(process, client->request.origin),
                                   .payload = client_payload(client)};
    if (call.request.handle == NO_ANNOTATION)
        return NO_ANNOTATION;
    call.map->now = process->device->queue.last_serial;

    switch (call.request.kind) {
    case ANNOTATE_POOL:
        return add_pool(&call, RANGE_POOL);
    case ANNOTATE_LAYOUT:
        return add_pool(&call, RANGE_LAYOUT);
    case ANNOTATE_RESET_POOL:
        reset_pool(&call);
        break;
    case ANNOTATE_END_POOL:
        end_pool(&call);
        break;
    case ANNOTATE_REGIONS:
        add_regions(&call);
        break;
    case ANNOTATE_RESIZE:
        serve_each_item(&call, resize_region);
        break;
    case ANNOTATE_RELEASE:
        serve_each_item(&call, release_region);
        break;
    case ANNOTATE_NAMES:
        serve_each_item(&call, name_subject);
        break;
    case ANNOTATE_NAME_POOL:
        serve_each_item(&call, name_pool);
        break;
    case ANNOTATE_WRITTEN:
        serve_each_item(&call, mark_written);
        break;
    case ANNOTATE_TENSOR:
        tensors_serve(&call);
        break;
    default:
        return annotation_serve_permissions(&call);
    }
    return NO_ANNOTATION;
}
