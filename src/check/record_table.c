// Keeps the pages of a table of access records.
#include "check/record_table.h"

static size_t granule_count(const struct record_page *page)
{
    return RECORD_PAGE_BYTES >> page->shift;
}

static size_t slot_bytes(const struct record_page *page)
{
    return granule_count(page) * sizeof(access_record);
}

struct record_page *record_table_find_or_add(struct record_table *table, uint64_t number, unsigned shift)
{
    struct record_page *page = number_map_get(&table->pages, number);
    if (!page) {
        page = NEW(struct record_page);
        *page = (struct record_page){.number = number, .shift = shift};
        number_map_put(&table->pages, number, page);
    }

    table->recent[number % RECENT_RECORD_PAGES] = page;
    return page;
}

access_record *record_page_open_slot(struct record_page *page, unsigned slot)
{
    page->slots[slot] = allocate(slot_bytes(page));
    return page->slots[slot];
}

void record_page_refine(struct record_page *page, unsigned shift)
{
    unsigned halvings = page->shift - shift;
    page->shift = shift;

    for (unsigned slot = 0; slot < RECORD_SLOT_COUNT; slot++) {
        AUTO_FREE access_record *coarse = page->slots[slot];
        if (!coarse)
            continue;

        access_record *fine = record_page_open_slot(page, slot);
        for (size_t i = 0; i < granule_count(page); i++)
            fine[i] = coarse[i >> halvings];
    }
}

void record_table_clear(struct record_table *table)
{
    for (size_t i = 0; i < table->pages.capacity; i++) {
        struct record_page *page = table->pages.entries[i].value;
        if (!page)
            continue;

        for (unsigned slot = 0; slot < RECORD_SLOT_COUNT; slot++)
            if (page->slots[slot])
                memset(page->slots[slot], 0, slot_bytes(page));
    }
}

struct record_table record_table_copy(const struct record_table *table)
{
    struct record_table copy = {0};

    for (size_t i = 0; i < table->pages.capacity; i++) {
        const struct record_page *from = table->pages.entries[i].value;
        if (!from)
            continue;

        struct record_page *to = record_table_find_or_add(&copy, from->number, from->shift);
        for (unsigned slot = 0; slot < RECORD_SLOT_COUNT; slot++)
            if (from->slots[slot])
                memcpy(record_page_open_slot(to, slot), from->slots[slot], slot_bytes(from));
    }
    return copy;
}

void record_table_release(struct record_table *table)
{
    for (size_t i = 0; i < table->pages.capacity; i++) {
        struct record_page *page = table->pages.entries[i].value;
        if (!page)
            continue;

        for (unsigned slot = 0; slot < RECORD_SLOT_COUNT; slot++)
            free(page->slots[slot]);
        free(page);
    }

    number_map_release(&table->pages);
    *table = (struct record_table){0};
}

// Gives a word whose top bit says whether a < b. Both must be below 2^63.
static inline uint64_t sign_if_less(uint64_t a, uint64_t b)
{
    return a - b;
}

// Plain x86-64 cannot compare vectors of 64-bit numbers. So that this loop is vectorised all the same, each test is a
// subtraction that leaves its answer in the sign. A record's own sign says that it is asynchronous.
struct row_rivals records_find_rivals(const access_record *row, access_record own, const struct viewpoint *viewpoint)
{
    uint64_t first_of_block = viewpoint->first_of_block;
    uint64_t block_warps = viewpoint->block_warps;
    uint64_t floor = viewpoint->floor;
    uint64_t first_thread = (uint64_t)record_warp(own) * WARP_SIZE;
    uint64_t any = 0;
    uint64_t any_write = 0;

    for (uint64_t lane = 0; lane < WARP_SIZE; lane++) {
        access_record old = row[lane];
        uint64_t is_empty = sign_if_less(old >> 1, 1);
        uint64_t is_own = sign_if_less((old >> RECORD_LANE_SHIFT) ^ (first_thread + lane), 1);
        uint64_t in_block = sign_if_less(((old >> RECORD_WARP_SHIFT) - first_of_block) % RECORD_WARPS, block_warps);
        uint64_t before_barrier = sign_if_less(old >> RECORD_CLOCK_SHIFT & LAST_CLOCK, floor);
        uint64_t is_write = sign_if_less(RECORD_WRITE - 1, old % RECORD_KIND_COUNT);

        uint64_t is_rival = ~(is_empty | is_own | (in_block & before_barrier & ~old));
        any |= is_rival;
        any_write |= is_rival & is_write;
    }
    return (struct row_rivals){.any = (int64_t)any < 0, .any_write = (int64_t)any_write < 0};
}
