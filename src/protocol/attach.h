// How a process gives the debugger a chance to attach gdb: it connects, says why, and waits to be hung up on.
#pragma once

#define ATTACH_SOCKET_VARIABLE "WARPSTEP_ATTACH_SOCKET"

enum attach_reason {
    ATTACH_LOADED,   // It has started, or has loaded a library.
    ATTACH_PATCHING, // CUDA's entry points are about to be overwritten, so no breakpoint may be on one.
    ATTACH_CRASHED,
};

// The debugger puts copies of device memory in `warpstep_scratch`, for gdb to read.
enum { SCRATCH_BYTES = 16 << 20 };

// Does nothing unless a debugger listens. Async-signal-safe.
void request_attach(enum attach_reason arrival);
void request_attach_after_loads(void); // If any object has been loaded since the last time.
