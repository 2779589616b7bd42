// Turns a change or a read of what is watched into a hit, however it was found.
#pragma once

#include "debugger/breakpoints/watch.h"
#include "debugger/stop.h"

// A change or a read of all or part of what is watched.
struct watch_event {
    struct thread thread;
    const char *name;
    const struct expression *before; // Null if there was no value.
    const struct expression *after;
    bool is_read;
};

// Tests the watchpoint's condition and offers the hit. Gives whether it has become the debugger's `hit`.
bool watch_offer_event(struct debugger *debugger, struct breakpoint *breakpoint, const struct watch_event *event);
// The watch's last hit, in the stop's arena.
struct watch_report watch_report(struct debugger *debugger, const struct watch *watch);
