#include "check/dependents.h"

#include "check/state.h"

void dependents_start(struct cluster *cluster)
{
    cluster->checks->dependents = (struct dependent_progress){0};
    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        cluster->checks->warps[i].dependents = (struct dependent_progress){0};
}

// All the engine's threads share the flag, and a store would take its cache line from the others each time.
static void set_once(atomic_bool *flag)
{
    if (!*flag)
        *flag = true;
}

static void note_wait(struct warp *warp)
{
    struct dependent_progress *cluster = &cluster_checks_of(warp)->dependents;
    if (!cluster->has_waited && !cluster->has_triggered)
        set_once(&launch_checks_of(warp)->dependents.waits_before_trigger);

    cluster->has_waited = true;
    warp->checks->dependents.has_waited = true;
}

void dependents_control(struct warp *warp, bool waits)
{
    if (waits) {
        note_wait(warp);
        return;
    }

    cluster_checks_of(warp)->dependents.has_triggered = true;
    warp->checks->dependents.has_triggered = true;
}

void dependents_note_fence(struct warp *warp)
{
    struct dependent_progress *own = &warp->checks->dependents;
    struct launch_dependents *launch = &launch_checks_of(warp)->dependents;
    if (own->has_triggered)
        return;

    own->has_fenced = true;
    set_once(&launch->fences_before_trigger);
    if (own->has_written_since)
        set_once(&launch->fences_again);
}

static void learn_from_cluster(struct dependent_progress *warp, struct dependent_progress cluster)
{
    warp->has_waited |= cluster.has_waited;
    warp->has_written_since |= cluster.has_written_since;
}

void dependents_note_acquire(struct warp *warp)
{
    learn_from_cluster(&warp->checks->dependents, cluster_checks_of(warp)->dependents);
}

void dependents_note_barrier(struct cluster *cluster, const struct block *block)
{
    struct dependent_progress progress = cluster->checks->dependents;
    if (!progress.has_waited && !progress.has_written_since)
        return;

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        if (!block || cluster->warps[i].block == block)
            learn_from_cluster(&cluster->checks->warps[i].dependents, progress);
}

// A flag in global memory may come from any other cluster, or from the primary itself.
void dependents_note_flag_read(struct warp *warp, const struct access *access)
{
    if (access->region) {
        note_wait(warp);
        cluster_checks_of(warp)->dependents.has_written_since = true;
    }
    dependents_note_acquire(warp);
}

unsigned dependents_note_access(struct warp *warp, const struct access *access)
{
    struct dependent_progress *own = &warp->checks->dependents;
    unsigned phase = own->has_waited ? PHASE_AFTER_WAIT : 0;
    if (own->has_triggered)
        return phase | PHASE_AFTER_TRIGGER;
    if (!own->has_fenced || !(access->mode & MEMORY_WRITE))
        return phase;

    own->has_written_since = true;
    cluster_checks_of(warp)->dependents.has_written_since = true;
    return phase | PHASE_AFTER_FENCE;
}
