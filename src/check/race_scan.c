// Compares an access with the records that it meets: a whole row at a time where it can, and else granule by granule.
#include "check/race_scan.h"

#include "check/race_rules.h"

enum { UNDO_TRAILER = 2 };         // The words after each run in an undo log.
enum { WIDEST_GRANULE_SHIFT = 4 }; // A bulk copy goes by parts of 16 bytes.

static inline bool is_ordered(const struct race_scan *scan, unsigned lane, access_record old)
{
    if (viewpoint_orders(&scan->viewpoint, old, scan->record, lane))
        return true;
    return scan->warp && scan_follows(scan, lane, old);
}

static inline bool conflicts(const struct race_scan *scan, access_record old)
{
    return records_conflict(old, scan->record, &scan->viewpoint);
}

// Leaving records

// Gives the place of some records that are about to be overwritten.
static inline access_record *prepare_to_write(struct race_scan *scan, struct record_page *page, unsigned slot,
                                              size_t granule, size_t count)
{
    access_record *records = page->slots[slot] ? page->slots[slot] : record_page_open_slot(page, slot);
    access_record *run = records + granule;
    record_undo_log *undo = scan->undo;
    if (!undo)
        return run;

    if (UNLIKELY(undo->count + count + UNDO_TRAILER > undo->capacity))
        VEC_RESERVE(*undo, undo->count + count + UNDO_TRAILER);
    uint64_t *entry = undo->items + undo->count;
    memcpy(entry, run, count * sizeof *run);
    entry[count] = count;
    entry[count + 1] = (uintptr_t)run;
    undo->count += count + UNDO_TRAILER;
    return run;
}

void record_undo(record_undo_log *undo)
{
    while (undo->count) {
        const uint64_t *trailer = undo->items + undo->count - UNDO_TRAILER;
        size_t count = trailer[0];
        access_record *run = (access_record *)(uintptr_t)trailer[1];

        memcpy(run, trailer - count, count * sizeof *run);
        undo->count -= count + UNDO_TRAILER;
    }
}

static inline void put(struct race_scan *scan, struct record_page *page, unsigned slot, size_t granule,
                       access_record record)
{
    *prepare_to_write(scan, page, slot, granule, 1) = record;
}

// One granule at a time

static void meet_unordered_write(struct race_scan *scan, struct record_page *page, size_t granule, unsigned lane)
{
    access_record old = page->slots[WRITE_SLOT][granule];
    bool agrees = scan_writes_agree(scan, lane, old);
    if (!agrees)
        scan_report(scan, lane, old);
    if (record_kind(scan->record) != RECORD_WRITE)
        return;

    // When several warps write one value, each may read it back, whichever of them wrote it last.
    access_record own = record_for_lane(scan->record, lane);
    bool several_warps_wrote = record_warp(old) != scan->viewpoint.warp || record_kind(old) == RECORD_TOLERANT_WRITE;
    if (agrees && several_warps_wrote)
        own = record_with_kind(own, RECORD_TOLERANT_WRITE);
    put(scan, page, WRITE_SLOT, granule, own);
}

// Compares the access with the record in one of the other slots. Gives whether the slot may then be reused.
static inline bool meet_other_slot(struct race_scan *scan, struct record_page *page, unsigned slot, size_t granule,
                                   unsigned lane)
{
    access_record old = record_page_get(page, slot, granule);
    if (!old)
        return true;

    // It is slow to find that an asynchronous read is not over, and another read has little need to know.
    if (record_is_async(old) && !record_is_write(old) && !record_is_write(scan->record))
        return record_is_async(scan->record) && record_warp(old) == scan->viewpoint.warp;

    if (is_ordered(scan, lane, old)) {
        // Such a read would otherwise keep its slot for ever.
        if (record_is_async(old) && record_kind(scan->record) == RECORD_WRITE)
            put(scan, page, slot, granule, 0);
        return true;
    }

    if (conflicts(scan, old) && !scan_writes_agree(scan, lane, old)) {
        scan_report(scan, lane, old);
        return false;
    }

    // A strong read sees this write, so the read's own record can stand for it.
    if (scan->acquires && record_kind(old) > RECORD_WRITE && !record_is_async(old)) {
        put(scan, page, slot, granule, 0);
        return true;
    }
    return false;
}

// How far another thread is: 0 in the same warp, 1 in the same block, and 2 beyond.
static inline int distance_of(const struct race_scan *scan, access_record record)
{
    return (record_warp(record) != scan->viewpoint.warp) + !record_is_by_block(record, &scan->viewpoint);
}

// With no slot free, an access replaces the record that is most like its own, since whatever comes after one of the two
// likely comes after both. But a write is never the one to give way to a read.
static inline unsigned slot_to_replace(const struct race_scan *scan, const struct record_page *page, size_t granule)
{
    access_record first = record_page_get(page, FIRST_OTHER_SLOT, granule);
    access_record last = record_page_get(page, LAST_OTHER_SLOT, granule);
    if (!record_is_write(scan->record) && (record_is_write(first) || record_is_write(last)))
        return record_is_write(last) ? FIRST_OTHER_SLOT : LAST_OTHER_SLOT;
    return distance_of(scan, first) < distance_of(scan, last) ? FIRST_OTHER_SLOT : LAST_OTHER_SLOT;
}

static inline void scan_granule(struct race_scan *scan, struct record_page *page, size_t granule, unsigned lane)
{
    access_record written = record_page_get(page, WRITE_SLOT, granule);
    if (written && !is_ordered(scan, lane, written) && conflicts(scan, written)) {
        meet_unordered_write(scan, page, granule, lane);
        return;
    }
    if (written && scan->record & ~written & RECORD_ASYNC_PROXY)
        scan_check_proxy(scan, lane, written);

    bool last_is_free = meet_other_slot(scan, page, LAST_OTHER_SLOT, granule, lane);
    bool first_is_free = meet_other_slot(scan, page, FIRST_OTHER_SLOT, granule, lane);

    unsigned slot;
    if (record_kind(scan->record) == RECORD_WRITE)
        slot = WRITE_SLOT;
    else if (first_is_free)
        slot = FIRST_OTHER_SLOT;
    else if (last_is_free)
        slot = LAST_OTHER_SLOT;
    else
        slot = slot_to_replace(scan, page, granule);
    put(scan, page, slot, granule, record_for_lane(scan->record, lane));
}

// The largest granules, as a shift, of which the access covers a whole number.
static inline unsigned granule_shift(uint64_t address, uint32_t size)
{
    return (unsigned)__builtin_ctzll(address | size);
}

static inline void scan_lanes(struct race_scan *scan, uint32_t lanes)
{
    const struct access *access = scan->access;

    EACH_LANE(lane, lanes) {
        uint64_t address = scan->start + access_offset(access, lane);
        unsigned shift = granule_shift(address, access->size);
        struct record_page *page = record_table_page(scan->table, address, shift);

        if (UNLIKELY(page->shift > shift)) {
            // Refining would move the records that an undo log points at.
            if (scan->undo) {
                scan->in_doubt = true;
                return;
            }
            record_page_refine(page, shift);
        }

        size_t first = record_page_granule(page, address);
        size_t end = first + (access->size >> page->shift);
        for (size_t granule = first; granule < end; granule++)
            scan_granule(scan, page, granule, lane);
    }
}

// Short cuts

// Takes the common case in one go: a whole warp's plain access to consecutive granules, which it has no rival for.
// Gives false, having recorded nothing, in any other case.
static bool scan_row(struct race_scan *scan)
{
    const struct access *access = scan->access;
    uint64_t address = scan->start + access->offsets[0];
    bool reads = record_kind(scan->record) == RECORD_READ;
    bool is_plain = reads || record_kind(scan->record) == RECORD_WRITE;
    bool is_in_one_page = address % RECORD_PAGE_BYTES + (uint64_t)access->size * WARP_SIZE <= RECORD_PAGE_BYTES;
    if (!access_is_full_row(access) || !is_plain || !is_in_one_page || scan->record & RECORD_ASYNC_PROXY)
        return false;

    struct record_page *page = record_table_page(scan->table, address, (unsigned)__builtin_ctz(access->size));
    if (1U << page->shift != access->size)
        return false;

    size_t granule = record_page_granule(page, address);
    struct row_rivals rivals[RECORD_SLOT_COUNT] = {0};
    for (unsigned slot = 0; slot < RECORD_SLOT_COUNT; slot++) {
        if (page->slots[slot])
            rivals[slot] = records_find_rivals(page->slots[slot] + granule, scan->record, &scan->viewpoint);
        if (reads ? rivals[slot].any_write : rivals[slot].any)
            return false;
    }

    unsigned slot = WRITE_SLOT;
    if (reads)
        slot = rivals[FIRST_OTHER_SLOT].any ? LAST_OTHER_SLOT : FIRST_OTHER_SLOT;

    access_record *records = prepare_to_write(scan, page, slot, granule, WARP_SIZE);
    access_record own = scan->record;
    for (uint64_t lane = 0; lane < WARP_SIZE; lane++)
        records[lane] = record_for_lane(own, lane);
    return true;
}

static inline bool holds_only_atomic(const struct race_scan *scan, const struct record_page *page, size_t granule)
{
    if (record_kind(record_page_get(page, FIRST_OTHER_SLOT, granule)) != RECORD_STRONG_WRITE ||
        record_page_get(page, LAST_OTHER_SLOT, granule))
        return false;

    access_record written = record_page_get(page, WRITE_SLOT, granule);
    return !written || record_precedes_barrier(written, &scan->viewpoint);
}

// Atomics do not race with each other, and each stands for those that it saw. Gives the lanes that met anything else.
static uint32_t scan_atomics(struct race_scan *scan)
{
    const struct access *access = scan->access;
    uint32_t rest = 0;

    EACH_LANE(lane, access->lanes) {
        uint64_t address = scan->start + access_offset(access, lane);
        struct record_page *page = record_table_page(scan->table, address, granule_shift(address, access->size));
        size_t granule = record_page_granule(page, address);

        if (1U << page->shift == access->size && holds_only_atomic(scan, page, granule))
            put(scan, page, FIRST_OTHER_SLOT, granule, record_for_lane(scan->record, lane));
        else
            rest |= lane_bit(lane);
    }
    return rest;
}

void race_scan_run(struct race_scan *scan)
{
    if (scan_row(scan))
        return;

    // Where all the lanes have one address, one stands for a warp that acts as a whole. Otherwise two lanes fill the
    // slots as well as all would, unless they are plain writes, whose values must each be compared.
    uint32_t lanes = scan->access->lanes;
    bool is_uniform = scan->access->shape == UNIFORM;
    if (is_uniform && scan->record & RECORD_WHOLE_WARP)
        lanes = lane_bit(first_lane(lanes));
    else if (is_uniform && record_kind(scan->record) != RECORD_WRITE)
        lanes = lane_bit(first_lane(lanes)) | lane_bit(last_lane(lanes));
    else if (scan->acquires && record_kind(scan->record) == RECORD_STRONG_WRITE)
        lanes = scan_atomics(scan);

    scan_lanes(scan, lanes);
}

void race_scan_settle(struct race_scan *scan, access_record pending)
{
    uint64_t end = scan->start + scan->access->size;
    uint64_t address = scan->start;

    while (address < end) {
        struct record_page *page = record_table_page(scan->table, address, WIDEST_GRANULE_SHIFT);
        size_t granule = record_page_granule(page, address);
        for (unsigned slot = 0; slot < RECORD_SLOT_COUNT; slot++)
            if (record_page_get(page, slot, granule) == pending)
                put(scan, page, slot, granule, scan->record);

        address = align_up(address + 1, UINT64_C(1) << page->shift);
    }
}
