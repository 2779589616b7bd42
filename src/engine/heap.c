// The device heap. Each allocation is a region of its own, so that it is checked like any other.
#include "engine/warp.h"

enum { HEAP_GRAIN = 16 };

static void account(struct gpu *gpu, const struct region *region, bool freed)
{
    uint64_t size = align_up(region->size, HEAP_GRAIN);
    gpu->heap_used += freed ? -size : size;
}

struct region *heap_allocate(struct launch *launch, uint64_t size)
{
    struct gpu *gpu = launch->gpu;
    struct region *region = memory_map_add(
        &gpu->memory,
        (struct region){.start = gpu->heap_next, .size = size, .bytes = allocate_rows(size), .kind = REGION_HEAP});
    gpu->heap_next += align_up(size, HEAP_GAP) + HEAP_GAP;
    account(gpu, region, false);
    VEC_PUSH(launch->heap_events, {region, false});
    return region;
}

// The bytes stay until the launch ends: other threads may hold a window on them, and time may run backwards.
void heap_free(struct launch *launch, struct region *region)
{
    memory_map_set_freed(&launch->gpu->memory, region, true);
    account(launch->gpu, region, true);
    VEC_PUSH(launch->heap_events, {region, true});
}

void heap_undo(struct launch *launch, size_t events_kept)
{
    while (launch->heap_events.count > events_kept) {
        struct heap_event event = launch->heap_events.items[--launch->heap_events.count];
        memory_map_set_freed(&launch->gpu->memory, event.region, !event.freed);
        account(launch->gpu, event.region, !event.freed);
        if (!event.freed) {
            launch->gpu->heap_next = event.region->start;
            free(event.region->bytes);
            event.region->bytes = NULL;
        }
    }
}

void heap_finish(struct launch *launch)
{
    VEC_EACH(event, launch->heap_events) {
        if (event->freed) {
            free(event->region->bytes);
            event->region->bytes = NULL;
            region_track(event->region, false);
        }
    }
    VEC_FREE(launch->heap_events);
}
