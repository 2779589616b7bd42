// Names the positions and states of device threads.
#include "commands/wording/threads.h"

void print_coordinates(const struct sink *out, struct dim3 block, struct dim3 thread)
{
    sink_print(out, "block (%u,%u,%u), thread (%u,%u,%u)", block.x, block.y, block.z, thread.x, thread.y, thread.z);
}

void print_warp(const struct sink *out, struct dim3 block, unsigned warp)
{
    sink_print(out, "block (%u,%u,%u), warp %u", block.x, block.y, block.z, warp);
}

void print_focus_position(const struct sink *out, const struct focus *focus)
{
    if (focus->is_program)
        sink_print(out, "program (%u,%u,%u)", focus->block.x, focus->block.y, focus->block.z);
    else
        print_coordinates(out, focus->block, focus->thread);
}

const char *thread_state_name(enum thread_state state)
{
    static const char *const names[] = {
        [THREAD_ACTIVE] = "active",           [THREAD_DIVERGED] = "diverged",
        [THREAD_AT_BARRIER] = "at a barrier", [THREAD_AT_WARP_SYNC] = "waiting for its warp",
        [THREAD_EXITED] = "finished",
    };
    return names[state];
}

const char *block_state_name(enum block_state state)
{
    static const char *const names[] = {
        [BLOCK_NOT_STARTED] = "not started",
        [BLOCK_RESIDENT] = "running",
        [BLOCK_FINISHED] = "finished",
    };
    return names[state];
}

const char *overall_state_name(enum block_state block_state, bool frozen, enum thread_state state)
{
    if (block_state != BLOCK_RESIDENT)
        return block_state_name(block_state);
    if (frozen)
        return "frozen";
    return thread_state_name(state);
}

const char *focus_state_name(const struct focus *focus)
{
    return overall_state_name(focus->block_state, focus->frozen, focus->state);
}
