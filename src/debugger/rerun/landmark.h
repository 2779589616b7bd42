// A *landmark* describes where a run is stopped, in terms that hold in another run of the program. It has no addresses
// and no times, which differ.
#pragma once

#include "base/dim3.h"
#include "base/error.h"
#include "debugger/stop.h"

struct debugger;

enum landmark_kind {
    LANDMARK_IN_LAUNCH,  // Before a certain op of one thread of a launch, or at the launch's fatal fault.
    LANDMARK_LAUNCH_END, // Where `catch launch end` stops.
    LANDMARK_GPU_FAULT,  // The GPU itself has faulted, so it is known only that this was the run's first fault.
    LANDMARK_HOST_LINE,  // A breakpoint's place in host code, after a certain amount of work.
    LANDMARK_HOST_EVENT, // A signal or a finding in host code, after a certain amount of work.
};

struct landmark {
    enum landmark_kind kind;

    // These are for a launch. The thread that is about to run need not be the one in focus.
    uint64_t launch_number;
    const char *kernel; // Mangled.
    struct dim3 running_block, running_thread;
    uint64_t op_number; // Among that thread's, from one. It is UINT64_MAX for a fault.
    struct dim3 focus_block, focus_thread;

    // These are for host code.
    uint64_t submissions; // How many launches and copies the program had asked for.
    enum stop_kind event;
    const char *place;
    const char *condition; // Of the breakpoint there. It may be null.
    unsigned hits_before;  // The place has been reached at least this often before.

    // The selected frame, which has a null function if there was none.
    size_t frame_index;
    const char *function;
    unsigned line;
    // What was true in that frame, if it is the host's, and tells the rounds of a loop apart. It may be null.
    const char *indices;
};

// Describes the present stop, and leaves the session as it was. The expression, which may be null, is what the user
// wants to look at afterwards. The landmark's strings are in the arena.
MUST_CHECK struct error *landmark_make(struct debugger *debugger, const char *expression, struct arena *arena,
                                       struct landmark *landmark);
