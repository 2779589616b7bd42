// How a frame of host code is known to gdb.
#pragma once

#include "symbols/scope.h"

// Its strings are valid until the program moves.
struct host_frame {
    unsigned thread; // gdb's number, or zero for a frame that is known only by its return address.
    unsigned level;  // gdb's number, which counts from the innermost frame and includes those that are hidden.
    const char *function;
    const char *library;
    struct source_position position;
    uint64_t address;
    bool is_users; // It has source, and that source is not CUDA's or the system's.
};
