#include "device/real/handover.h"

#include "base/assert.h"
#include "base/clock.h"
#include "device/real/commands.h"
#include "device/real/discovery.h"
#include "device/real/notices.h"
#include "device/real/plan.h"
#include "device/real/scout_loading.h"
#include "device/real/scouting.h"
#include "device/real/state.h"
#include "device/real/takeover.h"
#include "device/real/verify.h"
#include "device/real/view.h"
#include "device/real/waiting.h"
#include "engine/handover.h"

enum { LARGEST_SCOUTED_BATCH = 1 << 20, CPU_BATCH_GROWTH = 4 };
static const double QUICK_BATCH_SECONDS = 1;
static const double PROGRESS_SECONDS = 5;

// Running blocks on the GPU

// What the engine has printed must come out before what the GPU prints, and the other way round.
static void flush_output(struct real_gpu *real)
{
    struct text *output = &real->process->output;
    bool may_print = real->hold.record->survey.externals.count > 0;
    if (may_print)
        command_tap(real, TAP_COMMAND_PRINT, output->bytes, output->length);
    output->length = 0;
}

// Runs the pass's blocks for real.
static struct error *run_on_gpu(struct real_gpu *real, struct scout_pass *pass)
{
    struct held_launch *hold = &real->hold;
    bool runs_to_end = pass->end == launch_block_count(hold->launch) && !hold->work->stops_at_end;

    // Where nothing depends on timing, the program's own code can be trusted to do as its scout did.
    if (pass->first == 0 && runs_to_end && !hold->record->survey.may_wait) {
        scouting_end(real);
        plan_launch_natively(real, TAP_COMMAND_LAUNCH);
        return NULL;
    }

    // A later block may stop, or the launch at its end, and the user may then want to go back to these.
    if (!runs_to_end) {
        VEC_EACH(copy, hold->copies)
            segments_snapshot(real, copy->region);
    }

    uint64_t missed = SCOUT_NO_BLOCK;
    flush_output(real);
    TRY(scouting_commit(real, pass, &missed));
    flush_output(real);
    if (missed != SCOUT_NO_BLOCK)
        notice_mismatch(real, missed,
                        "should have stopped, but has run on the GPU: it did otherwise than in the dry run");

    hold->gpu_blocks += pass->end - pass->first;
    launch_skip_to(hold->work->launch, pass->end);
    segments_start_next(real);
    views_invalidate(real);
    return NULL;
}

// Choosing the engine's next batch

// Gives a number that grows with whatever can explain the scout's choice of a block, whether or not that led to a stop:
// a hit, a finding, or an access to memory that the scout did not know of.
static uint64_t count_activity(const struct real_gpu *real)
{
    const struct device *device = real->process->device;
    uint64_t total = summarize_stops(device).hits + real->hold.discovered.count + device->findings.suppressed_count;
    VEC_EACH(finding, device->findings.shown)
        total += (*finding)->count;
    return total;
}

static void explain_batch(struct real_gpu *real, const struct scout_pass *pass)
{
    const struct kernel_record *record = real->hold.record;
    if (record->scout.has_vague_test)
        notice_vague_condition(real);
    if (pass->was_abandoned && !scout_pass_is_interrupted(pass))
        notice_slow_search(real);
    if (record->survey.approximates && real_options(real)->debugging)
        notice_approximate_arithmetic(real);
}

// The batch starts at the pass's end. `was_chosen` says that the scout has found a hit in its first block.
static void give_batch_after(struct real_gpu *real, const struct scout_pass *pass, bool was_chosen)
{
    struct held_launch *hold = &real->hold;
    uint64_t resumptions = summarize_stops(real->process->device).resumptions;

    // Where many blocks in a row meet a test and go on, scouting for each would be slow. So the batches double for as
    // long as the GPU gets no block in between and the user sees no stop.
    bool follows_last_batch =
        hold->batch_size && pass->first == pass->end && resumptions == hold->resumptions_before_batch;
    if (follows_last_batch)
        hold->batch_size = MIN(2 * hold->batch_size, LARGEST_SCOUTED_BATCH);
    else
        hold->batch_size = 1;
    hold->batch_end = pass->end + hold->batch_size;

    bool choice_is_exact = !pass->was_abandoned && !pass->has_watches && !hold->record->scout.has_vague_test;
    hold->expects_stop = was_chosen && choice_is_exact;
    hold->resumptions_before_batch = resumptions;
    hold->activity_before_batch = count_activity(real);
    explain_batch(real, pass);
}

// The pass runs from the next block to `end`, or only to the block of the thread that is being stepped.
static struct scout_pass pass_up_to(const struct real_gpu *real, const struct launch_control *control, uint64_t end)
{
    struct scout_pass pass = {.first = launch_next_block(real->hold.launch), .end = end};
    uint64_t followed = launch_block_number(real->hold.launch, control->followed_block);
    if (control->on_follow && followed >= pass.first)
        pass.end = MIN(followed, end);
    return pass;
}

// This is steps 1 to 3 of the loop in handover.h.
static struct error *scout_ahead(struct real_gpu *real, const struct launch_control *control)
{
    struct held_launch *hold = &real->hold;
    uint64_t count = launch_block_count(hold->launch);
    struct scout_pass pass = pass_up_to(real, control, count);
    uint64_t limit = pass.end;

    // Without a debugger, an interrupt only asks how far the launch has come.
    if (real_options(real)->debugging)
        pass.interrupt = control->interrupt;

    if (pass.first < limit) {
        if (control->on_access)
            TRY(scouting_add_watches(real, &pass));
        views_write_back(real);
        segments_begin(real);

        TRY(scout_load(real, &pass));
        if (!scout_is_loaded(hold->record))
            return NULL; // The user is to hear a notice first. The next call starts again from here.
        TRY(scouting_search(real, &pass));
    }

    if (pass.first < pass.end)
        TRY(run_on_gpu(real, &pass));

    if (pass.first < limit)
        hold->takeover_block = pass.end;

    // During a step, the debugger keeps the hits of other threads for later, so no stop is expected from them.
    if (pass.end < count)
        give_batch_after(real, &pass, pass.end < limit && !control->on_follow);
    return NULL;
}

// Goes from a replayed segment to the next block that may stop, or else to the latest segment.
static struct error *replay_ahead(struct real_gpu *real, const struct launch_control *control)
{
    struct held_launch *hold = &real->hold;
    uint64_t latest_block = hold->segments.latest.block;
    struct scout_pass pass = pass_up_to(real, control, latest_block);

    if (pass.first < pass.end) {
        struct scout_pass search = pass;
        search.hits_from = pass.first;
        if (control->on_access)
            TRY(scouting_add_watches(real, &search));
        TRY(segments_rerun(real, &search));
        pass.end = MIN(pass.end, search.hits_first);
    }

    TRY(segments_go_to_block(real, pass.end));
    if (hold->segments.is_replaying) {
        give_batch_after(real, &pass, false);
        hold->batch_end = MIN(hold->batch_end, latest_block);
    }
    return NULL;
}

// A launch that is all on the CPU still runs in batches, between which the user hears how far it has come.
static void give_cpu_batch(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    double now = seconds_now();
    if (now - hold->progress_told_at > PROGRESS_SECONDS) {
        notice_progress(real);
        hold->progress_told_at = now;
    }

    if (now - hold->batch_began_at < QUICK_BATCH_SECONDS)
        hold->batch_size *= CPU_BATCH_GROWTH;
    hold->batch_began_at = now;

    // The blocks of a cooperative launch must all be under way at once.
    if (launch_describe(hold->launch)->cooperative)
        hold->batch_end = launch_block_count(hold->launch);
    else
        hold->batch_end = launch_next_block(hold->launch) + hold->batch_size;
}

static void give_up_scouting(struct real_gpu *real, const char *reason)
{
    if (real->hold.is_broken) {
        notice_cannot_go_on(real, reason);
        plan_rest_on_gpu(real);
        return;
    }

    struct device_statistics *statistics = &real->process->device->statistics;
    notice_runs_on_cpu(real, "%s", reason);
    plan_rest_on_cpu(real);
    statistics->scouted_launches--;
    statistics->emulated_launches++;
}

static void give_up_replaying(struct real_gpu *real, const char *reason)
{
    segments_return_to_latest(real);
    notice_add(real, "The blocks that the GPU has run are passed over, with any stops in them, because %s.", reason);
}

static void choose_next_batch(struct real_gpu *real, const struct launch_control *control)
{
    struct error *error = NULL;
    if (real->hold.plan == PLAN_ON_CPU) {
        give_cpu_batch(real);
    } else if (real->hold.segments.is_replaying) {
        error = replay_ahead(real, control);
        if (error)
            give_up_replaying(real, error->message);
    } else {
        error = scout_ahead(real, control);
        if (error)
            give_up_scouting(real, error->message);
    }
    error_free(error);
}

// A run to a given time goes over blocks that the engine has run before, and so it needs no batches.
static bool needs_next_batch(const struct held_launch *hold, const struct launch_control *control)
{
    uint64_t next = launch_next_block(hold->launch);
    bool batch_is_over = launch_is_between_blocks(hold->launch) && next >= hold->batch_end;
    return batch_is_over && next < launch_block_count(hold->launch) && control->until == TIME_UNKNOWN;
}

// Running a batch on the engine

// The user is told, once for each launch, if nothing came of a block that the scout chose.
static void end_batch(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    if (hold->expects_stop && !hold->told_of_mismatch) {
        uint64_t first = hold->batch_end - MIN(hold->batch_size, hold->batch_end);
        notice_mismatch(real, first, "was chosen on the GPU, but did not stop on the CPU");
        hold->told_of_mismatch = true;
    }
    hold->expects_stop = false;
}

static void end_grid(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    struct device_statistics *statistics = &real->process->device->statistics;
    if (real_options(real)->verifies && hold->plan == PLAN_ON_CPU)
        verify_launch(real);

    // The scheduler is about to count the launch and all its blocks as the engine's, so the GPU's share is taken off.
    uint64_t share = hold->gpu_blocks * launch_cluster_size(hold->launch);
    statistics->blocks -= share;
    statistics->gpu_blocks += share;
    if (hold->gpu_blocks != launch_block_count(hold->launch))
        return;

    statistics->launches--;
    statistics->gpu_launches++;
    if (hold->record->survey.uses_heap)
        plan_module_record(real)->used_gpu_heap = true;
}

// Gives whether the stop is one for the scheduler, which the end of a batch is not unless the grid ends there too.
static bool run_batch(struct real_gpu *real, const struct launch_control *control, struct launch_stop *stop)
{
    struct held_launch *hold = &real->hold;
    struct launch *launch = hold->work->launch;
    uint64_t count = launch_block_count(launch);

    launch_run_below(launch, control->until == TIME_UNKNOWN ? hold->batch_end : UINT64_MAX, control, stop);
    hold->batch_end = MAX(hold->batch_end, launch_next_block(launch));
    if (stop->outcome != LAUNCH_FINISHED || count_activity(real) != hold->activity_before_batch)
        hold->expects_stop = false;
    if (stop->outcome == LAUNCH_WAITING)
        return waiting_note(real, stop);

    hold->waiting_since = 0;
    if (stop->outcome == LAUNCH_FAULTED)
        return !takeover_after_fault(real, &stop->fault);
    if (stop->outcome != LAUNCH_FINISHED)
        return true;

    end_batch(real);
    if (launch_next_block(launch) < count)
        return false;
    if (!hold->work->is_counted)
        end_grid(real);
    return true;
}

// The backend's hooks

// A grid that a kernel has launched runs on the engine, as its parent did.
static void begin_grid(struct real_gpu *real, struct work *work)
{
    struct held_launch *hold = &real->hold;
    bool is_child = hold->work != NULL;
    hold->work = work;
    hold->launch = work->launch;
    hold->record =
        records_of_kernel(&real->records, work->request.launch.kernel, launch_describe(work->launch)->kernel);

    hold->plan = is_child ? PLAN_ON_CPU : PLAN_UNDECIDED;
    hold->gpu_blocks = 0;
    hold->takeover_block = is_child ? SCOUT_NO_BLOCK : 0;
    hold->batch_end = 0;
    hold->batch_size = is_child ? FIRST_CPU_BATCH : 0;
    hold->batch_began_at = seconds_now();
    hold->progress_told_at = hold->batch_began_at;

    hold->segments = (struct segment_state){0};
    segments_begin(real);
}

bool handover_run(struct work *work, const struct launch_control *control, struct launch_stop *stop)
{
    struct real_gpu *real = real_gpu_of(work->process);
    real->recorder.waits.interrupt = control->interrupt;
    if (real->hold.launch != work->launch)
        begin_grid(real, work);
    ASSERT(real->hold.work == work);
    if (real->hold.plan == PLAN_UNDECIDED)
        plan_launch(real, control);

    // A notice is heard before any more blocks run, since they may take long.
    while (!work->process->device->pending_event.is_raised) {
        if (needs_next_batch(&real->hold, control))
            choose_next_batch(real, control);
        else if (run_batch(real, control, stop))
            return true;
    }
    return false;
}

void handover_end_launch(struct work *work)
{
    struct real_gpu *real = real_gpu_of(work->process);
    struct held_launch *hold = &real->hold;

    // A held launch has no waiter only if the program has gone.
    if (!work->waiter)
        real->client = NULL;

    // The views of a replayed segment show copies, and must not reach the program's memory.
    segments_drop_snapshots(real);
    if (!hold->segments.is_replaying)
        views_write_back(real);
    hold->segments.is_replaying = false;

    // The launch may have ended before its first turn.
    AUTO_ARENA struct arena arena = {0};
    bool is_recorded = work->process->timeline && hold->launch;
    struct rerun_caveats caveats = is_recorded ? caveats_of_grid(real, &arena) : (struct rerun_caveats){0};

    views_close(real);
    discovery_forget(real);
    scouting_end(real);
    if (is_recorded)
        recorder_end_grid(real, caveats);

    free(hold->obstacle);
    hold->obstacle = NULL;
    hold->launch = NULL;
}

void handover_count_unfinished(const struct real_gpu *real, struct device_statistics *statistics)
{
    const struct held_launch *hold = &real->hold;
    if (!hold->launch)
        return;

    uint64_t reached = hold->segments.is_replaying ? hold->segments.latest_end : launch_next_block(hold->launch);
    uint32_t size = launch_cluster_size(hold->launch);
    statistics->launches++;
    statistics->gpu_blocks += hold->gpu_blocks * size;
    statistics->blocks += (reached - hold->gpu_blocks) * size;
}
