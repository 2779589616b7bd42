// What the user changed where the launch's history starts. A search of that history cannot see these writes.
#pragma once

#include "debugger/breakpoints/watch.h"

struct user_write {
    uint64_t time;
    struct dim3 block, thread; // The focus.
    uint64_t address, size;    // The address is zero for a variable in a register.
    struct declaration variable;
    uint32_t depth; // Of the variable's frame.
};

// Fills in the time and the focus.
void user_writes_add(struct debugger *debugger, struct user_write write);
// Whether the user changed what the watch is on, at the moment at which history starts.
bool user_wrote_at_history_start(const struct debugger *debugger, const struct watch *watch);
