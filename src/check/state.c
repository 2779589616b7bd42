// Starts, clones and frees the checkers' state, by asking each checker about its own part.
#include "check/state.h"

static void attach(struct cluster *cluster, struct cluster_checks *checks)
{
    const struct launch *launch = cluster->launch;
    cluster->checks = checks;

    for (uint32_t i = 0; i < launch->warps_per_cluster; i++) {
        cluster->warps[i].checks = &checks->warps[i];
        checks->warps[i].block = &checks->blocks[i / launch->warps_per_block];
    }
}

static struct cluster_checks *cluster_checks_create(const struct launch *launch)
{
    struct cluster_checks *checks = NEW(struct cluster_checks);
    checks->blocks = NEW_ARRAY(struct block_checks, launch->blocks_per_cluster);
    checks->warps = NEW_ARRAY(struct warp_checks, launch->warps_per_cluster);
    return checks;
}

static bool should_be_checked(const struct cluster *cluster)
{
    const struct launch *launch = cluster->launch;
    if (launch->repeats || launch->was_reordered)
        return false;
    if (!launch->checks->samples)
        return true;
    return cluster->index < THOROUGH_CLUSTERS || cluster->index >= launch->cluster_count - THOROUGH_CLUSTERS;
}

// Empties the parts that only flags, mbarriers and asynchronous operations fill.
static void release_signals(struct cluster *cluster)
{
    struct cluster_checks *checks = cluster->checks;
    flag_table_release(&checks->flags);
    phases_release(&checks->phases);

    for (struct block_checks *block = checks->blocks; block < checks->blocks + cluster->launch->blocks_per_cluster;
         block++) {
        flag_table_release(&block->flags);
        VEC_FREE(block->lifetime.visits);
        block->has_read_flag = false;
    }

    for (struct warp_checks *warp = checks->warps; warp < checks->warps + cluster->launch->warps_per_cluster; warp++) {
        milestones_release(&warp->milestones);
        warp->flag_use = (struct flag_use){0};
        warp->blocks_seen = 0;
    }
}

static void unshare_signals(struct cluster *cluster)
{
    struct cluster_checks *checks = cluster->checks;
    flag_table_unshare(&checks->flags);
    phases_unshare(&checks->phases);

    for (uint32_t rank = 0; rank < cluster->launch->blocks_per_cluster; rank++) {
        flag_table_unshare(&checks->blocks[rank].flags);
        VEC_UNSHARE(checks->blocks[rank].lifetime.visits);
    }

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        milestones_unshare(&checks->warps[i].milestones);
}

void checks_start_cluster(struct cluster *cluster)
{
    bool is_reused = cluster->checks != NULL;
    if (!is_reused)
        attach(cluster, cluster_checks_create(cluster->launch));

    for (size_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        cluster->checks->warps[i].lanes_given_null = 0;

    // The state of a cluster that is not checked need only exist.
    cluster->unwatched = !should_be_checked(cluster);
    if (cluster->unwatched && is_reused)
        return;

    order_start(cluster);
    races_start(&cluster->checks->races);
    release_signals(cluster);
    shadow_start(cluster);
    origins_release(cluster);
    barriers_start(cluster);
    dependents_start(cluster);

    for (struct warp *warp = cluster->warps; warp < cluster->warps + cluster->launch->warps_per_cluster; warp++) {
        taints_release(&warp->checks->taints);
        accumulators_release(&warp->checks->accumulators);
        if (cluster->unwatched)
            continue;

        taints_enter(warp, warp->alive);
        if (looks_for(warp, FINDING_NAN))
            warp->followed_closely = true;
    }
}

// Everything is first copied bit for bit. Each checker then replaces the pointers in its part with copies of its own.
void checks_clone_cluster(struct cluster *to, const struct cluster *from)
{
    const struct launch *launch = to->launch;
    struct cluster_checks *checks = cluster_checks_create(launch);
    struct block_checks *blocks = checks->blocks;
    struct warp_checks *warps = checks->warps;

    *checks = *from->checks;
    checks->blocks = memcpy(blocks, from->checks->blocks, launch->blocks_per_cluster * sizeof *blocks);
    checks->warps = memcpy(warps, from->checks->warps, launch->warps_per_cluster * sizeof *warps);
    attach(to, checks);

    order_unshare(to);
    races_unshare(&checks->races);
    unshare_signals(to);
    shadow_unshare(to);
    origins_unshare(to);
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++) {
        taints_unshare(&warps[i].taints);
        marks_unshare(&warps[i].accumulators.marks);
    }
}

void checks_release_cluster(struct cluster *cluster)
{
    struct cluster_checks *checks = cluster->checks;
    order_release(cluster);
    races_release(&checks->races);
    release_signals(cluster);
    shadow_release(cluster);
    origins_release(cluster);
    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++) {
        taints_release(&checks->warps[i].taints);
        accumulators_release(&checks->warps[i].accumulators);
    }

    free(checks->warps);
    free(checks->blocks);
    free(checks);
}

static void hand_in_footprint(struct runner *runner)
{
    struct launch *launch = runner->launch;
    footprint *own = &runner_checks_of(runner)->touches;

    pthread_mutex_lock(&launch->lock);
    footprint_absorb(&launch->checks->touches, own);
    pthread_mutex_unlock(&launch->lock);
}

struct launch_conduct check_take_footprint(struct launch *launch, footprint *result)
{
    struct launch_checks *checks = launch->checks;
    hand_in_footprint(&launch->runner);

    // The blocks that were left out may have used flags.
    if (checks->samples)
        footprint_release(&checks->touches);

    *result = checks->touches;
    checks->touches = (footprint){0};
    return (struct launch_conduct){.releases = checks->may_order_others,
                                   .waits_before_trigger = checks->dependents.waits_before_trigger || checks->samples,
                                   .fences_before_trigger = checks->dependents.fences_before_trigger,
                                   .fences_again = checks->dependents.fences_again};
}

static void launch_checks_destroy(struct launch_checks *checks)
{
    record_table_release(&checks->races.records);
    flag_table_release(&checks->flags);
    footprint_release(&checks->touches);
    checks->checker->unreported.count = 0; // They point at the launch's threads.
    free(checks);
}

void checks_retire_runner(struct runner *runner)
{
    hand_in_footprint(runner);
    access_log_release(&runner->checks->races.log);
    free(runner->checks);

    if (runner == &runner->launch->runner)
        launch_checks_destroy(runner->launch->checks);
}
