#include "device/real/waiting.h"

#include "base/clock.h"
#include "device/real/notices.h"
#include "device/real/plan.h"
#include "device/real/state.h"
#include "device/real/view.h"
#include "engine/blocks.h"
#include "engine/handover.h"
#include "engine/timed_waits.h"

enum { STALLED_WAITS_OF_DEADLOCK = 8 };
static const double LONGEST_WAIT_SECONDS = 3;

// Such a kernel reads nothing that could change outside its cluster, so if it waits, it does so on its own barriers.
static bool waits_only_for_itself(const struct held_launch *hold)
{
    return hold->record->survey.is_pipelined && !hold->record->survey.may_wait;
}

// The scheduler counts the waits in a row at which nothing has changed.
static void note_wait_for_itself(struct work *work, struct launch_stop *stop)
{
    bool is_stuck = work->spins.stalled_waits >= STALLED_WAITS_OF_DEADLOCK;
    if (!is_stuck && deadlock_trial_is_due(&work->spins))
        is_stuck = launch_waits_whatever_the_time(work->launch);
    if (!is_stuck)
        return;

    *stop = (struct launch_stop){.outcome = LAUNCH_FAULTED,
                                 .thread = launch_waiting_thread(work->launch),
                                 .fault = {.kind = FAULT_DEADLOCK, .detail = "its threads wait for each other"}};
}

// The kernel may be waiting for what the host or the GPU writes, so it must see memory afresh.
static void note_wait_for_outside(struct real_gpu *real, struct launch_stop *stop)
{
    struct held_launch *hold = &real->hold;
    segments_forget(real);
    views_write_back(real);
    views_invalidate(real);

    if (!hold->waiting_since)
        hold->waiting_since = seconds_now();
    if (seconds_now() - hold->waiting_since < LONGEST_WAIT_SECONDS)
        return;

    // The user of a debugger can interrupt the wait. Any other run would never end.
    if (real_options(real)->debugging) {
        notice_waits_for_outside(real);
        return;
    }
    *stop = (struct launch_stop){.outcome = LAUNCH_FAULTED,
                                 .thread = launch_waiting_thread(hold->work->launch),
                                 .fault = {.kind = FAULT_UNSUPPORTED}};
    snprintf(stop->fault.detail, sizeof stop->fault.detail, "a kernel that %s", WAITS_FOR_OUTSIDE);
}

// The blocks of the batch wait for later ones, so the engine must have those too.
static void extend_batch_to_end(struct real_gpu *real)
{
    if (real->hold.plan == PLAN_SCOUTED)
        notice_runs_on_cpu(real, "its blocks wait for later ones");
    plan_rest_on_cpu(real);
    real->hold.batch_end = launch_block_count(real->hold.launch);
}

bool waiting_note(struct real_gpu *real, struct launch_stop *stop)
{
    struct held_launch *hold = &real->hold;
    if (waits_only_for_itself(hold)) {
        note_wait_for_itself(hold->work, stop);
        return true;
    }
    if (hold->batch_end < launch_block_count(hold->launch)) {
        extend_batch_to_end(real);
        return false;
    }

    note_wait_for_outside(real, stop);
    return true;
}
