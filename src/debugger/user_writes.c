// Keeps the user's latest changes, and compares them with a watch.
#include "debugger/user_writes.h"

#include "debugger/state.h"
#include "engine/history.h"

void user_writes_add(struct debugger *debugger, struct user_write write)
{
    write.time = launch_time(debugger->launch);
    write.block = debugger->focus.block;
    write.thread = debugger->focus.thread;

    // The kernel may have overwritten earlier ones, in a past that is now out of reach.
    if (debugger->user_writes.count && debugger->user_writes.items->time != write.time)
        debugger->user_writes.count = 0;
    VEC_PUSH(debugger->user_writes, write);
}

static bool changes_watched(const struct user_write *write, const struct watch *watch)
{
    bool is_same_block = dim3_equal(write->block, watch->block);
    bool is_same_thread = is_same_block && dim3_equal(write->thread, watch->thread);
    if (!watch->in_memory)
        return !write->address && is_same_thread && write->depth == watch->depth &&
               same_declaration(write->variable, watch->variable);

    bool overlaps =
        write->address < watch->address + watch->type->size && watch->address < write->address + write->size;
    if (watch->has_frame)
        return overlaps && is_same_thread;
    return overlaps && (is_same_block || !in_window(watch->address, SHARED_WINDOW));
}

bool user_wrote_at_history_start(const struct debugger *debugger, const struct watch *watch)
{
    VEC_EACH(write, debugger->user_writes)
        if (write->time == launch_history_start(debugger->launch) && changes_watched(write, watch))
            return true;
    return false;
}
