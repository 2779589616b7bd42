// Stores the versions of pages, and looks them up.
#include "device/timeline/pages.h"

#include "device/backend.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/thinning.h"

void pages_find_window(const struct recorded_allocation *allocation, uint64_t chunk, chunk_test *is_ready,
                       const void *context, uint64_t *start, uint64_t *size)
{
    // The engine caches one window for each range of addresses of this size, so a wider one would gain nothing.
    enum { CHUNKS_PER_WINDOW = (2 << 20) / CHUNK_BYTES };

    uint64_t low = chunk;
    while (low > 0 && chunk - low < CHUNKS_PER_WINDOW && is_ready(context, low - 1))
        low--;

    uint64_t limit = MIN(chunk + CHUNKS_PER_WINDOW, allocation_chunk_count(allocation));
    uint64_t high = chunk + 1;
    while (high < limit && is_ready(context, high))
        high++;

    *start = low * CHUNK_BYTES;
    *size = MIN(high * CHUNK_BYTES, allocation->about.region.size) - *start;
}

// The tables

static size_t chunk_size(uint64_t page_count)
{
    return sizeof(struct recorded_chunk) + page_count * sizeof(struct recorded_page);
}

struct recorded_chunk *pages_chunk(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t chunk)
{
    if (allocation->chunks[chunk])
        return allocation->chunks[chunk];

    uint64_t count = chunk_end_page(allocation, chunk) - chunk * CHUNK_PAGES;
    struct recorded_chunk *made = allocate(chunk_size(count));
    for (uint64_t i = 0; i < count; i++)
        made->pages[i].latest.first = allocation->about.first;

    timeline->table_bytes += chunk_size(count);
    allocation->chunks[chunk] = made;
    return made;
}

struct recorded_page *pages_page(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t page)
{
    return &pages_chunk(timeline, allocation, page / CHUNK_PAGES)->pages[page % CHUNK_PAGES];
}

static void release_page(struct timeline *timeline, struct recorded_page *page, size_t size)
{
    VEC_EACH(version, page->earlier)
        contents_release(&timeline->store, &version->contents, size);
    contents_release(&timeline->store, &page->latest.contents, size);

    timeline->table_bytes -= page->earlier.capacity * sizeof(struct page_version);
    VEC_FREE(page->earlier);
}

void pages_release(struct timeline *timeline, struct recorded_allocation *allocation)
{
    for (uint64_t i = 0; i < allocation_chunk_count(allocation); i++) {
        struct recorded_chunk *chunk = allocation->chunks[i];
        if (!chunk)
            continue;

        uint64_t first = i * CHUNK_PAGES;
        uint64_t end = chunk_end_page(allocation, i);
        for (uint64_t page = first; page < end; page++)
            release_page(timeline, &chunk->pages[page - first], page_size(allocation, page));

        timeline->table_bytes -= chunk_size(end - first) + VEC_BYTES(chunk->observed);
        VEC_FREE(chunk->observed);
        free(chunk);
        allocation->chunks[i] = NULL;
    }
}

uint64_t page_hash(const struct recorded_allocation *allocation, uint64_t page, const uint8_t *bytes)
{
    // The address is mixed in, so that pages that have changed places give another sum.
    const uint64_t parts[] = {hash_many_bytes(bytes, page_size(allocation, page)), allocation->about.region.start,
                              page};
    return hash_bytes(parts, sizeof parts);
}

// A loop may write a page in two ways by turns, as a copy and a kernel do.
struct page_contents pages_store(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t page,
                                 const uint8_t *bytes)
{
    enum { VERSIONS_COMPARED = 2 };
    const struct recorded_page *recorded = pages_page(timeline, allocation, page);
    size_t size = page_size(allocation, page);

    for (size_t age = 1; age <= MIN(recorded->earlier.count, VERSIONS_COMPARED); age++) {
        const struct page_contents *earlier = &recorded->earlier.items[recorded->earlier.count - age].contents;
        if (contents_equal(earlier, bytes, size))
            return contents_share(earlier);
    }
    return contents_store(&timeline->store, bytes, size);
}

// The latest version

static bool is_untouched(const struct recorded_allocation *allocation, const struct page_version *latest)
{
    return allocation->is_zeroed && !latest->is_result && latest->first == allocation->about.first;
}

// Gives where the present has the page, or null. A remote page is read into the buffer.
static const uint8_t *present_bytes(const struct timeline *timeline, const struct recorded_allocation *allocation,
                                    uint64_t page, uint8_t *buffer)
{
    const struct region *region = allocation->live;
    if (!region)
        return NULL;
    if (!region->is_remote)
        return region->bytes + page * TIMELINE_PAGE;

    struct process *process = timeline->process;
    const struct backend *backend = process->device->backend;
    bool was_read = backend->read_recorded &&
                    backend->read_recorded(process, region, page * TIMELINE_PAGE, buffer, page_size(allocation, page));
    return was_read ? buffer : NULL;
}

// What the host copied in and replaced before any launch ran can never be seen, so a loop of copies stores nothing.
static bool can_be_seen(const struct timeline *timeline, const struct page_version *version)
{
    if (timeline->last_use_end > version->first)
        return true;
    if (!version->is_result || version->first <= timeline->first)
        return false;

    enum entry_kind writer = recorded_entry(timeline, version->first - 1)->about.kind;
    return writer != ENTRY_COPY_TO_DEVICE && writer != ENTRY_FILL;
}

static struct page_contents store_latest(struct timeline *timeline, struct recorded_allocation *allocation,
                                         uint64_t page, const struct page_version *latest)
{
    if (is_untouched(allocation, latest))
        return (struct page_contents){.kind = CONTENTS_REPEATED};
    if (!can_be_seen(timeline, latest))
        return (struct page_contents){0};

    uint8_t buffer[TIMELINE_PAGE];
    const uint8_t *bytes = present_bytes(timeline, allocation, page, buffer);
    return bytes ? pages_store(timeline, allocation, page, bytes) : (struct page_contents){0};
}

static void append_version(struct timeline *timeline, struct recorded_page *page, struct page_version version)
{
    bool follows_unknown = page->earlier.count && VEC_LAST(page->earlier).contents.kind == CONTENTS_UNKNOWN &&
                           VEC_LAST(page->earlier).end == version.first;
    if (follows_unknown && version.contents.kind == CONTENTS_UNKNOWN) {
        VEC_LAST(page->earlier).end = version.end;
        return;
    }

    // Most pages have one or two versions, which is less than a vector would make room for.
    if (page->earlier.count == page->earlier.capacity) {
        size_t added = MAX(page->earlier.capacity / 2, 1);
        page->earlier.capacity += added;
        page->earlier.items = reallocate(page->earlier.items, page->earlier.capacity * sizeof version);
        timeline->table_bytes += added * sizeof version;
    }
    VEC_PUSH(page->earlier, version);
}

void pages_supersede(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t page, size_t moment,
                     bool is_result)
{
    struct recorded_page *recorded = pages_page(timeline, allocation, page);
    struct page_version old = recorded->latest;
    old.end = moment;
    recorded->latest = (struct page_version){.first = moment, .is_result = is_result};

    // A result is wanted even if no moment has it, to tell whether its entry runs the same way again.
    bool is_wanted = moment > timeline->first_moment && (old.first < old.end || old.is_result);
    if (!is_wanted) {
        contents_release(&timeline->store, &old.contents, page_size(allocation, page));
        return;
    }

    bool is_here = !allocation->is_observed && !allocation->live->is_remote;
    struct recorded_entry *remaker = is_here ? thinning_find_remaker(timeline, &old) : NULL;
    if (remaker) {
        remaker->dropped_hash += page_hash(allocation, page, allocation->live->bytes + page * TIMELINE_PAGE);
        return;
    }

    if (!allocation->is_observed)
        old.contents = store_latest(timeline, allocation, page, &old);
    append_version(timeline, recorded, old);
}

// Looking up

static enum page_lookup read_stored(const struct page_version *version, uint8_t *bytes, size_t size)
{
    if (version->contents.kind == CONTENTS_UNKNOWN)
        return PAGE_UNKNOWN;

    contents_read(&version->contents, bytes, size);
    return PAGE_FOUND;
}

static enum page_lookup read_latest(const struct timeline *timeline, const struct recorded_allocation *allocation,
                                    uint64_t page, const struct page_version *latest, uint8_t *bytes)
{
    size_t size = page_size(allocation, page);
    if (allocation->is_observed)
        return read_stored(latest, bytes, size);
    if (is_untouched(allocation, latest)) {
        memset(bytes, 0, size);
        return PAGE_FOUND;
    }

    const uint8_t *present = present_bytes(timeline, allocation, page, bytes);
    if (!present)
        return PAGE_UNKNOWN;
    memmove(bytes, present, size);
    return PAGE_FOUND;
}

static bool was_observed_at(const struct recorded_chunk *chunk, size_t moment)
{
    size_t count = chunk ? COUNT_BEFORE(i, chunk->observed.count, chunk->observed.items[i].first <= moment) : 0;
    return count && moment < chunk->observed.items[count - 1].end;
}

enum page_lookup pages_read_at(const struct timeline *timeline, const struct recorded_allocation *allocation,
                               uint64_t page, size_t moment, uint8_t *bytes)
{
    const struct recorded_chunk *chunk = allocation->chunks[page / CHUNK_PAGES];
    if (allocation->is_observed && !was_observed_at(chunk, moment))
        return PAGE_UNKNOWN;
    if (!chunk)
        return read_latest(timeline, allocation, page, &(struct page_version){.first = allocation->about.first}, bytes);

    const struct recorded_page *recorded = &chunk->pages[page % CHUNK_PAGES];
    if (recorded->latest.first <= moment)
        return read_latest(timeline, allocation, page, &recorded->latest, bytes);

    size_t count = COUNT_BEFORE(i, recorded->earlier.count, recorded->earlier.items[i].first <= moment);
    if (!count || moment >= recorded->earlier.items[count - 1].end)
        return PAGE_DROPPED;
    return read_stored(&recorded->earlier.items[count - 1], bytes, page_size(allocation, page));
}

enum page_lookup pages_read_result(const struct timeline *timeline, const struct recorded_allocation *allocation,
                                   uint64_t page, size_t entry, uint8_t *bytes)
{
    const struct recorded_chunk *chunk = allocation->chunks[page / CHUNK_PAGES];
    if (!chunk)
        return PAGE_UNKNOWN;

    const struct recorded_page *recorded = &chunk->pages[page % CHUNK_PAGES];
    if (recorded->latest.is_result && recorded->latest.first == entry + 1)
        return read_latest(timeline, allocation, page, &recorded->latest, bytes);

    size_t index = COUNT_BEFORE(i, recorded->earlier.count, recorded->earlier.items[i].first <= entry);
    const struct page_version *version = index < recorded->earlier.count ? &recorded->earlier.items[index] : NULL;
    if (!version || !version->is_result || version->first != entry + 1)
        return PAGE_DROPPED;
    return read_stored(version, bytes, page_size(allocation, page));
}
