// Finds what the host has written, by comparing memory with the copy that was taken when it was last looked at.
#include "device/timeline/host_writes.h"

#include "device/process.h"
#include "device/timeline/pages.h"
#include "device/timeline/thinning.h"

// Looking at memory that no launch is using is paid for out of a *credit*, in bytes, which the launches earn. It thus
// takes a small share of their time, and a short run can afford to look at everything.
enum {
    FIRST_CREDIT = 256 << 20,
    CREDIT_PER_LAUNCH = 32 << 10,
    CREDIT_PER_STEP = 16,
};

static size_t open_moment(const struct timeline *timeline)
{
    return timeline_end_number(timeline) - 1;
}

static bool is_observed_now(const struct timeline *timeline, const struct recorded_chunk *chunk)
{
    return chunk && chunk->observed.count && VEC_LAST(chunk->observed).end > open_moment(timeline);
}

// Once the open entry has overflowed the budget, its moment is forgotten and there is nothing to record.
static bool is_recording(const struct timeline *timeline)
{
    return timeline->has_open_entry && open_moment(timeline) >= timeline->first_moment;
}

static void observe_page(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t page)
{
    struct page_version *latest = &pages_page(timeline, allocation, page)->latest;
    const uint8_t *bytes = allocation->live->bytes + page * TIMELINE_PAGE;
    size_t size = page_size(allocation, page);
    if (contents_equal(&latest->contents, bytes, size))
        return;

    pages_supersede(timeline, allocation, page, open_moment(timeline), false);
    latest->contents = pages_store(timeline, allocation, page, bytes);
}

void host_writes_observe(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t chunk)
{
    if (!is_recording(timeline) || is_observed_now(timeline, allocation->chunks[chunk]))
        return;

    struct recorded_chunk *recorded = pages_chunk(timeline, allocation, chunk);
    for (uint64_t page = chunk * CHUNK_PAGES; page < chunk_end_page(allocation, chunk); page++)
        observe_page(timeline, allocation, page);

    size_t moment = open_moment(timeline);
    if (recorded->observed.count && VEC_LAST(recorded->observed).end == moment) {
        VEC_LAST(recorded->observed).end++;
    } else {
        VEC_PUSH(recorded->observed, {moment, moment + 1});
        timeline->table_bytes += sizeof(struct moment_range);
    }
}

// Pinned memory that no kernel uses is only a buffer for copies. A mirror is out of date until a kernel uses it.
static bool is_worth_observing(const struct timeline *timeline, const struct recorded_allocation *allocation)
{
    const struct region *region = &allocation->about.region;
    if (region->kind == REGION_REGISTERED || (region->kind == REGION_PINNED && !allocation->was_used))
        return false;

    // The first look takes a copy, which must not push what the launches need out of the budget.
    return allocation->wholly_observed_at != NO_ENTRY || region->size <= thinning_room(timeline) / 2;
}

void host_writes_begin_launch(struct timeline *timeline)
{
    VEC_EACH(each, timeline->observed) {
        struct recorded_allocation *allocation = *each;
        uint64_t cost = MAX(allocation->about.region.size, TIMELINE_PAGE);
        if (timeline->observed_bytes + cost > FIRST_CREDIT + timeline->earned_credit)
            continue;
        if (!is_worth_observing(timeline, allocation))
            continue;

        timeline->observed_bytes += cost;
        for (uint64_t chunk = 0; chunk < allocation_chunk_count(allocation); chunk++)
            host_writes_observe(timeline, allocation, chunk);
        allocation->wholly_observed_at = open_moment(timeline);
    }
}

void host_writes_end_entry(struct timeline *timeline, const struct recorded_entry *entry)
{
    if (entry_is_launch(&entry->about))
        timeline->earned_credit += CREDIT_PER_LAUNCH + entry->about.duration * CREDIT_PER_STEP;
    if (!is_recording(timeline))
        return;

    VEC_EACH(range, entry->written) {
        struct recorded_allocation *allocation = range->allocation;
        for (uint64_t page = range->first; allocation->is_observed && page < range->end; page++) {
            const uint8_t *bytes = allocation->live->bytes + page * TIMELINE_PAGE;
            pages_page(timeline, allocation, page)->latest.contents = pages_store(timeline, allocation, page, bytes);
        }
    }
}

struct observed_use {
    const struct timeline *timeline;
    const struct recorded_allocation *allocation;
};

static bool has_been_looked_at(const void *context, uint64_t chunk)
{
    const struct observed_use *use = context;
    return is_observed_now(use->timeline, use->allocation->chunks[chunk]);
}

void host_writes_note_use(void *context, struct region *region, uint64_t offset, uint64_t *first, uint64_t *size)
{
    struct timeline *timeline = ((struct process *)context)->timeline;
    pthread_mutex_lock(&timeline->lock);

    timeline->uses_observed_memory = true;
    struct recorded_allocation *allocation = number_map_get(&timeline->live, region->serial);
    if (allocation && is_recording(timeline) && allocation->wholly_observed_at != open_moment(timeline)) {
        allocation->was_used = true;
        host_writes_observe(timeline, allocation, offset / CHUNK_BYTES);
        struct observed_use use = {timeline, allocation};
        pages_find_window(allocation, offset / CHUNK_BYTES, has_been_looked_at, &use, first, size);
        thinning_keep_budget(timeline);
    }
    pthread_mutex_unlock(&timeline->lock);
}
