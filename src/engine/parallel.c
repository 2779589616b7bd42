// Runs clusters on all threads.
//
// A repeatable launch is cut into *tasks* of consecutive clusters. The task whose turn it is works on memory. The
// others run ahead with their writes held back, and wait for their turn at their end, at a stop, or at an effect that
// cannot be taken back. Then they either commit or, if they read something that has changed, start again. So the
// result, and the time of every stop, is that of running the clusters in order.
//
// Any other launch simply lets each thread take the next cluster.
#include <sched.h>

#include "engine/access.h"
#include "engine/observer.h"
#include "engine/pool.h"

enum {
    SLICE_STEPS = 2048,
    TASK_STEPS = 1 << 15, // What a task should take, for its hand-over to cost little.
    SPINS_BEFORE_SLEEP = 4000,
    FREE_SPINS = 2000, // How often a cluster may spin before it is taken to wait for one that has not started.
};

struct crew {
    struct launch *launch;
    struct cluster *adopted; // Under way when the crew began.
    uint64_t end;            // Of the clusters that it may run.
    _Alignas(64) _Atomic uint64_t unclaimed;
    _Alignas(64) _Atomic uint64_t turn; // The first cluster of the task whose turn it is.
    _Atomic uint64_t steps_per_cluster;
    atomic_bool halted;
    atomic_uint sleepers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    enum cluster_outcome outcome;
    struct launch_stop stop;
};

struct task {
    uint64_t first, end, next;
    struct cluster *cluster;
    uint64_t steps; // Run ahead, and so not yet part of the launch's time.
};

static void wake(struct crew *crew)
{
    if (!crew->sleepers)
        return;
    pthread_mutex_lock(&crew->lock);
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

// Makes a cluster resident and ends the crew's work. The first to halt it says why.
static void halt(struct crew *crew, struct runner *runner, struct cluster *cluster, enum cluster_outcome outcome)
{
    pthread_mutex_lock(&crew->lock);
    bool first = !crew->halted ||
                 (outcome == CLUSTER_STOPPED &&
                  (crew->outcome != CLUSTER_STOPPED || cluster->index < crew->launch->resident.items[0]->index));
    if (cluster)
        VEC_INSERT(crew->launch->resident, first ? 0 : crew->launch->resident.count, cluster);
    if (first) {
        crew->outcome = outcome;
        crew->stop = runner->stop;
    }
    crew->halted = true;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

static bool wait_for_turn(struct crew *crew, const struct task *task)
{
    for (int i = 0; i < SPINS_BEFORE_SLEEP && crew->turn != task->first && !crew->halted; i++)
        __builtin_ia32_pause();
    if (crew->turn == task->first)
        return true;
    pthread_mutex_lock(&crew->lock);
    crew->sleepers++;
    while (crew->turn != task->first && !crew->halted)
        pthread_cond_wait(&crew->changed, &crew->lock);
    crew->sleepers--;
    pthread_mutex_unlock(&crew->lock);
    return crew->turn == task->first;
}

static bool claim_task(struct crew *crew, struct task *task)
{
    struct launch *launch = crew->launch;
    uint64_t left = crew->end - MIN(crew->unclaimed, crew->end);
    uint64_t count = launch->needs_order ? 1 : TASK_STEPS / (crew->steps_per_cluster + 1);
    count = MAX(MIN(count, left / launch->gpu->threads / 2), 1);
    uint64_t first = atomic_fetch_add(&crew->unclaimed, count);
    *task = (struct task){.first = first, .next = first, .end = MIN(first + count, crew->end)};
    return first < crew->end;
}

static void drop_cluster(struct runner *runner, struct task *task)
{
    if (task->cluster)
        cluster_retire(runner, task->cluster);
    task->cluster = NULL;
}

static enum cluster_outcome run_slice(struct crew *crew, struct runner *runner, struct task *task)
{
    if (!task->cluster)
        task->cluster = cluster_start(runner, task->next++);
    uint64_t before = task->cluster->steps;
    enum cluster_outcome outcome = cluster_run(task->cluster, runner, SLICE_STEPS);
    task->steps += task->cluster->steps - before;
    if (outcome == CLUSTER_FINISHED) {
        if (task->next == task->end)
            atomic_store_explicit(&crew->steps_per_cluster, task->cluster->steps, memory_order_relaxed);
        drop_cluster(runner, task);
    }
    return outcome;
}

static bool is_done(const struct task *task)
{
    return !task->cluster && task->next == task->end;
}

// Runs until the task's turn comes, and then commits or starts again. Gives false if the turn never comes.
static bool run_ahead(struct crew *crew, struct runner *runner, struct task *task, enum cluster_outcome *outcome)
{
    struct launch *launch = crew->launch;
    struct speculation *speculation = runner->speculation;
    speculation_reset(speculation, launch);
    runner_forget_windows(runner);
    do
        *outcome = run_slice(crew, runner, task);
    while (*outcome <= CLUSTER_PAUSED && !is_done(task) && crew->turn != task->first && !crew->halted &&
           !speculation_should_end(speculation, launch));
    bool has_turn = wait_for_turn(crew, task);
    runner->speculation = NULL;
    runner_forget_windows(runner);
    bool commits = has_turn && !runner->must_rerun && launch->time + task->steps < launch->control->until &&
                   speculation_holds(speculation, launch);
    runner->must_rerun = false;
    if (launch->observer ? launch->observer->settle(runner, commits) : commits) {
        speculation_commit(speculation, launch);
        launch->time += task->steps;
        if (*outcome == CLUSTER_STOPPED) // The op runs again, in order this time.
            *outcome = CLUSTER_PAUSED;
        return true;
    }
    drop_cluster(runner, task);
    task->next = task->first;
    *outcome = CLUSTER_PAUSED;
    return has_turn;
}

static bool run_task(struct crew *crew, struct runner *runner, struct task *task, struct speculation *speculation)
{
    enum cluster_outcome outcome = CLUSTER_PAUSED;
    if (crew->turn != task->first) {
        runner->speculation = speculation;
        if (!run_ahead(crew, runner, task, &outcome))
            return false;
    }
    for (struct launch *launch = crew->launch; outcome <= CLUSTER_PAUSED; outcome = run_slice(crew, runner, task)) {
        if (launch->time >= launch->history.next_time)
            history_checkpoint(launch, &task->cluster, task->cluster != NULL, task->next);
        if (is_done(task) || launch_interrupted(launch) || launch->time + SLICE_STEPS >= launch->control->until)
            break;
    }
    crew->launch->next_cluster = task->next;
    if (!is_done(task)) {
        halt(crew, runner, task->cluster, outcome);
        return false;
    }
    crew->turn = task->end;
    wake(crew);
    return true;
}

static void work_in_order(struct crew *crew, struct runner *runner, struct cluster *adopted)
{
    struct speculation *speculation = speculation_create();
    struct task task = {0};
    if (adopted)
        task = (struct task){adopted->index, crew->launch->next_cluster, crew->launch->next_cluster, adopted, 0};
    for (bool more = adopted || claim_task(crew, &task); more;)
        more = run_task(crew, runner, &task, speculation) && claim_task(crew, &task);
    speculation_destroy(speculation);
}

static void work_freely(struct crew *crew, struct runner *runner, struct cluster *cluster)
{
    for (unsigned spins = 0; cluster || !crew->halted;) {
        if (!cluster) {
            uint64_t index = crew->unclaimed++;
            if (index >= crew->launch->cluster_count)
                return;
            cluster = cluster_start(runner, index);
            spins = 0;
        }
        enum cluster_outcome outcome = cluster_run(cluster, runner, SLICE_STEPS);
        if (outcome == CLUSTER_FINISHED) {
            cluster_retire(runner, cluster);
            cluster = NULL;
        } else if (outcome == CLUSTER_STOPPED || crew->halted || launch_interrupted(crew->launch) ||
                   (outcome == CLUSTER_SPINNING && ++spins > FREE_SPINS)) {
            halt(crew, runner, cluster, outcome);
            return;
        } else if (outcome == CLUSTER_SPINNING) {
            sched_yield();
        }
    }
}

static void work(void *context, unsigned member)
{
    struct crew *crew = context;
    struct runner own = {.launch = crew->launch};
    struct runner *runner = member == 0 ? &crew->launch->runner : &own;
    (crew->launch->gpu->repeatable ? work_in_order : work_freely)(crew, runner, member == 0 ? crew->adopted : NULL);
    cluster_destroy(own.spare);
    if (crew->launch->observer)
        crew->launch->observer->retire(&own);
}

enum cluster_outcome launch_run_parallel(struct launch *launch, uint64_t end)
{
    struct cluster *adopted = launch->resident.items[--launch->resident.count];
    struct crew crew = {.launch = launch,
                        .adopted = adopted,
                        .end = end,
                        .unclaimed = launch->next_cluster,
                        .turn = adopted->index,
                        .steps_per_cluster = launch->time / launch->next_cluster,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER,
                        .outcome = CLUSTER_FINISHED};
    pool_run((unsigned)MIN(launch->gpu->threads, end - launch->next_cluster + 1), work, &crew);
    if (!launch->gpu->repeatable)
        launch->next_cluster = MIN(crew.unclaimed, launch->cluster_count);
    launch->runner.stop = crew.stop;
    return crew.outcome;
}
