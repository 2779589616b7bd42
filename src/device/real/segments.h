// GPU replay, which device/gpu_replay.h presents to the debugger.
//
// Before a scouted launch first changes an allocation on the GPU, a *snapshot* is taken of it. To have the memory as it
// was before any block, the scout reruns the blocks before that one from the snapshots. It does so as a dry run, so the
// result is in its copies, and the views read from those for as long as the launch is in that replayed segment.
//
// Nothing that the engine does in a replayed segment is kept, since the scout can always make it again. The program's
// own memory stays as it was at the start of the latest segment, from which the engine can run that segment again.
#pragma once

#include "device/backend.h"
#include "device/real/scratch.h"

struct real_gpu;
struct scout_pass;

struct segment_state {
    bool keeps_snapshots;
    const char *obstacle; // Why it has stopped keeping them, if that was for lack of something.
    uint64_t first_block; // The snapshots show memory as it was before this block.
    VEC(struct region_copy) snapshots;

    struct segment current; // The one that the engine's history covers.
    bool is_replaying;      // That is not the latest.
    bool is_stale;          // The scout has used its copies since, so they do not show this segment's memory.
    uint64_t last_time;     // The time that was given to the newest replayed segment.

    // These two are valid only while it is replaying.
    struct segment latest;
    uint64_t latest_end; // How far the engine had been given blocks there.
};

extern const struct gpu_replay_hooks segments_gpu_replay;

// Keeping snapshots

// Starts to keep snapshots, if it is debugging and has not. The GPU's memory must be as it is before the next block.
void segments_begin(struct real_gpu *real);
// Call this before a region changes on the GPU.
void segments_snapshot(struct real_gpu *real, const struct region *region);
const struct region_copy *segments_find_snapshot(const struct real_gpu *real, const struct region *region);
void segments_drop_snapshots(struct real_gpu *real);
// Call this when the engine has skipped past blocks that the GPU has run.
void segments_start_next(struct real_gpu *real);
// Does what gpu_replay_forget promises.
void segments_forget(struct real_gpu *real);

// Moving between segments. Each error completes "because ...".

// Reruns the blocks before the pass's end from the snapshots, and leaves the range of their hits in the pass.
MUST_CHECK struct error *segments_rerun(struct real_gpu *real, struct scout_pass *pass);
// Starts a replayed segment at the block. If that is not before the latest segment, or there is an error, the launch
// goes to the start of the latest segment instead.
MUST_CHECK struct error *segments_go_to_block(struct real_gpu *real, uint64_t block);
void segments_return_to_latest(struct real_gpu *real);
