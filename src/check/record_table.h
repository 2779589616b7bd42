// Who last touched each byte of some memory, and when.
//
// The memory is cut into pages, and a page into *granules* that are as large as the accesses to it allow. Each granule
// has a slot for the record of its last plain write, and two for other accesses. Two are enough, because of two readers
// that are not ordered with each other, any later writer is a different thread from at least one.
#pragma once

#include "base/map.h"
#include "check/records.h"

enum { RECORD_PAGE_BYTES = 2048, RECENT_RECORD_PAGES = 16 };
enum record_slot { WRITE_SLOT, FIRST_OTHER_SLOT, LAST_OTHER_SLOT, RECORD_SLOT_COUNT };

struct record_page {
    uint64_t number;
    unsigned shift;                          // A granule has 1 << shift bytes.
    access_record *slots[RECORD_SLOT_COUNT]; // Each is indexed by granule, and is null until it is needed.
};

// A zeroed table is empty.
struct record_table {
    struct number_map pages;
    struct record_page *recent[RECENT_RECORD_PAGES];
};

// Forgets the records, but keeps the pages for reuse.
void record_table_clear(struct record_table *table);
struct record_table record_table_copy(const struct record_table *table);
void record_table_release(struct record_table *table);

// The slow path of record_table_page.
struct record_page *record_table_find_or_add(struct record_table *table, uint64_t number, unsigned shift);

// The page that holds an address. A new one gets granules of 1 << shift bytes.
static inline struct record_page *record_table_page(struct record_table *table, uint64_t address, unsigned shift)
{
    uint64_t number = address / RECORD_PAGE_BYTES;
    struct record_page *page = table->recent[number % RECENT_RECORD_PAGES];
    return LIKELY(page && page->number == number) ? page : record_table_find_or_add(table, number, shift);
}

static inline size_t record_page_granule(const struct record_page *page, uint64_t address)
{
    return address % RECORD_PAGE_BYTES >> page->shift;
}

static inline access_record record_page_get(const struct record_page *page, unsigned slot, size_t granule)
{
    return page->slots[slot] ? page->slots[slot][granule] : 0;
}

// Gives the slot a new array of empty records.
access_record *record_page_open_slot(struct record_page *page, unsigned slot);

// Splits the granules into smaller ones, each with the records of the one that it was part of.
void record_page_refine(struct record_page *page, unsigned shift);

// A record is a *rival* of a lane's access unless it is that lane's own, or from before the block's last barrier.
struct row_rivals {
    bool any, any_write;
};

// Looks at 32 records, one for each lane of the warp whose lane 0 has the record `own`.
struct row_rivals records_find_rivals(const access_record *row, access_record own, const struct viewpoint *viewpoint);
