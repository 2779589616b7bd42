// Runs clusters on all threads. A launch that need not be repeatable simply lets each thread take the next cluster.
//
// A repeatable launch must give the result, and the time of every stop, of running its clusters in index order. It is
// cut into *tasks* of consecutive clusters, and a *turn* passes from each task to the next. The task whose turn it is
// works on memory directly. The others speculate, in three steps:
//
//   1. Run ahead. Writes to global memory are held back, and reads are remembered (speculation.h). This ends when the
//      task does, at a stop, or before an effect that cannot be taken back, such as an atomic or a printf.
//   2. Validate. When its turn comes, the task compares the bytes that it read with what memory now holds.
//   3. Commit or start again. If they are the same, the task has done just what it would have done in order, so its
//      writes are made and its steps join the launch's time. Otherwise it is thrown away and runs in its turn.
//
// For example, let each block be a task, with block 0 writing a[0], block 1 writing a[1], and block 2 reading a[1].
// Blocks 1 and 2 run ahead while block 0 runs. Block 1 read nothing that changed, so it commits. Block 2 then finds
// that a[1] is not what it read, and runs again. Had block 1 written the value that was there, block 2 would commit.
//
// Holding writes back, as against undoing them, means that a stop needs no rollback: the later tasks are just dropped.
#include "engine/parallel.h"

#include <sched.h>

#include "base/assert.h"
#include "engine/history.h"
#include "engine/observer.h"
#include "engine/simd/baseline.h"
#include "engine/speculation.h"
#include "engine/thread_pool.h"

enum {
    TASK_STEPS = 1 << 15, // What a task should take, for passing the turn to cost little.
    SPINS_BEFORE_SLEEP = 4000,
    FREE_SPINS = 2000, // How often a cluster may spin before it is taken to wait for one that has not started.
    CACHE_LINE_BYTES = 64,
};

// What the threads of one call of launch_run_parallel share.
struct parallel_run {
    struct launch *launch;
    struct cluster *adopted; // The cluster that was under way at the start.
    uint64_t end;            // No cluster from this one on may run.

    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t unclaimed; // The first cluster that no thread has taken.
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t turn;      // The first cluster of the task whose turn it is.
    _Atomic uint64_t steps_per_cluster;                    // An estimate, from which tasks get their size.
    atomic_bool halted;
    atomic_uint sleepers;

    pthread_mutex_t lock; // Guards what follows, and the launch's list of resident clusters.
    pthread_cond_t changed;
    enum cluster_outcome outcome;
    struct launch_stop stop;
};

struct cluster_task {
    uint64_t first, end;          // Its clusters.
    uint64_t next;                // The first of them that has not started.
    struct cluster *cluster;      // The one that is under way, or null.
    enum cluster_outcome outcome; // How its last slice ended.
    uint64_t steps;               // Those that it has run. While it runs ahead, they are not part of the launch's time.
};

// The first to halt says why, except that a stop comes before other reasons, and an earlier cluster's stop before all.
static bool takes_precedence(const struct parallel_run *run, const struct cluster *cluster,
                             enum cluster_outcome outcome)
{
    if (!run->halted)
        return true;
    if (outcome != CLUSTER_STOPPED)
        return false;
    return run->outcome != CLUSTER_STOPPED || cluster->index < run->launch->resident.items[0]->index;
}

// Makes the cluster resident, if there is one, and has all the threads end their work.
static void halt(struct parallel_run *run, struct runner *runner, struct cluster *cluster, enum cluster_outcome outcome)
{
    pthread_mutex_lock(&run->lock);
    bool comes_first = takes_precedence(run, cluster, outcome);
    if (cluster)
        VEC_INSERT(run->launch->resident, comes_first ? 0 : run->launch->resident.count, cluster);
    if (comes_first) {
        run->outcome = outcome;
        run->stop = runner->stop;
    }

    run->halted = true;
    pthread_cond_broadcast(&run->changed);
    pthread_mutex_unlock(&run->lock);
}

static bool has_turn(const struct parallel_run *run, const struct cluster_task *task)
{
    return run->turn == task->first;
}

static bool awaits_turn(const struct parallel_run *run, const struct cluster_task *task)
{
    return !has_turn(run, task) && !run->halted;
}

// Gives false if the turn never comes.
static bool wait_for_turn(struct parallel_run *run, const struct cluster_task *task)
{
    for (int i = 0; i < SPINS_BEFORE_SLEEP && awaits_turn(run, task); i++)
        cpu_pause();
    if (has_turn(run, task))
        return true;

    pthread_mutex_lock(&run->lock);
    run->sleepers++;
    while (awaits_turn(run, task))
        pthread_cond_wait(&run->changed, &run->lock);
    run->sleepers--;
    pthread_mutex_unlock(&run->lock);
    return has_turn(run, task);
}

static void pass_turn(struct parallel_run *run, const struct cluster_task *task)
{
    ASSERT(has_turn(run, task));
    run->turn = task->end;
    if (!run->sleepers)
        return;

    pthread_mutex_lock(&run->lock);
    pthread_cond_broadcast(&run->changed);
    pthread_mutex_unlock(&run->lock);
}

// Gives false if no cluster is left. Tasks get smaller towards the end, so that the threads finish together.
static bool claim_task(struct parallel_run *run, struct cluster_task *task)
{
    const struct launch *launch = run->launch;
    uint64_t unclaimed = run->unclaimed;
    uint64_t left = run->end - MIN(unclaimed, run->end);
    uint64_t wanted = launch->needs_order ? 1 : TASK_STEPS / (run->steps_per_cluster + 1);
    uint64_t count = MAX(MIN(wanted, left / launch->gpu->threads / 2), 1);

    uint64_t first = atomic_fetch_add(&run->unclaimed, count);
    *task = (struct cluster_task){
        .first = first,
        .end = MIN(first + count, run->end),
        .next = first,
        .outcome = CLUSTER_PAUSED,
    };
    return first < run->end;
}

static bool is_done(const struct cluster_task *task)
{
    return !task->cluster && task->next == task->end;
}

static bool is_stopped_or_spinning(const struct cluster_task *task)
{
    return task->outcome == CLUSTER_STOPPED || task->outcome == CLUSTER_SPINNING;
}

static void drop_cluster(struct runner *runner, struct cluster_task *task)
{
    if (task->cluster)
        cluster_retire(runner, task->cluster);
    task->cluster = NULL;
}

static void run_slice(struct parallel_run *run, struct runner *runner, struct cluster_task *task)
{
    if (!task->cluster) {
        task->cluster = cluster_start(runner, task->next);
        task->next++;
    }

    uint64_t steps_before = task->cluster->steps;
    task->outcome = cluster_run(task->cluster, runner, SLICE_STEPS);
    task->steps += task->cluster->steps - steps_before;
    if (task->outcome != CLUSTER_FINISHED)
        return;

    if (task->next == task->end)
        atomic_store_explicit(&run->steps_per_cluster, task->cluster->steps, memory_order_relaxed);
    drop_cluster(runner, task);
}

static void run_ahead(struct parallel_run *run, struct runner *runner, struct cluster_task *task,
                      struct speculation *speculation)
{
    speculation_reset(speculation, run->launch);
    runner->speculation = speculation;
    runner_forget_windows(runner);

    do
        run_slice(run, runner, task);
    while (!is_stopped_or_spinning(task) && !is_done(task) && awaits_turn(run, task) &&
           !speculation_should_end(speculation, run->launch));

    runner->speculation = NULL;
    runner_forget_windows(runner);
}

// A task that would reach `until` runs again, since only a run in order can pause at an exact time.
static bool is_valid(const struct runner *runner, const struct cluster_task *task, struct speculation *speculation)
{
    const struct launch *launch = runner->launch;
    if (runner->must_rerun || launch->time + task->steps >= launch->control->until)
        return false;
    return speculation_holds(speculation, launch);
}

static void commit(struct parallel_run *run, struct cluster_task *task, struct speculation *speculation)
{
    // Commits are in order: every earlier cluster has finished, and no later one has had any effect.
    struct launch *launch = run->launch;
    ASSERT(has_turn(run, task) && launch->next_cluster == task->first);

    speculation_commit(speculation, launch);
    launch->time += task->steps;

    // The op that it stopped at runs again, in order this time.
    if (task->outcome == CLUSTER_STOPPED)
        task->outcome = CLUSTER_PAUSED;
}

static void start_again(struct runner *runner, struct cluster_task *task)
{
    drop_cluster(runner, task);
    task->next = task->first;
    task->outcome = CLUSTER_PAUSED;
}

// Runs ahead until the task's turn comes, and then commits or starts again. Gives false if the turn never comes.
static bool speculate(struct parallel_run *run, struct runner *runner, struct cluster_task *task,
                      struct speculation *speculation)
{
    run_ahead(run, runner, task, speculation);
    bool turn_came = wait_for_turn(run, task);

    bool commits = turn_came && is_valid(runner, task, speculation);
    runner->must_rerun = false;
    if (run->launch->observer)
        commits = run->launch->observer->end_speculation(runner, commits);

    if (commits)
        commit(run, task, speculation);
    else
        start_again(runner, task);
    return turn_came;
}

// Runs what is left of the task whose turn it is, until it is done or the launch must go back to one thread.
static void run_in_turn(struct parallel_run *run, struct runner *runner, struct cluster_task *task)
{
    struct launch *launch = run->launch;

    while (!is_stopped_or_spinning(task)) {
        if (launch->time >= launch->history.next_time)
            launch_take_checkpoint(launch, &task->cluster, task->cluster ? 1 : 0, task->next);

        bool must_pause = launch_interrupted(launch) || launch->time + SLICE_STEPS >= launch->control->until;
        if (is_done(task) || must_pause)
            break;
        run_slice(run, runner, task);
    }
    launch->next_cluster = task->next;
}

// Gives false if the run has halted.
static bool run_task(struct parallel_run *run, struct runner *runner, struct cluster_task *task,
                     struct speculation *speculation)
{
    if (!has_turn(run, task) && !speculate(run, runner, task, speculation))
        return false;

    run_in_turn(run, runner, task);
    if (!is_done(task)) {
        halt(run, runner, task->cluster, task->outcome);
        return false;
    }
    pass_turn(run, task);
    return true;
}

// The adopted cluster's task covers all the clusters that had started, so that the turn then passes to the next.
static struct cluster_task task_for_adopted(const struct launch *launch, struct cluster *adopted)
{
    return (struct cluster_task){
        .first = adopted->index,
        .end = launch->next_cluster,
        .next = launch->next_cluster,
        .cluster = adopted,
        .outcome = CLUSTER_PAUSED,
    };
}

static void work_in_order(struct parallel_run *run, struct runner *runner, struct cluster *adopted)
{
    struct speculation *speculation = speculation_create();
    struct cluster_task task;
    bool goes_on = true;

    if (adopted) {
        task = task_for_adopted(run->launch, adopted);
        goes_on = run_task(run, runner, &task, speculation);
    }
    while (goes_on && claim_task(run, &task))
        goes_on = run_task(run, runner, &task, speculation);

    speculation_destroy(speculation);
}

// Runs a cluster to its end, or else makes it resident and halts.
static void run_freely(struct parallel_run *run, struct runner *runner, struct cluster *cluster)
{
    unsigned spins = 0;

    for (;;) {
        enum cluster_outcome outcome = cluster_run(cluster, runner, SLICE_STEPS);
        if (outcome == CLUSTER_FINISHED) {
            cluster_retire(runner, cluster);
            return;
        }

        if (outcome == CLUSTER_SPINNING)
            spins++;
        if (outcome == CLUSTER_STOPPED || spins > FREE_SPINS || run->halted || launch_interrupted(run->launch)) {
            halt(run, runner, cluster, outcome);
            return;
        }
        if (outcome == CLUSTER_SPINNING)
            sched_yield();
    }
}

static void work_freely(struct parallel_run *run, struct runner *runner, struct cluster *adopted)
{
    if (adopted)
        run_freely(run, runner, adopted);

    while (!run->halted) {
        uint64_t index = atomic_fetch_add(&run->unclaimed, 1);
        if (index >= run->launch->cluster_count)
            return;
        run_freely(run, runner, cluster_start(runner, index));
    }
}

// Member 0 is the thread that called launch_run. It has the launch's own runner, and goes on with the adopted cluster.
static void work(void *context, unsigned member)
{
    struct parallel_run *run = context;
    struct launch *launch = run->launch;
    struct runner worker = {.launch = launch};
    struct runner *runner = member == 0 ? &launch->runner : &worker;
    struct cluster *adopted = member == 0 ? run->adopted : NULL;

    if (launch->gpu->repeatable)
        work_in_order(run, runner, adopted);
    else
        work_freely(run, runner, adopted);

    cluster_destroy(worker.spare);
    if (launch->observer)
        launch->observer->retire(&worker);
}

enum cluster_outcome launch_run_parallel(struct launch *launch, uint64_t end)
{
    ASSERT(launch->resident.count == 1 && launch->next_cluster < end);
    struct cluster *adopted = launch->resident.items[0];
    launch->resident.count = 0;

    struct parallel_run run = {
        .launch = launch,
        .adopted = adopted,
        .end = end,
        .unclaimed = launch->next_cluster,
        .turn = adopted->index,
        .steps_per_cluster = launch->time / launch->next_cluster,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .outcome = CLUSTER_FINISHED,
    };

    uint64_t clusters_left = end - launch->next_cluster + 1;
    thread_pool_run((unsigned)MIN(launch->gpu->threads, clusters_left), work, &run);

    if (!launch->gpu->repeatable)
        launch->next_cluster = MIN(run.unclaimed, launch->cluster_count);
    launch->runner.stop = run.stop;
    return run.outcome;
}
