// Going back is restoring a checkpoint and running forward.
//
// A repeatable launch is a function of its state: the same steps follow from it every time. So no step is recorded. The
// launch only takes a checkpoint now and then (checkpoints.h), and a moment is named by its time. Suppose that it is at
// time 900, with checkpoints at 0, 400 and 800, and is to go to time 500:
//
//   1. The pages that checkpoint 800 saved are written back, and it is dropped. Memory is as it was at 800.
//   2. The pages that checkpoint 400 saved are written back. Memory is as it was at 400.
//   3. The heap's later events are undone, and the resident clusters become clones of those in checkpoint 400.
//   4. The launch runs with `until` set to 500, taking checkpoints as usual.
//
// The steps before `furthest_time`, which is now 900, are a *replay*. The user has seen their output and their
// findings, so they make neither again.
#include "engine/history.h"

#include "base/assert.h"
#include "engine/cluster.h"
#include "engine/launch_state.h"

enum {
    SHORTEST_INTERVAL = 1 << 18, // The steps between two checkpoints.
    BYTES_PER_STEP = 4,          // Copying this much costs a small share of a step.
};

static struct checkpoint *checkpoint_create(struct launch *launch, struct cluster *const *resident, size_t count,
                                            uint64_t next_cluster)
{
    struct checkpoint *checkpoint = NEW(struct checkpoint);
    *checkpoint = (struct checkpoint){
        .time = launch->time,
        .next_cluster = next_cluster,
        .outputs = launch->outputs,
        .stalled_turns = launch->stalled_turns,
        .heap_event_count = launch->heap_events.count,
    };

    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(checkpoint->resident, cluster_clone(launch, resident[i]));
        checkpoint->bytes += cluster_bytes(resident[i]);
    }
    return checkpoint;
}

// Restores all but global memory and the heap.
static void restore_clusters(struct launch *launch, const struct checkpoint *checkpoint)
{
    launch_drop_resident(launch);
    VEC_EACH(cluster, checkpoint->resident)
        VEC_PUSH(launch->resident, cluster_clone(launch, *cluster));

    launch->furthest_time = MAX(launch->furthest_time, launch->time);
    launch->time = checkpoint->time;
    launch->next_cluster = checkpoint->next_cluster;
    launch->outputs = checkpoint->outputs;
    launch->stalled_turns = checkpoint->stalled_turns;

    launch_adopt_warps(launch);
    runner_forget_windows(&launch->runner);
}

// Large checkpoints are taken less often, so that the time spent on them stays a small share.
static uint64_t time_of_next(const struct checkpoint *checkpoint)
{
    return checkpoint->time + MAX(SHORTEST_INTERVAL, checkpoint->bytes / BYTES_PER_STEP);
}

static void keep_within_budget(struct launch *launch)
{
    struct history *history = &launch->history;
    history_thin(history, launch->time);

    // A search of the past counts on the start of history staying where it is.
    bool is_replay = launch->time < launch->furthest_time;
    if (is_replay)
        return;
    while (history->checkpoints.count > 1 && history_is_over_budget(history))
        history_forget_oldest(history);
}

void launch_take_checkpoint(struct launch *launch, struct cluster *const *resident, size_t count, uint64_t next_cluster)
{
    struct checkpoint *checkpoint = checkpoint_create(launch, resident, count, next_cluster);
    history_append(&launch->history, checkpoint);
    launch->history.next_time = time_of_next(checkpoint);
    keep_within_budget(launch);
}

void launch_begin_history(struct launch *launch, uint64_t budget)
{
    launch_forget(launch);
    launch->history.budget = budget;
    launch->history.gpu = launch->gpu;
    launch->furthest_time = launch->time;
    launch->outputs_done = launch->outputs;
    launch_take_checkpoint(launch, launch->resident.items, launch->resident.count, launch->next_cluster);
}

void launch_set_history_budget(struct launch *launch, uint64_t budget)
{
    launch->history.budget = budget;
    keep_within_budget(launch);
}

void launch_forget(struct launch *launch)
{
    struct history *history = &launch->history;
    while (history->checkpoints.count)
        history_forget_oldest(history);
    ASSERT(history->bytes == 0);

    VEC_FREE(history->checkpoints);
    history->next_time = TIME_UNKNOWN;
}

bool launch_keeps_history(const struct launch *launch)
{
    return launch->history.checkpoints.count > 0;
}

uint64_t launch_furthest_time(const struct launch *launch)
{
    return MAX(launch->furthest_time, launch->time);
}

uint64_t launch_history_start(const struct launch *launch)
{
    return launch->history.checkpoints.count ? launch->history.checkpoints.items[0]->time : launch->time;
}

uint64_t launch_history_bytes(const struct launch *launch)
{
    return launch->history.bytes;
}

uint64_t launch_checkpoint_before(const struct launch *launch, uint64_t time)
{
    for (size_t end = launch->history.checkpoints.count; end > 0; end--) {
        const struct checkpoint *checkpoint = launch->history.checkpoints.items[end - 1];
        if (checkpoint->time < time)
            return checkpoint->time;
    }
    return TIME_UNKNOWN;
}

// A checkpoint that has saved none of the bytes' pages proves that they were not written until the next one.
uint64_t launch_written_by(struct launch *launch, uint64_t address, uint64_t size, uint64_t time)
{
    const struct region *region = launch_region(launch, address);
    if (!region)
        return time;

    for (size_t end = launch->history.checkpoints.count; end > 0; end--) {
        const struct checkpoint *checkpoint = launch->history.checkpoints.items[end - 1];
        if (checkpoint->time < time && checkpoint_has_pages(checkpoint, region, address - region->start, size))
            break;
        time = MIN(time, checkpoint->time);
    }
    return time;
}

void launch_rewind(struct launch *launch, uint64_t time)
{
    const struct checkpoint *checkpoint = history_roll_back(&launch->history, time);
    heap_undo(launch, checkpoint->heap_event_count);
    restore_clusters(launch, checkpoint);
    launch->history.next_time = time_of_next(checkpoint);
}

void launch_replay(struct launch *launch, const struct launch_control *control, struct launch_stop *stop)
{
    for (;;) {
        launch_run(launch, control, stop);

        if (stop->outcome == LAUNCH_FAULTED && stop->fault.kind == FAULT_BREAKPOINT) {
            launch_pass_breakpoint(launch);
            continue;
        }

        launch->passed_breakpoint = TIME_UNKNOWN;
        if (stop->outcome != LAUNCH_ALARMED && stop->outcome != LAUNCH_THREAD_ENDED && stop->outcome != LAUNCH_WAITING)
            return;
    }
}

void launch_travel(struct launch *launch, uint64_t time)
{
    if (time < launch->time)
        launch_rewind(launch, time);

    // The time that was asked for may be before the start of history.
    uint64_t target = MAX(time, launch->time);
    struct launch_stop stop;
    launch_replay(launch, &(struct launch_control){.until = target}, &stop);

    // A replay arrives exactly, unless the launch ends or faults on the way. That is not asserted away, since a program
    // can cause it: its host code may have written managed memory that the launch reads.
    bool ended = stop.outcome == LAUNCH_FINISHED || stop.outcome == LAUNCH_FAULTED || stop.outcome == LAUNCH_FROZEN;
    ASSERT(launch->time == target || (ended && launch->time < target));
}

// The history is set aside and the present is kept as a checkpoint, so that coming back takes no replay. The visit
// writes only pages that were written the first time, and `present` has all of those.
static void visit_and_jump_back(struct launch *launch, size_t index, past_visitor *visit, void *context)
{
    const struct history history = launch->history;
    launch->history = (struct history){.next_time = TIME_UNKNOWN};
    struct checkpoint *present =
        checkpoint_create(launch, launch->resident.items, launch->resident.count, launch->next_cluster);

    history_peek_back(&history, index, present);
    restore_clusters(launch, history.checkpoints.items[index]);
    visit(launch, present->time, context);

    restore_clusters(launch, present);
    checkpoint_restore_pages(present);
    checkpoint_destroy(present);
    launch->history = history;
}

// Gives the latest checkpoint at which the cluster had not started, or else the oldest.
static size_t find_checkpoint_before_cluster(const struct history *history, uint64_t cluster)
{
    ASSERT(history->checkpoints.count > 0);

    size_t index = history->checkpoints.count - 1;
    while (index > 0 && history->checkpoints.items[index]->next_cluster > cluster)
        index--;
    return index;
}

static void visit_checkpoint(struct launch *launch, size_t index, past_visitor *visit, void *context)
{
    const struct checkpoint *checkpoint = launch->history.checkpoints.items[index];
    if (checkpoint->heap_event_count == launch->heap_events.count) {
        visit_and_jump_back(launch, index, visit, context);
        return;
    }

    // The heap's events can be undone but not set aside, so the way back to the present is a replay.
    uint64_t now = launch->time;
    launch_rewind(launch, checkpoint->time);
    visit(launch, now, context);
    launch_travel(launch, now);
}

void launch_visit_past(struct launch *launch, uint64_t cluster, past_visitor *visit, void *context)
{
    visit_checkpoint(launch, find_checkpoint_before_cluster(&launch->history, cluster), visit, context);
}

void launch_visit_time(struct launch *launch, uint64_t time, past_visitor *visit, void *context)
{
    const struct history *history = &launch->history;
    ASSERT(history->checkpoints.count > 0);

    size_t count = COUNT_BEFORE(i, history->checkpoints.count, history->checkpoints.items[i]->time <= time);
    visit_checkpoint(launch, MAX(count, 1) - 1, visit, context);
}
