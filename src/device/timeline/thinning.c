// When the timeline is full, three things can make room, in this order:
//
// 1. Checkpoints are spaced further apart, and the results between them are dropped. Nothing is lost but time. They are
//    spaced by the work between them, and evenly, since a cause is as likely to be early in the run as late.
// 2. The oldest moments are forgotten. That is for a run whose memory mostly comes from outside, or is mostly large.
// 3. The oldest entries are dropped from the list, which takes millions of them.
//
// Storing a page costs more than most launches spend on it. So a run that has stored much leaves out some checkpoints
// from the start, well before the timeline is full.
#include "device/timeline/thinning.h"

#include "device/process.h"
#include "device/state.h"
#include "device/timeline/allocations.h"
#include "device/timeline/pages.h"

enum {
    STEPS_PER_ENTRY = 1000, // Starting an entry again takes about as long as this many warp steps.
    BYTES_PER_STEP = 64,    // So does copying this much for each step.
    STEPS_PER_THREAD = 4,
    SMALLEST_SLACK = 1 << 16,
};

static const char forgotten[] = "its memory has been forgotten, to stay within `set history-budget`";

uint64_t thinning_limit(const struct timeline *timeline)
{
    const struct device *device = timeline->process->device;
    size_t sharers = 0;
    VEC_EACH(process, device->processes)
        if ((*process)->timeline && (*process)->timeline->entries.count)
            sharers++;
    return device->options.history_budget / 2 / MAX(sharers, 1);
}

uint64_t thinning_room(const struct timeline *timeline)
{
    uint64_t limit = thinning_limit(timeline);
    return limit - MIN(limit, timeline_bytes(timeline));
}

// Dropping versions

struct sweep {
    struct timeline *timeline;
    VEC(size_t) checkpoints;  // In order.
    uint64_t thinnable_bytes; // What wider spacing could still drop.
};

static bool spans_checkpoint(const struct sweep *sweep, const struct page_version *version)
{
    size_t index = COUNT_BEFORE(i, sweep->checkpoints.count, sweep->checkpoints.items[i] < version->first);
    return index < sweep->checkpoints.count && sweep->checkpoints.items[index] < version->end;
}

// Gives the entry that would make the version again, or null.
static struct recorded_entry *find_remaker(const struct timeline *timeline, const struct page_version *version)
{
    if (!version->is_result || version->first <= timeline->first_moment)
        return NULL;

    struct recorded_entry *writer = recorded_entry(timeline, version->first - 1);
    return entry_is_repeatable(&writer->about) ? writer : NULL;
}

static bool keeps_version(struct sweep *sweep, const struct recorded_allocation *allocation, uint64_t page,
                          const struct page_version *version)
{
    if (version->end <= sweep->timeline->first_moment)
        return false;

    struct recorded_entry *remaker = find_remaker(sweep->timeline, version);
    if (!remaker || version->contents.kind == CONTENTS_UNKNOWN)
        return true;

    size_t size = page_size(allocation, page);
    if (spans_checkpoint(sweep, version)) {
        sweep->thinnable_bytes += sizeof *version + contents_cost(&version->contents, size);
        return true;
    }

    uint8_t bytes[TIMELINE_PAGE];
    contents_read(&version->contents, bytes, size);
    remaker->dropped_hash += page_hash(allocation, page, bytes);
    return false;
}

static void sweep_page(struct sweep *sweep, struct recorded_allocation *allocation, uint64_t page)
{
    struct timeline *timeline = sweep->timeline;
    struct recorded_page *recorded = pages_page(timeline, allocation, page);
    size_t kept = 0;
    VEC_EACH(version, recorded->earlier) {
        if (keeps_version(sweep, allocation, page, version)) {
            recorded->earlier.items[kept] = *version;
            kept++;
        } else {
            contents_release(&timeline->store, &version->contents, page_size(allocation, page));
        }
    }

    if (kept == recorded->earlier.count)
        return;
    struct page_version *old_items = recorded->earlier.items;
    timeline->table_bytes -= (recorded->earlier.capacity - kept) * sizeof *old_items;
    recorded->earlier.count = kept;
    VEC_UNSHARE(recorded->earlier);
    free(old_items);
}

// The copy of a chunk that no remembered moment has looked at is of no use either.
static void forget_observations(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t index)
{
    struct recorded_chunk *chunk = allocation->chunks[index];
    size_t old = COUNT_BEFORE(i, chunk->observed.count, chunk->observed.items[i].end <= timeline->first_moment);
    if (!old)
        return;

    VEC_DROP_FIRST(chunk->observed, old);
    timeline->table_bytes -= old * sizeof(struct moment_range);
    if (chunk->observed.count)
        return;

    for (uint64_t page = index * CHUNK_PAGES; page < chunk_end_page(allocation, index); page++)
        contents_release(&timeline->store, &chunk->pages[page % CHUNK_PAGES].latest.contents,
                         page_size(allocation, page));
    allocation->wholly_observed_at = NO_ENTRY;
}

static void sweep_allocation(struct sweep *sweep, struct recorded_allocation *allocation)
{
    if (allocation->about.end <= sweep->timeline->first_moment) {
        pages_release(sweep->timeline, allocation);
        return;
    }

    for (uint64_t chunk = 0; chunk < allocation_chunk_count(allocation); chunk++) {
        if (!allocation->chunks[chunk])
            continue;
        for (uint64_t page = chunk * CHUNK_PAGES; page < chunk_end_page(allocation, chunk); page++)
            sweep_page(sweep, allocation, page);
        forget_observations(sweep->timeline, allocation, chunk);
    }
}

// Drops the versions that no checkpoint needs. Gives how many bytes wider spacing could still drop.
static uint64_t sweep_versions(struct timeline *timeline)
{
    struct sweep sweep = {.timeline = timeline};
    for (size_t moment = timeline->first_moment; moment < timeline_end_number(timeline); moment++)
        if (recorded_entry(timeline, moment)->is_checkpoint)
            VEC_PUSH(sweep.checkpoints, moment);

    VEC_EACH(allocation, timeline->allocations)
        sweep_allocation(&sweep, *allocation);
    VEC_FREE(sweep.checkpoints);
    return sweep.thinnable_bytes;
}

// Spacing checkpoints

static uint64_t work_of(const struct timeline_entry *entry)
{
    if (!entry_is_repeatable(entry))
        return 0;

    // A real GPU's steps are not counted.
    uint64_t steps = entry->duration ? entry->duration : entry_thread_count(entry) * STEPS_PER_THREAD;
    return STEPS_PER_ENTRY + steps + entry->shape.to_extent / BYTES_PER_STEP;
}

// While there is room, checkpoints are left out only where running again is quick, and nothing outside could spoil it.
static bool may_save_time(const struct timeline *timeline)
{
    enum { BYTES_OF_SHORT_RUN = 32 << 20, MOST_ENTRIES_LEFT_OUT = 7, MOST_WORK_LEFT_OUT = 1 << 20 };
    if (timeline_bytes(timeline) < BYTES_OF_SHORT_RUN || timeline->uses_observed_memory)
        return false;
    if (device_capabilities(timeline->process->device)->is_hardware)
        return false;

    size_t left_out = timeline_end_number(timeline) - timeline->last_checkpoint - 1;
    return left_out < MOST_ENTRIES_LEFT_OUT && timeline->work_since_checkpoint < MOST_WORK_LEFT_OUT;
}

bool thinning_wants_checkpoint(struct timeline *timeline)
{
    size_t moment = timeline_end_number(timeline);
    if (moment > timeline->first_moment) {
        timeline->work_since_checkpoint += work_of(&VEC_LAST(timeline->entries).about);
        if (may_save_time(timeline))
            return false;
    }

    timeline->last_checkpoint = moment;
    timeline->work_since_checkpoint = 0;
    return true;
}

struct recorded_entry *thinning_find_remaker(const struct timeline *timeline, const struct page_version *version)
{
    // A version with no moments is the open entry's, which may yet prove not to be repeatable.
    if (version->first <= timeline->last_checkpoint || version->first == version->end)
        return NULL;
    return find_remaker(timeline, version);
}

// Gives how many are left between the first moment and the latest entry's, which both stay as they are.
static size_t space_checkpoints(struct timeline *timeline)
{
    size_t left = 0;
    uint64_t work = 0;
    for (size_t moment = timeline->first_moment + 1; moment + 1 < timeline_end_number(timeline); moment++) {
        struct recorded_entry *entry = recorded_entry(timeline, moment);
        work += work_of(&recorded_entry(timeline, moment - 1)->about);
        if (work < timeline->spacing)
            entry->is_checkpoint = false;

        if (entry->is_checkpoint) {
            work = 0;
            left++;
        }
    }
    return left;
}

// Forgetting

// Memory is then known from the first checkpoint that is not before the moment.
static void forget_moments_before(struct timeline *timeline, size_t moment)
{
    size_t end = timeline_end_number(timeline);
    while (moment < end && !recorded_entry(timeline, moment)->is_checkpoint)
        moment++;

    for (; timeline->first_moment < moment; timeline->first_moment++) {
        struct recorded_entry *entry = recorded_entry(timeline, timeline->first_moment);
        entry->is_checkpoint = false;
        if (entry_can_be_entered(&entry->about)) {
            entry->about.exact_until = 0;
            entry->about.why_inexact = forgotten;
        }
    }
}

static void drop_oldest_entries(struct timeline *timeline)
{
    size_t count = MAX(timeline->entries.count / 4, 1);
    forget_moments_before(timeline, timeline->first + count);
    for (size_t i = 0; i < count; i++)
        entry_release(timeline, &timeline->entries.items[i]);

    VEC_DROP_FIRST(timeline->entries, count);
    timeline->first += count;
    allocations_drop_forgotten(timeline);
}

static void make_room(struct timeline *timeline, uint64_t limit)
{
    // Going well below the limit makes the next thinning wait.
    uint64_t goal = limit - limit / 4;
    while (timeline->entry_bytes > goal - goal / 4 && timeline->entries.count > 1)
        drop_oldest_entries(timeline);

    for (;;) {
        size_t checkpoints = space_checkpoints(timeline);
        uint64_t thinnable_bytes = sweep_versions(timeline);
        size_t moments = timeline_end_number(timeline) - timeline->first_moment;
        if (timeline_bytes(timeline) <= goal || !moments)
            return;

        if (checkpoints && thinnable_bytes > goal / 4) {
            timeline->spacing += MAX(timeline->spacing / 2, STEPS_PER_ENTRY);
            continue;
        }

        // The latest entry is forgotten only if it cannot be kept at all.
        if (moments == 1 && timeline_bytes(timeline) <= limit)
            return;
        forget_moments_before(timeline, timeline->first_moment + MAX(moments / 8, 1));

        // Forgetting goes a checkpoint at a time, so the later ones should be closer together.
        timeline->spacing /= 2;
    }
}

void thinning_keep_budget(struct timeline *timeline)
{
    uint64_t limit = thinning_limit(timeline);
    if (timeline_bytes(timeline) > MAX(limit, timeline->bytes_to_thin_at) && !timeline->open_pasts) {
        make_room(timeline, limit);

        // The tables of pages may be over a very small budget by themselves, and must not cause a sweep for each write.
        uint64_t bytes = timeline_bytes(timeline);
        timeline->bytes_to_thin_at = bytes > limit ? bytes + MAX(bytes / 4, SMALLEST_SLACK) : 0;
    }
    timeline->process->gpu.other_history_bytes = MIN(timeline_bytes(timeline), limit);
}
