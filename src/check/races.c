// Races within a launch: an access meets a stamp that conflicts with it and does not happen before it.
//
// Reads cannot conflict while their object has not been written, so most are never stamped. Those of shared memory
// wait in a log until the next barrier. Those of a large allocation are dropped, except in the first blocks.
#include "check/watch.h"
#include "engine/access.h"

enum { SMALL_REGION = 4096, LONGEST_READ_LOG = 4096 };

typedef VEC(uint64_t) undo_log; // Runs of stamps, each followed by its length and its place.

// One access on its way through the stamps.
struct pass {
    struct stamps *stamps;
    struct viewpoint viewpoint;
    uint64_t stamp, start;
    const struct access *access;
    struct warp *warp; // Null for a logged access, which can only fail.
    const struct op *op;
    undo_log *undo;
    bool observes; // It is a strong read, so the strong writes that it sees come before what its thread does next.
    bool failed;
};

static inline bool precedes_barrier(const struct viewpoint *own, uint64_t old)
{
    return (stamp_warp(old) - own->first_of_block) % STAMP_WARPS < own->block_warps && stamp_clock(old) < own->floor;
}

static inline bool is_ordered(const struct pass *pass, unsigned lane, uint64_t old)
{
    const struct viewpoint *own = &pass->viewpoint;
    if (precedes_barrier(own, old))
        return true;
    if (stamp_warp(old) == own->warp &&
        (stamp_lane(old) == lane || stamp_clock(old) < own->met_by_all || (old | pass->stamp) & STAMP_WHOLE_WARP))
        return true;
    return pass->warp && order_knows(pass->warp, lane, old);
}

static inline bool conflict(const struct pass *pass, uint64_t old)
{
    enum stamp_kind a = MIN(stamp_kind(old), stamp_kind(pass->stamp)),
                    b = MAX(stamp_kind(old), stamp_kind(pass->stamp));
    if (b < STAMP_WRITE)
        return false;
    if (a == STAMP_WRITE || b == STAMP_WRITE)
        return true;
    if (a == STAMP_READ)
        return b != STAMP_TOLERANT_WRITE;
    if (b == STAMP_VOLATILE_WRITE)
        return a != STAMP_STRONG_READ && stamp_warp(old) == pass->viewpoint.warp;
    return b == STAMP_BLOCK_ATOMIC && a > STAMP_WRITE &&
           (stamp_warp(old) - pass->viewpoint.first_of_block) % STAMP_WARPS >= pass->viewpoint.block_warps;
}

static enum access_kind access_of(uint64_t stamp)
{
    return stamp_kind(stamp) < STAMP_WRITE ? ACCESS_READ : ACCESS_WRITE;
}

static void report(struct pass *pass, unsigned lane, uint64_t old)
{
    struct warp *warp = pass->warp;
    pass->failed = true;
    if (!warp)
        return;
    const struct access *access = pass->access;
    struct suspicion suspicion = {
        .symptom = SYMPTOM_RACE,
        .site = site_at(warp, warp->frame, pass->op),
        .other = witness_of(warp->runner->launch, stamp_site(old), stamp_warp(old), stamp_lane(old)),
        .address = access->start + access_offset(access, lane),
        .size = access->size,
        .access = note_of(warp->frame, pass->op)->role == ROLE_ATOMIC ? ACCESS_ATOMIC : access_of(pass->stamp)};
    suspicion.other.access = access_of(old);
    suspect(warp, 1U << lane, suspicion);
}

static bool is_from_same_op(const struct pass *pass, unsigned lane, uint64_t old)
{
    return (old ^ pass->stamp ^ (uint64_t)stamp_lane(old) << STAMP_LANE_SHIFT) == 0 && stamp_lane(old) < lane &&
           pass->access->lanes >> stamp_lane(old) & 1 &&
           access_offset(pass->access, stamp_lane(old)) == access_offset(pass->access, lane);
}

// Whether a write has the value that an unordered earlier one had.
static bool agrees(const struct pass *pass, unsigned lane, uint64_t old)
{
    const struct warp *warp = pass->warp;
    const struct access *access = pass->access;
    if (!warp || access_of(pass->stamp) == ACCESS_READ || access_of(old) == ACCESS_READ ||
        launch_watch_of(warp)->checker->host.options->strict_writes)
        return false;
    enum role role = note_of(warp->frame, pass->op)->role;
    if (role != ROLE_STORE) // What a copy brings is not known yet.
        return role != ROLE_ATOMIC && stamp_site(old) == stamp_site(pass->stamp);
    uint8_t own[2 * LARGEST_ACCESS], other[2 * LARGEST_ACCESS];
    stored_bytes(warp, pass->op, lane, own);
    if (is_from_same_op(pass, lane, old))
        stored_bytes(warp, pass->op, stamp_lane(old), other);
    else
        memcpy(other, access->bytes + access_offset(access, lane), access->size);
    return !memcmp(own, other, access->size);
}

static inline uint64_t *open_run(struct pass *pass, struct stamp_page *page, unsigned slot, size_t granule,
                                 size_t count)
{
    uint64_t *at = (page->slots[slot] ? page->slots[slot] : stamp_page_open_slot(page, slot)) + granule;
    undo_log *undo = pass->undo;
    if (undo) {
        if (UNLIKELY(undo->count + count + 2 > undo->capacity))
            VEC_RESERVE(*undo, undo->count + count + 2);
        memcpy(undo->items + undo->count, at, count * sizeof *at);
        undo->count += count;
        undo->items[undo->count++] = count;
        undo->items[undo->count++] = (uintptr_t)at;
    }
    return at;
}

static void take_back(undo_log *undo)
{
    while (undo->count) {
        uint64_t *at = (uint64_t *)(uintptr_t)undo->items[--undo->count], count = undo->items[--undo->count];
        undo->count -= count;
        memcpy(at, undo->items + undo->count, count * sizeof *at);
    }
}

static inline void put(struct pass *pass, struct stamp_page *page, unsigned slot, size_t granule, uint64_t stamp)
{
    *open_run(pass, page, slot, granule, 1) = stamp;
}

static inline uint64_t get(const struct stamp_page *page, unsigned slot, size_t granule)
{
    return page->slots[slot] ? page->slots[slot][granule] : 0;
}

// Lanes that agree are judged once all have been seen, since memory does not hold their value yet.
static void meet_unordered_write(struct pass *pass, struct stamp_page *page, size_t granule, unsigned lane)
{
    uint64_t old = page->slots[WRITE_SLOT][granule], own = pass->stamp | (uint64_t)lane << STAMP_LANE_SHIFT;
    if (!agrees(pass, lane, old))
        report(pass, lane, old);
    else if (stamp_warp(old) != pass->viewpoint.warp || stamp_kind(old) == STAMP_TOLERANT_WRITE)
        own += stamp_kind(own) == STAMP_WRITE ? STAMP_TOLERANT_WRITE - STAMP_WRITE : 0;
    if (stamp_kind(pass->stamp) == STAMP_WRITE)
        put(pass, page, WRITE_SLOT, granule, own);
}

static inline void visit_granule(struct pass *pass, struct stamp_page *page, size_t granule, unsigned lane)
{
    uint64_t own = pass->stamp | (uint64_t)lane << STAMP_LANE_SHIFT, written = get(page, WRITE_SLOT, granule);
    if (written && !is_ordered(pass, lane, written) && conflict(pass, written)) {
        meet_unordered_write(pass, page, granule, lane);
        return;
    }
    unsigned free_slot = 0;
    for (unsigned slot = STAMP_SLOTS - 1; slot > WRITE_SLOT; slot--) {
        uint64_t old = get(page, slot, granule);
        if (!old || is_ordered(pass, lane, old))
            free_slot = slot;
        else if (conflict(pass, old) && !agrees(pass, lane, old))
            report(pass, lane, old);
        else if (pass->observes && stamp_kind(old) > STAMP_WRITE)
            put(pass, page, free_slot = slot, granule, 0);
    }
    // A write is never the one to give way to a read.
    bool keeps_last = stamp_kind(own) < STAMP_WRITE && access_of(get(page, STAMP_SLOTS - 1, granule)) != ACCESS_READ;
    put(pass, page,
        stamp_kind(own) == STAMP_WRITE ? WRITE_SLOT
        : free_slot                    ? free_slot
                                       : STAMP_SLOTS - 1U - keeps_last,
        granule, own);
}

// The common case, a whole warp's plain access to consecutive granules that it has no rival for, in one go.
static bool visit_row(struct pass *pass)
{
    const struct access *access = pass->access;
    uint64_t address = pass->start + access->offsets[0];
    bool reads = stamp_kind(pass->stamp) == STAMP_READ;
    if (access->shape != CONSECUTIVE || access->lanes != EVERY_LANE ||
        (!reads && stamp_kind(pass->stamp) != STAMP_WRITE) ||
        address % STAMP_PAGE + (uint64_t)access->size * WARP_SIZE > STAMP_PAGE)
        return false;
    struct stamp_page *page = stamps_page(pass->stamps, address, (unsigned)__builtin_ctz(access->size));
    if (1U << page->shift != access->size)
        return false;
    size_t granule = address % STAMP_PAGE >> page->shift;
    struct stamp_survey surveys[STAMP_SLOTS] = {0};
    for (unsigned slot = 0; slot < STAMP_SLOTS; slot++) {
        if (page->slots[slot])
            surveys[slot] = stamps_survey(page->slots[slot] + granule, pass->stamp, &pass->viewpoint);
        if (reads ? surveys[slot].unsettled_write : surveys[slot].unsettled)
            return false;
    }
    unsigned slot = !reads ? WRITE_SLOT : surveys[1].unsettled ? 2 : 1;
    uint64_t *stamps = open_run(pass, page, slot, granule, WARP_SIZE), own = pass->stamp;
    for (uint64_t lane = 0; lane < WARP_SIZE; lane++)
        stamps[lane] = own | lane << STAMP_LANE_SHIFT;
    return true;
}

// Atomics do not race with each other, and each stands for those that it saw. Gives the lanes that met anything else.
static uint32_t visit_atomics(struct pass *pass)
{
    const struct access *access = pass->access;
    uint32_t rest = 0;
    EACH_LANE(lane, access->lanes) {
        uint64_t address = pass->start + access_offset(access, lane);
        struct stamp_page *page = stamps_page(pass->stamps, address, (unsigned)__builtin_ctzll(address | access->size));
        size_t granule = address % STAMP_PAGE >> page->shift;
        uint64_t written = get(page, WRITE_SLOT, granule);
        if (1U << page->shift == access->size && stamp_kind(get(page, 1, granule)) == STAMP_STRONG_WRITE &&
            !get(page, 2, granule) && (!written || precedes_barrier(&pass->viewpoint, written)))
            put(pass, page, 1, granule, pass->stamp | (uint64_t)lane << STAMP_LANE_SHIFT);
        else
            rest |= 1U << lane;
    }
    return rest;
}

static void visit(struct pass *pass)
{
    const struct access *access = pass->access;
    uint32_t lanes = visit_row(pass) ? 0 : access->lanes;
    if (access->shape == UNIFORM && (pass->stamp & STAMP_WHOLE_WARP || stamp_kind(pass->stamp) != STAMP_WRITE))
        lanes = (lanes & -lanes) | (pass->stamp & STAMP_WHOLE_WARP ? 0 : 1U << (31 - __builtin_clz(lanes)));
    else if (pass->observes && stamp_kind(pass->stamp) == STAMP_STRONG_WRITE)
        lanes = visit_atomics(pass);
    EACH_LANE(lane, lanes) {
        uint64_t address = pass->start + access_offset(access, lane);
        unsigned shift = (unsigned)__builtin_ctzll(address | access->size);
        struct stamp_page *page = stamps_page(pass->stamps, address, shift);
        if (UNLIKELY(page->shift > shift) && pass->undo) { // Refining would move what has to be undone.
            pass->failed = true;
            return;
        }
        if (UNLIKELY(page->shift > shift))
            stamp_page_refine(page, shift);
        size_t first = address % STAMP_PAGE >> page->shift, end = first + (access->size >> page->shift);
        for (size_t granule = first; granule < end; granule++)
            visit_granule(pass, page, granule, lane);
    }
}

static void log_access(struct access_log *log, const struct pass *pass)
{
    const struct access *access = pass->access;
    size_t count = access->shape == SCATTERED ? WARP_SIZE : 1;
    if (UNLIKELY(log->accesses.count == log->accesses.capacity || log->offsets.count + count > log->offsets.capacity)) {
        VEC_RESERVE(log->accesses, log->accesses.count + 1);
        VEC_RESERVE(log->offsets, log->offsets.count + count);
    }
    log->accesses.items[log->accesses.count++] = (struct logged_access){
        pass->viewpoint, access->lanes, access->size, access->shape, pass->stamp, pass->start, log->offsets.count};
    if (count == 1)
        log->offsets.items[log->offsets.count] = access->offsets[0];
    else
        memcpy(log->offsets.items + log->offsets.count, access->offsets, WARP_SIZE * sizeof(uint32_t));
    log->offsets.count += count;
}

static bool replay(const struct access_log *log, struct stamps *stamps, undo_log *undo)
{
    VEC_EACH(logged, log->accesses) {
        struct access access = {.offsets = log->offsets.items + logged->first_offset,
                                .shape = logged->shape,
                                .lanes = logged->lanes,
                                .size = logged->size};
        struct pass pass = {stamps, logged->viewpoint, logged->stamp, logged->start, &access, .undo = undo};
        visit(&pass);
        if (pass.failed && undo)
            return false;
    }
    return true;
}

void races_forget_reads(struct cluster_checks *watch)
{
    watch->reads.accesses.count = watch->reads.offsets.count = 0;
    watch->read_objects = 0;
}

static void visit_shared(struct warp *warp, struct pass *pass)
{
    const struct cluster *cluster = warp->block->cluster;
    struct cluster_checks *watch = cluster->checks;
    uint64_t object = UINT64_C(1) << (pass->access->start >> SHARED_GRANULE_BITS) % 64;
    bool writes = access_of(pass->stamp) != ACCESS_READ, full = watch->reads.accesses.count == LONGEST_READ_LOG;
    uint32_t rank;
    pass->stamps = &watch->stamps;
    pass->start = shared_start(warp, pass->access, &rank);
    if (full || (writes && watch->read_objects & object)) {
        if (writes || cluster->index < THOROUGH_CLUSTERS)
            replay(&watch->reads, pass->stamps, NULL);
        races_forget_reads(watch);
    }
    watch->written_objects |= writes ? object : 0;
    if (watch->written_objects & object) {
        visit(pass);
    } else {
        watch->read_objects |= object;
        log_access(&watch->reads, pass);
    }
}

// A new history has begun in the past, so the stamps are of accesses that never were.
static void notice_new_history(struct launch_checks *watch, uint64_t time)
{
    if (time < watch->latest_time) {
        stamps_release(&watch->stamps);
        flags_release(&watch->flags);
    }
    watch->latest_time = time;
}

static void visit_global(struct warp *warp, struct pass *pass)
{
    const struct region *region = pass->access->region;
    struct launch_checks *watch = launch_watch_of(warp);
    struct runner_checks *ahead = warp->runner->speculation ? runner_watch_of(warp->runner) : NULL;
    bool writes = access_of(pass->stamp) != ACCESS_READ;
    uint64_t written = atomic_load_explicit(&watch->written_classes, memory_order_relaxed);
    bool skips = !writes && region->size > SMALL_REGION && warp->block->cluster->index >= THOROUGH_CLUSTERS &&
                 !((written | (ahead ? ahead->written_classes : 0)) & region_class(region));
    // A block that is not watched may be what orders two that are.
    if (watch->samples && (warp->block->cluster->index >= THOROUGH_CLUSTERS ||
                           (!ahead && warp->runner->launch->next_cluster > THOROUGH_CLUSTERS)))
        return;
    pass->stamps = &watch->stamps;
    pass->start = pass->access->start;
    if (ahead) {
        ahead->written_classes |= writes ? region_class(region) : 0;
        ahead->skipped_classes |= skips ? region_class(region) : 0;
        if (!skips)
            log_access(&ahead->log, pass);
    } else if (!skips && !is_replay(warp->runner->launch, warp_time(warp))) {
        notice_new_history(watch, warp_time(warp));
        if (writes && !(written & region_class(region)))
            watch->written_classes |= region_class(region);
        visit(pass);
    }
}

// Anything doubtful makes the runner start again in order, where more is known.
bool races_settle(struct runner *runner, bool commits)
{
    struct launch_checks *watch = runner->launch->checks;
    struct runner_checks *ahead = runner_watch_of(runner);
    undo_log undo = {0};
    if (commits && ahead->log.accesses.count && is_replay(runner->launch, runner->launch->time))
        commits = runner->launch->control->until <= runner->launch->furthest_time;
    else if (commits)
        commits = !(ahead->skipped_classes & watch->written_classes) && runner->launch->time >= watch->latest_time &&
                  replay(&ahead->log, &watch->stamps, &undo);
    if (!commits)
        take_back(&undo);
    if (commits && undo.count) {
        watch->written_classes |= ahead->written_classes;
        watch->latest_time = runner->launch->time;
    }
    VEC_FREE(undo);
    ahead->log.accesses.count = ahead->log.offsets.count = 0;
    ahead->written_classes = ahead->skipped_classes = 0;
    return commits;
}

static bool is_at_one_address(const struct access *access)
{
    EACH_LANE(lane, access->shape == UNIFORM ? 0 : access->lanes)
        if (access_offset(access, lane) != access_offset(access, first_lane(access->lanes)))
            return false;
    return true;
}

static enum stamp_kind kind_of(const struct op_note *note, const struct access *access)
{
    bool writes = access->mode & MEMORY_WRITE;
    if (!(access->mode & MEMORY_VOLATILE))
        return writes ? STAMP_WRITE : STAMP_READ;
    if (note->role == ROLE_ATOMIC && note->flags & NOTE_SWAPS)
        return STAMP_TOLERANT_WRITE;
    if (note->role == ROLE_ATOMIC && note->flags & NOTE_BLOCK_SCOPE && access->region)
        return STAMP_BLOCK_ATOMIC;
    if (note->flags & NOTE_VOLATILE && !access->region && !is_at_one_address(access)) // Otherwise it is a flag.
        return writes ? STAMP_VOLATILE_WRITE : STAMP_VOLATILE_READ;
    return writes ? STAMP_STRONG_WRITE : STAMP_STRONG_READ;
}

static bool lanes_write_as_one(const struct warp *warp, const struct op *op, const struct access *access)
{
    if (!(access->lanes & (access->lanes - 1)) || launch_watch_of(warp)->checker->host.options->strict_writes ||
        !is_at_one_address(access))
        return false;
    for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++)
        EACH_LANE(lane, access->lanes)
            if (low_bits(lane_get(warp, op->args[arg], lane) ^ lane_get(warp, op->args[arg], first_lane(access->lanes)),
                         op->variant * 8U))
                return false;
    return true;
}

void races_access(struct warp *warp, const struct op *op, const struct access *access)
{
    struct warp_checks *watch = warp->checks;
    const struct op_note *note = note_of(warp->frame, op);
    bool strong = access->mode & MEMORY_VOLATILE;
    if (strong && access->mode & MEMORY_READ)
        order_acquire_at(warp, access);
    site_id site = site_at(warp, warp->frame, op);
    bool whole = note->flags & NOTE_WARP_WIDE || (note->role == ROLE_STORE && lanes_write_as_one(warp, op, access));
    struct pass pass = {.viewpoint = watch->viewpoint,
                        .access = access,
                        .warp = warp,
                        .op = op,
                        .observes = strong && access->mode & MEMORY_READ};
    pass.stamp = (uint64_t)watch->viewpoint.warp << STAMP_WARP_SHIFT | (uint64_t)watch->clock << STAMP_CLOCK_SHIFT |
                 (site < STAMP_SITES ? site : 0) << STAMP_SITE_SHIFT | (whole ? STAMP_WHOLE_WARP : 0) |
                 kind_of(note, access);
    pass.observes &= stamp_kind(pass.stamp) != STAMP_VOLATILE_READ;
    watch->has_stamped = true;
    (access->region ? visit_global : visit_shared)(warp, &pass);
    if (strong && access->mode & MEMORY_WRITE)
        order_release_at(warp, op, access);
}
