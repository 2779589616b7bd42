// Runs the held launch's scout on the GPU, which scout_load must have loaded. scout/scout.h says what a scout is.
//
// A dry run writes to *copies* of the allocations. Undoing its writes instead would also undo those of the host and of
// other streams. Which allocations need copies is not known beforehand, so the scout gives up at a write to one that
// has none, and is run again with one.
#pragma once

#include "device/real/scratch.h"
#include "scout/scout.h"

struct real_gpu;

// One run of the scout over a range of blocks.
struct scout_pass {
    uint64_t first, end;
    const atomic_bool *interrupt; // It may be null.
    bool ignores_breakpoints;
    bool has_watches;
    struct scout_watch reads[SCOUT_WATCHES], writes[SCOUT_WATCHES];
    bool was_abandoned; // A dry run was interrupted, or took too long. The blocks that were under way count as hit.

    // A rerun starts from the snapshots and goes on past its hits. It notes those from the block `hits_from` on.
    bool is_rerun;
    uint64_t hits_from;
    uint64_t hits_first, hits_end; // The blocks that those hits lie in.
};

static inline bool scout_pass_is_interrupted(const struct scout_pass *pass)
{
    return pass->interrupt && *pass->interrupt;
}

// Each error completes "because ...".

// Gives the pass the debugger's watchpoints. Do this before its scout is loaded.
MUST_CHECK struct error *scouting_add_watches(const struct real_gpu *real, struct scout_pass *pass);
// Makes dry runs, and moves the pass's end back to the first block that may stop.
MUST_CHECK struct error *scouting_search(struct real_gpu *real, struct scout_pass *pass);
// Runs the blocks for real. Gives a block that met a test after all, or SCOUT_NO_BLOCK.
MUST_CHECK struct error *scouting_commit(struct real_gpu *real, struct scout_pass *pass, uint64_t *missed);
// Makes a rerun, and leaves its results in the copies.
MUST_CHECK struct error *scouting_rerun(struct real_gpu *real, struct scout_pass *pass);
// Returns all the scratch memory of the held launch.
void scouting_end(struct real_gpu *real);

const struct region_copy *scouting_find_copy(const struct real_gpu *real, const struct region *region);
// Gives the address of the copy of the region's first byte.
uint64_t scouting_copy_start(const struct region_copy *copy);
