// The observer: hands each event to the checks that it concerns, and counts what they find.
#include "check/watch.h"

enum { MOST_FORGIVEN = 1 << 20 }; // A loop that relies on a bad access may never end.

const char *const finding_kind_names[FINDING_KIND_COUNT] = {
    "out-of-bounds",  "use-after-free", "misaligned", "null-pointer", "host-pointer", "device-pointer",
    "uninitialized",  "race",           "barrier",    "deadlock",     "assert",       "trap",
    "stack-overflow", "api-error",      "leak",       "nan"};

int finding_kind_named(const char *name, unsigned long length)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (word_index(finding_kind_names[kind], name, length) == 0)
            return kind;
    return -1;
}

struct cause {
    uint64_t own_total, *total;
    uint64_t launch, time; // Of the last occurrence, which is seen again after a stop,
    uint32_t lanes;        // and the lanes that it has been counted for.
};

struct checker *checker_create(struct check_host host)
{
    struct checker *checker = NEW(struct checker);
    checker->host = host;
    VEC_PUSH(checker->sites, {0});
    return checker;
}

void checker_destroy(struct checker *checker)
{
    if (!checker)
        return;
    for (size_t i = 0; i < checker->causes.capacity; i++)
        free(checker->causes.entries[i].value);
    number_map_release(&checker->causes);
    number_map_release(&checker->site_of_key);
    VEC_FREE(checker->sites);
    VEC_FREE(checker->unheard);
    free(checker);
}

struct check_site checker_site(const struct checker *checker, site_id site)
{
    return checker->sites.items[site];
}

void cause_count_in(struct cause *cause, uint64_t *total)
{
    *total += cause->own_total;
    cause->total = total;
}

bool checker_take_suspicion(struct checker *checker, struct suspicion *suspicion)
{
    if (!checker->unheard.count)
        return false;
    *suspicion = checker->unheard.items[0];
    VEC_REMOVE(checker->unheard, 0);
    return true;
}

static uint64_t cause_key(const struct launch *launch, const struct suspicion *suspicion)
{
    enum { ADDRESS_KIND_SHIFT = 44 }; // Null, host and device addresses differ above this.
    bool races = suspicion->symptom == SYMPTOM_RACE, faults = suspicion->symptom == SYMPTOM_BAD_ACCESS;
    const uint64_t identity[] = {(uintptr_t)launch->config.kernel->info.function, suspicion->symptom, suspicion->site,
                                 races ? suspicion->other.site : suspicion->fault,
                                 faults ? suspicion->address >> ADDRESS_KIND_SHIFT : 0};
    return hash_bytes(identity, sizeof identity);
}

void suspect(struct warp *warp, uint32_t lanes, struct suspicion suspicion)
{
    const struct launch *launch = warp->runner->launch;
    struct checker *checker = launch->checks->checker;
    uint64_t time = warp_time(warp), key = cause_key(launch, &suspicion);
    if (!suspicion.thread.warp)
        suspicion.thread = (struct thread){warp, first_lane(lanes)};
    if (warp->runner->speculation)
        warp_alarm(warp, suspicion.thread);
    if (warp->runner->speculation || is_replay(launch, time))
        return;
    struct cause *cause = number_map_get(&checker->causes, key);
    if (!cause) {
        suspicion.cause = cause = NEW(struct cause);
        cause->total = &cause->own_total;
        number_map_put(&checker->causes, key, cause);
        VEC_PUSH(checker->unheard, suspicion);
        warp_alarm(warp, suspicion.thread);
    }
    uint32_t counted = cause->launch == launch->checks->serial && cause->time == time ? cause->lanes : 0;
    *cause->total += (uint64_t)__builtin_popcount(lanes & ~counted);
    *cause = (struct cause){cause->own_total, cause->total, launch->checks->serial, time, counted | lanes};
}

struct runner_checks *runner_watch_of(struct runner *runner)
{
    if (UNLIKELY(!runner->checks))
        runner->checks = NEW(struct runner_checks);
    return runner->checks;
}

struct witness witness_of(const struct launch *launch, site_id site, uint64_t warp_number, unsigned lane)
{
    struct dim3 cluster = dim3_position(launch->cluster_grid, warp_number / launch->warps_per_cluster);
    struct dim3 size = launch->cluster_size;
    struct dim3 within = dim3_position(size, warp_number % launch->warps_per_cluster / launch->warps_per_block);
    return (struct witness){
        site,
        launch->next_cluster < STAMP_WARPS / launch->warps_per_cluster / 2 ||
            launch->cluster_count <= STAMP_WARPS / launch->warps_per_cluster,
        {cluster.x * size.x + within.x, cluster.y * size.y + within.y, cluster.z * size.z + within.z},
        dim3_position(launch->config.block, warp_number % launch->warps_per_block * WARP_SIZE + lane)};
}

void stored_bytes(const struct warp *warp, const struct op *op, unsigned lane, uint8_t *bytes)
{
    for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++, bytes += op->variant)
        memcpy(bytes, &(uint64_t){lane_get(warp, op->args[arg], lane)}, sizeof(uint64_t));
}

static enum touch_kind touch_kind_of(const struct warp *warp, const struct op *op, const struct access *access)
{
    if (access->mode & MEMORY_VOLATILE || !(access->mode & MEMORY_WRITE))
        return access->mode & MEMORY_VOLATILE ? TOUCH_ATOMIC : TOUCH_READ;
    if (note_of(warp->frame, op)->role != ROLE_STORE || launch_watch_of(warp)->checker->host.options->strict_writes)
        return TOUCH_WRITE;
    const slot_t value = op->args[op->arg_count - 1];
    if (access->shape == CONSECUTIVE && access->lanes == EVERY_LANE && op->arg_count == 2 &&
        access->size == slot_width(value) * 4U)
        return memcmp(row(warp, value), access->bytes + access->offsets[0], (size_t)access->size * WARP_SIZE) != 0
                   ? TOUCH_WRITE
                   : TOUCH_REWRITE;
    EACH_LANE(lane, access->lanes) {
        uint8_t bytes[2 * LARGEST_ACCESS];
        stored_bytes(warp, op, lane, bytes);
        if (memcmp(bytes, access->bytes + access_offset(access, lane), access->size) != 0)
            return TOUCH_WRITE;
    }
    return TOUCH_REWRITE;
}

static void leave_footprint(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct region *region = access->region;
    bool host_reaches = region->kind == REGION_MANAGED || region->kind == REGION_PINNED;
    if (launch_watch_of(warp)->extent == FOOTPRINT_IN_HOSTS_REACH
            ? !host_reaches
            : region->kind == REGION_HEAP || region->start == PARAMETER_WINDOW)
        return;
    struct touch *touch = footprint_touch(&runner_watch_of(warp->runner)->touches, region,
                                          site_at(warp, warp->frame, op), touch_kind_of(warp, op, access));
    bool whole = access->shape == CONSECUTIVE && access->lanes == EVERY_LANE;
    EACH_LANE(lane, !touch ? 0 : whole || access->shape == UNIFORM ? 1 : access->lanes)
        touch_add(touch, access->start - region->start + access_offset(access, lane),
                  (uint64_t)access->size * (whole ? WARP_SIZE : 1));
}

static void on_access(struct warp *warp, const struct op *op, const struct access *access)
{
    if (warp->block->cluster->unwatched) {
        if (access->region && access->mode & MEMORY_WRITE)
            shadow_define(warp, access);
        return;
    }
    uses_access(warp, op, access);
    if (is_local(access)) {
        if (note_of(warp->frame, op)->flags & (NOTE_BASE_SLOT | NOTE_BASE_FIXED) &&
            looks_for(warp, FINDING_OUT_OF_BOUNDS))
            stack_access(warp, op, access);
        return;
    }
    if (access->mode & MEMORY_WRITE || op->flags & OP_CALL)
        barriers_note_effect(warp, op, access->lanes);
    if (access->mode & MEMORY_OPAQUE || !looks_for(warp, FINDING_RACE))
        return;
    if (!access->region && access->mode & MEMORY_READ && warp->block->cluster->checks->flight_count &&
        copies_read(warp, op, access))
        return;
    if (!access->region || access->region->kind != REGION_CONSTANT)
        races_access(warp, op, access);
    if (access->region && launch_watch_of(warp)->extent)
        leave_footprint(warp, op, access);
}

static bool forgive(struct warp *warp, const struct op *op, unsigned lane, const struct fault *fault)
{
    struct launch_checks *watch = launch_watch_of(warp);
    if (!watch->checker->host.options->forgives || !watch->allowed || op->flags & OP_CALL ||
        (!warp->runner->speculation && watch->forgiven++ >= MOST_FORGIVEN))
        return false;
    suspect(warp, 1U << lane,
            (struct suspicion){.symptom = SYMPTOM_BAD_ACCESS,
                               .site = site_at(warp, warp->frame, op),
                               .address = fault->address,
                               .size = fault->size,
                               .access = fault->access,
                               .fault = fault->kind});
    return true;
}

static void enter(struct warp *warp, uint32_t lanes)
{
    shadow_enter(warp, lanes);
    taints_enter(warp, lanes);
}

static void leave_block(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (looks_for(warp, FINDING_BARRIER))
        barriers_exit(warp, op, lanes);
}

static void arrive(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier)
{
    if (looks_for(warp, FINDING_BARRIER))
        barriers_arrive(warp, op, lanes, barrier);
    order_arrive(warp, barrier);
}

static void pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole)
{
    order_pass(cluster, block, barrier, whole);
    if (block && barrier == 0)
        cluster->checks->blocks[block->rank].waiting.path.length = 0;
    if (whole && (!block || cluster->launch->blocks_per_cluster == 1)) {
        races_forget_reads(cluster->checks);
        cluster->checks->written_objects = 0;
    }
}

static void meet(struct warp *warp, const struct meeting *meeting)
{
    order_meet(warp, meeting->team);
    taints_meet(warp, meeting);
}

static void attach(struct cluster *cluster, struct cluster_checks *watch)
{
    const struct launch *launch = cluster->launch;
    cluster->checks = watch;
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++) {
        cluster->warps[i].checks = &watch->warps[i];
        watch->warps[i].block = &watch->blocks[i / launch->warps_per_block];
    }
}

static struct cluster_checks *watch_create(const struct launch *launch)
{
    struct cluster_checks *watch = NEW(struct cluster_checks);
    watch->blocks = NEW_ARRAY(struct block_watch, launch->blocks_per_cluster);
    watch->warps = NEW_ARRAY(struct warp_checks, launch->warps_per_cluster);
    return watch;
}

static void start(struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    if (!cluster->checks)
        attach(cluster, watch_create(launch));
    struct cluster_checks *watch = cluster->checks;
    cluster->unwatched = launch->repeats || launch->was_reordered ||
                         (launch->checks->samples && cluster->index >= THOROUGH_CLUSTERS &&
                          cluster->index < launch->cluster_count - THOROUGH_CLUSTERS);
    if (cluster->unwatched && watch->shared)
        return;
    order_start(cluster);
    copies_release(cluster);
    shadow_start(cluster);
    stamps_clear(&watch->stamps);
    races_forget_reads(watch);
    watch->written_objects = 0;
    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++)
        watch->blocks[rank].waiting.path.length = watch->blocks[rank].departed_count = 0;
    for (struct warp *warp = cluster->warps; warp < cluster->warps + launch->warps_per_cluster; warp++) {
        taints_clear(warp->checks);
        if (!cluster->unwatched) {
            taints_enter(warp, warp->alive);
            warp->followed_closely |= looks_for(warp, FINDING_NAN);
        }

        for (size_t i = 0; i < KEPT_EFFECTS; i++)
            warp->checks->effects[i].lanes = 0;
    }
}

static void clone_watch(struct cluster *to, const struct cluster *from)
{
    const struct launch *launch = to->launch;
    struct cluster_checks *watch = watch_create(launch), fresh = *watch;
    *watch = *from->checks;
    watch->blocks = memcpy(fresh.blocks, watch->blocks, launch->blocks_per_cluster * sizeof *watch->blocks);
    watch->warps = memcpy(fresh.warps, watch->warps, launch->warps_per_cluster * sizeof *watch->warps);
    attach(to, watch);
    order_clone(to, from);
    copies_clone(to, from);
    shadow_clone(to, from);
    stamps_copy(&watch->stamps, &from->checks->stamps);
    watch->reads = fresh.reads;
    VEC_EACH(access, from->checks->reads.accesses)
        VEC_PUSH(watch->reads.accesses, *access);
    VEC_RESERVE(watch->reads.offsets, from->checks->reads.offsets.count + 1);
    VEC_EACH(offset, from->checks->reads.offsets)
        watch->reads.offsets.items[watch->reads.offsets.count++] = *offset;
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++)
        taints_clone(&watch->warps[i], &from->checks->warps[i]);
}

static void log_release(struct access_log *log)
{
    VEC_FREE(log->accesses);
    VEC_FREE(log->offsets);
}

static void release(struct cluster *cluster)
{
    struct cluster_checks *watch = cluster->checks;
    order_release(cluster);
    copies_release(cluster);
    shadow_release(cluster);
    stamps_release(&watch->stamps);
    log_release(&watch->reads);
    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        taints_clear(&watch->warps[i]);
    free(watch->warps);
    free(watch->blocks);
    free(watch);
}

static bool settle(struct runner *runner, bool commits)
{
    runner_watch_of(runner)->unwrites = false;
    return races_settle(runner, commits);
}

static void hand_in_footprint(struct runner *runner)
{
    footprint *own = &runner_watch_of(runner)->touches;
    pthread_mutex_lock(&runner->launch->lock);
    VEC_EACH(touch, *own)
        VEC_PUSH(runner->launch->checks->touches, *touch);
    pthread_mutex_unlock(&runner->launch->lock);
    VEC_FREE(*own);
}

void check_take_footprint(struct launch *launch, footprint *result)
{
    hand_in_footprint(&launch->runner);
    if (launch->checks->hands_over)
        footprint_release(&launch->checks->touches);
    *result = launch->checks->touches;
    launch->checks->touches = (footprint){0};
}

// The launch's own runner is the last.
static void retire(struct runner *runner)
{
    struct launch_checks *watch = runner->launch->checks;
    hand_in_footprint(runner);
    log_release(&runner->checks->log);
    free(runner->checks);
    if (runner != &runner->launch->runner)
        return;
    stamps_release(&watch->stamps);
    flags_release(&watch->flags);
    footprint_release(&watch->touches);
    watch->checker->unheard.count = 0;
    free(watch);
}

void checker_watch(struct checker *checker, struct launch *launch, bool quiet, enum footprint_extent extent)
{
    static const struct observer observer = {.start = start,
                                             .clone = clone_watch,
                                             .release = release,
                                             .access = on_access,
                                             .skips_bad_access = forgive,
                                             .step = uses_step,
                                             .enter = enter,
                                             .transfer = taints_transfer,
                                             .leave = taints_leave,
                                             .exit = leave_block,
                                             .arrive = arrive,
                                             .pass = pass,
                                             .meet = meet,
                                             .stray = barriers_stray,
                                             .issue_copy = copies_issue,
                                             .advance_copies = copies_advance,
                                             .fence = order_fence,
                                             .signal = order_signal,
                                             .end_speculation = settle,
                                             .retire = retire};
    launch->observer = &observer;
    launch->checks = NEW(struct launch_checks);
    uint32_t too_late = ~checker->host.options->kinds & (CHECK_OF(FINDING_RACE) | CHECK_OF(FINDING_BARRIER));
    const struct check_options *options = checker->host.options;
    bool samples =
        options->samples && launch->cluster_count > LARGEST_UNSAMPLED_GRID && !(options->kinds & CHECK_OF(FINDING_NAN));
    *launch->checks = (struct launch_checks){checker, ++checker->launches,  quiet ? 0 : ~too_late, extent,
                                             samples, .hands_over = samples};
    const char *kernel = launch->config.kernel->info.function->name;
    launch->checks->trusts_flags = starts_with(kernel, "_ZN3cub") || starts_with(kernel, "_ZN6thrust");
}

void check_refresh(struct launch *launch)
{
    for (size_t i = 0; launch->checks && i < launch->resident.count; i++)
        for (uint32_t index = 0; index < launch->warps_per_cluster && !launch->resident.items[i]->unwatched; index++)
            warp_observe_each_op(&launch->resident.items[i]->warps[index], true); // Until it has no need.
}
