// Happens-before, by the PTX memory model. This is the logic alone; order.h applies it to a running launch.
//
// Two accesses that conflict are a race unless one *happens before* the other. Each warp has a clock, which every
// record of its accesses carries, and which moves on whenever what the warp has done so far becomes visible to others.
// "Warp W's accesses before clock C" can then be said with two numbers. Order comes about in four ways:
//
//   - A thread's own accesses are in order.
//   - Lanes that meet, as in __syncwarp, note the clock. What each did before it comes before what the others do next.
//   - A barrier gives all the block's warps one clock, its *floor*, which is above those of all their earlier records.
//   - Anything else goes through a *flag*, which is an address that threads signal through. A strong write after a
//     fence *releases* what its warp knows into the flag's happens-before set, and a strong read *acquires* that set.
//
// For example, with warps 0 and 9 in different blocks:
//
//     warp 0, clock 1:  data = 42;              The record of `data` says warp 0, clock 1.
//     warp 0:           __threadfence();        Its clock becomes 2, and so does `fenced`.
//     warp 0, clock 2:  atomicExch(&flag, 1);   The flag's set gains "warp 0 before clock 2".
//     warp 9:           atomicAdd(&flag, 0);    Warp 9 adds the flag's set to what it knows.
//     warp 9:           x = data;               The record is in that set, so this is no race.
//
// Without the fence nothing is released, and the last line is a race. So is a read of anything that warp 0 wrote after
// the fence, since that has clock 2.
#pragma once

#include "check/happens_before.h"

enum fence_scope { FENCE_BLOCK, FENCE_GPU, FENCE_SCOPE_COUNT };

struct warp_clocks {
    struct viewpoint viewpoint;
    uint32_t clock;                     // It starts at 1, so that no record is zero, and sticks at LAST_CLOCK.
    bool clock_is_used;                 // Some record has the present clock.
    uint32_t met[WARP_SIZE];            // When each lane last met others, in a meeting of only some lanes.
    uint32_t fenced[FENCE_SCOPE_COUNT]; // The clock at its last fence of each scope, or zero.
    happens_before_set known;           // What it has acquired since its block's last barrier.
};

struct block_clocks {
    uint32_t barriers_passed;
    uint32_t fenced_after[FENCE_SCOPE_COUNT]; // `barriers_passed` at the last fence by any of its warps, plus one.
    happens_before_set known;                 // What its warps had acquired by its last barrier.
};

// These keep the memory of the sets for reuse.
void warp_clocks_start(struct warp_clocks *warp, struct viewpoint viewpoint);
void block_clocks_start(struct block_clocks *block);

// Gives lane 0's record for an access that the warp makes now.
static inline access_record clocks_record(struct warp_clocks *warp, uint32_t site, enum record_kind kind)
{
    warp->clock_is_used = true;
    return record_make(warp->viewpoint.warp, warp->clock, site, kind);
}

// Gives a clock that all the warp's accesses so far come before, and none of its later ones.
static inline uint32_t clocks_tick(struct warp_clocks *warp)
{
    if (warp->clock_is_used && warp->clock < LAST_CLOCK)
        warp->clock++;
    warp->clock_is_used = false;
    return warp->clock;
}

// Whether an access happens before a lane's next one, for a reason that the warp's viewpoint does not show.
static inline bool clocks_order(const struct warp_clocks *warp, const struct block_clocks *block, unsigned lane,
                                access_record old)
{
    uint32_t clock = record_clock(old);
    bool lanes_have_met =
        record_warp(old) == warp->viewpoint.warp && clock < MIN(warp->met[lane], warp->met[record_lane(old)]);

    // A clock that has stuck tells nothing, and a race must not be invented.
    if (lanes_have_met || clock == LAST_CLOCK)
        return true;
    return happens_before_includes(&warp->known, old) || happens_before_includes(&block->known, old);
}

void clocks_meet_all(struct warp_clocks *warp);
void clocks_meet_some(struct warp_clocks *warp, uint32_t lanes);

// A fence of the GPU's scope is also one of the block's.
void clocks_fence(struct warp_clocks *warp, struct block_clocks *block, enum fence_scope scope);

// A block whose threads each fence and then meet at a barrier is taken to have released all that came before the
// barrier. This tells whether any of its warps has fenced since the barrier before its last.
bool clocks_block_has_fenced(const struct block_clocks *block, enum fence_scope scope);

// Adds to a flag's set the warp's accesses before `clock`, and all that the warp and its block have acquired.
void clocks_release(const struct warp_clocks *warp, const struct block_clocks *block, uint32_t clock,
                    happens_before_set *flag);

// Adds to a flag's set the accesses of the warp's whole block before its last barrier.
void clocks_release_block(const struct warp_clocks *warp, happens_before_set *flag);

void clocks_acquire(struct warp_clocks *warp, const happens_before_set *flag);

// A barrier for a whole block takes two steps. Each warp enters it, which pools what the warp knows and gives a clock.
// Each then leaves it with the greatest of those clocks as the floor.
static inline uint32_t clocks_enter_barrier(struct warp_clocks *warp, struct block_clocks *block)
{
    if (warp->known.count)
        happens_before_add_all(&block->known, &warp->known);
    warp->known.count = 0;
    return clocks_tick(warp);
}

static inline void clocks_leave_barrier(struct warp_clocks *warp, uint32_t floor)
{
    warp->clock = floor;
    warp->viewpoint.floor = floor;
}
