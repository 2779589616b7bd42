// The state of a running launch.
//
// A *cluster* (usually one block) is what a thread of the engine takes and runs. Its warps take turns. The lanes of a
// warp that are at the same op of the same call form a *group*; the group that is furthest behind runs, which brings
// diverged lanes together again at the earliest op they share.
#pragma once

#include "engine/code.h"

enum group_state { GROUP_READY, GROUP_YIELDED, GROUP_AT_BARRIER, GROUP_AT_COLLECTIVE };

struct group {
    const struct op *pc; // A waiting group stays at the op that it waits in.
    uint32_t lanes;
    uint16_t frame;
    uint8_t state, barrier;
};

struct warp_frame {
    const struct code *code;
    const struct op *call;
    uint32_t lanes; // Those that have not returned. None: the frame is free.
    uint32_t offset, capacity;
    uint32_t local_base, local_top;
    uint16_t parent, depth;
    uint32_t recursion_bytes; // The least that the recursive calls so far take of a GPU's stack.
};

enum special_row {
    ROW_TID_X,
    ROW_TID_Y,
    ROW_TID_Z,
    ROW_LANE,
    ROW_CTAID_X,
    ROW_CTAID_Y,
    ROW_CTAID_Z,
    ROW_NTID_X,
    ROW_NTID_Y,
    ROW_NTID_Z,
    ROW_NCTAID_X,
    ROW_NCTAID_Y,
    ROW_NCTAID_Z,
    SPECIAL_ROW_COUNT
};

enum {
    BARRIER_COUNT = 16,
    CLUSTER_BARRIER = BARRIER_COUNT,
    // A group yields at a backward branch once its impatience passes PATIENCE. A lap adds one, a poll far more.
    PATIENCE = 1 << 18,
    POLL_IMPATIENCE = PATIENCE / 8,
    DEEPEST_CALLS = 16384,
    LARGEST_STACK = 512 * 1024,
};

struct warp {
    _Alignas(64) uint32_t specials[SPECIAL_ROW_COUNT][WARP_SIZE];
    uint8_t *base[4];       // By enum slot_base.
    const struct op *limit; // Where the running group meets another.
    int64_t fuel, fuel_given;
    struct group *running;    // Null when the next must be chosen.
    struct warp_frame *frame; // The running group's.
    struct runner *runner;
    struct block *block;
    uint32_t impatience, group_count, alive, index;
    bool yielded, polled, passes_turn, frozen;
    bool followed_closely;
    uint32_t observed;        // enum memory_mode: the accesses that someone wants to hear of.
    struct warp_watch *watch; // The observer's, as in a cluster, a runner and a launch.
    uint8_t *registers;
    uint8_t *local; // In rows: word w of lane l is at (w * WARP_SIZE + l) * 4.
    uint32_t register_capacity, local_capacity, local_used;
    VEC(struct warp_frame) frames;
    uint64_t polled_addresses[2];
    uint8_t recent_poll;             // Of memory. Each read of the clock takes one off.
    uint32_t arrived[BARRIER_COUNT]; // Lanes at a barrier that the warp as a whole has not reached.
    uint32_t barriers_reached;       // A bit for each barrier that it has.
    uint32_t cluster_arrived;
    uint16_t last_errors[WARP_SIZE]; // Of the device runtime.
    struct group groups[WARP_SIZE];
};

struct barrier {
    uint32_t warps, expected_warps; // None expected: every warp that is alive.
    uint32_t votes, voters;
};

struct block {
    struct cluster *cluster;
    struct dim3 index;
    uint32_t rank, live_warps;
    uint8_t *shared;
    const struct shared_slot *slots; // The launch's, and the kernel's table of them, kept near at hand.
    const uint16_t *slot_of_granule;
    struct warp *warps;
    struct barrier barriers[BARRIER_COUNT];
};

struct cluster {
    struct launch *launch;
    uint64_t index, steps, idle_cycles;
    uint32_t current_warp, live_warps, turn_left, spinning;
    uint64_t awaited; // A global address that it keeps polling, and does not write.
    uint32_t awaited_polls, other_polls;
    uint32_t live_threads, arrived_threads; // For barrier.cluster.
    bool progressed;                        // Since it last gave way to other clusters.
    bool unwatched;                         // The observer hears only of its writes.
    struct warp *warps;
    struct cluster_watch *watch;
    struct block blocks[];
};

// Addresses that are known to be in one object.
struct window {
    uint64_t start;
    uint8_t *bytes;
    uint32_t size;
    uint32_t allows; // enum memory_mode: the accesses that need no more than a range check.
    struct region *region;
};

enum { WINDOW_CACHE_SIZE = 128, KNOWN_ADDRESSES = 8 };

// One thread of the engine.
struct runner {
    struct launch *launch;
    struct speculation *speculation; // Set while it runs ahead of its turn.
    struct launch_stop stop;
    bool stopped, watched, must_rerun;
    struct thread alarm;
    struct runner_watch *watch;
    _Alignas(16) uint8_t void_bytes[16 * WARP_SIZE]; // Where a forgiven access goes.
    uint64_t map_generation;
    struct window windows[WINDOW_CACHE_SIZE];
    struct known_address {
        const struct ptx_variable *variable;
        uint64_t address;
    } addresses[KNOWN_ADDRESSES]; // For conditions, which would otherwise all wait for one lock.
    struct cluster *spare;
};

struct heap_event {
    struct region *region;
    bool freed;
};

enum { HISTORY_PAGE = 4096, RECENT_PAGES = 64 };

struct history {
    VEC(struct checkpoint *) checkpoints;
    uint64_t next_time, bytes, budget;
    struct recent_page {
        uintptr_t page;
        const struct region *region;
    } saved[RECENT_PAGES]; // Some that the last checkpoint has.
};

struct launch {
    struct gpu *gpu;
    const struct observer *observer;
    struct launch_watch *watch;
    struct launch_config config;
    const struct launch_control *control;
    struct dim3 cluster_size, cluster_grid;
    uint32_t blocks_per_cluster, warps_per_block, warps_per_cluster, shared_extent;
    struct shared_slot *shared;
    struct region parameters;
    struct region *workspace;
    uint64_t serial, start_nanoseconds, cluster_count;
    bool explicit_cluster, lockstep;
    bool repeats;       // Its blocks have run before, and have no effect outside it.
    bool was_reordered; // The observer has seen blocks that are now to come.
    uint64_t furthest_unrepeated;

    uint64_t time, next_cluster;
    VEC(struct cluster *) resident; // The first is the one that runs.
    uint32_t stalled_turns;
    uint64_t outputs, outputs_done; // What reaches the outside is counted, so that a replay does not repeat it.
    uint64_t passed_breakpoint;
    VEC(struct heap_event) heap_events;
    struct history history;
    uint64_t furthest_time;  // Anything before it is a replay.
    struct cluster *preview; // A throwaway copy, shown in place of its original.

    _Atomic uint64_t written_regions; // A bit for each class of region that has been written.
    atomic_bool needs_order;
    pthread_mutex_t lock; // For output and the heap, when blocks run freely.
    struct runner runner;
};

static inline void *row(const struct warp *warp, slot_t slot)
{
    return __builtin_assume_aligned(warp->base[slot & 3] + (slot & ~15U), 16);
}

static inline uint32_t *predicate(const struct warp *warp, slot_t slot)
{
    return row(warp, slot);
}

// As `row`, for any frame of the warp.
static inline void *frame_row(const struct warp *warp, const struct warp_frame *frame, slot_t slot)
{
    return ((slot & 3) == BASE_FRAME ? warp->registers + frame->offset : warp->base[slot & 3]) + (slot & ~15U);
}

static inline uint64_t row_get(const void *values, enum width width, unsigned lane)
{
    if (width == WIDTH_64)
        return ((const uint64_t *)values)[lane];
    return width == WIDTH_32 ? ((const uint32_t *)values)[lane] : *(const uint32_t *)values >> lane & 1;
}

static inline void row_set(void *values, enum width width, unsigned lane, uint64_t value)
{
    if (width == WIDTH_64)
        ((uint64_t *)values)[lane] = value;
    else if (width == WIDTH_32)
        ((uint32_t *)values)[lane] = (uint32_t)value;
    else
        *(uint32_t *)values = (*(uint32_t *)values & ~(1U << lane)) | (uint32_t)(value & 1) << lane;
}

static inline uint64_t lane_get(const struct warp *warp, slot_t slot, unsigned lane)
{
    return row_get(row(warp, slot), slot_width(slot), lane);
}

static inline void lane_set(const struct warp *warp, slot_t slot, unsigned lane, uint64_t value)
{
    row_set(row(warp, slot), slot_width(slot), lane, value);
}

static inline unsigned first_lane(uint32_t lanes)
{
    return (unsigned)__builtin_ctz(lanes);
}

static inline uint8_t *local_byte(const struct warp *warp, unsigned lane, uint32_t offset)
{
    return warp->local + ((size_t)offset / 4 * WARP_SIZE + lane) * 4 + offset % 4;
}

// Steps that the warp has run and that its cluster and launch have not counted yet.
static inline uint64_t warp_uncounted_steps(const struct warp *warp)
{
    return (uint64_t)(warp->fuel_given - warp->fuel);
}

// warp.c

void warp_start(struct warp *warp, const struct code *code, uint32_t lanes);
void warp_copy(struct warp *to, const struct warp *from);
void warp_release(struct warp *warp);
bool warp_choose_group(struct warp *warp); // False if none can run.
uint64_t warp_run(struct warp *warp, uint64_t steps);
void warp_enter_frame(struct warp *warp, struct warp_frame *frame);
void warp_reserve(struct warp *warp, const struct warp_frame *frame);
// Moves some of a group's lanes to a new group, which is returned.
struct group *warp_split(struct warp *warp, struct group *group, uint32_t lanes, const struct op *pc);
// Ends the running group's turn, leaving it at `pc`. Gives LEAVE.
const struct op *warp_leave(struct warp *warp, const struct op *pc);
void warp_note_poll(struct warp *warp, uint64_t address);
void warp_note_signal(struct warp *warp, uint32_t lanes, const uint64_t *addresses); // An atomic or volatile write.
handler_fn run_guarded, run_trap;

static inline handler_fn *op_untrapped(const struct op *op)
{
    return (op->flags & (OP_GUARDED | OP_BRANCH)) == OP_GUARDED ? run_guarded : op->body;
}

// Stops before `op` has had any effect. They give LEAVE.
const struct op *warp_stop(struct warp *warp, const struct op *op, enum launch_outcome outcome, unsigned lane);
const struct op *warp_fault(struct warp *warp, const struct op *op, unsigned lane, struct fault fault);
PRINTF_LIKE(5, 6)
const struct op *warp_fail(struct warp *warp, const struct op *op, unsigned lane, enum fault_kind kind,
                           const char *format, ...);
// For an op whose effects cannot be taken back: if this is true, the warp has stopped to wait for its turn.
bool warp_must_wait(struct warp *warp, const struct op *op);

// cluster.c

enum cluster_outcome { CLUSTER_FINISHED, CLUSTER_PAUSED, CLUSTER_STOPPED, CLUSTER_SPINNING };

struct cluster *cluster_start(struct runner *runner, uint64_t index);
struct cluster *cluster_clone(const struct cluster *cluster);
void cluster_destroy(struct cluster *cluster);
size_t cluster_bytes(const struct cluster *cluster);
void cluster_retire(struct runner *runner, struct cluster *cluster);
// Runs at most `steps`. When it pauses, the current warp has chosen the op that it runs next.
enum cluster_outcome cluster_run(struct cluster *cluster, struct runner *runner, uint64_t steps);

// ops/barrier.c and ops/collective.c: an exit may be what others were waiting for.

void barriers_note_exit(struct warp *warp, uint32_t lanes);
void collectives_note_exit(struct warp *warp);

// heap.c

enum { HEAP_GAP = 1 << 16 }; // Every allocation starts at a multiple of it.

struct region *heap_allocate(struct launch *launch, uint64_t size);
void heap_free(struct launch *launch, struct region *region);
void heap_undo(struct launch *launch, size_t events_kept);
void heap_finish(struct launch *launch);

// parallel.c

// Runs clusters on all threads, starting with the resident one if there is one, until none is left before `end` or one
// must become resident. The outcome is that of the first resident cluster.
enum cluster_outcome launch_run_parallel(struct launch *launch, uint64_t end);
bool launch_interrupted(const struct launch *launch);

// launch.c

// Looking at memory goes through a warp's runner, so at a stop every warp has the launch's own.
void launch_adopt_warps(struct launch *launch);

// history.c

void history_checkpoint(struct launch *launch, struct cluster *const *resident, size_t count, uint64_t next_cluster);
void history_save_page(struct launch *launch, const struct region *region, uint8_t *home);
// Takes the launch back to before a cluster's end, lets `visit` replay it no further than `now`, and returns to now.
void history_visit(struct launch *launch, uint64_t cluster,
                   void (*visit)(struct launch *launch, uint64_t now, void *context), void *context);
// In inspect.c.
uint64_t launch_cluster_of(const struct launch *launch, struct dim3 block);

static inline struct recent_page *history_recent(struct launch *launch, const uint8_t *home)
{
    return &launch->history.saved[(uintptr_t)home / HISTORY_PAGE * UINT64_C(0x9e3779b97f4a7c15) >> 58];
}

// Before a write to a region's bytes, or to their shadow, of no more than a page.
static inline void history_save(struct launch *launch, const struct region *region, uint8_t *home, size_t size)
{
    for (int end = 0; end < 2 && launch->history.checkpoints.count; end++, home += size - 1) {
        const struct recent_page *recent = history_recent(launch, home);
        if ((uintptr_t)home - recent->page >= HISTORY_PAGE || recent->region != region)
            history_save_page(launch, region, home);
    }
}
