// Follows each allocation from its making to its end, and notes the writes to it. This is the part of recording.h that
// is about memory.
#include "device/timeline/allocations.h"

#include "device/memory.h"
#include "device/process.h"
#include "device/timeline/host_writes.h"
#include "device/timeline/pages.h"
#include "device/timeline/recording.h"
#include "device/timeline/thinning.h"
#include "engine/heap.h"

static size_t allocation_bytes(const struct recorded_allocation *allocation)
{
    return sizeof *allocation + allocation_chunk_count(allocation) * sizeof(struct recorded_chunk *);
}

static bool is_host_written(const struct region *region)
{
    bool is_shared = !region->is_remote && region->flags & (MEMORY_IMPORTED | MEMORY_EXPOSED);
    return is_shared || is_host_visible_kind(region->kind) || region->kind == REGION_REGISTERED;
}

// Making and ending

static struct recorded_allocation *add_allocation(struct timeline *timeline, struct region *region, bool is_zeroed)
{
    struct recorded_allocation *allocation = NEW(struct recorded_allocation);
    *allocation = (struct recorded_allocation){
        .about = {*region, timeline_end_number(timeline), NO_ENTRY, .is_host_written = is_host_written(region)},
        .live = region,
        .is_zeroed = is_zeroed,
        .wholly_observed_at = NO_ENTRY,
    };
    allocation->chunks = NEW_ARRAY(struct recorded_chunk *, allocation_chunk_count(allocation));

    struct region *description = &allocation->about.region;
    description->bytes = NULL;
    description->defined = NULL;
    description->view = NULL;
    description->label = NULL;

    // A real GPU's backend finds the host's changes by itself.
    allocation->is_observed = allocation->about.is_host_written && !region->is_remote;
    region->is_observed = allocation->is_observed;
    if (allocation->is_observed)
        VEC_PUSH(timeline->observed, allocation);

    VEC_PUSH(timeline->allocations, allocation);
    number_map_put(&timeline->live, region->serial, allocation);
    timeline->entry_bytes += allocation_bytes(allocation);
    return allocation;
}

static void destroy_allocation(struct timeline *timeline, struct recorded_allocation *allocation)
{
    pages_release(timeline, allocation);
    timeline->entry_bytes -= allocation_bytes(allocation);
    free(allocation->chunks);
    free(allocation);
}

// The newest are the likeliest to be freed, so the search starts with them.
#define REMOVE_FROM(list, allocation) \
    do { \
        size_t index_ = (list).count - 1; \
        while ((list).items[index_] != (allocation)) \
            index_--; \
        VEC_REMOVE(list, index_); \
    } while (0)

static void store_last_versions(struct timeline *timeline, struct recorded_allocation *allocation)
{
    size_t moment = timeline_end_number(timeline);
    for (uint64_t chunk = 0; chunk < allocation_chunk_count(allocation) && moment > timeline->first_moment; chunk++) {
        bool has_nothing = !allocation->chunks[chunk] && (allocation->is_zeroed || allocation->is_observed);
        if (has_nothing)
            continue;

        for (uint64_t page = chunk * CHUNK_PAGES; page < chunk_end_page(allocation, chunk); page++)
            pages_supersede(timeline, allocation, page, moment, false);
        if (!timeline->has_open_entry)
            thinning_keep_budget(timeline);
    }
}

static void end_allocation(struct timeline *timeline, struct recorded_allocation *allocation)
{
    number_map_remove(&timeline->live, allocation->live->serial);
    if (allocation->is_observed)
        REMOVE_FROM(timeline->observed, allocation);

    // A program may allocate and free for ever with no entry in between.
    if (allocation->about.first == timeline_end_number(timeline) && !allocation->was_written) {
        REMOVE_FROM(timeline->allocations, allocation);
        destroy_allocation(timeline, allocation);
        return;
    }

    store_last_versions(timeline, allocation);
    allocation_describe(allocation);
    allocation->about.end = timeline_end_number(timeline);
    allocation->live = NULL;
    VEC_PUSH(timeline->ended, allocation);
}

void timeline_note_allocation(struct process *process, struct region *region, bool is_zeroed)
{
    if (process->timeline)
        add_allocation(process->timeline, region, is_zeroed);
}

void timeline_note_free(struct process *process, const struct region *region)
{
    struct timeline *timeline = process->timeline;
    if (!timeline || !number_map_get(&timeline->live, region->serial))
        return;

    timeline_close_entry(process);
    end_allocation(timeline, number_map_get(&timeline->live, region->serial));
}

// It goes on as a new allocation, of the kind that is observed.
void timeline_note_exposure(struct process *process, struct region *region)
{
    if (region->is_observed)
        return;

    timeline_note_free(process, region);
    timeline_note_allocation(process, region, false);
}

void allocations_drop_forgotten(struct timeline *timeline)
{
    size_t count = COUNT_BEFORE(i, timeline->ended.count, timeline->ended.items[i]->about.end < timeline->first);
    if (!count)
        return;
    VEC_DROP_FIRST(timeline->ended, count);

    size_t kept = 0;
    VEC_EACH(allocation, timeline->allocations) {
        if ((*allocation)->about.end < timeline->first) {
            destroy_allocation(timeline, *allocation);
        } else {
            timeline->allocations.items[kept] = *allocation;
            kept++;
        }
    }
    timeline->allocations.count = kept;
}

void allocations_release(struct timeline *timeline)
{
    VEC_EACH(allocation, timeline->allocations) {
        if ((*allocation)->live)
            (*allocation)->live->is_observed = false;
        destroy_allocation(timeline, *allocation);
    }

    VEC_FREE(timeline->allocations);
    VEC_FREE(timeline->ended);
    VEC_FREE(timeline->observed);
    number_map_release(&timeline->live);
}

// Writes

static void add_written_page(struct recorded_entry *entry, struct recorded_allocation *allocation, uint64_t page)
{
    struct written_pages *last = entry->written.count ? &VEC_LAST(entry->written) : NULL;
    if (last && last->allocation == allocation && last->end == page)
        last->end++;
    else
        VEC_PUSH(entry->written, {allocation, page, page + 1});
    allocation->was_written = true;
}

static void note_write(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t offset,
                       uint64_t size)
{
    size_t moment = timeline_end_number(timeline);
    for (uint64_t page = offset / TIMELINE_PAGE; page * TIMELINE_PAGE < offset + size; page++) {
        const struct page_version *latest = &pages_page(timeline, allocation, page)->latest;
        if (latest->is_result && latest->first == moment)
            continue;

        if (allocation->is_observed)
            host_writes_observe(timeline, allocation, page / CHUNK_PAGES);
        pages_supersede(timeline, allocation, page, moment, true);
        add_written_page(&VEC_LAST(timeline->entries), allocation, page);
        thinning_keep_budget(timeline);
    }
}

void timeline_note_write(struct process *process, const struct region *region, uint64_t offset, uint64_t size)
{
    struct timeline *timeline = process->timeline;
    if (!timeline || !timeline->has_open_entry || !size)
        return;

    // What the open entry's launch has allocated itself is not known yet.
    struct recorded_allocation *allocation = number_map_get(&timeline->live, region->serial);
    if (allocation)
        note_write(timeline, allocation, offset, size);
}

void timeline_note_host_write(struct process *process, const struct region *region, uint64_t offset, uint64_t size)
{
    struct timeline *timeline = process->timeline;
    struct recorded_allocation *allocation = timeline ? number_map_get(&timeline->live, region->serial) : NULL;
    if (!allocation)
        return;

    for (uint64_t page = offset / TIMELINE_PAGE; page * TIMELINE_PAGE < offset + size; page++) {
        pages_supersede(timeline, allocation, page, timeline_end_number(timeline), false);
        thinning_keep_budget(timeline);
    }
}

void allocations_before_write(void *context, const struct region *region, uint64_t offset, uint64_t size)
{
    struct process *process = context;
    if (region->is_remote)
        return;

    pthread_mutex_lock(&process->timeline->lock);
    timeline_note_write(process, region, offset, size);
    pthread_mutex_unlock(&process->timeline->lock);
}

// The device heap

void allocations_note_heap(struct timeline *timeline, const struct launch *launch)
{
    size_t count;
    const struct heap_event *events = heap_list_events(launch, &count);
    for (size_t i = 0; i < count; i++) {
        struct region *region = events[i].region;
        struct recorded_allocation *allocation = number_map_get(&timeline->live, region->serial);
        if (region->freed && allocation)
            end_allocation(timeline, allocation);
        else if (!region->freed && !allocation)
            note_write(timeline, add_allocation(timeline, region, false), 0, region->size);
    }
}

// Looking up

struct recorded_allocation *allocations_find(const struct timeline *timeline, uint64_t address, size_t moment)
{
    const struct region *region = memory_map_find(&timeline->process->gpu.memory, address);
    struct recorded_allocation *found = region ? number_map_get(&timeline->live, region->serial) : NULL;
    if (found && allocation_exists_at(found, moment))
        return found;

    size_t made = COUNT_BEFORE(i, timeline->allocations.count, timeline->allocations.items[i]->about.first <= moment);
    for (size_t i = made; i-- > 0;) {
        found = timeline->allocations.items[i];
        if (allocation_exists_at(found, moment) && region_holds(&found->about.region, address, 1))
            return found;
    }
    return NULL;
}

const struct timeline_allocation *allocation_describe(struct recorded_allocation *allocation)
{
    // A region is given its name and its origin just after it has been made.
    if (allocation->live) {
        allocation->about.region.name = allocation->live->name;
        allocation->about.region.origin = allocation->live->origin;
        allocation->about.region.end = allocation->live->end;
    }
    return &allocation->about;
}
