// Sets a cluster's blocks up, and gives their warps turns.
#include "engine/access.h"
#include "engine/observer.h"

enum {
    TURN_STEPS = 1 << 16,
    // A cluster gives way to others when its warps' yields weigh SPIN_LIMIT each. One that follows a poll is heavy.
    SPIN_LIMIT = 64,
    POLLED_YIELD = SPIN_LIMIT / 2,
    // It also does, however busy it seems, once it has polled one address this often for each warp.
    AWAITED_LIMIT = 1024,
    WATCH_BYTES = 8, // About what an observer makes of a byte of shared memory.
};

static struct cluster *cluster_create(struct launch *launch)
{
    struct cluster *cluster = allocate(sizeof *cluster + launch->blocks_per_cluster * sizeof(struct block));
    cluster->launch = launch;
    cluster->warps = allocate_rows(launch->warps_per_cluster * sizeof(struct warp));
    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++) {
        struct block *block = &cluster->blocks[rank];
        *block = (struct block){.cluster = cluster,
                                .rank = rank,
                                .shared = allocate_rows(launch->shared_extent),
                                .slots = launch->shared,
                                .slot_of_granule = launch->config.kernel->slot_of_granule,
                                .warps = cluster->warps + (size_t)rank * launch->warps_per_block};
        for (uint32_t i = 0; i < launch->warps_per_block; i++)
            block->warps[i].block = block;
    }
    return cluster;
}

static void fill_rows(struct warp *warp, enum special_row first, struct dim3 value)
{
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        warp->specials[first][lane] = value.x;
        warp->specials[first + 1][lane] = value.y;
        warp->specials[first + 2][lane] = value.z;
    }
}

// The rows that are the same in every block of the launch.
static void number_threads(struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    struct dim3 size = launch->config.block, thread = {0};
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++) {
        struct warp *warp = &cluster->warps[i];
        warp->index = i % launch->warps_per_block;
        if (warp->index == 0)
            thread = (struct dim3){0};
        fill_rows(warp, ROW_NTID_X, size);
        fill_rows(warp, ROW_NCTAID_X, launch->config.grid);
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            warp->specials[ROW_TID_X][lane] = thread.x;
            warp->specials[ROW_TID_Y][lane] = thread.y;
            warp->specials[ROW_TID_Z][lane] = thread.z;
            warp->specials[ROW_LANE][lane] = lane;
            if (++thread.x == size.x && (thread.x = 0, ++thread.y == size.y))
                thread = (struct dim3){0, 0, thread.z + 1};
        }
    }
}

// A function of the cluster's own state, so that the schedule does not depend on which thread runs it.
static uint32_t chance(const struct cluster *cluster)
{
    const uint64_t state[] = {cluster->launch->gpu->seed, cluster->index, cluster->steps, cluster->current_warp};
    return (uint32_t)hash_bytes(state, sizeof state);
}

static void next_turn(struct cluster *cluster)
{
    cluster->current_warp = (cluster->current_warp + 1) % cluster->launch->warps_per_cluster;
    cluster->turn_left = cluster->launch->gpu->seed ? 1 + chance(cluster) % (1U << chance(cluster) % 11) : TURN_STEPS;
}

struct cluster *cluster_start(struct runner *runner, uint64_t index)
{
    struct launch *launch = runner->launch;
    struct cluster *cluster = runner->spare;
    runner->spare = NULL;
    if (!cluster) {
        cluster = cluster_create(launch);
        number_threads(cluster);
    }
    uint32_t threads = (uint32_t)dim3_volume(launch->config.block);
    *cluster = (struct cluster){.launch = launch,
                                .index = index,
                                .live_warps = launch->warps_per_cluster,
                                .live_threads = threads * launch->blocks_per_cluster,
                                .turn_left = TURN_STEPS,
                                .warps = cluster->warps,
                                .watch = cluster->watch};
    const struct code *code = function_code(launch->config.kernel->function);
    struct dim3 place = dim3_position(launch->cluster_grid, index), size = launch->cluster_size;
    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++) {
        struct block *block = &cluster->blocks[rank];
        struct dim3 within = dim3_position(size, rank);
        block->index =
            (struct dim3){place.x * size.x + within.x, place.y * size.y + within.y, place.z * size.z + within.z};
        block->live_warps = launch->warps_per_block;
        memset(block->barriers, 0, sizeof block->barriers);
        memset(block->shared, 0, launch->shared_extent);
        for (uint32_t i = 0; i < launch->warps_per_block; i++) {
            fill_rows(&block->warps[i], ROW_CTAID_X, block->index);
            block->warps[i].runner = &launch->runner;
            warp_start(&block->warps[i], code, (uint32_t)low_bits(EVERY_LANE, threads - i * WARP_SIZE));
        }
    }
    if (launch->gpu->seed) {
        cluster->current_warp = chance(cluster) % launch->warps_per_cluster;
        next_turn(cluster);
    }
    if (launch->observer)
        launch->observer->start(cluster);
    return cluster;
}

struct cluster *cluster_clone(const struct cluster *cluster)
{
    struct launch *launch = cluster->launch;
    struct cluster *clone = cluster_create(launch);
    struct warp *warps = clone->warps;
    *clone = *cluster;
    clone->warps = warps;
    for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++) {
        struct block *to = &clone->blocks[rank];
        const struct block *from = &cluster->blocks[rank];
        to->index = from->index;
        to->live_warps = from->live_warps;
        memcpy(to->barriers, from->barriers, sizeof to->barriers);
        memcpy(to->shared, from->shared, launch->shared_extent);
    }
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++)
        warp_copy(&warps[i], &cluster->warps[i]);
    if (launch->observer)
        launch->observer->clone(clone, cluster);
    return clone;
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;
    if (cluster->launch->observer)
        cluster->launch->observer->release(cluster);
    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        warp_release(&cluster->warps[i]);
    for (uint32_t rank = 0; rank < cluster->launch->blocks_per_cluster; rank++)
        free(cluster->blocks[rank].shared);
    free(cluster->warps);
    free(cluster);
}

void cluster_retire(struct runner *runner, struct cluster *cluster)
{
    cluster_destroy(runner->spare);
    runner->spare = cluster;
}

size_t cluster_bytes(const struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    size_t bytes = (size_t)launch->shared_extent * launch->blocks_per_cluster * (launch->observer ? WATCH_BYTES : 1);
    for (const struct warp *warp = cluster->warps; warp < cluster->warps + launch->warps_per_cluster; warp++)
        bytes += (sizeof *warp + warp->register_capacity + (size_t)warp->local_used * WARP_SIZE) *
                 (launch->observer ? 2 : 1);
    return bytes;
}

static enum cluster_outcome report_deadlock(struct cluster *cluster, struct runner *runner)
{
    struct warp *warp = cluster->warps;
    bool frozen = false;
    for (uint32_t i = cluster->launch->warps_per_cluster; i-- > 0;) {
        frozen |= cluster->warps[i].alive && cluster->warps[i].frozen;
        warp = cluster->warps[i].alive ? &cluster->warps[i] : warp;
    }
    runner->stopped = true;
    runner->stop = (struct launch_stop){
        frozen ? LAUNCH_FROZEN : LAUNCH_FAULTED, {warp, first_lane(warp->alive)}, {.kind = FAULT_DEADLOCK}};
    return CLUSTER_STOPPED;
}

// Asked only as a turn ends, so that a pause does not change the answer.
static bool should_give_way(struct cluster *cluster)
{
    uint32_t limit = AWAITED_LIMIT * cluster->live_warps;
    if (cluster->spinning < SPIN_LIMIT * cluster->live_warps && cluster->awaited_polls < limit + limit / 16)
        return false;
    cluster->progressed &= cluster->awaited_polls < limit;
    cluster->awaited_polls = MIN(cluster->awaited_polls, limit);
    cluster->spinning = 0;
    return true;
}

// Moves on to the warp that runs next. Gives CLUSTER_PAUSED when there is one.
static enum cluster_outcome choose_warp(struct cluster *cluster, struct runner *runner)
{
    if (!cluster->live_warps)
        return CLUSTER_FINISHED;
    struct warp *last = &cluster->warps[cluster->current_warp];
    bool turn_ends = !cluster->turn_left || last->passes_turn;
    if (turn_ends)
        next_turn(cluster);
    last->passes_turn = false;
    if (turn_ends && should_give_way(cluster))
        return CLUSTER_SPINNING;
    for (uint32_t blocked = 0; blocked < cluster->launch->warps_per_cluster; blocked++) {
        struct warp *warp = &cluster->warps[cluster->current_warp];
        if (!warp->yielded && !warp->frozen && warp_choose_group(warp))
            return CLUSTER_PAUSED;
        next_turn(cluster);
        if (warp->yielded) {
            cluster->spinning += warp->polled ? POLLED_YIELD : 1;
            warp->yielded = warp->polled = false;
            blocked = UINT32_MAX;
        }
        if (should_give_way(cluster))
            return CLUSTER_SPINNING;
    }
    return report_deadlock(cluster, runner);
}

// The lanes of this warp that the control follows, as a mask.
static uint32_t followed_lane(const struct launch *launch, const struct warp *warp)
{
    const struct launch_control *control = launch->control;
    if (!control->on_follow)
        return 0;
    uint32_t others = control->also_follows ? control->also_follows(control->context, warp) : 0;
    if (!dim3_equal(warp->block->index, control->followed_block))
        return others;
    uint64_t thread = dim3_index(launch->config.block, control->followed_thread);
    return others | (thread / WARP_SIZE == warp->index ? 1U << thread % WARP_SIZE : 0);
}

enum cluster_outcome cluster_run(struct cluster *cluster, struct runner *runner, uint64_t steps)
{
    struct launch *launch = runner->launch;
    bool keeps_time = !runner->speculation && (launch->gpu->repeatable || runner == &launch->runner);
    runner->stopped = false;
    for (;;) {
        enum cluster_outcome outcome = choose_warp(cluster, runner);
        if (outcome != CLUSTER_PAUSED || !steps)
            return outcome;
        if (runner->map_generation != launch->gpu->memory.generation)
            runner_forget_windows(runner);
        struct warp *warp = &cluster->warps[cluster->current_warp];
        uint32_t followed = followed_lane(launch, warp) & warp->alive;
        warp->runner = runner;
        warp->observed = observer_of(warp) || launch->control->on_access ? MEMORY_READ | MEMORY_WRITE
                         : launch->observer                              ? MEMORY_WRITE
                                                                         : 0;
        if (followed & warp->running->lanes &&
            launch->control->on_follow(launch->control->context, (struct thread){warp, first_lane(followed)})) {
            warp_stop(warp, warp->running->pc, LAUNCH_TRAPPED, first_lane(followed));
            return CLUSTER_STOPPED;
        }
        uint32_t lanes = warp->running->lanes;
        runner->watched = false;
        uint64_t done = warp_run(warp, followed ? 1 : MIN(steps, cluster->turn_left));
        steps -= done;
        cluster->steps += done;
        cluster->turn_left -= (uint32_t)MIN(done, cluster->turn_left);
        if (keeps_time)
            launch->time += done;
        if (followed & ~warp->alive || (runner->watched && !runner->stopped)) {
            runner->stopped = true;
            runner->stop.outcome = runner->watched ? LAUNCH_WATCHED : LAUNCH_THREAD_ENDED;
            runner->stop.thread = (struct thread){warp, first_lane(followed ? followed : lanes)};
        }
        if (runner->stopped)
            return CLUSTER_STOPPED;
    }
}
