// Why the program has stopped. Every motion ends with one of these, and a front end words it.
#pragma once

#include "symbols/scope.h"

enum stop_kind {
    STOP_BREAKPOINT,
    STOP_STEPPED,
    STOP_THREAD_FINISHED,
    STOP_FAULT, // A fault, or a finding that the program can go on from.
    STOP_INTERRUPTED,
    STOP_INTERRUPTED_ON_HOST,
    STOP_REFUSED, // The program cannot go on, and has been ended.
    STOP_EXITED,
    STOP_WATCHPOINT,
    STOP_WATCH_ENDED, // A watchpoint's variable is out of scope, so the watchpoint has been deleted.
    STOP_LAUNCH,      // A BREAK_AT_LAUNCH has stopped a kernel at its first line.
    STOP_LAUNCH_END,  // One has stopped it after its last block.
    STOP_HISTORY_START,
    STOP_ORIGIN,           // The launch has gone back to just before the write that made a value.
    STOP_ORIGIN_ELSEWHERE, // Nothing has moved, and the message says where the value came from.
    STOP_FROZEN,           // Only frozen warps could go on.
    STOP_SIGNAL,           // A host thread has had a signal, which the message names.
    STOP_ARRIVED,          // It has gone to a launch or a place that the user asked for.
    STOP_PRESENT,          // It has come back from the past to where the user left the present.
};

// The values are in the order of time, whichever way the program is going.
struct watch_report {
    const char *name;
    const char *before; // Null for a read.
    const char *after;
    struct source_position position;
};

// Valid until the program moves again.
struct stop {
    enum stop_kind kind;
    bool backwards;
    bool on_host;            // It is in host code, so no device thread is in focus.
    bool new_routine;        // The thread is in another function than the one that it set out from.
    bool new_thread;         // A step has ended in another thread than the one that it began in.
    bool new_time;           // It is in another past launch than the last stop, or has left the past.
    bool is_at_launch_start; // Going back from here leaves the launch.

    unsigned breakpoint;
    bool temporary;         // That breakpoint has now been deleted.
    uint64_t launch_number; // With STOP_LAUNCH_END.
    struct watch_report watch;
    unsigned kept_hits; // How many breakpoints other threads reached during steps. See breakpoints/hits.h.

    const char *message; // A fault, a refusal, a signal, or why a condition could not be tested.

    // These belong to STOP_FAULT.
    const struct finding *finding; // If it is set, it is shown in place of the message.
    const char *launch_site;       // It may be null.
    bool is_fatal;

    // What a function returned to end a `finish`. Front ends read these through value.h.
    const struct expression *returned;
    const char *returned_on_host;
    size_t returned_number; // The host value's place in the history of values.

    int wait_status; // With STOP_EXITED, as waitpid gives it.
};
