// Checkpoints. One holds the resident clusters, and each page of global memory as it was before its first write since.
#include "engine/access.h"

enum { PAGE = 4096 };

struct saved_page {
    uint8_t *home;
    size_t size;
    uint8_t bytes[];
};

struct checkpoint {
    uint64_t time, next_cluster, outputs;
    uint32_t stalled_turns;
    size_t heap_events;
    VEC(struct cluster *) resident;
    struct number_map pages; // By device address.
};

void launch_checkpoint(struct launch *launch)
{
    if (launch->checkpoints.count && VEC_LAST(launch->checkpoints)->time == launch->time)
        return;
    struct checkpoint *checkpoint = NEW(struct checkpoint);
    *checkpoint = (struct checkpoint){.time = launch->time,
                                      .next_cluster = launch->next_cluster,
                                      .outputs = launch->outputs,
                                      .stalled_turns = launch->stalled_turns,
                                      .heap_events = launch->heap_events.count};
    VEC_EACH(cluster, launch->resident)
        VEC_PUSH(checkpoint->resident, cluster_clone(*cluster));
    VEC_PUSH(launch->checkpoints, checkpoint);
}

void history_save(struct launch *launch, const struct region *region, uint64_t address, uint64_t size)
{
    struct number_map *pages = &VEC_LAST(launch->checkpoints)->pages;
    for (uint64_t page = address / PAGE * PAGE; page < address + size; page += PAGE) {
        uint64_t start = MAX(page, region->start), end = MIN(page + PAGE, region->start + region->size);
        if (number_map_get(pages, start))
            continue;
        struct saved_page *saved = allocate(sizeof *saved + (end - start));
        saved->home = region->bytes + (start - region->start);
        saved->size = end - start;
        memcpy(saved->bytes, saved->home, saved->size);
        number_map_put(pages, start, saved);
    }
}

static void drop_pages(struct checkpoint *checkpoint, bool restore)
{
    for (size_t i = 0; i < checkpoint->pages.capacity; i++) {
        struct saved_page *saved = checkpoint->pages.entries[i].value;
        if (saved && restore)
            memcpy(saved->home, saved->bytes, saved->size);
        free(saved);
    }
    number_map_release(&checkpoint->pages);
}

static void drop_last(struct launch *launch, bool restore)
{
    struct checkpoint *checkpoint = launch->checkpoints.items[--launch->checkpoints.count];
    drop_pages(checkpoint, restore);
    VEC_EACH(cluster, checkpoint->resident)
        cluster_destroy(*cluster);
    VEC_FREE(checkpoint->resident);
    free(checkpoint);
}

void launch_rewind(struct launch *launch, uint64_t time)
{
    while (VEC_LAST(launch->checkpoints)->time > time)
        drop_last(launch, true);
    struct checkpoint *checkpoint = VEC_LAST(launch->checkpoints);
    drop_pages(checkpoint, true);
    heap_undo(launch, checkpoint->heap_events);
    VEC_EACH(cluster, launch->resident)
        cluster_destroy(*cluster);
    launch->resident.count = 0;
    VEC_EACH(cluster, checkpoint->resident)
        VEC_PUSH(launch->resident, cluster_clone(*cluster));
    launch->time = checkpoint->time;
    launch->next_cluster = checkpoint->next_cluster;
    launch->outputs = checkpoint->outputs;
    launch->stalled_turns = checkpoint->stalled_turns;
    runner_forget_windows(&launch->runner);
}

void launch_forget(struct launch *launch)
{
    while (launch->checkpoints.count)
        drop_last(launch, false);
    VEC_FREE(launch->checkpoints);
}
