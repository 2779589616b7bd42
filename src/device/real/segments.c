#include "device/real/segments.h"

#include "base/assert.h"
#include "device/real/commands.h"
#include "device/real/scout_loading.h"
#include "device/real/scouting.h"
#include "device/real/state.h"
#include "device/real/view.h"
#include "engine/handover.h"
#include "engine/history.h"
#include "engine/launch.h"
#include "engine/stop.h"

// Replayed segments are this far apart in time, so that no time in one is mistaken for a time in another.
#define TIME_BETWEEN_SEGMENTS (UINT64_C(1) << 36)

// Keeping snapshots

void segments_start_next(struct real_gpu *real)
{
    const struct launch *launch = real->hold.launch;
    real->hold.segments.current = (struct segment){.block = launch_next_block(launch), .time = launch_time(launch)};
}

void segments_begin(struct real_gpu *real)
{
    struct segment_state *segments = &real->hold.segments;
    if (segments->keeps_snapshots || segments->obstacle || !real_options(real)->debugging)
        return;

    segments_start_next(real);
    segments->keeps_snapshots = true;
    segments->first_block = segments->current.block;
}

const struct region_copy *segments_find_snapshot(const struct real_gpu *real, const struct region *region)
{
    VEC_EACH(snapshot, real->hold.segments.snapshots)
        if (snapshot->region == region)
            return snapshot;
    return NULL;
}

void segments_drop_snapshots(struct real_gpu *real)
{
    struct segment_state *segments = &real->hold.segments;
    VEC_EACH(snapshot, segments->snapshots)
        scratch_return(real, &snapshot->scratch);
    VEC_FREE(segments->snapshots);
    segments->keeps_snapshots = false;
}

static bool take_snapshot(struct real_gpu *real, struct region_copy *snapshot)
{
    const struct region *region = snapshot->region;
    if (!scratch_take(real, region->size, &snapshot->scratch))
        return false;
    return gpu_start_copy(real, snapshot->scratch.address, region->start, region->size) == SUCCESS &&
           gpu_wait(real) == SUCCESS;
}

void segments_snapshot(struct real_gpu *real, const struct region *region)
{
    struct segment_state *segments = &real->hold.segments;
    if (!segments->keeps_snapshots || real->hold.plan != PLAN_SCOUTED || segments_find_snapshot(real, region))
        return;

    struct region_copy snapshot = {.region = region};
    if (take_snapshot(real, &snapshot)) {
        VEC_PUSH(segments->snapshots, snapshot);
        return;
    }

    // The other snapshots are of no use without this one.
    scratch_return(real, &snapshot.scratch);
    segments_drop_snapshots(real);
    segments->obstacle = "there was no room for a snapshot of the memory that the launch writes";
}

// Undoes the blocks from the replayed segment on, by giving the program the memory that the scout's copies hold.
static void make_replay_real(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    VEC_EACH(copy, hold->copies) {
        const struct region *region = copy->region;
        if (segments_find_snapshot(real, region))
            gpu_require(real, gpu_start_copy(real, region->start, scouting_copy_start(copy), region->size));
    }
    gpu_require(real, gpu_wait(real));

    hold->gpu_blocks = MIN(hold->gpu_blocks, hold->segments.current.block);
    launch_stop_repeating(hold->work->launch);
}

void segments_forget(struct real_gpu *real)
{
    if (real->hold.segments.is_replaying)
        make_replay_real(real);
    real->hold.segments.is_replaying = false;
    segments_drop_snapshots(real);
}

// Moving between segments

// The GPU's memory is left as it was at the start of the latest segment.
static void leave_latest(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    struct segment_state *segments = &hold->segments;
    segments->latest_end = MAX(hold->batch_end, launch_next_block(hold->launch));
    launch_rewind(hold->work->launch, segments->current.time);
    views_write_back(real);

    segments->latest = segments->current;
    segments->is_replaying = true;
}

// The segment's memory must be ready: on the GPU for the latest, and in the scout's copies for any other.
static void enter_segment(struct real_gpu *real, struct segment segment)
{
    struct held_launch *hold = &real->hold;
    struct segment_state *segments = &hold->segments;
    ASSERT(segment.block <= segments->latest.block);
    segments->current = segment;
    segments->is_replaying = segment.block < segments->latest.block;
    segments->is_stale = false;

    hold->expects_stop = false;
    hold->takeover_block = SCOUT_NO_BLOCK;
    hold->batch_end = segments->is_replaying ? segment.block + 1 : segments->latest_end;
    views_invalidate(real);
    launch_jump_to(hold->work->launch, segment.block, segment.time, segments->is_replaying);
}

void segments_return_to_latest(struct real_gpu *real)
{
    if (real->hold.segments.is_replaying)
        enter_segment(real, real->hold.segments.latest);
}

struct error *segments_rerun(struct real_gpu *real, struct scout_pass *pass)
{
    struct segment_state *segments = &real->hold.segments;
    pass->first = segments->first_block;
    pass->is_rerun = true;
    segments->is_stale = segments->is_replaying;

    TRY(scout_load(real, pass));
    TRY(scouting_rerun(real, pass));
    return pass->was_abandoned ? error_new("they do not end when they are run again") : NULL;
}

// Leaves the memory as it was before this block in the scout's copies.
static struct error *rebuild_memory_before(struct real_gpu *real, uint64_t block)
{
    const struct segment_state *segments = &real->hold.segments;
    if (!segments->keeps_snapshots)
        return error_new("%s", segments->obstacle);

    // No hits are wanted, so any scout will do, and the last one is compiled already.
    const struct scout_variant *last = &real->hold.record->loaded.variant;
    struct scout_pass pass = {.end = block,
                              .hits_from = SCOUT_NO_BLOCK,
                              .has_watches = last->has_watches,
                              .ignores_breakpoints = last->ignores_breakpoints};
    return segments_rerun(real, &pass);
}

static struct error *go_to_segment(struct real_gpu *real, struct segment segment)
{
    struct segment_state *segments = &real->hold.segments;
    if (!segments->is_replaying)
        leave_latest(real);
    if (segment.block >= segments->latest.block) {
        enter_segment(real, segments->latest);
        return NULL;
    }

    struct error *error = rebuild_memory_before(real, segment.block);
    enter_segment(real, error ? segments->latest : segment);
    return error;
}

struct error *segments_go_to_block(struct real_gpu *real, uint64_t block)
{
    struct segment_state *segments = &real->hold.segments;
    segments->last_time = MAX(segments->last_time, launch_time(real->hold.launch)) + TIME_BETWEEN_SEGMENTS;
    return go_to_segment(real, (struct segment){.block = block, .time = segments->last_time});
}

// The hooks for device/gpu_replay.h

// Gives null unless there is a stopped launch that has begun to run.
static struct real_gpu *find_holder(const struct device *device)
{
    const struct work *work = device->queue.current;
    if (!work || !work->launch)
        return NULL;

    struct real_gpu *real = real_gpu_of(work->process);
    return real->hold.launch == work->launch ? real : NULL;
}

static struct gpu_replay_status replay_status(const struct device *device)
{
    const struct real_gpu *real = find_holder(device);
    if (!real)
        return (struct gpu_replay_status){0};

    // Earlier blocks join up with the engine's history only if that still reaches back to the start of its segment.
    const struct held_launch *hold = &real->hold;
    const struct segment_state *segments = &hold->segments;
    bool can_replay = segments->keeps_snapshots && hold->plan == PLAN_SCOUTED &&
                      launch_history_start(hold->launch) == segments->current.time;
    return (struct gpu_replay_status){.first_block = can_replay ? segments->first_block : segments->current.block,
                                      .segment = segments->current,
                                      .may_differ = hold->record->survey.may_wait,
                                      .obstacle = segments->obstacle};
}

// The kernel's own breakpoint instructions are passed over.
static enum launch_outcome run_without_stops(struct launch *launch, uint64_t end, const atomic_bool *interrupt)
{
    struct launch_control control = {.until = TIME_UNKNOWN, .interrupt = interrupt};
    for (;;) {
        struct launch_stop stop;
        launch_run_below(launch, end, &control, &stop);
        if (stop.outcome != LAUNCH_FAULTED || stop.fault.kind != FAULT_BREAKPOINT)
            return stop.outcome;
        launch_pass_breakpoint(launch);
    }
}

static struct error *replay_blocks(struct device *device, uint64_t first, uint64_t end, const atomic_bool *interrupt)
{
    struct real_gpu *real = find_holder(device);
    ASSERT(real);
    TRY(segments_go_to_block(real, first));
    real->hold.batch_end = MAX(real->hold.batch_end, end);

    enum launch_outcome outcome = run_without_stops(real->hold.work->launch, end, interrupt);
    if (outcome == LAUNCH_FINISHED)
        return NULL;

    segments_return_to_latest(real);
    if (outcome == LAUNCH_PAUSED)
        return error_new("that was interrupted");
    return error_new("they do not end on the CPU as they did");
}

static struct error *replay_return_to(struct device *device, struct segment segment)
{
    struct real_gpu *real = find_holder(device);
    if (!real)
        return NULL;

    const struct segment_state *segments = &real->hold.segments;
    if (segments->current.time == segment.time && !segments->is_stale)
        return NULL;
    if (!segments->is_replaying && segment.block < replay_status(device).first_block)
        return error_new("history has started again since");
    return go_to_segment(real, segment);
}

static struct error *replay_find_last_stop(struct device *device, bool at_breakpoints, bool at_watches, uint64_t *end)
{
    struct real_gpu *real = find_holder(device);
    ASSERT(real);
    struct scout_pass pass = {.end = real->hold.segments.current.block, .ignores_breakpoints = !at_breakpoints};

    device_refresh_stops(device);
    if (at_watches)
        TRY(scouting_add_watches(real, &pass));
    TRY(segments_rerun(real, &pass));

    *end = pass.hits_end;
    return NULL;
}

static void replay_forget(struct device *device)
{
    struct real_gpu *real = find_holder(device);
    if (real)
        segments_forget(real);
}

const struct gpu_replay_hooks segments_gpu_replay = {
    .status = replay_status,
    .blocks = replay_blocks,
    .return_to = replay_return_to,
    .find_last_stop = replay_find_last_stop,
    .forget = replay_forget,
};
