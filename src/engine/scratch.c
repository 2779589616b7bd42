// Makes scratch launches, and clones of clusters for them.
#include "engine/scratch.h"

#include "engine/history.h"
#include "engine/launch_state.h"

struct launch *scratch_launch_create(const struct launch *original)
{
    static const struct launch_control no_hooks = {.until = TIME_UNKNOWN};
    struct launch *scratch = NEW(struct launch);
    scratch->gpu = original->gpu;
    scratch->control = &no_hooks;

    scratch->config = original->config;
    scratch->cluster_size = original->cluster_size;
    scratch->cluster_grid = original->cluster_grid;
    scratch->blocks_per_cluster = original->blocks_per_cluster;
    scratch->warps_per_block = original->warps_per_block;
    scratch->warps_per_cluster = original->warps_per_cluster;
    scratch->explicit_cluster = original->explicit_cluster;
    scratch->lockstep = original->lockstep;

    // This memory stays the original's.
    scratch->shared_extent = original->shared_extent;
    scratch->shared = original->shared;
    scratch->parameters = original->parameters;
    scratch->workspace = original->workspace;

    scratch->serial = original->serial;
    scratch->start_nanoseconds = original->start_nanoseconds;
    scratch->cluster_count = original->cluster_count;
    scratch->repeats = original->repeats;
    scratch->time = original->time;
    scratch->next_cluster = original->next_cluster;

    scratch->passed_breakpoint = TIME_UNKNOWN;
    scratch->history.next_time = TIME_UNKNOWN;
    scratch->runner.launch = scratch;
    pthread_mutex_init(&scratch->lock, NULL);
    runner_forget_windows(&scratch->runner);
    return scratch;
}

void scratch_launch_destroy(struct launch *scratch)
{
    VEC_FREE(scratch->heap_events);
    pthread_mutex_destroy(&scratch->lock);
    free(scratch);
}

struct cluster *scratch_launch_clone(struct launch *scratch, const struct cluster *cluster)
{
    struct cluster *clone = cluster_clone(scratch, cluster);

    for (struct warp *warp = clone->warps; warp < clone->warps + scratch->warps_per_cluster; warp++) {
        warp->runner = &scratch->runner;
        warp->observed = 0;
        warp->followed_closely = false;
        warp->frozen = false;
    }
    return clone;
}

static void drop_child_launch(void *context, const struct launch_config *config, bool tail)
{
}

static void drop_child_copy(void *context, struct device_copy copy, bool tail)
{
}

void scratch_launch_run_and_undo(struct launch *original, void (*run)(struct launch *scratch, void *context),
                                 void *context)
{
    struct gpu *gpu = original->gpu;
    __auto_type launch_child = gpu->launch_child;
    __auto_type copy_as_child = gpu->copy_as_child;
    gpu->launch_child = drop_child_launch;
    gpu->copy_as_child = drop_child_copy;

    struct launch *scratch = scratch_launch_create(original);
    launch_begin_history(scratch, UINT64_MAX);
    run(scratch, context);

    original->written_regions |= scratch->written_regions; // A block that runs ahead may have seen those writes.
    launch_rewind(scratch, 0);
    launch_forget(scratch);
    scratch_launch_destroy(scratch);

    gpu->launch_child = launch_child;
    gpu->copy_as_child = copy_as_child;
}
