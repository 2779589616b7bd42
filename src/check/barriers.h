// The check for barriers that only some of a block's threads reach.
//
// A thread that has exited no longer counts at a barrier, so an early return is fine. What is not fine is to go round
// the barrier into the code after it:
//
//     if (i >= n) return;               if (i < n) { ...; __syncthreads(); }
//     __syncthreads();   // Fine.       out[i] = 0;   // Some threads get here without the barrier.
//
// That shows in the thread's last *effect*, which is the last thing that it wrote outside its stack before it exited.
// A barrier is *split* when threads wait for each other at two different places.
#pragma once

#include "check/check.h"
#include "engine/cluster.h"

enum { PATH_DEPTH = 8, KEPT_EFFECTS = 4 };

// An op with the calls that lead to it, outermost first.
struct call_path {
    uint32_t length; // Zero if there is no path.
    site_id site;
    const struct op *ops[PATH_DEPTH];
    const struct code *codes[PATH_DEPTH];
};

struct lanes_at_path {
    uint32_t lanes;
    struct call_path path;
};

struct thread_at_path {
    uint32_t thread; // Its number in the block.
    struct call_path path;
};

struct warp_barriers {
    struct lanes_at_path effects[KEPT_EFFECTS]; // The lanes' last effects since their last barrier.
};

struct block_barriers {
    struct thread_at_path waiting;                // The first thread at a barrier for the whole block, if there is one.
    struct thread_at_path departed[KEPT_EFFECTS]; // The last effects of threads that have exited, each different.
    uint32_t departed_count;
};

void barriers_start(struct cluster *cluster);

void barriers_note_effect(struct warp *warp, const struct op *op, uint32_t lanes);
void barriers_arrive(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier);
void barriers_pass(struct block *block, unsigned barrier);
void barriers_exit(struct warp *warp, uint32_t lanes);

// Reports lanes that take part in a warp-wide instruction whose mask leaves them out.
void barriers_stray(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t mask);
