// Compares an access of tensor memory with the last write of its cells and with their last two readers.
#include "check/tensor_races.h"

#include "check/missing_order.h"
#include "check/state.h"
#include "engine/tensor_memory.h"

enum { CELL_SHIFT = 2 };

static_assert(RECORD_PAGE_BYTES == TENSOR_COLUMNS << CELL_SHIFT, "a page of records is one band");

// Whether the tensor core keeps two operations in order with no wait between them.
static bool are_pipelined(access_record old, access_record own)
{
    if (!record_is_async(old) || !record_is_async(own))
        return false;
    if (record_queue(old) == QUEUE_TENSOR_CORE || record_queue(own) == QUEUE_TENSOR_CORE)
        return record_queue(old) == record_queue(own);

    // What a warp stores nearly always depends on what it has loaded, which keeps the two in order.
    return record_warp(old) == record_warp(own) && record_queue(own) == QUEUE_TENSOR_STORES;
}

static bool races_with(const struct warp *warp, unsigned lane, access_record old, access_record own)
{
    if (!old || !(record_is_write(old) || record_is_write(own)) || are_pipelined(old, own))
        return false;

    // A whole warp's instruction waits for all its lanes, so it comes after whatever any of them does.
    uint32_t wanted = own & RECORD_WHOLE_WARP ? EVERY_LANE : lane_bit(lane);
    if (record_is_async(old))
        return !(milestones_lanes_after(warp, old, ORDERS_PROGRESS, wanted) & wanted);
    return !(clocks_lanes_after(clocks_of(warp), moment_of(old), ORDERS_PROGRESS) & wanted);
}

static void report(struct warp *warp, const struct op *op, unsigned lane, access_record old, access_record own,
                   struct tensor_place place)
{
    struct suspicion suspicion = {
        .symptom = SYMPTOM_TENSOR_RACE,
        .site = site_at(warp, warp->frame, op),
        .other = witness_of(warp, old),
        .address = tensor_address_of(place),
        .access = record_is_write(own) ? ACCESS_WRITE : ACCESS_READ,
        .missing = missing_order_after(warp, old),
    };
    suspect(warp, lane_bit(lane), suspicion);
}

static void leave_record(struct record_page *page, uint32_t column, access_record own)
{
    access_record *latest = &page->slots[FIRST_OTHER_SLOT][column];
    access_record *earlier = &page->slots[LAST_OTHER_SLOT][column];

    if (record_is_write(own)) {
        page->slots[WRITE_SLOT][column] = own;
        return;
    }

    if (record_warp(*latest) != record_warp(own))
        *earlier = *latest;
    *latest = own;
}

static void scan_band(struct warp *warp, const struct op *op, const struct tensor_access *access, unsigned band,
                      access_record own)
{
    uint64_t start = ((uint64_t)access->rank * TENSOR_BANDS + band) * RECORD_PAGE_BYTES;
    struct record_page *page = record_table_page(&cluster_checks_of(warp)->races.tensor_records, start, CELL_SHIFT);
    uint32_t end = access->column + access->columns;

    for (unsigned slot = 0; slot < RECORD_SLOT_COUNT; slot++) {
        const access_record *records = page->slots[slot] ? page->slots[slot] : record_page_open_slot(page, slot);

        // Neighbouring columns mostly have one record, which needs only one look.
        for (uint32_t column = access->column; column < end; column++) {
            bool is_new = column == access->column || records[column] != records[column - 1];
            if (is_new && races_with(warp, access->lane, records[column], own))
                report(warp, op, access->lane, records[column], own,
                       (struct tensor_place){band * TENSOR_BAND_LANES, column});
        }
    }

    for (uint32_t column = access->column; column < end; column++)
        leave_record(page, column, own);
}

static bool needs_wait(const struct warp *warp, struct sync_info sync)
{
    if (sync.queue == QUEUE_TENSOR_LOADS)
        return !has_habit(warp, HABIT_UNAWAITED_TENSOR_LOADS);
    if (sync.queue == QUEUE_TENSOR_STORES)
        return !has_habit(warp, HABIT_UNAWAITED_TENSOR_STORES);
    return sync.is_async;
}

void tensor_races_access(struct warp *warp, const struct op *op, const struct tensor_access *access)
{
    if (!looks_for(warp, FINDING_RACE))
        return;

    struct sync_info sync = op_info_of(warp->frame, op)->sync;
    enum record_kind kind = access->writes ? RECORD_WRITE : RECORD_READ;
    access_record own = clocks_record(clocks_of(warp), site_at(warp, warp->frame, op), kind);
    own = sync.queue == QUEUE_TENSOR_CORE ? record_for_lane(own, access->lane) : own | RECORD_WHOLE_WARP;

    if (needs_wait(warp, sync))
        own = milestones_defer(warp, own, sync.queue);

    EACH_LANE(band, access->bands)
        scan_band(warp, op, access, band, own);
}
