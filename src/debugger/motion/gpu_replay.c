// Moves history from one segment of a launch to another.
#include "debugger/motion/gpu_replay.h"

#include "debugger/breakpoints/watch.h"
#include "debugger/breakpoints/watch_accesses.h"
#include "debugger/motion/history.h"
#include "debugger/state.h"
#include "doctor/search.h"
#include "engine/handover.h"
#include "engine/history.h"
#include "engine/preview.h"

static void report_obstacle(struct debugger *debugger, const char *reason)
{
    notify(debugger, "The earlier blocks cannot be gone back to, because %s.", reason);
}

// Tells the user of the error, if there is one, and frees it.
static bool succeeds(struct debugger *debugger, struct error *error)
{
    if (!error)
        return true;
    report_obstacle(debugger, error->message);
    error_free(error);
    return false;
}

// Also tells the user if something keeps earlier blocks from being replayed.
static bool has_earlier_blocks(struct debugger *debugger, struct gpu_replay_status status)
{
    if (status.obstacle)
        report_obstacle(debugger, status.obstacle);
    return status.first_block < status.segment.block;
}

static uint64_t block_number(const struct debugger *debugger, struct dim3 block)
{
    return launch_block_number(debugger->launch, block);
}

struct bookmark bookmark_now(const struct debugger *debugger)
{
    return (struct bookmark){gpu_replay_status(debugger->device).segment, launch_time(debugger->launch)};
}

uint64_t enter_segment_of(struct debugger *debugger, struct bookmark bookmark)
{
    traps_arm(debugger); // The scout is written from the traps.
    if (!succeeds(debugger, gpu_replay_return_to(debugger->device, bookmark.segment)))
        return launch_time(debugger->launch);
    return bookmark.time;
}

static bool enter_new_segment(struct debugger *debugger, uint64_t first_block, uint64_t end_block)
{
    if (gpu_replay_status(debugger->device).may_differ && !debugger->warned_of_atomics)
        notify(debugger, "Earlier blocks are run again, and this kernel's atomics may come in another order than "
                         "they did. Coming forward again takes up what really happened.");
    debugger->warned_of_atomics = true;

    return succeeds(debugger, gpu_replay_blocks(debugger->device, first_block, end_block, &debugger->interrupt));
}

// The scout sees only global memory. So the block that owns any other watched object counts as one that may stop.
// Gives the end of the last such block before the segment, or zero.
static uint64_t find_end_of_watched_blocks(const struct debugger *debugger, struct segment segment)
{
    uint64_t end = 0;
    VEC_EACH(breakpoint, debugger->watches) {
        const struct watch *watch = (*breakpoint)->watch;
        uint64_t block = block_number(debugger, watch->block);
        if (watch->launch && block < segment.block)
            end = MAX(end, block + 1);
    }
    return end;
}

bool enter_segment_with_last_stop(struct debugger *debugger, bool at_breakpoints, uint64_t most_blocks)
{
    struct gpu_replay_status status = gpu_replay_status(debugger->device);
    if (!has_earlier_blocks(debugger, status))
        return false;

    uint64_t scouted_end = 0;
    bool at_watches = watches_need_accesses(debugger);
    if (!succeeds(debugger, gpu_replay_find_last_stop(debugger->device, at_breakpoints, at_watches, &scouted_end)))
        return false;

    uint64_t watched_end = find_end_of_watched_blocks(debugger, status.segment);
    uint64_t end = MAX(scouted_end, watched_end);
    if (end <= status.first_block)
        return false;
    return enter_new_segment(debugger, end - MIN(most_blocks, end - status.first_block), end);
}

void enter_first_segment(struct debugger *debugger)
{
    struct gpu_replay_status status = gpu_replay_status(debugger->device);
    if (status.first_block < status.segment.block)
        enter_new_segment(debugger, status.first_block, status.first_block);
}

static bool preview_in_segment(struct debugger *debugger, struct dim3 block, struct dim3 thread,
                               uint32_t first_instruction)
{
    // The end of a launch is for using its arguments, which have no names in the kernel that Numba makes.
    bool in_callee = debugger->is_at_launch_end && is_numba_wrapper(current_kernel(debugger));

    struct bookmark *end = &debugger->focus.preview_end;
    bool is_shown = launch_preview(debugger->launch, block, thread, first_instruction, in_callee, &end->time);
    end->segment = gpu_replay_status(debugger->device).segment;
    return is_shown;
}

bool preview_block(struct debugger *debugger, struct dim3 block, struct dim3 thread, uint32_t first_instruction)
{
    struct gpu_replay_status status = gpu_replay_status(debugger->device);
    uint64_t number = block_number(debugger, block);
    bool needs_gpu_replay =
        number < status.segment.block && has_earlier_blocks(debugger, status) && number >= status.first_block;
    if (!needs_gpu_replay)
        return preview_in_segment(debugger, block, thread, first_instruction);

    // The block gets a segment of its own. The preview is a copy, so it outlasts the return to the present.
    struct bookmark now = bookmark_now(debugger);
    debugger->interrupt = false;
    traps_arm(debugger);
    bool is_shown = false;
    if (enter_new_segment(debugger, number, number + 1))
        is_shown = preview_in_segment(debugger, block, thread, first_instruction);

    replay_to(debugger, enter_segment_of(debugger, now));
    return is_shown;
}

bool history_is_whole(const struct debugger *debugger)
{
    uint64_t start = launch_history_start(debugger->launch);
    if (start == 0)
        return true;

    // Otherwise a GPU replay must reach block zero, or else the segment must begin there and still have its start.
    struct gpu_replay_status status = gpu_replay_status(debugger->device);
    if (status.first_block != 0)
        return false;
    return status.segment.block != 0 || start == status.segment.time;
}
