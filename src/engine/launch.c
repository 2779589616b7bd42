// A launch from start to end, on the calling thread until the work is worth sharing.
#include "engine/access.h"
#include "engine/control.h"
#include "engine/observer.h"

enum {
    SLICE_STEPS = 2048,          // Between looks at the interrupt flag.
    STEPS_BEFORE_SHARING = 8192, // Waking other threads costs about this many.
    MOST_RESIDENT_WARPS = 1 << 16,
    WORKSPACE_BYTES = 64,
    NANOSECONDS_PER_STEP = 4,
};

void gpu_init(struct gpu *gpu, unsigned threads)
{
    *gpu = (struct gpu){.threads = threads, .multiprocessors = 1, .heap_limit = 8 << 20, .heap_next = HEAP_BASE};
    memory_map_init(&gpu->memory);
}

void gpu_deinit(struct gpu *gpu)
{
    VEC_EACH(texture, gpu->textures)
        free(*texture);
    VEC_FREE(gpu->textures);
    memory_map_deinit(&gpu->memory);
}

static void lay_out_shared(struct launch *launch)
{
    const struct kernel *kernel = launch->config.kernel;
    launch->shared = memcpy(allocate(VEC_BYTES(kernel->shared)), kernel->shared.items, VEC_BYTES(kernel->shared));
    launch->shared[DYNAMIC_SHARED_SLOT].offset = kernel->shared_extent;
    launch->shared[DYNAMIC_SHARED_SLOT].size = launch->config.dynamic_shared;
    launch->shared_extent = kernel->shared_extent + launch->config.dynamic_shared;
}

struct launch *launch_create(struct gpu *gpu, const struct launch_config *config)
{
    struct launch *launch = NEW(struct launch);
    const struct kernel_info *info = &config->kernel->info;
    launch->gpu = gpu;
    launch->config = *config;
    launch->serial = ++gpu->launch_count;
    launch->start_nanoseconds = gpu->nanoseconds;
    launch->explicit_cluster = config->cluster.x != 0;
    launch->lockstep = info->function->module->target < 70;
    struct dim3 size = launch->cluster_size = launch->explicit_cluster ? config->cluster : (struct dim3){1, 1, 1};
    launch->cluster_grid = (struct dim3){config->grid.x / size.x, config->grid.y / size.y, config->grid.z / size.z};
    launch->cluster_count = dim3_volume(launch->cluster_grid);
    launch->blocks_per_cluster = (uint32_t)dim3_volume(size);
    launch->warps_per_block = (uint32_t)align_up(dim3_volume(config->block), WARP_SIZE) / WARP_SIZE;
    launch->warps_per_cluster = launch->warps_per_block * launch->blocks_per_cluster;
    lay_out_shared(launch);
    launch->parameters = (struct region){.start = PARAMETER_WINDOW,
                                         .size = info->parameter_bytes,
                                         .bytes = allocate_rows(info->parameter_bytes + 8),
                                         .kind = REGION_CONSTANT,
                                         .name = "the kernel's parameters"};
    if (info->parameter_bytes)
        memcpy(launch->parameters.bytes, config->parameters, info->parameter_bytes);
    launch->config.parameters = launch->parameters.bytes;
    if (config->cooperative)
        launch->workspace = heap_allocate(launch, WORKSPACE_BYTES);
    launch->passed_breakpoint = launch->history.next_time = TIME_UNKNOWN;
    launch->runner.launch = launch;
    pthread_mutex_init(&launch->lock, NULL);
    return launch;
}

void launch_destroy(struct launch *launch)
{
    if (!launch)
        return;
    launch->gpu->nanoseconds += launch->time * NANOSECONDS_PER_STEP;
    launch_forget(launch);
    VEC_EACH(cluster, launch->resident)
        cluster_destroy(*cluster);
    VEC_FREE(launch->resident);
    cluster_destroy(launch->runner.spare);
    launch_end_preview(launch);
    if (launch->observer)
        launch->observer->retire(&launch->runner);
    if (launch->workspace)
        heap_free(launch, launch->workspace);
    heap_finish(launch);
    pthread_mutex_destroy(&launch->lock);
    free(launch->parameters.bytes);
    free(launch->shared);
    free(launch);
}

const struct launch_config *launch_describe(const struct launch *launch)
{
    return &launch->config;
}

uint64_t launch_time(const struct launch *launch)
{
    return launch->time;
}

uint64_t launch_blocks_started(const struct launch *launch)
{
    return launch->next_cluster * launch->blocks_per_cluster;
}

void launch_pass_breakpoint(struct launch *launch)
{
    launch->passed_breakpoint = launch->time;
}

bool launch_interrupted(const struct launch *launch)
{
    const atomic_bool *interrupt = launch->control->interrupt, *attention = launch->control->attention;
    return (interrupt && atomic_load_explicit(interrupt, memory_order_relaxed)) ||
           (attention && atomic_load_explicit(attention, memory_order_relaxed));
}

static void start_next_cluster(struct launch *launch)
{
    struct cluster *cluster = cluster_start(&launch->runner, launch->next_cluster++);
    VEC_INSERT(launch->resident, 0, cluster);
}

// The first cluster spins, so another runs. False once all have spun for a while, with nothing else to start.
static bool give_way(struct launch *launch)
{
    struct cluster *spinning = launch->resident.items[0];
    launch->stalled_turns = spinning->progressed ? 0 : launch->stalled_turns + 1;
    spinning->progressed = false;
    VEC_REMOVE(launch->resident, 0);
    VEC_PUSH(launch->resident, spinning);
    // Clusters that wait for each other get a round to finish in before each newcomer.
    bool may_start = launch->next_cluster < launch->cluster_count &&
                     launch->resident.count * launch->warps_per_cluster < MOST_RESIDENT_WARPS;
    if (may_start && (launch->config.cooperative || launch->stalled_turns >= MIN(launch->resident.count, 8))) {
        start_next_cluster(launch);
        launch->stalled_turns = 0;
    }
    if (launch->stalled_turns <= 2 * launch->resident.count)
        return true;
    launch->stalled_turns = (uint32_t)launch->resident.count; // When it goes on, every cluster gets to look again.
    return false;
}

// A thread that is followed runs in order, so only the clusters before its own can be shared.
static uint64_t end_of_sharing(const struct launch *launch)
{
    const struct launch_control *control = launch->control;
    return !control->on_follow     ? launch->cluster_count
           : control->also_follows ? 0
                                   : launch_cluster_of(launch, control->followed_block);
}

static bool may_share(const struct launch *launch, uint64_t steps_run)
{
    const struct launch_control *control = launch->control;
    return launch->gpu->threads > 1 && steps_run >= STEPS_BEFORE_SHARING && launch->resident.count == 1 &&
           launch->next_cluster < end_of_sharing(launch) && control->until - launch->time > STEPS_BEFORE_SHARING * 8 &&
           !launch->config.cooperative && !launch->stalled_turns;
}

static enum launch_outcome run(struct launch *launch)
{
    struct runner *runner = &launch->runner;
    for (uint64_t start = launch->time;;) {
        if (!launch->resident.count) {
            if (launch->next_cluster == launch->cluster_count)
                return LAUNCH_FINISHED;
            start_next_cluster(launch);
        }
        if (launch->time >= launch->history.next_time)
            history_checkpoint(launch, launch->resident.items, launch->resident.count, launch->next_cluster);
        bool pausing = launch_interrupted(launch) || launch->time >= launch->control->until;
        uint64_t steps = pausing ? 0 : MIN(SLICE_STEPS, launch->control->until - launch->time);
        enum cluster_outcome outcome = !pausing && may_share(launch, launch->time - start)
                                           ? launch_run_parallel(launch, end_of_sharing(launch))
                                           : cluster_run(launch->resident.items[0], runner, steps);
        if (outcome == CLUSTER_STOPPED)
            return runner->stop.outcome;
        if (outcome == CLUSTER_PAUSED && pausing) {
            struct cluster *cluster = launch->resident.items[0];
            struct warp *warp = &cluster->warps[cluster->current_warp];
            runner->stop.thread = (struct thread){warp, first_lane(warp->running->lanes)};
            return LAUNCH_PAUSED;
        }
        if (outcome == CLUSTER_SPINNING && !give_way(launch))
            return LAUNCH_WAITING;
        if (outcome == CLUSTER_FINISHED && launch->resident.count) {
            cluster_retire(runner, launch->resident.items[0]);
            VEC_REMOVE(launch->resident, 0);
            launch->stalled_turns = 0;
        }
    }
}

void launch_run(struct launch *launch, const struct launch_control *control, struct launch_stop *stop)
{
    launch->control = control;
    runner_forget_windows(&launch->runner);
    enum launch_outcome outcome = run(launch);
    *stop = launch->runner.stop;
    stop->outcome = outcome;
    launch->control = NULL;
    launch_adopt_warps(launch);
}

void launch_adopt_warps(struct launch *launch)
{
    VEC_EACH(cluster, launch->resident)
        for (uint32_t i = 0; i < launch->warps_per_cluster; i++)
            (*cluster)->warps[i].runner = &launch->runner;
}
