// A launch that cannot stop goes straight to the driver. Any other is held, with its thread, while warpstep runs it.
#pragma once

#include "inject/launch_arguments.h"
#include "inject/tap/commands.h"

// A launch that the program has asked for, in whichever way.
struct program_launch {
    CUfunction function; // It may also be a library's CUkernel.
    CUstream stream;
    struct dim3 grid, block;
    uint32_t dynamic_shared;
    struct launch_arguments arguments;
    struct launch_options options;
    const char *obstacle;                // Why it cannot be held, or null.
    const struct graph_step *graph_step; // Null unless it is a node of a graph.
};

// It sends no message. The answer may be true for a kernel that warpstep has not been asked about yet.
bool kernel_could_stop(CUfunction function);

// Offers the launch to warpstep if it could stop, and makes it on the GPU if warpstep does not take it on. A null
// stream is the legacy stream here.
enum status launch_or_hold(const struct program_launch *launch, struct native_launch native);

// Gives what warpstep needs in order to say why the launch was turned down. It is all zeros if the kernel has no PTX.
struct tap_failure describe_failed_launch(const struct program_launch *launch);
