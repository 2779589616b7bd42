// Begins histories, and replays them.
#include "debugger/motion/history.h"

#include "base/assert.h"
#include "debugger/breakpoints/logs.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/launch_end.h"
#include "debugger/state.h"
#include "debugger/why/tree.h"
#include "device/inspect.h"
#include "device/timeline/visit.h"
#include "engine/history.h"

static bool gpu_ran_earlier_blocks(const struct debugger *debugger)
{
    return gpu_replay_status(debugger->device).segment.time > 0;
}

struct history_status debugger_history_status(const struct debugger *debugger)
{
    struct history_status status = {.budget = debugger->options.history_budget};
    if (debugger->device)
        status.run = timeline_status(debugger->device);
    for (size_t entry = status.run.first_known; entry < status.run.end; entry++) {
        const struct timeline_entry *described = timeline_entry(debugger->device, entry);
        if (!status.oldest_launch && entry_can_be_entered(described))
            status.oldest_launch = described->launch_number;
        status.run_checkpoints += timeline_is_checkpoint(debugger->device, entry);
    }

    status.bytes = status.run.bytes;
    if (debugger->travel.is_in_past && debugger->travel.present.launch)
        status.bytes += launch_history_bytes(debugger->travel.present.launch);
    if (!has_kernel(debugger))
        return status;

    status.bytes += launch_history_bytes(debugger->launch);
    status.start = history_is_whole(debugger) ? 0 : launch_history_start(debugger->launch);
    status.now = launch_time(debugger->launch);
    status.is_partial = gpu_ran_earlier_blocks(debugger);
    return status;
}

void debugger_set_history_budget(struct debugger *debugger, uint64_t bytes)
{
    debugger->options.history_budget = bytes;
    if (debugger->device)
        timeline_set_budget(debugger->device, bytes);
    if (debugger->travel.is_in_past && debugger->travel.present.launch)
        launch_set_history_budget(debugger->travel.present.launch, bytes);
    if (debugger->launch)
        launch_set_history_budget(debugger->launch, bytes);
}

void begin_history(struct debugger *debugger)
{
    ASSERT(debugger->launch && !debugger->going_back);
    if (hits_kept(debugger).count)
        notify(debugger, "History starts again here, so the breakpoints that other threads reached during earlier "
                         "steps are not kept.");
    hits_forget_past(debugger);
    logs_forget_times(debugger);
    why_forget(debugger);

    gpu_replay_forget(debugger->device);
    launch_begin_history(debugger->launch, debugger->options.history_budget);
}

void note_reordering(struct debugger *debugger, const char *reason)
{
    debugger->travel.is_reordered = true;
    device_note_launch_reordered(debugger->device, reason);
}

// Two things are outside history, and either can send a replay another way through no fault of warpstep's. The host
// runs on at a stop, and may write memory that it shares with the kernel. And a real GPU that runs earlier blocks again
// may order their writes differently.
static bool replay_may_differ(const struct debugger *debugger)
{
    return device_shares_memory(debugger->device) || gpu_ran_earlier_blocks(debugger);
}

void assert_replay_arrived(const struct debugger *debugger, uint64_t time)
{
    ASSERT(launch_time(debugger->launch) == time || replay_may_differ(debugger));
}

void replay_to(struct debugger *debugger, uint64_t time)
{
    ASSERT(time != TIME_UNKNOWN);
    uint64_t reachable = MAX(time, launch_history_start(debugger->launch));
    launch_travel(debugger->launch, reachable);
    assert_replay_arrived(debugger, reachable);
}

void move_present_to(struct debugger *debugger, uint64_t time)
{
    replay_to(debugger, time);
    debugger->faulted = false;
    debugger->is_at_launch_end = debugger->is_at_launch_end && launch_has_finished(debugger);
    hits_drop_kept(debugger);

    // Only a breakpoint at this very place is passed over, as at any stop.
    debugger->seen_moments.count = 0;
    hits_mark_seen(debugger, time);
}
