// Reaches back past the start of history, to blocks that a real GPU has run.
#include "debugger/watches.h"

struct bookmark bookmark_now(const struct debugger *debugger)
{
    return (struct bookmark){device_past(debugger->device).stretch, launch_time(debugger->launch)};
}

static bool succeeds(struct debugger *debugger, struct error *error)
{
    if (error)
        notify(debugger, "The earlier blocks cannot be gone back to, because %s.", error->message);
    error_free(error);
    return !error;
}

uint64_t approach(struct debugger *debugger, struct bookmark bookmark)
{
    breakpoints_arm(debugger); // The scout is written from the traps.
    return succeeds(debugger, device_return_to(debugger->device, bookmark.stretch)) ? bookmark.time
                                                                                    : launch_time(debugger->launch);
}

static bool recall(struct debugger *debugger, uint64_t first, uint64_t end)
{
    if (device_past(debugger->device).may_differ && !debugger->told_of_order)
        notify(debugger, "Earlier blocks are run again, and this kernel's atomics may come in another order than "
                         "they did. Coming forward again takes up what really happened.");
    debugger->told_of_order = true;
    return succeeds(debugger, device_recall(debugger->device, first, end, &debugger->interrupt));
}

static bool has_earlier_blocks(struct debugger *debugger, struct past past)
{
    succeeds(debugger, past.obstacle ? error_new("%s", past.obstacle) : NULL);
    return past.first < past.stretch.block;
}

static uint64_t number_of(const struct debugger *debugger, struct dim3 block)
{
    return dim3_index(launch_describe(debugger->launch)->grid, block);
}

bool recall_last_stop(struct debugger *debugger, bool at_breakpoints, uint64_t most_blocks)
{
    struct past past = device_past(debugger->device);
    uint64_t end = 0;
    if (!has_earlier_blocks(debugger, past) ||
        !succeeds(debugger,
                  device_find_last_stop(debugger->device, at_breakpoints, watches_need_accesses(debugger), &end)))
        return false;
    VEC_EACH(breakpoint, debugger->watches) { // The scout does not see what is in one block.
        uint64_t block = number_of(debugger, (*breakpoint)->watch->block);
        end = (*breakpoint)->watch->launch && block < past.stretch.block ? MAX(end, block + 1) : end;
    }
    return end > past.first && recall(debugger, end - MIN(most_blocks, end - past.first), end);
}

void recall_start(struct debugger *debugger)
{
    struct past past = device_past(debugger->device);
    if (past.first < past.stretch.block)
        recall(debugger, past.first, past.first);
}

bool preview_block(struct debugger *debugger, struct dim3 block, struct dim3 thread, uint32_t first_instruction)
{
    struct past past = device_past(debugger->device);
    struct bookmark now = bookmark_now(debugger);
    uint64_t number = number_of(debugger, block);
    bool recalls = number < past.stretch.block && has_earlier_blocks(debugger, past) && number >= past.first;
    if (recalls) {
        debugger->interrupt = false;
        breakpoints_arm(debugger);
    }
    bool shown = (!recalls || recall(debugger, number, number + 1)) &&
                 launch_preview(debugger->launch, block, thread, first_instruction, &debugger->copy_end.time);
    debugger->copy_end.stretch = device_past(debugger->device).stretch;
    if (recalls)
        launch_travel(debugger->launch, approach(debugger, now));
    return shown;
}

bool history_is_whole(const struct debugger *debugger)
{
    struct past past = device_past(debugger->device);
    return !launch_history_start(debugger->launch) ||
           (!past.first && (past.stretch.block || launch_history_start(debugger->launch) == past.stretch.time));
}
