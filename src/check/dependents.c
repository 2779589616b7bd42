#include "check/dependents.h"

#include "check/state.h"

void dependents_start(struct cluster *cluster)
{
    cluster->checks->dependents = (struct dependent_progress){0};
    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        cluster->checks->warps[i].dependents = (struct dependent_progress){0};
}

static void note_wait(struct warp *warp)
{
    struct dependent_progress *cluster = &cluster_checks_of(warp)->dependents;
    if (!cluster->has_waited && !cluster->has_triggered)
        launch_checks_of(warp)->dependents.waits_before_trigger = true;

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
    atomic_bool *has_fenced = &launch_checks_of(warp)->dependents.fences_before_trigger;
    if (!warp->checks->dependents.has_triggered && !*has_fenced)
        *has_fenced = true;
}

void dependents_note_acquire(struct warp *warp)
{
    if (cluster_checks_of(warp)->dependents.has_waited)
        warp->checks->dependents.has_waited = true;
}

void dependents_note_barrier(struct cluster *cluster, const struct block *block)
{
    if (!cluster->checks->dependents.has_waited)
        return;

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        if (!block || cluster->warps[i].block == block)
            cluster->checks->warps[i].dependents.has_waited = true;
}

// A flag in global memory may come from another cluster that has waited, or from the primary itself.
void dependents_note_flag_read(struct warp *warp, const struct access *access)
{
    if (access->region)
        note_wait(warp);
    else
        dependents_note_acquire(warp);
}

unsigned dependents_phase(const struct warp *warp)
{
    struct dependent_progress progress = warp->checks->dependents;
    return (progress.has_waited ? PHASE_AFTER_WAIT : 0) | (progress.has_triggered ? PHASE_AFTER_TRIGGER : 0);
}
