// The observer. It hands each of the engine's events to the checks that it concerns:
//
//   races.h, tensor_races.h       Races in shared, global and tensor memory.
//   order.h, flags.h, phases.h    What barriers, fences, flags and mbarriers order.
//   milestones.h                  When an asynchronous operation is over.
//   lifetimes.h                   Shared memory that is used while its block may not be running.
//   shadow.h, taints.h, uses.h    Values that were never written: in memory, in registers, and when they are used.
//   origins.h, flows.h            The same values on their way through asynchronous copies and matrix instructions.
//   accumulators.h                wgmma's registers, while it is in flight.
//   spare_addresses.h             sm_75's rule for the addresses of ldmatrix.
//   finite.h                      The operation that first makes a NaN or an infinity.
//   barriers.h                    Barriers that only some threads reach.
//   peers.h                       Memory that the launch's GPU has no access to.
//   stack.h                       Overruns of one local array into another.
//   dependents.h                  Which accesses a dependent launch could overlap with its primary's.
//   pools.h                       Accesses outside the regions of a pool, or against the program's permissions.
//   touches.h                     The launch's footprint, for races with other launches and with the host.
#include "check/peers.h"
#include "check/pools.h"
#include "check/spare_addresses.h"
#include "check/stack.h"
#include "check/state.h"
#include "check/steps.h"
#include "check/tensor_races.h"
#include "check/touches.h"
#include "check/uses.h"

enum {
    MOST_SKIPPED_ACCESSES = 1 << 20, // A loop that relies on a bad access may never end.
    LARGEST_UNSAMPLED_GRID = 64,
};

static void check_for_races(struct warp *warp, const struct op *op, const struct access *access)
{
    if (access->mode & MEMORY_MBARRIER) {
        if (phases_check_access(warp, op, access))
            races_access(warp, op, access);
        return;
    }
    if (access->mode & MEMORY_OPAQUE)
        return;

    if (!access->region || access->region->kind != REGION_CONSTANT)
        races_access(warp, op, access);
    touches_access(warp, op, access);
}

static void on_access(struct warp *warp, const struct op *op, const struct access *access)
{
    if (access->region && access->region->limits.cannot_write)
        peers_access(warp, op, access);

    struct good_lanes rest;
    if (UNLIKELY(warp->runner->launch->rules.map) && access->region) {
        access = pools_access(warp, op, access, &rest);
        if (!access)
            return;
    }

    // Other clusters may read what an unchecked one writes, and must not find it unwritten.
    if (warp->block->cluster->unwatched) {
        if (access->region && access->mode & MEMORY_WRITE)
            shadow_define(warp, access);
        return;
    }

    uses_access(warp, op, access);
    if (warp->checks->accumulators.is_followed)
        accumulators_access(warp, op, access);
    if (op->kind == OP_LOAD_MATRIX)
        check_spare_addresses(warp, op);

    if (access_is_local(access)) {
        bool has_base = op_info_of(warp->frame, op)->flags & (INFO_BASE_IN_SLOT | INFO_BASE_IN_FRAME);
        if (has_base && looks_for(warp, FINDING_OUT_OF_BOUNDS))
            stack_access(warp, op, access);
        return;
    }

    if (access->mode & MEMORY_WRITE || op_effects(op)->calls)
        barriers_note_effect(warp, op, access->lanes);
    if (looks_for(warp, FINDING_RACE))
        check_for_races(warp, op, access);
}

bool check_may_stem_from_skipped_read(struct thread thread, uint64_t address)
{
    const struct warp_checks *checks = thread.warp->checks;
    return checks && address < NULL_REACH && has_lane(checks->lanes_given_null, thread.lane);
}

static bool skips_bad_access(struct warp *warp, const struct op *op, unsigned lane, const struct fault *fault)
{
    struct launch_checks *checks = launch_checks_of(warp);
    if (!check_options_of(warp)->forgives || !checks->allowed_kinds || op_effects(op)->calls)
        return false;

    // A thread that has left out an atomic operation on its own stack may wait for the result there, and since nothing
    // else writes a stack, that loop would not be recognised as a wait.
    if (fault->kind == FAULT_WRONG_SPACE && fault->access == ACCESS_ATOMIC)
        return false;

    if (!warp->runner->speculation) {
        if (checks->skipped_accesses >= MOST_SKIPPED_ACCESSES)
            return false;
        checks->skipped_accesses++;
    }

    if (check_may_stem_from_skipped_read((struct thread){warp, lane}, fault->address))
        return true;
    if (warp->checks && fault->access != ACCESS_WRITE && fault->size >= sizeof(uint64_t))
        warp->checks->lanes_given_null |= lane_bit(lane);

    struct suspicion suspicion = {
        .symptom = SYMPTOM_BAD_ACCESS,
        .site = site_at(warp, warp->frame, op),
        .address = fault->address,
        .size = fault->size,
        .access = fault->access,
        .fault = fault->kind,
    };
    suspect(warp, lane_bit(lane), suspicion);
    return true;
}

static void on_enter(struct warp *warp, uint32_t lanes)
{
    shadow_enter(warp, lanes);
    taints_enter(warp, lanes);
}

static void on_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes)
{
    taints_transfer(warp, to, from, lanes);
    if (warp->checks->accumulators.is_followed)
        marks_transfer(warp, to, from, lanes);
}

static void on_leave(struct warp *warp, const struct warp_frame *frame)
{
    taints_leave(warp, frame);
    marks_leave(warp, frame);
}

static void on_exit_thread(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (looks_for(warp, FINDING_BARRIER))
        barriers_exit(warp, lanes);
    if (warp->checks->block->lifetime.visits.count && looks_for(warp, FINDING_RACE))
        lifetimes_exit(warp, lanes);
}

static void on_arrive(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier)
{
    if (looks_for(warp, FINDING_BARRIER))
        barriers_arrive(warp, op, lanes, barrier);
    order_arrive(warp, op, lanes, barrier);
}

static void on_pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole)
{
    bool all_wait = order_pass(cluster, block, barrier, whole);
    dependents_note_barrier(cluster, block);
    if (block)
        barriers_pass(block, barrier);

    if (all_wait && cluster->launch->blocks_per_cluster == 1)
        races_pass_barrier(&cluster->checks->races);
}

static void on_meet(struct warp *warp, const struct meeting *meeting)
{
    order_meet(warp, meeting);
    taints_meet(warp, meeting);
    accumulators_meet(warp, meeting);
}

static void on_stray(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t mask)
{
    if (looks_for(warp, FINDING_BARRIER))
        barriers_stray(warp, op, lanes, mask);
}

static void on_fence(struct warp *warp, const struct op *op, uint32_t lanes)
{
    order_fence(warp, op, lanes);

    struct sync_info sync = op_info_of(warp->frame, op)->sync;
    if (sync.releases && sync.scope == SCOPE_GPU)
        dependents_note_fence(warp);
}

static void on_use_mbarrier(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t key, enum mbarrier_use use)
{
    phases_use(warp, op, lanes, key, use);
    if (use == MBARRIER_PASSED)
        dependents_note_acquire(warp);
}

static bool on_end_speculation(struct runner *runner, bool commits)
{
    runner_checks_of(runner)->shadow.holds_back_unwritten = false;
    return races_end_speculation(runner, commits);
}

static const struct observer checking_observer = {
    .start = checks_start_cluster,
    .clone = checks_clone_cluster,
    .release = checks_release_cluster,
    .access = on_access,
    .skips_bad_access = skips_bad_access,
    .step = checked_step,
    .trace = flows_trace,
    .enter = on_enter,
    .transfer = on_transfer,
    .leave = on_leave,
    .exit = on_exit_thread,
    .arrive = on_arrive,
    .pass = on_pass,
    .meet = on_meet,
    .stray = on_stray,
    .fence = on_fence,
    .await_cluster = order_await_cluster,
    .use_mbarrier = on_use_mbarrier,
    .end_phase = phases_end,
    .in_warpgroup = order_in_warpgroup,
    .tensor_access = tensor_races_access,
    .control_dependents = dependents_control,
    .complete = milestones_complete,
    .await_queue = milestones_await,
    .end_speculation = on_end_speculation,
    .retire = checks_retire_runner,
};

// The checks for races and barriers must see a launch from its start, so they cannot be turned on later.
static uint32_t allowed_kinds(const struct check_options *options)
{
    uint32_t needed_from_start = CHECK_OF(FINDING_RACE) | CHECK_OF(FINDING_BARRIER);
    return ~needed_from_start | options->kinds;
}

void checker_observe(struct checker *checker, struct launch *launch, bool quiet, enum footprint_extent extent)
{
    const struct check_options *options = checker->host.options;
    bool is_large = launch->cluster_count > LARGEST_UNSAMPLED_GRID;
    bool samples = options->samples && is_large && !(options->kinds & CHECK_OF(FINDING_NAN));
    checker->launches++;
    sites_begin_launch(checker->sites);

    launch->observer = &checking_observer;
    launch->checks = NEW(struct launch_checks);
    *launch->checks = (struct launch_checks){
        .checker = checker,
        .serial = checker->launches,
        .allowed_kinds = quiet ? 0 : allowed_kinds(options),
        .samples = samples,
        .habits = habits_of(launch->config.kernel->info.function),
        .may_order_others = samples,
        .extent = extent,
    };
}

// A check that is now on may need to see each op. checked_step turns this off again in the warps where it does not.
void check_refresh(struct launch *launch)
{
    if (!launch->checks)
        return;

    VEC_EACH(cluster, launch->resident) {
        if ((*cluster)->unwatched)
            continue;
        for (uint32_t i = 0; i < launch->warps_per_cluster; i++)
            warp_observe_each_op(&(*cluster)->warps[i], true);
    }
}
