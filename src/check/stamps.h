// Who last touched each byte, and when.
//
// A *stamp* is one access. Memory is cut into granules as large as the accesses to their page allow. Each has a slot
// for its last plain write, and two for other accesses: two unordered readers are enough to meet any writer.
#pragma once

#include "base/map.h"

enum stamp_kind {
    STAMP_READ,
    STAMP_VOLATILE_READ, // Of shared memory, where lanes use it in place of __syncwarp.
    STAMP_STRONG_READ,
    STAMP_WRITE,
    STAMP_VOLATILE_WRITE,
    STAMP_STRONG_WRITE,
    STAMP_TOLERANT_WRITE, // Plain reads may overlap it: a compare-and-swap, or a value that several threads wrote.
    STAMP_BLOCK_ATOMIC,
};

// From the low bits up: the kind, whether the whole warp made it, the site, the clock, the lane and the warp.
enum {
    STAMP_WHOLE_WARP = 8,
    STAMP_SITE_SHIFT = 4,
    STAMP_CLOCK_SHIFT = 19,
    STAMP_LANE_SHIFT = 38,
    STAMP_WARP_SHIFT = 43,
    STAMP_SITES = 1 << (STAMP_CLOCK_SHIFT - STAMP_SITE_SHIFT),
    LAST_CLOCK = (1 << (STAMP_LANE_SHIFT - STAMP_CLOCK_SHIFT)) - 1,
    STAMP_WARPS = 1 << (64 - STAMP_WARP_SHIFT),
};

static inline enum stamp_kind stamp_kind(uint64_t stamp)
{
    return (enum stamp_kind)(stamp % STAMP_WHOLE_WARP);
}

static inline uint32_t stamp_site(uint64_t stamp)
{
    return (stamp >> STAMP_SITE_SHIFT) % STAMP_SITES;
}

static inline uint32_t stamp_clock(uint64_t stamp)
{
    return stamp >> STAMP_CLOCK_SHIFT & LAST_CLOCK;
}

static inline unsigned stamp_lane(uint64_t stamp)
{
    return stamp >> STAMP_LANE_SHIFT & 31;
}

static inline uint32_t stamp_warp(uint64_t stamp)
{
    return (uint32_t)(stamp >> STAMP_WARP_SHIFT);
}

// Enough to tell which accesses came before one of a warp's, but for what the warp has learnt through flags.
struct viewpoint {
    uint32_t warp, first_of_block, block_warps;
    uint32_t floor;      // Of the block's last barrier.
    uint32_t met_by_all; // The clock at which all lanes last met.
};

// Whether any of a row of stamps is neither its own lane's nor from before the last barrier, and whether a write's is.
struct stamp_survey {
    bool unsettled, unsettled_write;
};

struct stamp_survey stamps_survey(const uint64_t *row, uint64_t own, const struct viewpoint *viewpoint);

enum { STAMP_PAGE = 2048, WRITE_SLOT = 0, STAMP_SLOTS = 3, RECENT_STAMP_PAGES = 16 };

struct stamp_page {
    uint64_t number;
    unsigned shift;               // A granule has 1 << shift bytes.
    uint64_t *slots[STAMP_SLOTS]; // Each is null until it is needed.
};

struct stamps {
    struct number_map pages;
    struct stamp_page *recent[RECENT_STAMP_PAGES];
};

struct stamp_page *stamps_find_page(struct stamps *stamps, uint64_t number, unsigned shift);
void stamp_page_refine(struct stamp_page *page, unsigned shift);
uint64_t *stamp_page_open_slot(struct stamp_page *page, unsigned slot);
void stamps_clear(struct stamps *stamps);
void stamps_copy(struct stamps *to, const struct stamps *from);
void stamps_release(struct stamps *stamps);

// A new page gets granules of 1 << shift bytes.
static inline struct stamp_page *stamps_page(struct stamps *stamps, uint64_t address, unsigned shift)
{
    struct stamp_page *page = stamps->recent[address / STAMP_PAGE % RECENT_STAMP_PAGES];
    return LIKELY(page && page->number == address / STAMP_PAGE) ? page
                                                                : stamps_find_page(stamps, address / STAMP_PAGE, shift);
}
