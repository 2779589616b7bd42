// Checkpoints. One holds the resident clusters, and each page of global memory as it was before its first write since.
// They are taken at short intervals and thinned as they age, so that the recent past is quick to reach.
#include "engine/access.h"
#include "engine/control.h"

enum {
    SHORTEST_INTERVAL = 1 << 18, // Steps.
    BYTES_PER_STEP = 4,          // Copying this much costs a small share of a step.
    AGE_PER_GAP = 4,             // A gap may be this fraction of its age.
};

struct saved_page {
    uint8_t *home;
    uint64_t address; // Zero for a shadow.
    size_t size;
    uint8_t bytes[];
};

struct checkpoint {
    uint64_t time, next_cluster, outputs;
    uint32_t stalled_turns;
    size_t heap_events, bytes;
    VEC(struct cluster *) resident;
    struct number_map pages; // By their homes.
};

static void forget_saved(struct launch *launch)
{
    memset(launch->history.saved, 0, sizeof launch->history.saved);
}

static void account(struct launch *launch, struct checkpoint *checkpoint, size_t bytes)
{
    checkpoint->bytes += bytes;
    launch->history.bytes += bytes;
}

static void keep_page(struct launch *launch, struct checkpoint *checkpoint, uint8_t *home, uint64_t address,
                      size_t size)
{
    if (number_map_get(&checkpoint->pages, (uintptr_t)home))
        return;
    struct saved_page *saved = reallocate(NULL, sizeof *saved + size);
    *saved = (struct saved_page){home, address, size};
    memcpy(saved->bytes, home, size);
    number_map_put(&checkpoint->pages, (uintptr_t)home, saved);
    account(launch, checkpoint, size);
}

void history_save_page(struct launch *launch, const struct region *region, uint8_t *home)
{
    struct checkpoint *checkpoint = VEC_LAST(launch->history.checkpoints);
    uint8_t *first = (uintptr_t)(home - region->bytes) < region->size ? region->bytes : region->defined;
    uintptr_t page = (uintptr_t)home / HISTORY_PAGE * HISTORY_PAGE, start = MAX(page, (uintptr_t)first);
    size_t size = MIN(page + HISTORY_PAGE, (uintptr_t)first + region->size) - start;
    *history_recent(launch, home) = (struct recent_page){page, region};
    keep_page(launch, checkpoint, (uint8_t *)start,
              first == region->bytes ? region->start + (start - (uintptr_t)first) : 0, size);
}

static void drop_pages(struct launch *launch, struct checkpoint *checkpoint, bool restore)
{
    for (size_t i = 0; i < checkpoint->pages.capacity; i++) {
        struct saved_page *saved = checkpoint->pages.entries[i].value;
        if (saved && restore)
            memcpy(saved->home, saved->bytes, saved->size);
        account(launch, checkpoint, saved ? -saved->size : 0);
        free(saved);
    }
    number_map_release(&checkpoint->pages);
}

static void drop(struct launch *launch, size_t index, bool restore)
{
    struct checkpoint *checkpoint = launch->history.checkpoints.items[index];
    VEC_REMOVE(launch->history.checkpoints, index);
    drop_pages(launch, checkpoint, restore);
    launch->history.bytes -= checkpoint->bytes;
    VEC_EACH(cluster, checkpoint->resident)
        cluster_destroy(*cluster);
    VEC_FREE(checkpoint->resident);
    free(checkpoint);
}

static void forget_oldest(struct launch *launch)
{
    const struct gpu *gpu = launch->gpu;
    const struct number_map *pages = &launch->history.checkpoints.items[0]->pages;
    for (size_t i = 0; gpu->note_write && i < pages->capacity; i++) {
        const struct saved_page *saved = pages->entries[i].value;
        if (saved && saved->address)
            gpu->note_write(gpu->context, saved->address, saved->bytes, saved->home, saved->size);
    }
    drop(launch, 0, false);
}

// The one before takes over the pages that it lacks.
static void merge_into_previous(struct launch *launch, size_t index)
{
    struct checkpoint *from = launch->history.checkpoints.items[index];
    struct checkpoint *into = launch->history.checkpoints.items[index - 1];
    for (size_t i = 0; i < from->pages.capacity; i++) {
        struct number_entry *entry = &from->pages.entries[i];
        if (entry->value && !number_map_get(&into->pages, entry->key)) {
            size_t size = ((struct saved_page *)entry->value)->size;
            number_map_put(&into->pages, entry->key, entry->value);
            account(launch, into, size);
            account(launch, from, -size);
            entry->value = NULL;
        }
    }
    drop(launch, index, false);
}

// The checkpoint whose loss leaves the smallest gap for its age, or zero. Neither end is a candidate.
static size_t least_needed(const struct launch *launch, double *gap_per_age)
{
    struct checkpoint *const *all = launch->history.checkpoints.items;
    size_t least = 0;
    for (size_t i = 1; i + 1 < launch->history.checkpoints.count; i++) {
        double share = (double)(all[i + 1]->time - all[i - 1]->time) / (double)(launch->time - all[i]->time);
        if (!least || share < *gap_per_age) {
            least = i;
            *gap_per_age = share;
        }
    }
    return least;
}

static void thin_out(struct launch *launch)
{
    struct history *history = &launch->history;
    double share = 0;
    for (size_t index;
         (index = least_needed(launch, &share)) && (share * AGE_PER_GAP <= 1 || history->bytes > history->budget);)
        merge_into_previous(launch, index);
    // A search of the past counts on its start staying where it is.
    while (history->bytes > history->budget && history->checkpoints.count > 1 && launch->time >= launch->furthest_time)
        forget_oldest(launch);
}

static struct checkpoint *take_checkpoint(struct launch *launch, struct cluster *const *resident, size_t count,
                                          uint64_t next_cluster)
{
    struct checkpoint *checkpoint = NEW(struct checkpoint);
    *checkpoint = (struct checkpoint){.time = launch->time,
                                      .next_cluster = next_cluster,
                                      .outputs = launch->outputs,
                                      .stalled_turns = launch->stalled_turns,
                                      .heap_events = launch->heap_events.count};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(checkpoint->resident, cluster_clone(resident[i]));
        account(launch, checkpoint, cluster_bytes(resident[i]));
    }
    return checkpoint;
}

void history_checkpoint(struct launch *launch, struct cluster *const *resident, size_t count, uint64_t next_cluster)
{
    struct history *history = &launch->history;
    struct checkpoint *checkpoint = take_checkpoint(launch, resident, count, next_cluster);
    VEC_PUSH(history->checkpoints, checkpoint);
    history->next_time = launch->time + MAX(SHORTEST_INTERVAL, checkpoint->bytes / BYTES_PER_STEP);
    forget_saved(launch);
    thin_out(launch);
}

void launch_begin_history(struct launch *launch, uint64_t budget)
{
    launch_forget(launch);
    launch->history.budget = budget;
    launch->furthest_time = launch->time;
    launch->outputs_done = launch->outputs;
    history_checkpoint(launch, launch->resident.items, launch->resident.count, launch->next_cluster);
}

void launch_set_history_budget(struct launch *launch, uint64_t budget)
{
    launch->history.budget = budget;
    thin_out(launch);
}

uint64_t launch_checkpoint_before(const struct launch *launch, uint64_t time)
{
    for (size_t i = launch->history.checkpoints.count; i-- > 0;)
        if (launch->history.checkpoints.items[i]->time < time)
            return launch->history.checkpoints.items[i]->time;
    return TIME_UNKNOWN;
}

uint64_t launch_history_start(const struct launch *launch)
{
    return launch->history.checkpoints.count ? launch->history.checkpoints.items[0]->time : launch->time;
}

uint64_t launch_history_bytes(const struct launch *launch)
{
    return launch->history.bytes;
}

static void restore_clusters(struct launch *launch, const struct checkpoint *checkpoint)
{
    VEC_EACH(cluster, launch->resident)
        cluster_destroy(*cluster);
    launch->resident.count = 0;
    VEC_EACH(cluster, checkpoint->resident)
        VEC_PUSH(launch->resident, cluster_clone(*cluster));
    launch->furthest_time = MAX(launch->furthest_time, launch->time);
    launch->time = checkpoint->time;
    launch->next_cluster = checkpoint->next_cluster;
    launch->outputs = checkpoint->outputs;
    launch->stalled_turns = checkpoint->stalled_turns;
    launch_adopt_warps(launch);
    runner_forget_windows(&launch->runner);
}

void launch_rewind(struct launch *launch, uint64_t time)
{
    struct history *history = &launch->history;
    while (history->checkpoints.count > 1 && VEC_LAST(history->checkpoints)->time > time)
        drop(launch, history->checkpoints.count - 1, true);
    struct checkpoint *checkpoint = VEC_LAST(history->checkpoints);
    drop_pages(launch, checkpoint, true);
    forget_saved(launch);
    heap_undo(launch, checkpoint->heap_events);
    restore_clusters(launch, checkpoint);
    history->next_time = launch->time + MAX(SHORTEST_INTERVAL, checkpoint->bytes / BYTES_PER_STEP);
}

void launch_forget(struct launch *launch)
{
    while (launch->history.checkpoints.count)
        forget_oldest(launch);
    VEC_FREE(launch->history.checkpoints);
    launch->history.next_time = TIME_UNKNOWN;
}

void launch_replay(struct launch *launch, const struct launch_control *control, struct launch_stop *stop)
{
    for (bool goes_on = true; goes_on;) {
        launch_run(launch, control, stop);
        bool at_brkpt = stop->outcome == LAUNCH_FAULTED && stop->fault.kind == FAULT_BREAKPOINT;
        launch->passed_breakpoint = at_brkpt ? launch->time : TIME_UNKNOWN;
        goes_on = at_brkpt || stop->outcome == LAUNCH_ALARMED || stop->outcome == LAUNCH_THREAD_ENDED ||
                  stop->outcome == LAUNCH_WAITING;
    }
}

void launch_travel(struct launch *launch, uint64_t time)
{
    struct launch_stop stop;
    if (time < launch->time)
        launch_rewind(launch, time);
    launch_replay(launch, &(struct launch_control){.until = time}, &stop);
}

static bool has_page_of(const struct checkpoint *checkpoint, const struct region *region, uint64_t offset,
                        uint64_t size)
{
    uintptr_t first = (uintptr_t)region->bytes;
    for (uintptr_t page = (first + offset) / HISTORY_PAGE * HISTORY_PAGE; page < first + offset + size;
         page += HISTORY_PAGE)
        if (number_map_get(&checkpoint->pages, MAX(page, first)))
            return true;
    return false;
}

uint64_t launch_written_by(struct launch *launch, uint64_t address, uint64_t size, uint64_t time)
{
    const struct region *region = launch_region(launch, address);
    for (size_t i = launch->history.checkpoints.count; region && i-- > 0;) {
        const struct checkpoint *checkpoint = launch->history.checkpoints.items[i];
        if (checkpoint->time < time && has_page_of(checkpoint, region, address - region->start, size))
            break;
        time = MIN(time, checkpoint->time);
    }
    return time;
}

// The later checkpoints are set aside, and the present kept as one more, so that coming back takes no replay.
static void visit_and_jump_back(struct launch *launch, size_t index,
                                void (*visit)(struct launch *launch, uint64_t now, void *context), void *context)
{
    const struct history kept = launch->history;
    launch->history = (struct history){.next_time = TIME_UNKNOWN};
    struct checkpoint *present =
        take_checkpoint(launch, launch->resident.items, launch->resident.count, launch->next_cluster);
    for (size_t i = kept.checkpoints.count; i-- > index;) {
        const struct number_map *pages = &kept.checkpoints.items[i]->pages;
        for (size_t j = 0; j < pages->capacity; j++) {
            const struct saved_page *saved = pages->entries[j].value;
            if (saved) {
                keep_page(launch, present, saved->home, 0, saved->size);
                memcpy(saved->home, saved->bytes, saved->size);
            }
        }
    }
    restore_clusters(launch, kept.checkpoints.items[index]);
    visit(launch, present->time, context);
    restore_clusters(launch, present);
    VEC_PUSH(launch->history.checkpoints, present);
    drop(launch, 0, true);
    VEC_FREE(launch->history.checkpoints);
    launch->history = kept;
}

void history_visit(struct launch *launch, uint64_t cluster,
                   void (*visit)(struct launch *launch, uint64_t now, void *context), void *context)
{
    struct checkpoint *const *all = launch->history.checkpoints.items;
    size_t index = launch->history.checkpoints.count - 1;
    uint64_t now = launch->time;
    while (index && all[index]->next_cluster > cluster)
        index--;
    if (all[index]->heap_events == launch->heap_events.count) {
        visit_and_jump_back(launch, index, visit, context);
        return;
    }
    launch_rewind(launch, all[index]->time);
    visit(launch, now, context);
    launch_travel(launch, now);
}
