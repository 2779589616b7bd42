// Allocates and frees the device heap's regions, and takes that back.
#include "engine/heap.h"

#include "engine/launch_state.h"

enum { HEAP_GRAIN = 16 }; // An allocation counts against the limit as a multiple of this.

static uint64_t charge_for(const struct region *region)
{
    return align_up(region->size, HEAP_GRAIN);
}

static void set_freed(struct gpu *gpu, struct region *region, bool freed)
{
    memory_map_set_freed(&gpu->memory, region, freed);
    if (freed)
        gpu->heap_used -= charge_for(region);
    else
        gpu->heap_used += charge_for(region);
}

static void release_bytes(struct region *region)
{
    free(region->bytes);
    region->bytes = NULL;
}

struct region *heap_allocate(struct launch *launch, uint64_t size)
{
    struct gpu *gpu = launch->gpu;
    struct region wanted = {.start = gpu->heap_next, .size = size, .bytes = allocate_rows(size), .kind = REGION_HEAP};
    struct region *region = memory_map_add(&gpu->memory, wanted);

    gpu->heap_next += align_up(size, HEAP_GAP) + HEAP_GAP;
    gpu->heap_used += charge_for(region);
    VEC_PUSH(launch->heap_events, {.region = region, .freed = false});
    return region;
}

void heap_free(struct launch *launch, struct region *region)
{
    set_freed(launch->gpu, region, true);
    VEC_PUSH(launch->heap_events, {.region = region, .freed = true});
}

void heap_undo(struct launch *launch, size_t events_kept)
{
    while (launch->heap_events.count > events_kept) {
        struct heap_event event = VEC_LAST(launch->heap_events);
        launch->heap_events.count--;

        set_freed(launch->gpu, event.region, !event.freed);
        if (!event.freed) {
            launch->gpu->heap_next = event.region->start; // A replay then gets the same address.
            release_bytes(event.region);
        }
    }
}

const struct heap_event *heap_list_events(const struct launch *launch, size_t *count)
{
    size_t skipped = launch->workspace ? 1 : 0;
    *count = launch->heap_events.count - skipped;
    return *count ? launch->heap_events.items + skipped : NULL;
}

void heap_before_launch(const struct launch *launch, uint64_t *used, uint64_t *next)
{
    *used = launch->gpu->heap_used;
    *next = launch->gpu->heap_next;
    if (launch->workspace) {
        *used -= charge_for(launch->workspace);
        *next = launch->workspace->start;
    }
}

void heap_finish(struct launch *launch)
{
    VEC_EACH(event, launch->heap_events) {
        if (event->freed) {
            release_bytes(event->region);
            region_track(event->region, false);
        }
    }
    VEC_FREE(launch->heap_events);
}
