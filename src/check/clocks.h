// Happens-before, by the PTX memory model. This is the logic alone; order.h applies it to a running launch.
//
// Two accesses that conflict are a race unless one *happens before* the other. Each warp has a clock, which every
// record of its accesses carries, and which moves on whenever what the warp has done so far becomes visible to others.
// "Warp W's accesses before clock C" can then be said with two numbers. Order comes about in four ways:
//
//   - A thread's own accesses are in order.
//   - Lanes that meet in __syncwarp note the clock. What each did before it comes before what the others do next.
//   - A barrier gives all the block's warps one clock, its *floor*, which is above those of all their earlier records.
//   - Anything else goes through a happens-before set that belongs to a flag, an mbarrier or a barrier for only some
//     warps. One side *releases* what it knows into the set, and the other *acquires* the set.
//
// A relaxed access of a flag does neither by itself, and needs a fence. For example, with warps 0 and 9 in different
// blocks:
//
//     warp 0, clock 1:  data = 42;              The record of `data` says warp 0, clock 1.
//     warp 0:           __threadfence();        Its clock becomes 2, and its `fenced` set gains "warp 0 before 2".
//     warp 0, clock 2:  atomicExch(&flag, 1);   The flag's set gains what is in `fenced`.
//     warp 9:           atomicAdd(&flag, 0);    Warp 9's `observed` set gains what is in the flag's.
//     warp 9:           __threadfence();        What it has observed becomes `known`.
//     warp 9:           x = data;               The record is in that set, so this is no race.
//
// Without either fence the last line is a race. So is a read of anything that warp 0 wrote after its fence, since that
// has clock 2. The model wants the fence and the flag's access in one thread. Programs often put a barrier between
// them, so here a barrier also shares what has been fenced and observed.
#pragma once

#include "check/happens_before.h"

// The threads that a fence or a strong access is good for. The system's scope counts as the GPU's.
enum memory_scope { SCOPE_BLOCK, SCOPE_CLUSTER, SCOPE_GPU, SCOPE_COUNT };

// What a warp's lanes have learnt, or what a barrier has pooled. A zeroed one is empty.
struct knowledge {
    union {
        struct {
            happens_before_set known;
            happens_before_set observed[SCOPE_COUNT]; // A fence of at least that scope makes it known.
            happens_before_set fenced[SCOPE_COUNT];   // A fence of that scope has made it ready to be released.
        };
        happens_before_set sets[1 + 2 * SCOPE_COUNT];
    };
    bool is_used; // Most kernels only use barriers, and this spares them a look at each set.
};

// This keeps the memory of the sets for reuse.
void knowledge_clear(struct knowledge *knowledge);
// Replaces the pointers in a bitwise copy with copies of its own.
void knowledge_unshare(struct knowledge *knowledge);
void knowledge_release(struct knowledge *knowledge);

struct warp_clocks {
    struct viewpoint viewpoint;
    uint32_t clock;         // It starts at 1, so that no record is zero, and sticks at LAST_CLOCK.
    bool clock_is_used;     // Some record has the present clock.
    bool acts_as_one;       // Any lane releases and acquires for all, as in lockstep.
    uint32_t converged;     // The clock at its last vote, shuffle or the like, which orders only progress.
    uint32_t last_acquired; // The clock at its last fence that acquires.
    struct knowledge own;   // What it has learnt since its block's last barrier.
    struct knowledge *block;
};

// `block` is what the warp's block had learnt by its last barrier.
void clocks_start(struct warp_clocks *warp, struct viewpoint viewpoint, struct knowledge *block);

// Gives lane 0's record for an access that the warp makes now.
static inline access_record clocks_record(struct warp_clocks *warp, uint32_t site, enum record_kind kind)
{
    warp->clock_is_used = true;
    return record_make(warp->viewpoint.warp, warp->clock, site, kind);
}

// Gives the present moment, for some event that others may later need to come after.
static inline struct moment clocks_now(struct warp_clocks *warp, uint32_t lanes)
{
    warp->clock_is_used = true;
    return (struct moment){warp->viewpoint.warp, lanes, warp->clock};
}

// Gives a clock that all the warp's accesses so far come before, and none of its later ones.
static inline uint32_t clocks_tick(struct warp_clocks *warp)
{
    if (warp->clock_is_used && warp->clock < LAST_CLOCK)
        warp->clock++;
    warp->clock_is_used = false;
    return warp->clock;
}

// Gives the warp's lanes whose next step comes after a moment, in a way that is good for `need`.
uint32_t clocks_lanes_after(const struct warp_clocks *warp, struct moment moment, enum order_strength need);

// Lanes meet in __syncwarp. `are_all` says that the warp has no others.
void clocks_meet(struct warp_clocks *warp, uint32_t lanes, bool are_all);

// Adds to a set all that comes before the lanes' next step, as far as `ordering` goes.
void clocks_release(struct warp_clocks *warp, uint32_t lanes, enum order_strength ordering, happens_before_set *set);
// Adds to a set what earlier fences have made ready for at least this scope.
void clocks_release_fenced(const struct warp_clocks *warp, uint32_t lanes, enum memory_scope scope,
                           happens_before_set *set);
bool clocks_have_fenced(const struct warp_clocks *warp, enum memory_scope scope);

// The lanes learn what is in the set of a flag or an mbarrier, as far as `ordering` goes.
void clocks_acquire(struct warp_clocks *warp, uint32_t lanes, enum order_strength ordering,
                    const happens_before_set *set);
// They will learn it at their next fence of at least this scope.
void clocks_observe(struct warp_clocks *warp, uint32_t lanes, enum memory_scope scope, const happens_before_set *set);

// These are the two halves of a fence, in the order that they take effect.
void clocks_fence_acquire(struct warp_clocks *warp, uint32_t lanes, enum memory_scope scope);
void clocks_fence_release(struct warp_clocks *warp, uint32_t lanes, enum memory_scope scope);

// A proxy fence makes earlier writes visible to asynchronous operations, in the `spaces` among ORDERS_FOR_ASYNC.
// Unless `passes_barriers`, it leaves out the shared writes of other warps that it follows only by a barrier.
void clocks_fence_proxy(struct warp_clocks *warp, uint32_t lanes, enum order_strength spaces, bool passes_barriers);

// A barrier for only some warps pools what they give, and hands it to those that wait.
void clocks_give(struct warp_clocks *warp, uint32_t lanes, enum order_strength ordering, struct knowledge *pool);
void clocks_take(struct warp_clocks *warp, uint32_t lanes, const struct knowledge *pool);

// The slow path of clocks_enter_barrier.
void clocks_pool_in_block(struct warp_clocks *warp);

// A barrier for a whole block takes two steps. Each warp enters it, which pools what the warp knows and gives a clock.
// Each then leaves it with the greatest of those clocks as the floor.
static inline uint32_t clocks_enter_barrier(struct warp_clocks *warp)
{
    if (warp->own.is_used)
        clocks_pool_in_block(warp);
    return clocks_tick(warp);
}

static inline void clocks_leave_barrier(struct warp_clocks *warp, uint32_t floor)
{
    warp->clock = floor;
    warp->viewpoint.floor = floor;
}
