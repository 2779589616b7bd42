// Asks the clocks and the milestones about a record, and turns a race into a suspicion.
#include "check/race_rules.h"

#include "check/missing_order.h"
#include "check/state.h"

// The lanes of which at least one must come after a record. A whole warp's access waits for all its lanes.
static inline uint32_t lanes_to_order(const struct race_scan *scan, unsigned lane)
{
    return scan->record & RECORD_WHOLE_WARP ? EVERY_LANE : lane_bit(lane);
}

// Whether a lane comes after a record in a way that is good for `need`, by all that its warp knows.
static bool follows(const struct race_scan *scan, unsigned lane, access_record old, enum order_strength need)
{
    const struct warp *warp = scan->warp;
    uint32_t wanted = lanes_to_order(scan, lane);

    // What has once been found to be in order stays so, and a tile has the same record in thousands of granules.
    struct order_memo *memo = order_memo_for(&cluster_checks_of(warp)->races, old);
    if (memo->old == old && memo->warp == scan->viewpoint.warp && memo->need == need && memo->lanes & wanted)
        return true;

    uint32_t lanes = 0;
    if (!record_is_async(old))
        lanes = clocks_lanes_after(clocks_of(warp), moment_of(old), need);
    else if (!scan->access->region)
        lanes = milestones_lanes_after(warp, old, need, wanted);

    if (lanes)
        *memo = (struct order_memo){old, scan->viewpoint.warp, need, lanes};
    return lanes & wanted;
}

// Only a thread that reads what an asynchronous operation wrote needs more than to know that it is over.
static inline enum order_strength need_after(const struct race_scan *scan, access_record old)
{
    // An mbarrier may be renewed as soon as its users are past it, which libcu++'s pipelines learn by a warp's vote.
    if (!record_is_write(old) && scan->access->mode & MEMORY_MBARRIER)
        return ORDERS_PROGRESS;
    if (!record_is_async(old))
        return record_is_write(old) ? ORDERS_WRITES : ORDERS_READS;

    bool takes_bytes = record_is_write(old) && !record_is_write(scan->record) && !record_is_async(scan->record);
    return takes_bytes ? ORDERS_WRITES : ORDERS_PROGRESS;
}

bool scan_follows(const struct race_scan *scan, unsigned lane, access_record old)
{
    return follows(scan, lane, old, need_after(scan, old));
}

// Reporting

static void report_as(struct race_scan *scan, unsigned lane, access_record old, struct missing_order missing)
{
    struct warp *warp = scan->warp;
    const struct op_info *info = op_info_of(warp->frame, scan->op);
    struct suspicion suspicion = {
        .symptom = SYMPTOM_RACE,
        .site = site_at(warp, warp->frame, scan->op),
        .other = witness_of(warp, old),
        .address = scan->access->start + access_offset(scan->access, lane),
        .size = scan->access->size,
        .access = record_is_write(scan->record) ? ACCESS_WRITE : ACCESS_READ,
        .missing = missing,
        .interval = witness_of(warp, scan->record).interval,
        .is_async = info->sync.is_async,
        .is_of_mbarrier = scan->access->mode & MEMORY_MBARRIER,
    };

    if (info->role == ROLE_ATOMIC)
        suspicion.access = ACCESS_ATOMIC;
    suspect(warp, lane_bit(lane), suspicion);
}

// Two sites in different functions are compared by the kernel's lines that lead to them.
static bool is_no_later_in_source(const struct checker *checker, site_id first_id, site_id second_id)
{
    struct check_site first = checker_site(checker, first_id);
    struct check_site second = checker_site(checker, second_id);
    if (first.caller != second.caller) {
        while (first.caller)
            first = checker_site(checker, first.caller);
        while (second.caller)
            second = checker_site(checker, second.caller);
    }
    return first.position.line <= second.position.line;
}

// With more threads than elements, Triton has several threads load each element. Their indices differ only in some
// bits, and the one that has those bits clear is the one to store it. A true race between a tile's elements has pairs
// of threads that are not so, and a load that is meant to see the store comes after it in the source.
static bool is_update_of_copies(const struct race_scan *scan, unsigned lane, access_record old)
{
    const struct warp *warp = scan->warp;
    if (!has_habit(warp, HABIT_UPDATES_COPIES_IN_PLACE) || !scan->access->region)
        return false;

    access_record own = record_for_lane(scan->record, lane);
    access_record load = record_is_write(old) ? own : old;
    access_record store = record_is_write(old) ? old : own;
    if (record_kind(load) != RECORD_READ || record_kind(store) != RECORD_WRITE || record_is_async(old) ||
        !record_is_by_block(old, &scan->viewpoint))
        return false;

    uint32_t loader = witness_of(warp, load).thread.x;
    uint32_t storer = witness_of(warp, store).thread.x;
    return (storer & ~loader) == 0 &&
           is_no_later_in_source(launch_checks_of(warp)->checker, record_site(load), record_site(store));
}

void scan_report(struct race_scan *scan, unsigned lane, access_record old)
{
    scan->in_doubt = true;
    if (!scan->warp || is_update_of_copies(scan, lane, old))
        return;

    enum record_kind lower = MIN(record_kind(old), record_kind(scan->record));
    enum record_kind higher = MAX(record_kind(old), record_kind(scan->record));
    if (lower != RECORD_READ && lower != RECORD_WRITE && higher == RECORD_BLOCK_ATOMIC)
        report_as(scan, lane, old, (struct missing_order){MISSING_ATOMIC_SCOPE});
    else
        report_as(scan, lane, old, missing_order_after(scan->warp, old));
}

// Proxies

void scan_check_proxy(struct race_scan *scan, unsigned lane, access_record old)
{
    struct warp *warp = scan->warp;
    if (!warp) {
        scan->in_doubt = true;
        return;
    }

    bool is_global = scan->access->region != NULL;
    if (record_is_async(old) && has_habit(warp, HABIT_COPIES_SKIP_PROXY))
        return;
    if (record_is_write(scan->record) && has_habit(warp, HABIT_OVERWRITES_SKIP_PROXY))
        return;
    if (!follows(scan, lane, old, is_global ? ORDERS_GLOBAL_FOR_ASYNC : ORDERS_SHARED_FOR_ASYNC))
        report_as(scan, lane, old, missing_proxy_fence(warp, lane, old, is_global));
}

// Writes of the same value

// Whether an earlier lane of this same access left the record, for the same bytes.
static bool is_from_same_access(const struct race_scan *scan, unsigned lane, access_record old)
{
    unsigned other = record_lane(old);
    if (old != record_for_lane(scan->record, other) || other >= lane || !has_lane(scan->access->lanes, other))
        return false;
    return access_offset(scan->access, other) == access_offset(scan->access, lane);
}

static bool stores_same_value(const struct race_scan *scan, unsigned lane, access_record old)
{
    const struct access *access = scan->access;
    uint8_t own[STORED_BYTES_CAPACITY];
    uint8_t other[STORED_BYTES_CAPACITY];
    stored_bytes(scan->warp, scan->op, lane, own);

    // The access has not taken effect, so memory does not yet hold what its other lanes write.
    if (is_from_same_access(scan, lane, old))
        stored_bytes(scan->warp, scan->op, record_lane(old), other);
    else
        memcpy(other, access->bytes + access_offset(access, lane), access->size);
    return memcmp(own, other, access->size) == 0;
}

bool scan_writes_agree(const struct race_scan *scan, unsigned lane, access_record old)
{
    const struct warp *warp = scan->warp;
    if (!warp || !record_is_write(scan->record) || !record_is_write(old) || check_options_of(warp)->strict_writes)
        return false;

    switch (op_info_of(warp->frame, scan->op)->role) {
    case ROLE_STORE:
        return stores_same_value(scan, lane, old);
    case ROLE_ATOMIC:
        return false;
    default:
        // What a copy brings is not known yet, so copies from one line are taken to agree.
        return record_site(old) == record_site(scan->record);
    }
}
