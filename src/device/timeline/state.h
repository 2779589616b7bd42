// What a timeline is made of. Only the files in this folder see it.
//
// *Moment* N is the state of memory just before entry N. A page has one *version* after another, each for a range of
// moments. The latest is in the present's memory, and so costs nothing. An earlier one is stored as it is overwritten:
//
//     entry      0: copy in    1: launch    2: launch    3: launch
//     moment   0            1            2            3            4
//     page     | zeros      | copied     | result     | result     | the present's bytes
//
// A *checkpoint* is a moment at which no version is missing. Thinning drops the results that span no checkpoint, since
// running the entries again from the last checkpoint remakes them. What came from outside cannot be remade, and stays.
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "device/timeline/contents.h"
#include "device/timeline/entries.h"

enum {
    CHUNK_PAGES = 16, // Pages are listed, looked at and fetched in *chunks* of this many.
    CHUNK_BYTES = CHUNK_PAGES * TIMELINE_PAGE,
};

struct page_version {
    size_t first, end; // Its moments. There are none for a result that was lost before the next entry.
    bool is_result;    // The entry before `first` wrote it.
    struct page_contents contents;
};

struct recorded_page {
    VEC(struct page_version) earlier; // Oldest first.

    // It has no end yet. Its contents are set only in an observed allocation, whose present bytes cannot be trusted to
    // stay.
    struct page_version latest;
};

struct moment_range {
    size_t first, end;
};

struct recorded_chunk {
    VEC(struct moment_range) observed; // The moments at which it was looked at, if its allocation is observed.
    struct recorded_page pages[];
};

struct recorded_allocation {
    struct timeline_allocation about;
    struct region *live; // Null once it has been freed.
    bool is_zeroed;
    bool was_written;
    struct recorded_chunk **chunks; // A chunk is null for as long as it has its first contents.

    // Its changes are found by looking at it. See host_writes.h.
    bool is_observed;
    bool was_used;             // Some kernel has used it.
    size_t wholly_observed_at; // The last moment at which all of it was looked at, or NO_ENTRY.
};

struct written_pages {
    struct recorded_allocation *allocation;
    uint64_t first, end;
};

// What a launch takes from its GPU, apart from memory and textures.
struct gpu_settings {
    uint64_t nanoseconds;
    uint64_t heap_limit, heap_used, heap_next;
    uint64_t stack_limit;
    unsigned multiprocessors;
};

struct recorded_entry {
    struct timeline_entry about;
    VEC(struct written_pages) written;
    uint64_t dropped_hash; // The sum of the hashes of its results that thinning has dropped.
    bool is_checkpoint;    // The moment before it is one.

    // These are for a launch.
    struct gpu_settings settings;
    uint64_t first_block;
    uint32_t context; // The `device` of its request.
};

struct texture_change {
    size_t moment;
    uint64_t handle;
    struct texture *texture; // Null if it was destroyed.
};

struct timeline {
    struct process *process;
    pthread_mutex_t lock; // The engine's threads take it in its hooks. Nothing else runs meanwhile.

    VEC(struct recorded_entry) entries;
    size_t first;        // The number of the oldest of those.
    size_t first_moment; // Memory is known from this checkpoint on.
    size_t last_use_end; // One more than the number of the last entry that must read memory to be run again.

    bool has_open_entry;
    struct launch *open_launch; // The open entry's, if the engine has one.

    VEC(struct recorded_allocation *) allocations; // In the order of their `first`.
    VEC(struct recorded_allocation *) ended;       // Those that have been freed, in the order of their `end`.
    VEC(struct recorded_allocation *) observed;    // Those that live and are observed.
    struct number_map live;                        // By the serials of their regions.
    uint64_t earned_credit, observed_bytes;        // See host_writes.c.

    VEC(struct texture_change) textures; // Oldest first.
    VEC(struct image *) unloaded_images;
    struct name_map names; // The kernels' names, which are in the arena.
    struct arena arena;

    struct page_store store;
    uint64_t table_bytes, entry_bytes; // What the lists of pages take, and the entries and allocations.
    uint64_t bytes_to_thin_at;
    uint64_t spacing; // The work between checkpoints that the last thinning allowed, in warp steps.
    size_t last_checkpoint;
    uint64_t work_since_checkpoint;
    bool uses_observed_memory; // Some kernel has.
    unsigned open_pasts;       // Nothing is thinned while there are any.
};

// The timeline that entries.h is about, or null.
struct timeline *timeline_of(const struct device *device);

static inline size_t timeline_end_number(const struct timeline *timeline)
{
    return timeline->first + timeline->entries.count;
}

static inline struct recorded_entry *recorded_entry(const struct timeline *timeline, size_t number)
{
    return &timeline->entries.items[number - timeline->first];
}

static inline uint64_t timeline_bytes(const struct timeline *timeline)
{
    return timeline->store.bytes + timeline->table_bytes + timeline->entry_bytes;
}

static inline bool allocation_exists_at(const struct recorded_allocation *allocation, size_t moment)
{
    return moment >= allocation->about.first && moment < allocation->about.end;
}

#define WAITED_FOR_OTHER_WORK "it waited while other work ran"

// Says that running the entry again gives what happened only up to the time.
static inline void limit_exactness(struct timeline_entry *entry, uint64_t time, const char *reason)
{
    if (time >= entry->exact_until)
        return;
    entry->exact_until = time;
    entry->why_inexact = reason;
}

static inline uint64_t entry_thread_count(const struct timeline_entry *entry)
{
    return dim3_volume(entry->config.grid) * dim3_volume(entry->config.block);
}

// Whether running the entry again is sure to give what it wrote, in a reasonable time.
static inline bool entry_is_repeatable(const struct timeline_entry *entry)
{
    // What a real GPU ran in a moment may take the engine hours.
    enum { MOST_UNTIMED_THREADS = 1 << 16 };
    if (!entry->duration && entry_thread_count(entry) > MOST_UNTIMED_THREADS)
        return false;

    bool can_run = entry->kind == ENTRY_LAUNCH || entry->kind == ENTRY_COPY_IN_DEVICE;
    return can_run && entry->exact_until == TIME_UNKNOWN && !entry->why_may_differ && !entry->has_faulted;
}

// Frees what the entry owns, and stops counting it.
void entry_release(struct timeline *timeline, struct recorded_entry *entry);
