// Attach requests, by which a process gives the debugger a chance to attach gdb to it.
//
// The process connects, sends its handshake and one byte that holds an attach_reason, and waits. The debugger sends
// only its own handshake, and hangs up to let the process go on.
#pragma once

#include "protocol/handshake.h"

// The environment variable that names the debugger's socket. It is unset when nothing is being debugged.
#define ATTACH_SOCKET_VARIABLE "WARPSTEP_ATTACH_SOCKET"

enum attach_reason {
    ATTACH_LOADED,   // The process has started, or has loaded a library.
    ATTACH_PATCHING, // CUDA's entry points are about to be overwritten, so no breakpoint may be on one.
    ATTACH_CRASHED,  // A fatal signal has come, and comes again when the process goes on.
};

// The size of the process's `warpstep_scratch`, where the debugger puts copies of device memory for gdb to read.
enum { SCRATCH_BYTES = 16 << 20 };
