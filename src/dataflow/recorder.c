// Runs a launch again with the recorder as its observer.
#include "dataflow/recorder.h"

#include "engine/history.h"
#include "engine/rerun.h"

// A cell counts time from the start of its segment, in 32 bits.
#define LONGEST_SEGMENT UINT32_MAX

void recorder_begin_step(struct recorder *recorder, uint64_t time)
{
    const struct flow_segment *segment = recorder->segment;
    if (recorder->repeats)
        return;
    if (!segment || segment->bytes >= SEGMENT_BYTES || time - segment->start >= LONGEST_SEGMENT)
        recorder->segment = record_add_segment(recorder->record, time);
}

// Events

static void watch_cluster(struct recorder *recorder, struct cluster *cluster)
{
    bool is_recorded = cluster->index == recorder->record->cluster;
    cluster->unwatched = !is_recorded;
    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        cluster->warps[i].followed_closely = is_recorded;

    if (is_recorded)
        recorder->has_started = true;
}

static void on_start(struct cluster *cluster)
{
    watch_cluster(cluster->launch->control->context, cluster);
}

// Another cluster runs only while the recorded one waits, and may then overwrite what that has written.
static void note_foreign_write(struct recorder *recorder, const struct warp *warp, const struct access *access)
{
    uint64_t time = warp_time(warp);
    if (recorder->step.time != time || !recorder->segment)
        recorder_begin_step(recorder, time);

    uint64_t addresses[WARP_SIZE];
    EACH_LANE(lane, access->lanes)
        addresses[lane] = access->start + access_offset(access, lane);

    recorder->step = (struct write){
        .time = time,
        .addresses = segment_pack(recorder->segment, addresses, access->lanes),
        .lanes = access->lanes,
        .kind = WRITE_FOREIGN,
        .size = (uint8_t)access->size,
    };
    recorder_add_scattered(recorder, &recorder->step);
}

// steps.c works out what a plain access writes from its operands.
static void on_access(struct warp *warp, const struct op *op, const struct access *access)
{
    struct recorder *recorder = recorder_of(warp);
    if (!(access->mode & MEMORY_WRITE) || !recorder->has_started || recorder->has_finished)
        return;

    if (warp->block->cluster->unwatched) {
        if (access->region)
            note_foreign_write(recorder, warp, access);
        return;
    }
    if (op_effects(op)->is_plain_access)
        return;

    EACH_LANE(lane, access->lanes) {
        uint64_t start = cell_address(access->start + access_offset(access, lane), warp->block->rank);
        recorder_note_span(recorder, (struct pending_span){start, access->size, space_of_address(start), lane});
    }
}

// clang-format off
static void ignore_clone(struct cluster *to, const struct cluster *from) {}
static void ignore_cluster(struct cluster *cluster) {}
static void ignore_frame(struct warp *warp, const struct warp_frame *frame) {}
static void ignore_op(struct warp *warp, const struct op *op, uint32_t lanes) {}
static void ignore_op_with(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t detail) {}
static void ignore_lanes(struct warp *warp, uint32_t lanes) {}
static void ignore_mbarrier(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t key,
                            enum mbarrier_use use) {}
static void ignore_phase(struct cluster *cluster, uint32_t key) {}
static void ignore_wait(struct warp *warp, bool waits) {}
static void ignore_columns(struct warp *warp, const struct op *op, const struct tensor_access *access) {}
static void ignore_completion(struct warp *warp, const struct async_operation *operation, uint32_t lanes,
                              enum async_end end) {}
static void ignore_queue(struct warp *warp, uint32_t lanes, enum async_queue queue, uint32_t bound, bool only_reads) {}
static void ignore_runner(struct runner *runner) {}
// clang-format on

static bool skip_no_access(struct warp *warp, const struct op *op, unsigned lane, const struct fault *fault)
{
    return false;
}

static bool leave_commit_alone(struct runner *runner, bool commits)
{
    return commits;
}

static const struct observer recording_observer = {
    .start = on_start,
    .clone = ignore_clone,
    .release = ignore_cluster,
    .access = on_access,
    .skips_bad_access = skip_no_access,
    .step = record_step,
    .trace = layout_tracer,
    .enter = record_enter,
    .transfer = record_transfer,
    .leave = ignore_frame,
    .exit = ignore_op,
    .arrive = ignore_op_with,
    .pass = record_pass,
    .meet = record_meeting,
    .stray = ignore_op_with,
    .fence = ignore_op,
    .await_cluster = ignore_lanes,
    .use_mbarrier = ignore_mbarrier,
    .end_phase = ignore_phase,
    .in_warpgroup = ignore_wait,
    .tensor_access = ignore_columns,
    .control_dependents = ignore_wait,
    .complete = ignore_completion,
    .await_queue = ignore_queue,
    .end_speculation = leave_commit_alone,
    .retire = ignore_runner,
};

// Running

static bool never_stop(void *context, struct thread thread)
{
    return false;
}

// Blocks that come before one with a followed thread are shared among the host's threads, and the rest run in order,
// as the recorder needs. A thread that does not exist gives that, and is never asked about.
static void run_until(struct recorder *recorder, struct launch *scratch, uint64_t until)
{
    struct launch_control control = {
        .context = recorder,
        .on_follow = never_stop,
        .followed_block = recorder->record->first_block,
        .followed_thread = {scratch->warps_per_block * WARP_SIZE},
        .until = MAX(until, scratch->time),
        .interrupt = recorder->record->interrupt,
        .attention = &recorder->must_stop,
    };
    struct launch_stop stop;
    launch_replay(scratch, &control, &stop);
}

static void run_observed(struct recorder *recorder, struct launch *scratch)
{
    scratch->observer = &recording_observer;
    VEC_EACH(cluster, scratch->resident)
        watch_cluster(recorder, *cluster);

    recorder->chains = NEW_ARRAY(struct warp_chains, scratch->warps_per_cluster);
    run_until(recorder, scratch, recorder->until);

    for (uint32_t i = 0; i < scratch->warps_per_cluster; i++)
        VEC_FREE(recorder->chains[i].of_frame);
    free(recorder->chains);
    VEC_FREE(recorder->spans);
    VEC_FREE(recorder->tallies);
    layout_draft_release(&recorder->draft);
}

// Gives null if it has not started or has finished.
static const struct cluster *find_resident(const struct launch *launch, uint64_t index)
{
    VEC_EACH(cluster, launch->resident)
        if ((*cluster)->index == index)
            return *cluster;
    return NULL;
}

static void record_from_start(struct launch *scratch, void *context)
{
    struct recorder *recorder = context;
    struct dataflow *record = recorder->record;
    const struct cluster *resident = find_resident(scratch, record->cluster);
    bool had_finished = !resident && record->cluster < scratch->next_cluster;
    record->starts_late = had_finished || (resident && resident->steps);

    if (had_finished) {
        record->end = TIME_UNKNOWN;
        return;
    }

    run_observed(recorder, scratch);
    record->end = recorder->has_finished ? TIME_UNKNOWN : scratch->time;
    if (recorder->segment)
        recorder->segment->end = scratch->time;
}

static void record_interval(struct launch *scratch, void *context)
{
    struct recorder *recorder = context;
    struct flow_segment *segment = recorder->segment;
    run_until(recorder, scratch, segment->start);
    if (scratch->time != segment->start)
        return;

    run_observed(recorder, scratch);
    segment->is_loaded = recorder->has_finished || scratch->time == segment->end;
}

static struct error *outcome_of(const struct recorder *recorder)
{
    if (recorder->record->interrupt && *recorder->record->interrupt)
        return error_new("Interrupted.");
    if (recorder->has_too_many_chains)
        return error_new("The block makes more than %d different chains of calls, so its values cannot be followed.",
                         MOST_CALL_CHAINS);
    return NULL;
}

struct error *recorder_run(struct dataflow *record, uint64_t until)
{
    struct recorder recorder = {.record = record, .until = until};
    uint64_t start = launch_time_before_cluster(record->launch, record->cluster);
    launch_rerun(record->launch, MIN(start, until), record_from_start, &recorder);
    return outcome_of(&recorder);
}

struct error *recorder_repeat(struct dataflow *record, struct flow_segment *segment)
{
    if (!record->launch->history.checkpoints.count)
        return NULL;

    struct recorder recorder = {.record = record, .until = segment->end, .segment = segment, .repeats = true};
    launch_rerun(record->launch, segment->start, record_interval, &recorder);
    return outcome_of(&recorder);
}
