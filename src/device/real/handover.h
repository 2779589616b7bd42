// Hands a held launch back and forth between the GPU and the engine, so that each block takes effect once, and in its
// turn. To the rest of the device it is one launch on the engine, which now and then skips some blocks.
//
// A scouted launch goes round this loop, starting from block 0:
//
//   1. What the engine or the user has changed is written back from the views, so the GPU's memory is current.
//   2. The scout makes a dry run of the remaining blocks. Say that block k is the first that would stop.
//   3. The scout runs the blocks below k for real. The engine skips past them, and drops what its views had fetched.
//   4. The engine runs a batch of blocks from k, and any stops there are ordinary stops.
//
// So exactly one side works on memory at a time. The breakpoints may change at a stop, which is why the rest is scouted
// again each time. If the scout fails, the engine runs all that is left, as it does for a launch that cannot be
// scouted.
//
// If the launch has clusters, each "block" in this folder is a whole cluster, as in engine/handover.h.
//
// While the debugger has gone back to blocks that the GPU has run, the same loop goes over a replay of them instead,
// and changes nothing. segments.h explains that.
#pragma once

#include "device/device.h"

struct real_gpu;
struct work;

// The backend's `run` and `end_launch` hooks.
bool handover_run(struct work *work, const struct launch_control *control, struct launch_stop *stop);
void handover_end_launch(struct work *work);

// Counts a launch that has stopped part of the way, as far as it has come.
void handover_count_unfinished(const struct real_gpu *real, struct device_statistics *statistics);
