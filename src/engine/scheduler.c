// Chooses which of a cluster's warps runs next.
//
// Warps take turns in index order. A turn lasts until the warp ends, waits at a barrier, yields, or has run TURN_STEPS.
// In a block of two warps that runs `A; __syncthreads(); B;`, the order is thus A0 A1 B0 B1. With a seed, turns are
// short and their lengths vary, which brings out code that relies on that order.
//
// Waiting is passed up one level at a time. Lanes that spin yield to the rest of their warp (polling.h). A warp with
// only such lanes yields to the other warps. A cluster whose warps keep yielding is CLUSTER_SPINNING, and launch.c runs
// another. If instead a whole round finds no warp that can run, and none that has yielded, that is a deadlock.
//
// A pause must not change any of this. So `turn_left` is kept apart from the steps that a caller allows, and decisions
// are made only where a turn ends.
#include "engine/scheduler.h"

#include "base/assert.h"
#include "engine/observer.h"

enum {
    TURN_STEPS = 1 << 16,
    SEEDED_TURN_SCALES = 11, // A seeded turn is up to 1, 2, 4 ... or 1024 steps long.

    // A cluster gives way to others when its warps' yields weigh SPIN_LIMIT each. One that follows a poll is heavy.
    SPIN_LIMIT = 64,
    PLAIN_YIELD = 1,
    POLLED_YIELD = SPIN_LIMIT / 2,

    // It also gives way, however busy it seems, once it has polled one address this often for each warp. From then on
    // it does so after each further sixteenth of that.
    AWAITED_LIMIT = 1024,
    AWAITED_FRACTION = 16,
};

// A pseudo-random number that depends only on the cluster's own state.
static uint32_t random_number(const struct cluster *cluster)
{
    const uint64_t state[] = {cluster->launch->gpu->seed, cluster->index, cluster->steps, cluster->current_warp};
    return (uint32_t)hash_bytes(state, sizeof state);
}

static uint32_t turn_length(const struct cluster *cluster)
{
    // A trial of a wait looks for a state that comes again, which turns of varying length would hide.
    if (!cluster->launch->gpu->seed || cluster->launch->still_clock)
        return TURN_STEPS;

    uint32_t number = random_number(cluster);
    uint32_t longest = 1U << number % SEEDED_TURN_SCALES;
    return 1 + number % longest;
}

static void next_turn(struct cluster *cluster)
{
    cluster->current_warp = (cluster->current_warp + 1) % cluster->launch->warps_per_cluster;
    cluster->turn_left = turn_length(cluster);
    cluster->turns++;
}

void cluster_begin_turns(struct cluster *cluster)
{
    cluster->turn_left = TURN_STEPS;
    if (cluster->launch->gpu->seed) {
        cluster->current_warp = random_number(cluster) % cluster->launch->warps_per_cluster;
        next_turn(cluster);
    }
}

// No warp can run. The stop shows the first thread that is alive.
static void stop_at_deadlock(struct cluster *cluster, struct runner *runner)
{
    struct warp *shown = NULL;
    enum launch_outcome outcome = LAUNCH_FAULTED;

    for (struct warp *warp = cluster->warps; warp < cluster->warps + cluster->launch->warps_per_cluster; warp++) {
        if (warp->alive && !shown)
            shown = warp;
        if (warp->alive && warp->frozen)
            outcome = LAUNCH_FROZEN;
    }

    ASSERT(shown);
    runner->stop.fault = (struct fault){.kind = FAULT_DEADLOCK};
    runner_stop(runner, outcome, (struct thread){shown, first_lane(shown->alive)});
}

// Tells whether the cluster should give way to others, and if so starts its counts again.
static bool decide_to_give_way(struct cluster *cluster)
{
    uint32_t poll_limit = AWAITED_LIMIT * cluster->live_warps;
    bool keeps_yielding = cluster->spinning >= SPIN_LIMIT * cluster->live_warps;
    bool keeps_polling = cluster->awaited_polls >= poll_limit + poll_limit / AWAITED_FRACTION;
    if (!keeps_yielding && !keeps_polling)
        return false;

    if (cluster->awaited_polls >= poll_limit) {
        cluster->progressed = false;
        cluster->awaited_polls = poll_limit;
    }
    cluster->spinning = 0;
    return true;
}

static void count_yield(struct cluster *cluster, struct warp *warp)
{
    cluster->spinning += warp->polled ? POLLED_YIELD : PLAIN_YIELD;
    warp->yielded = false;
    warp->polled = false;
}

// Moves on to the warp that runs next. Gives CLUSTER_PAUSED when there is one.
static enum cluster_outcome choose_warp(struct cluster *cluster, struct runner *runner)
{
    if (!cluster->live_warps)
        return CLUSTER_FINISHED;

    struct warp *last = &cluster->warps[cluster->current_warp];
    if (!cluster->turn_left || last->passes_turn) {
        last->passes_turn = false;
        next_turn(cluster);
        if (decide_to_give_way(cluster))
            return CLUSTER_SPINNING;
    }

    uint32_t blocked_warps = 0;
    while (blocked_warps < cluster->launch->warps_per_cluster) {
        struct warp *warp = &cluster->warps[cluster->current_warp];
        if (!warp->yielded && !warp->frozen && warp_choose_group(warp))
            return CLUSTER_PAUSED;

        next_turn(cluster);
        if (warp->yielded) {
            count_yield(cluster, warp);
            blocked_warps = 0; // It can run when its turn comes again.
        } else {
            blocked_warps++;
        }
        if (decide_to_give_way(cluster))
            return CLUSTER_SPINNING;
    }

    stop_at_deadlock(cluster, runner);
    return CLUSTER_STOPPED;
}

// The lanes of this warp that the `on_follow` hook is about.
static uint32_t followed_lanes(const struct launch *launch, const struct warp *warp)
{
    const struct launch_control *control = launch->control;
    if (!control->on_follow)
        return 0;

    uint32_t lanes = control->also_follows ? control->also_follows(control->context, warp) : 0;
    if (dim3_equal(warp->block->index, control->followed_block)) {
        uint64_t thread = dim3_index(launch->config.block, control->followed_thread);
        if (thread / WARP_SIZE == warp->index)
            lanes |= lane_bit(thread % WARP_SIZE);
    }
    return lanes & warp->alive;
}

static uint32_t accesses_to_observe(const struct launch *launch, const struct warp *warp)
{
    if (observer_of(warp) || launch->control->on_access || launch->rules.map)
        return MEMORY_READ | MEMORY_WRITE;
    return launch->observer ? MEMORY_WRITE : 0;
}

// Runs the current warp for at most `steps`, and gives how many took effect. It may stop the runner.
static uint64_t run_current_warp(struct cluster *cluster, struct runner *runner, uint64_t steps)
{
    const struct launch *launch = runner->launch;
    struct warp *warp = &cluster->warps[cluster->current_warp];
    uint32_t followed = followed_lanes(launch, warp);
    warp->runner = runner;
    warp->observed = accesses_to_observe(launch, warp);

    uint32_t lanes = warp->running->lanes;
    struct thread shown = {warp, first_lane(followed ? followed : lanes)};
    if (followed & lanes && launch->control->on_follow(launch->control->context, shown)) {
        runner_stop(runner, LAUNCH_TRAPPED, shown);
        return 0;
    }

    runner->hit_watchpoint = false;
    uint64_t done = warp_run(warp, followed ? 1 : MIN(steps, cluster->turn_left));

    bool followed_lane_ended = followed & ~warp->alive;
    if (followed_lane_ended || (runner->hit_watchpoint && !runner->stopped))
        runner_stop(runner, runner->hit_watchpoint ? LAUNCH_WATCHED : LAUNCH_THREAD_ENDED, shown);
    return done;
}

enum cluster_outcome cluster_run(struct cluster *cluster, struct runner *runner, uint64_t steps)
{
    // Steps that run ahead join the launch's time when they commit. When blocks run freely, only one runner counts.
    struct launch *launch = runner->launch;
    bool keeps_time = !runner->speculation && (launch->gpu->repeatable || runner == &launch->runner);
    runner->stopped = false;

    while (!runner->stopped) {
        enum cluster_outcome outcome = choose_warp(cluster, runner);
        if (outcome != CLUSTER_PAUSED || !steps)
            return outcome;
        if (runner->map_generation != launch->gpu->memory.generation)
            runner_forget_windows(runner);

        uint64_t done = run_current_warp(cluster, runner, steps);
        steps -= done;
        cluster->steps += done;
        cluster->turn_left -= (uint32_t)MIN(done, cluster->turn_left);
        if (keeps_time)
            launch->time += done;
    }
    return CLUSTER_STOPPED;
}
