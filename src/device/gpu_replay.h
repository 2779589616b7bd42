// Going back to blocks of a stopped launch that a real GPU has run, and that the engine's history therefore lacks.
//
// The engine's history covers one *segment* at a time: a run of consecutive blocks. To reach an earlier block, the GPU
// runs the blocks before it again, on copies of the memory as it was, and the engine starts a new segment there. The
// program's own memory is left alone meanwhile, and is taken up again when the launch comes forward to the latest
// segment.
//
// On the other backends the engine's history is whole. They have one segment, at block 0, and nothing to replay.
#pragma once

#include <stdatomic.h>

#include "base/error.h"

struct device;

struct segment {
    uint64_t block; // Its first.
    uint64_t time;  // The launch's time at its start. No two segments share a time.
};

struct gpu_replay_status {
    uint64_t first_block;   // The blocks from this one up to the segment can be replayed.
    struct segment segment; // The one that the engine's history covers.
    bool may_differ;        // The kernel has atomics, which may come in another order each time.
    const char *obstacle;   // If something is lacking for a replay, this completes "because ...".
};

struct gpu_replay_status gpu_replay_status(const struct device *device);

// Each error below completes "because ...", and may leave the launch at the start of its latest segment.

// Runs the blocks from `first` up to `end` on the engine, with no stops, as a new segment. The status must allow it.
MUST_CHECK struct error *gpu_replay_blocks(struct device *device, uint64_t first, uint64_t end,
                                           const atomic_bool *interrupt);

// Takes the launch to the start of the segment, unless it is in that segment already.
MUST_CHECK struct error *gpu_replay_return_to(struct device *device, struct segment segment);

// Gives the end of the last block before the segment that may stop, or zero. The status must allow a replay. The search
// spoils the memory of a replayed segment, so call one of the two functions above afterwards.
MUST_CHECK struct error *gpu_replay_find_last_stop(struct device *device, bool at_breakpoints, bool at_watches,
                                                   uint64_t *end);

// Call this before history starts again. A replayed segment becomes the latest, and what came after it is undone.
void gpu_replay_forget(struct device *device);
