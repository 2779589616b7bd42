// Makes each access's record, and scans it now, logs it or drops it.
#include "check/races.h"

#include "check/state.h"

enum {
    SMALL_REGION = 4096, // Reads of a region this small are never dropped.
    LONGEST_READ_LOG = 4096,
    OBJECT_CLASSES = 64,
};

// Shared memory

static void forget_reads(struct cluster_races *races)
{
    access_log_clear(&races->unscanned_reads);
    races->read_objects = 0;
}

void races_pass_barrier(struct cluster_races *races)
{
    forget_reads(races);
    races->written_objects = races->async_objects;
}

void races_start(struct cluster_races *races)
{
    record_table_clear(&races->records);
    record_table_clear(&races->tensor_records);
    memset(races->memos, 0, sizeof races->memos);
    races->async_objects = 0;
    races_pass_barrier(races);
}

void races_unshare(struct cluster_races *races)
{
    races->records = record_table_copy(&races->records);
    races->tensor_records = record_table_copy(&races->tensor_records);
    access_log_unshare(&races->unscanned_reads);
}

void races_release(struct cluster_races *races)
{
    record_table_release(&races->records);
    record_table_release(&races->tensor_records);
    access_log_release(&races->unscanned_reads);
}

static void check_shared(struct warp *warp, struct race_scan *scan)
{
    const struct cluster *cluster = warp->block->cluster;
    struct cluster_races *races = &cluster->checks->races;
    uint64_t object = UINT64_C(1) << (scan->access->start >> SHARED_GRANULE_BITS) % OBJECT_CLASSES;
    bool writes = record_is_write(scan->record);
    scan->table = &races->records;
    scan->start = shared_start(warp, scan->access);

    // A write must meet the reads before it. Reads that only overflow the log are dropped, except in the first blocks.
    bool log_is_full = races->unscanned_reads.accesses.count == LONGEST_READ_LOG;
    if (log_is_full || (writes && races->read_objects & object)) {
        if (writes || cluster->index < THOROUGH_CLUSTERS)
            access_log_scan(&races->unscanned_reads, scan->table, NULL);
        forget_reads(races);
    }

    bool is_async = record_is_async(scan->record);
    if (writes)
        races->written_objects |= object;
    if (writes && is_async)
        races->async_objects |= object;

    if (races->written_objects & object || is_async) {
        race_scan_run(scan);
    } else {
        races->read_objects |= object;
        access_log_add(&races->unscanned_reads, scan);
    }
}

access_record races_last_shared_write(const struct warp *warp, uint32_t offset)
{
    struct record_page *page = record_table_page(&cluster_checks_of(warp)->races.records, offset, 0);
    return record_page_get(page, WRITE_SLOT, record_page_granule(page, offset));
}

// Global memory

// A block that is not checked may be what orders two that are, so in a sampled launch the check ends at the first such.
static bool is_past_sample(const struct warp *warp)
{
    if (!launch_checks_of(warp)->samples)
        return false;
    if (warp->block->cluster->index >= THOROUGH_CLUSTERS)
        return true;
    return !warp->runner->speculation && warp->runner->launch->next_cluster > THOROUGH_CLUSTERS;
}

static bool is_droppable_read(const struct warp *warp, const struct race_scan *scan, uint64_t written_classes)
{
    const struct region *region = scan->access->region;
    if (record_is_write(scan->record) || written_classes & region_class(region))
        return false;
    return region->size > SMALL_REGION && warp->block->cluster->index >= THOROUGH_CLUSTERS;
}

static uint64_t classes_written_so_far(const struct launch_races *races)
{
    return atomic_load_explicit(&races->written_classes, memory_order_relaxed);
}

static void log_global(struct warp *warp, const struct race_scan *scan)
{
    struct runner_races *ahead = &runner_checks_of(warp->runner)->races;
    uint64_t written_classes = classes_written_so_far(&launch_checks_of(warp)->races) | ahead->written_classes;
    if (is_droppable_read(warp, scan, written_classes)) {
        ahead->skipped_classes |= region_class(scan->access->region);
        return;
    }

    if (record_is_write(scan->record))
        ahead->written_classes |= region_class(scan->access->region);
    access_log_add(&ahead->log, scan);
}

static void scan_global(struct warp *warp, struct race_scan *scan)
{
    struct launch_checks *checks = launch_checks_of(warp);
    struct launch_races *races = &checks->races;
    uint64_t written_classes = classes_written_so_far(races);
    uint64_t time = warp_time(warp);
    if (is_droppable_read(warp, scan, written_classes) || is_replay(warp->runner->launch, time))
        return;

    // This is no replay, and yet time has gone back. So a new history has begun, and the records are of another future.
    if (time < races->latest_time) {
        record_table_release(&races->records);
        flag_table_release(&checks->flags);
    }
    races->latest_time = time;

    uint64_t own_class = region_class(scan->access->region);
    if (record_is_write(scan->record) && !(written_classes & own_class))
        races->written_classes |= own_class;
    race_scan_run(scan);
}

static void check_global(struct warp *warp, struct race_scan *scan)
{
    if (is_past_sample(warp))
        return;

    scan->table = &launch_checks_of(warp)->races.records;
    scan->start = scan->access->start;
    if (warp->runner->speculation)
        log_global(warp, scan);
    else
        scan_global(warp, scan);
}

void races_settle(struct warp *warp, uint64_t start, uint32_t size, access_record pending, access_record settled)
{
    const uint32_t offset = 0;
    struct access access = {.offsets = &offset, .shape = UNIFORM, .size = size};
    struct race_scan scan = {
        .table = &launch_checks_of(warp)->races.records, .start = start, .access = &access, .record = settled};

    if (warp->runner->speculation) {
        struct access_log *log = &runner_checks_of(warp->runner)->races.log;
        access_log_add(log, &scan);
        VEC_LAST(log->accesses).settled = pending;
    } else if (!is_replay(warp->runner->launch, warp_time(warp))) {
        race_scan_settle(&scan, pending);
    }
}

// Gives false, and leaves the records as they were, if anything is in doubt. The runner then starts again in order,
// where more is known.
static bool commit_log(const struct launch *launch, const struct runner_races *ahead)
{
    // A replay's accesses already have their records, but a run that may go beyond the replay needs new ones.
    if (ahead->log.accesses.count && is_replay(launch, launch->time))
        return launch->control->until <= launch->furthest_time;

    struct launch_races *races = &launch->checks->races;
    bool dropped_reads_matter = ahead->skipped_classes & races->written_classes;
    bool history_is_new = launch->time < races->latest_time;
    if (dropped_reads_matter || history_is_new)
        return false;

    record_undo_log undo = {0};
    bool is_clean = access_log_scan(&ahead->log, &races->records, &undo);
    if (!is_clean) {
        record_undo(&undo);
    } else if (undo.count) {
        races->written_classes |= ahead->written_classes;
        races->latest_time = launch->time;
    }
    VEC_FREE(undo);
    return is_clean;
}

bool races_end_speculation(struct runner *runner, bool commits)
{
    struct runner_races *ahead = &runner_checks_of(runner)->races;
    if (commits)
        commits = commit_log(runner->launch, ahead);

    access_log_clear(&ahead->log);
    ahead->written_classes = 0;
    ahead->skipped_classes = 0;
    return commits;
}

// An access's record

static bool is_at_one_address(const struct access *access)
{
    if (access->shape == UNIFORM)
        return true;

    EACH_LANE(lane, access->lanes)
        if (access_offset(access, lane) != access_offset(access, first_lane(access->lanes)))
            return false;
    return true;
}

static enum record_kind kind_of(const struct warp *warp, const struct op_info *info, const struct access *access)
{
    // The uses of an mbarrier race only with the writes that renew it or take it for ordinary memory.
    if (access->mode & MEMORY_MBARRIER)
        return info->sync.renews_mbarrier ? RECORD_WRITE : RECORD_STRONG_READ;

    bool writes = access->mode & MEMORY_WRITE;
    if (!(access->mode & MEMORY_VOLATILE))
        return writes ? RECORD_WRITE : RECORD_READ;
    if (info->role == ROLE_ATOMIC && info->flags & INFO_COMPARE_AND_SWAP)
        return RECORD_TOLERANT_WRITE;

    bool is_blocks_own = !access->region && shared_owner_rank(warp->block, access->start) == warp->block->rank;
    if (writes && info->sync.scope == SCOPE_BLOCK && !is_blocks_own && !info->sync.is_async)
        return RECORD_BLOCK_ATOMIC;

    // A volatile access of shared memory is taken for a flag if all its lanes have one address, and else for data.
    if (info->flags & INFO_VOLATILE && !access->region && !is_at_one_address(access))
        return writes ? RECORD_VOLATILE_WRITE : RECORD_VOLATILE_READ;
    return writes ? RECORD_STRONG_WRITE : RECORD_STRONG_READ;
}

// Whether several lanes store one value at one address.
static bool lanes_store_as_one(const struct warp *warp, const struct op *op, const struct access *access)
{
    bool has_several_lanes = access->lanes & (access->lanes - 1);
    if (!has_several_lanes || check_options_of(warp)->strict_writes || !is_at_one_address(access))
        return false;

    for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++) {
        uint64_t first = lane_get(warp, op->args[arg], first_lane(access->lanes));
        EACH_LANE(lane, access->lanes)
            if (low_bits(lane_get(warp, op->args[arg], lane) ^ first, op->element_bytes * 8U))
                return false;
    }
    return true;
}

static access_record make_record(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    access_record record = clocks_record(clocks_of(warp), site_at(warp, warp->frame, op), kind_of(warp, info, access));

    bool stores_as_one = info->role == ROLE_STORE && lanes_store_as_one(warp, op, access);
    if (info->sync.is_by_whole_warp || stores_as_one)
        record |= RECORD_WHOLE_WARP;
    if (!info->sync.is_async || access->mode & MEMORY_MBARRIER)
        return record;

    if (info->sync.uses_async_proxy)
        record |= RECORD_ASYNC_PROXY;

    // A read of global memory counts as made at once, which spares nearly every copy a second scan.
    bool is_deferred = !access->region || record_is_write(record);
    return is_deferred ? milestones_defer(warp, record, info->sync.queue) : record;
}

// This comes after the scan. The access could as well have been made before the release that it happens to see, so what
// it acquires must not order the access itself.
static void pass_flag(struct warp *warp, const struct op *op, const struct access *access)
{
    bool reads = access->mode & MEMORY_READ;
    if (reads)
        flags_acquire(warp, op, access);
    if (!(access->mode & MEMORY_WRITE))
        return;

    // The lanes of an atomic take effect one after another, so the later ones see what the earlier ones release.
    bool has_released = flags_release(warp, op, access);
    if (has_released && reads && access->lanes & (access->lanes - 1))
        flags_acquire(warp, op, access);
}

void races_access(struct warp *warp, const struct op *op, const struct access *access)
{
    bool is_flag = access->mode & MEMORY_VOLATILE && !op_info_of(warp->frame, op)->sync.is_async;
    bool reads_flag = is_flag && access->mode & MEMORY_READ;

    access_record record = make_record(warp, op, access);
    struct race_scan scan = {
        .access = access,
        .record = record,
        .viewpoint = clocks_of(warp)->viewpoint,
        .warp = warp,
        .op = op,
        .acquires = reads_flag && record_kind(record) != RECORD_VOLATILE_READ,
    };

    if (access->region) {
        check_global(warp, &scan);
        if (record_is_async(record))
            milestones_add_write(warp, access, record);
    } else {
        check_shared(warp, &scan);
        if (record_is_async(record) || warp->runner->launch->blocks_per_cluster > 1)
            lifetimes_access(warp, access, record);
    }

    if (is_flag)
        pass_flag(warp, op, access);
}
