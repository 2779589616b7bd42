#include "debugger/motion/past_faults.h"

#include "debugger/motion/running.h"
#include "debugger/motion/travel.h"
#include "debugger/state.h"
#include "device/timeline/long_replays.h"

// The program may have given the GPU more launches before it heard of the fault, but none of those can be entered.
static size_t find_faulted_launch(const struct debugger *debugger)
{
    if (!debugger->focus.dump || !debugger->device || !timeline_status(debugger->device).is_kept)
        return NO_ENTRY;

    size_t entry = find_enterable_before(debugger, timeline_status(debugger->device).end);
    return entry != NO_ENTRY && timeline_entry(debugger->device, entry)->has_faulted ? entry : NO_ENTRY;
}

static void stop_at_fault(struct debugger *debugger, const struct launch_stop *reached)
{
    struct stop stop;
    begin_moving(debugger, &stop);
    step_reset(debugger, MOTION_CONTINUE);
    focus_on(debugger, reached->thread);
    debugger->faulted = true;
    debugger->fault = reached->fault;

    stop.kind = STOP_ARRIVED;
    settle_at_stop(debugger, &stop);

    struct dim3 block = debugger->focus.block;
    struct dim3 thread = debugger->focus.thread;
    notify(debugger,
           "A core dump has no history, so launch %lu has been run again to its fault, in block (%u,%u,%u), thread "
           "(%u,%u,%u). `goto present` returns to the dump.",
           launch_number(debugger->launch), block.x, block.y, block.z, thread.x, thread.y, thread.z);
}

struct error *leave_dump_for_past(struct debugger *debugger)
{
    size_t entry = find_faulted_launch(debugger);
    if (entry == NO_ENTRY)
        return NULL;

    debugger->interrupt = false;
    TRY(enter_launch(debugger, entry));

    struct launch_control control = {.until = TIME_UNKNOWN, .interrupt = &debugger->interrupt};
    struct launch_stop reached;
    replay_with_progress(debugger->device, debugger->launch, &control, &reached);
    if (reached.outcome == LAUNCH_FAULTED) {
        stop_at_fault(debugger, &reached);
        return NULL;
    }

    present_take_up(debugger);
    return debugger->interrupt ? error_new("Interrupted.") : NULL;
}
