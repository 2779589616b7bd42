#include "engine/timed_waits.h"

#include "engine/blocks.h"
#include "engine/launch_state.h"
#include "engine/scheduler.h"
#include "engine/scratch.h"
#include "engine/seen_states.h"

enum {
    STEPS_PER_WARP = 1 << 16, // A cluster that runs for longer without giving way is taken to be busy.
    CLOCK_32_STEP = 1 << 28,  // A 32-bit clock goes round, so it is tried at each multiple of this.
    CLOCK_32_STEP_COUNT = 16,
};

static const uint64_t YEARS_AHEAD = UINT64_C(1) << 60;

// Runs the copy until it gives way. Gives false if it does anything but wait.
static bool only_waits_at(struct cluster *copy, uint64_t clock)
{
    struct launch *scratch = copy->launch;
    scratch->still_clock = clock;
    copy->progressed = false;

    uint64_t steps = (uint64_t)STEPS_PER_WARP * scratch->warps_per_cluster;
    bool spins = cluster_run(copy, &scratch->runner, steps) == CLUSTER_SPINNING;
    return spins && !copy->progressed && !scratch->written_regions;
}

// Runs the copy until it repeats itself, and notes the states on the way.
static bool settles(struct cluster *copy, uint64_t clock, struct seen_states *seen)
{
    while (seen->count < KEPT_STATES && only_waits_at(copy, clock)) {
        uint64_t fingerprint = cluster_fingerprint(copy);
        if (seen_states_has(seen, fingerprint))
            return true;
        seen_states_add(seen, fingerprint);
    }
    return false;
}

static bool ignores_time(struct cluster *copy)
{
    uint64_t now = cluster_cycles(copy);
    struct seen_states before = {0};
    if (!settles(copy, now, &before))
        return false;

    for (uint64_t i = 0; i < CLOCK_32_STEP_COUNT; i++)
        if (!only_waits_at(copy, now + YEARS_AHEAD + i * CLOCK_32_STEP))
            return false;

    struct seen_states after = {0};
    return settles(copy, now, &after) && seen_states_has(&before, cluster_fingerprint(copy));
}

struct trial {
    const struct launch *launch;
    bool is_stuck;
};

static void try_clusters(struct launch *scratch, void *context)
{
    struct trial *trial = context;
    scratch->repeats = true; // What a copy prints must not be seen.

    VEC_EACH(cluster, trial->launch->resident) {
        struct cluster *copy = scratch_launch_clone(scratch, *cluster);
        trial->is_stuck = ignores_time(copy);
        cluster_destroy(copy);
        if (!trial->is_stuck)
            return;
    }
}

bool launch_waits_whatever_the_time(struct launch *launch)
{
    struct trial trial = {.launch = launch};
    scratch_launch_run_and_undo(launch, try_clusters, &trial);
    return trial.is_stuck;
}
