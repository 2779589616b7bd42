// Keeps a past's memory map in step with the moment, and fetches its bytes.
#include "device/timeline/past_memory.h"

#include <sys/mman.h>

#include "device/timeline/allocations.h"
#include "device/timeline/pages.h"

enum { LINE_SIZE = 64 }; // A region's bytes lie as far into such a line as its address does.

struct shown_region {
    struct recorded_allocation *allocation;
    struct region *region;
    uint8_t *storage;      // Null until it is first used. The engine owns that of a heap region.
    uint64_t fetched_at[]; // For each chunk, the move at which it was last fetched, or zero.
};

static size_t storage_size(const struct region *region)
{
    return align_up(region->size, LINE_SIZE) + 2 * (size_t)LINE_SIZE;
}

static bool is_mapped(const struct region *region)
{
    return region->size > CHUNK_BYTES;
}

// A large region takes memory only where it is used.
static bool give_storage(struct shown_region *shown)
{
    struct region *region = shown->region;
    if (region->kind == REGION_HEAP) {
        region->bytes = allocate_rows(region->size);
        return true;
    }

    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *storage = is_mapped(region) ? mmap(NULL, storage_size(region), PROT_READ | PROT_WRITE, flags, -1, 0)
                                      : allocate_rows(storage_size(region));
    if (storage == MAP_FAILED)
        return false;

    shown->storage = storage;
    region->bytes = shown->storage + region->start % LINE_SIZE;
    return true;
}

// The map

static void hide(struct past_memory *memory, struct shown_region *shown)
{
    struct region *region = shown->region;
    if (region->kind == REGION_HEAP)
        free(region->bytes);
    else if (shown->storage && is_mapped(region))
        munmap(shown->storage, storage_size(region));
    else
        free(shown->storage);

    region->bytes = NULL;
    region->view = NULL;
    memory_map_set_freed(&memory->gpu->memory, region, true);
    free(shown);
}

// A launch that has just been run again has made its own heap regions, and they have their bytes.
static void show(struct past_memory *memory, struct recorded_allocation *allocation)
{
    struct memory_map *map = &memory->gpu->memory;
    uint64_t chunk_count = allocation_chunk_count(allocation);
    struct shown_region *shown = allocate(sizeof *shown + chunk_count * sizeof *shown->fetched_at);
    shown->allocation = allocation;

    const struct region *described = &allocation_describe(allocation)->region;
    shown->region = described->kind == REGION_HEAP ? memory_map_find(map, described->start) : NULL;
    if (shown->region) {
        for (uint64_t chunk = 0; chunk < chunk_count; chunk++)
            shown->fetched_at[chunk] = memory->last_jump;
    } else {
        shown->region = memory_map_add(map, *described);
    }

    shown->region->is_remote = true;
    shown->region->is_observed = false;
    shown->region->view = (struct view *)shown;
    number_map_put(&memory->shown, (uintptr_t)allocation, shown);
}

static void hide_if_absent(struct past_memory *memory, struct recorded_allocation *allocation)
{
    if (allocation_exists_at(allocation, memory->moment))
        return;

    struct shown_region *shown = number_map_remove(&memory->shown, (uintptr_t)allocation);
    if (shown)
        hide(memory, shown);
}

static void show_if_present(struct past_memory *memory, struct recorded_allocation *allocation)
{
    if (allocation_exists_at(allocation, memory->moment) && !number_map_get(&memory->shown, (uintptr_t)allocation))
        show(memory, allocation);
}

typedef void allocation_visitor(struct past_memory *memory, struct recorded_allocation *allocation);

// Visits those whose `first` or `end` is one of the moments from `low` to `high`.
static void visit_changes(struct past_memory *memory, size_t low, size_t high, allocation_visitor *visit)
{
    const struct timeline *timeline = memory->timeline;
    struct recorded_allocation **made = timeline->allocations.items;
    size_t index = COUNT_BEFORE(i, timeline->allocations.count, made[i]->about.first < low);
    for (; index < timeline->allocations.count && made[index]->about.first <= high; index++)
        visit(memory, made[index]);

    struct recorded_allocation **ended = timeline->ended.items;
    index = COUNT_BEFORE(i, timeline->ended.count, ended[i]->about.end < low);
    for (; index < timeline->ended.count && ended[index]->about.end <= high; index++)
        visit(memory, ended[index]);
}

// An address may be used again, so the old regions go before the new ones come.
static void move_to(struct past_memory *memory, size_t moment)
{
    size_t low = memory->moment == NO_ENTRY ? 0 : MIN(memory->moment, moment) + 1;
    size_t high = memory->moment == NO_ENTRY ? moment : MAX(memory->moment, moment);
    memory->moment = moment;
    memory->moves++;

    visit_changes(memory, low, high, hide_if_absent);
    visit_changes(memory, low, high, show_if_present);
}

void past_memory_init(struct past_memory *memory, struct timeline *timeline, struct gpu *gpu)
{
    *memory = (struct past_memory){.timeline = timeline, .gpu = gpu, .moment = NO_ENTRY};
    pthread_mutex_init(&memory->lock, NULL);
}

void past_memory_deinit(struct past_memory *memory)
{
    for (size_t i = 0; i < memory->shown.capacity; i++)
        if (memory->shown.entries[i].value)
            hide(memory, memory->shown.entries[i].value);
    number_map_release(&memory->shown);
    pthread_mutex_destroy(&memory->lock);
}

void past_memory_jump(struct past_memory *memory, size_t moment)
{
    memory->last_jump = memory->moves + 1;
    move_to(memory, moment);
}

void past_memory_advance(struct past_memory *memory)
{
    move_to(memory, memory->moment + 1);
}

// Bytes

static bool fetch_chunk(struct past_memory *memory, struct shown_region *shown, uint64_t chunk)
{
    if (shown->fetched_at[chunk] == memory->moves)
        return true;
    if (!shown->region->bytes && !give_storage(shown))
        return false;

    bool has_results = shown->fetched_at[chunk] >= memory->last_jump;
    for (uint64_t page = chunk * CHUNK_PAGES; page < chunk_end_page(shown->allocation, chunk); page++) {
        uint8_t *bytes = shown->region->bytes + page * TIMELINE_PAGE;
        enum page_lookup found = pages_read_at(memory->timeline, shown->allocation, page, memory->moment, bytes);
        if (found == PAGE_UNKNOWN || (found == PAGE_DROPPED && !has_results))
            return false;
    }

    shown->fetched_at[chunk] = memory->moves;
    return true;
}

struct fetched_use {
    const struct shown_region *shown;
    uint64_t move;
};

static bool has_been_fetched(const void *context, uint64_t chunk)
{
    const struct fetched_use *use = context;
    return use->shown->fetched_at[chunk] == use->move;
}

bool past_memory_bring(struct past_memory *memory, struct region *region, uint64_t address, uint64_t *start,
                       uint64_t *size)
{
    struct shown_region *shown = (struct shown_region *)region->view;
    uint64_t chunk = (address - region->start) / CHUNK_BYTES;
    pthread_mutex_lock(&memory->lock);
    bool is_fetched = fetch_chunk(memory, shown, chunk);

    struct fetched_use use = {shown, memory->moves};
    pages_find_window(shown->allocation, chunk, has_been_fetched, &use, start, size);
    pthread_mutex_unlock(&memory->lock);
    return is_fetched;
}

// Gives null if the page cannot be had.
static const uint8_t *find_written_page(struct past_memory *memory, struct recorded_allocation *allocation,
                                        uint64_t page)
{
    struct shown_region *shown = number_map_get(&memory->shown, (uintptr_t)allocation);
    if (shown)
        return fetch_chunk(memory, shown, page / CHUNK_PAGES) ? shown->region->bytes + page * TIMELINE_PAGE : NULL;

    // The launch has allocated it.
    const struct region *described = &allocation->about.region;
    const struct region *made = memory_map_find(&memory->gpu->memory, described->start);
    if (!made || made->is_remote || made->start != described->start || made->size != described->size)
        return NULL;
    return made->bytes + page * TIMELINE_PAGE;
}

bool past_memory_agrees(struct past_memory *memory)
{
    const struct recorded_entry *entry = recorded_entry(memory->timeline, memory->moment);
    uint64_t dropped_hash = 0;

    VEC_EACH(range, entry->written) {
        struct recorded_allocation *allocation = range->allocation;
        for (uint64_t page = range->first; page < range->end; page++) {
            const uint8_t *now = find_written_page(memory, allocation, page);
            if (!now)
                return false;

            uint8_t then[TIMELINE_PAGE];
            enum page_lookup found = pages_read_result(memory->timeline, allocation, page, memory->moment, then);
            if (found == PAGE_DROPPED)
                dropped_hash += page_hash(allocation, page, now);
            else if (found == PAGE_FOUND && memcmp(now, then, page_size(allocation, page)) != 0)
                return false;
        }
    }
    return dropped_hash == entry->dropped_hash;
}
