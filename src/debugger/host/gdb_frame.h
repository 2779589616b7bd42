// How a frame of host code is known to gdb.
#pragma once

#include "debugger/authors.h"
#include "symbols/host_lines.h"

// Its strings are valid until the program moves.
struct host_frame {
    unsigned thread; // gdb's number, or zero for a frame that is known only by its return address.
    unsigned level;  // gdb's number, which counts from the innermost frame and includes those that are hidden.
    const char *function;
    const char *library;
    struct source_position position;
    uint64_t address;
    enum author author; // It is AUTHOR_UNKNOWN for a launch stub too.

    // These are zero unless the frame was made from an origin (origins.h).
    unsigned origin_place;           // It counts from one.
    pid_t held_process, held_thread; // The system's ids, if the thread is still in the call.
    struct python_frame_id python;
};
