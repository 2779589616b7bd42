// How a process gives the debugger a chance to attach gdb: it connects, says why, and waits to be hung up on.
#pragma once

#define ARRIVAL_VARIABLE "WARPSTEP_ARRIVALS"

enum arrival {
    ARRIVAL_LOADED,   // It has started, or has loaded a library.
    ARRIVAL_PATCHING, // CUDA's entry points are about to be overwritten, so no breakpoint may be on one.
    ARRIVAL_CRASHED,
};

// The debugger puts copies of device memory in `warpstep_scratch`, for gdb to read.
enum { SCRATCH_BYTES = 16 << 20 };

// Does nothing unless a debugger listens. Async-signal-safe.
void announce_arrival(enum arrival arrival);
void announce_loads(void); // If any object has been loaded since the last time.
