#include "check/stamps.h"

#define EACH_PAGE(page, stamps) \
    for (size_t entry = 0; entry < (stamps)->pages.capacity; entry++) \
        for (struct stamp_page * (page) = (stamps)->pages.entries[entry].value; (page); (page) = NULL)

static size_t slot_bytes(const struct stamp_page *page)
{
    return (STAMP_PAGE >> page->shift) * sizeof(uint64_t);
}

struct stamp_page *stamps_find_page(struct stamps *stamps, uint64_t number, unsigned shift)
{
    struct stamp_page *page = number_map_get(&stamps->pages, number);
    if (!page) {
        page = NEW(struct stamp_page);
        *page = (struct stamp_page){number, shift};
        number_map_put(&stamps->pages, number, page);
    }
    return stamps->recent[number % RECENT_STAMP_PAGES] = page;
}

void stamp_page_refine(struct stamp_page *page, unsigned shift)
{
    unsigned split = page->shift - shift;
    page->shift = shift;
    for (unsigned slot = 0; slot < STAMP_SLOTS; slot++) {
        AUTO_FREE uint64_t *coarse = page->slots[slot];
        uint64_t *fine = coarse ? stamp_page_open_slot(page, slot) : NULL;
        for (size_t i = 0; fine && i < (size_t)STAMP_PAGE >> shift; i++)
            fine[i] = coarse[i >> split];
    }
}

uint64_t *stamp_page_open_slot(struct stamp_page *page, unsigned slot)
{
    return page->slots[slot] = allocate(slot_bytes(page));
}

void stamps_clear(struct stamps *stamps)
{
    EACH_PAGE(page, stamps)
    for (unsigned slot = 0; slot < STAMP_SLOTS; slot++)
        if (page->slots[slot])
            memset(page->slots[slot], 0, slot_bytes(page));
}

void stamps_copy(struct stamps *to, const struct stamps *from)
{
    *to = (struct stamps){0};
    EACH_PAGE(page, from)
    {
        struct stamp_page *copy = stamps_find_page(to, page->number, page->shift);
        for (unsigned slot = 0; slot < STAMP_SLOTS; slot++)
            if (page->slots[slot])
                memcpy(stamp_page_open_slot(copy, slot), page->slots[slot], slot_bytes(page));
    }
}

void stamps_release(struct stamps *stamps)
{
    EACH_PAGE(page, stamps)
    {
        for (unsigned slot = 0; slot < STAMP_SLOTS; slot++)
            free(page->slots[slot]);
        free(page);
    }
    number_map_release(&stamps->pages);
    *stamps = (struct stamps){0};
}

// Each test leaves its answer in the sign, so that the loop needs only what plain x86-64 has for vectors.
struct stamp_survey stamps_survey(const uint64_t *row, uint64_t own, const struct viewpoint *viewpoint)
{
    uint64_t first = viewpoint->first_of_block, count = viewpoint->block_warps, floor = viewpoint->floor;
    uint64_t thread = own >> STAMP_LANE_SHIFT, any = 0, writes = 0;
    for (uint64_t lane = 0; lane < 32; lane++) {
        uint64_t old = row[lane], is_empty = (old >> 1) - 1, is_own = ((old >> STAMP_LANE_SHIFT) ^ (thread + lane)) - 1;
        uint64_t in_block = ((old >> STAMP_WARP_SHIFT) - first) % STAMP_WARPS - count;
        uint64_t before_barrier = (old >> STAMP_CLOCK_SHIFT & LAST_CLOCK) - floor;
        uint64_t unsettled = ~(is_empty | is_own | (in_block & before_barrier));
        any |= unsettled;
        writes |= unsettled & (STAMP_WRITE - 1 - old % STAMP_WHOLE_WARP);
    }
    return (struct stamp_survey){any >> 63, writes >> 63};
}
