// The versions of an allocation's pages: storing them, and finding the one that a moment had. state.h explains them.
#pragma once

#include "device/timeline/state.h"

static inline uint64_t allocation_page_count(const struct recorded_allocation *allocation)
{
    return align_up(allocation->about.region.size, TIMELINE_PAGE) / TIMELINE_PAGE;
}

static inline uint64_t allocation_chunk_count(const struct recorded_allocation *allocation)
{
    return align_up(allocation->about.region.size, CHUNK_BYTES) / CHUNK_BYTES;
}

// An allocation's last page may be short, and so may its last chunk.
static inline size_t page_size(const struct recorded_allocation *allocation, uint64_t page)
{
    return MIN(allocation->about.region.size - page * TIMELINE_PAGE, TIMELINE_PAGE);
}

static inline uint64_t chunk_end_page(const struct recorded_allocation *allocation, uint64_t chunk)
{
    return MIN((chunk + 1) * CHUNK_PAGES, allocation_page_count(allocation));
}

typedef bool chunk_test(const void *context, uint64_t chunk);

// Gives the offset and size of the run of chunks around this one that pass the test, as a window for the engine.
void pages_find_window(const struct recorded_allocation *allocation, uint64_t chunk, chunk_test *is_ready,
                       const void *context, uint64_t *start, uint64_t *size);

// These make the chunk if it is not there.
struct recorded_chunk *pages_chunk(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t chunk);
struct recorded_page *pages_page(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t page);
void pages_release(struct timeline *timeline, struct recorded_allocation *allocation);

// Stores bytes for a version of the page, or shares them with one of its recent versions.
struct page_contents pages_store(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t page,
                                 const uint8_t *bytes);

// Stores the page's latest version, and begins another at the moment.
void pages_supersede(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t page, size_t moment,
                     bool is_result);

enum page_lookup {
    PAGE_FOUND,
    PAGE_DROPPED, // Running the entries again from the last checkpoint remakes it.
    PAGE_UNKNOWN,
};

// These two write the bytes only if they find them.
enum page_lookup pages_read_at(const struct timeline *timeline, const struct recorded_allocation *allocation,
                               uint64_t page, size_t moment, uint8_t *bytes);
// Gives the page as the entry left it, which must have written it.
enum page_lookup pages_read_result(const struct timeline *timeline, const struct recorded_allocation *allocation,
                                   uint64_t page, size_t entry, uint8_t *bytes);

// What a page with these bytes adds to its entry's `dropped_hash`.
uint64_t page_hash(const struct recorded_allocation *allocation, uint64_t page, const uint8_t *bytes);
