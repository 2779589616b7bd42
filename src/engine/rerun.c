// Takes global memory back to a checkpoint, and lends a scratch launch the checkpoint's clusters.
#include "engine/rerun.h"

#include "base/assert.h"
#include "engine/history.h"
#include "engine/launch_state.h"
#include "engine/scratch.h"

struct rerun {
    const struct launch *original;
    const struct checkpoint *from;
    rerun_fn *run;
    void *context;
};

// The clones keep their frozen warps, since those are part of the schedule.
static void take_checkpoint_state(struct launch *scratch, const struct checkpoint *from)
{
    scratch->time = from->time;
    scratch->next_cluster = from->next_cluster;
    scratch->stalled_turns = from->stalled_turns;

    VEC_EACH(cluster, from->resident) {
        struct cluster *clone = cluster_clone(scratch, *cluster);
        clone->checks = NULL;
        for (uint32_t i = 0; i < scratch->warps_per_cluster; i++) {
            clone->warps[i].checks = NULL;
            clone->warps[i].followed_closely = false;
        }
        VEC_PUSH(scratch->resident, clone);
    }
    launch_adopt_warps(scratch);
}

static void run_from_checkpoint(struct launch *scratch, void *context)
{
    const struct rerun *rerun = context;
    take_checkpoint_state(scratch, rerun->from);
    scratch->written_regions = rerun->original->written_regions;
    scratch->outputs_done = UINT64_MAX;

    // Its one checkpoint is only there to undo its writes.
    scratch->history.next_time = TIME_UNKNOWN;
    rerun->run(scratch, rerun->context);

    scratch->observer = NULL;
    launch_drop_resident(scratch);
    VEC_FREE(scratch->resident);
    cluster_destroy(scratch->runner.spare);
    scratch->runner.spare = NULL;
}

void launch_rerun(struct launch *launch, uint64_t time, rerun_fn *run, void *context)
{
    const struct history *history = &launch->history;
    ASSERT(history->checkpoints.count > 0);

    size_t index = history->checkpoints.count - 1;
    while (index > 0 && history->checkpoints.items[index]->time > time)
        index--;
    struct rerun rerun = {launch, history->checkpoints.items[index], run, context};

    if (rerun.from->heap_event_count != launch->heap_events.count) {
        uint64_t now = launch->time;
        launch_rewind(launch, rerun.from->time);
        scratch_launch_run_and_undo(launch, run_from_checkpoint, &rerun);
        launch_travel(launch, now);
        return;
    }

    struct checkpoint *present = NEW(struct checkpoint);
    history_peek_back(history, index, present);
    scratch_launch_run_and_undo(launch, run_from_checkpoint, &rerun);
    checkpoint_restore_pages(present);
    checkpoint_destroy(present);
}

uint64_t launch_time_before_cluster(const struct launch *launch, uint64_t cluster)
{
    const struct history *history = &launch->history;
    ASSERT(history->checkpoints.count > 0);

    size_t index = history->checkpoints.count - 1;
    while (index > 0 && history->checkpoints.items[index]->next_cluster > cluster)
        index--;
    return history->checkpoints.items[index]->time;
}
