// The state of one warp: its lanes' registers and stacks, the calls that they are in, and where each of them is.
//
// A register is a *row*, with one value for each of the 32 lanes. The lanes that are at the same op of the same call
// form a *group*. warp_run.c says which group runs when. A warp belongs to the runner that runs its cluster.
#pragma once

#include "engine/code.h"
#include "engine/lanes.h"

enum group_state {
    GROUP_READY,
    GROUP_YIELDED, // It seems to spin, so it waits until no other group of the warp can run.
    GROUP_AT_BARRIER,
    GROUP_AT_COLLECTIVE, // It waits for the other lanes of a warp-wide instruction.
};

struct group {
    const struct op *pc; // A waiting group stays at the op that it waits in.
    uint32_t lanes;
    uint16_t frame;  // An index into the warp's frames.
    uint8_t state;   // enum group_state
    uint8_t barrier; // The one that it waits at.
};

// One call, which some lanes made together.
struct warp_frame {
    const struct code *code;
    const struct op *call;          // The op in the parent frame that made it.
    uint32_t lanes;                 // Those that have not returned. With none, the frame is free.
    uint32_t offset, capacity;      // Its part of the warp's registers, in bytes.
    uint32_t local_base, local_top; // Its part of each lane's stack.
    uint16_t parent;
    uint16_t depth;           // The kernel's is 0.
    uint32_t recursion_bytes; // The least that the recursive calls so far take of a GPU's stack.
};

// The special registers that are read often enough to be kept as rows.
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
    CLUSTER_BARRIER = BARRIER_COUNT, // The number that stands for barrier.cluster.
    WARPGROUP_BARRIER,               // The number that stands for wgmma.wait_group. No `struct barrier` has it.
    REMEMBERED_COMMITS = 8,
    DEEPEST_CALLS = 16384,
    LARGEST_STACK = 512 * 1024,
};

// Counts of the wgmma products that a warp has issued: see ops/warpgroup.h.
struct warp_products {
    uint64_t issued;
    uint64_t committed[REMEMBERED_COMMITS]; // What `issued` was at its last commits, the latest first.
};

struct warp {
    // Every op uses some of these, so they stay together.
    _Alignas(64) uint32_t specials[SPECIAL_ROW_COUNT][WARP_SIZE];
    uint8_t *base[4];         // Where the rows of each `enum slot_base` start.
    const struct op *limit;   // Where the running group meets another.
    int64_t fuel;             // The steps that are left of this call of warp_run.
    int64_t steps_given;      // The steps that it began with.
    struct group *running;    // Null when the next must be chosen.
    struct warp_frame *frame; // The running group's frame.
    struct runner *runner;
    struct block *block;

    uint32_t impatience; // Grows as the warp loops and polls: see polling.h.
    uint32_t group_count;
    uint32_t alive; // The lanes that have not exited.
    uint32_t index; // Its place among the block's warps.

    bool yielded;     // All its runnable lanes seem to spin, so other warps get a turn.
    bool polled;      // It has polled an address again since it last yielded.
    bool passes_turn; // It has ended its turn early, as at a barrier.
    bool frozen;      // The debugger does not let it run.

    bool followed_closely;      // The observer's `step` runs each of its ops.
    uint32_t observed;          // enum memory_mode: the accesses that someone wants to hear of.
    struct warp_checks *checks; // The observer's own state.

    uint8_t *registers;
    uint8_t *local; // The stacks, in rows: word w of lane l is at (w * WARP_SIZE + l) * 4.
    uint32_t register_capacity;
    uint32_t local_capacity, local_used; // In bytes for each lane.
    VEC(struct warp_frame) frames;

    uint64_t polled_addresses[2]; // The last two that differed.
    uint8_t recent_poll;          // Nonzero soon after a poll of memory. Each read of the clock takes one off.

    uint32_t arrived[BARRIER_COUNT]; // The lanes at each barrier that the warp as a whole has not reached.
    uint32_t barriers_reached;       // A bit for each barrier that the warp as a whole has reached.
    uint32_t cluster_arrived;        // The lanes that have arrived at barrier.cluster.
    struct warp_products products;

    uint16_t last_errors[WARP_SIZE]; // What the device runtime's cudaGetLastError gives each lane.
    struct group groups[WARP_SIZE];
};

// Puts the lanes at the start of a kernel. The warp is either zeroed or left over from an earlier block.
void warp_start(struct warp *warp, const struct code *code, uint32_t lanes);

// Makes a deep copy, which stays in its own block. `to` must own no memory.
void warp_copy(struct warp *to, const struct warp *from);
void warp_release(struct warp *warp);

// Makes room for a frame's registers and stack. This may move both, so enter a frame afterwards.
void warp_reserve(struct warp *warp, const struct warp_frame *frame);

// The group that a lane is in, or null once it has exited.
static inline const struct group *warp_find_group(const struct warp *warp, unsigned lane)
{
    for (uint32_t i = 0; i < warp->group_count; i++)
        if (has_lane(warp->groups[i].lanes, lane))
            return &warp->groups[i];
    return NULL;
}

static inline void warp_enter_frame(struct warp *warp, struct warp_frame *frame)
{
    warp->frame = frame;
    warp->base[BASE_FRAME] = warp->registers + frame->offset;
}

// The bytes that the stacks of all its lanes take.
static inline size_t warp_local_bytes(const struct warp *warp)
{
    return (size_t)warp->local_used * WARP_SIZE;
}

// Steps that the warp has run and that its cluster and launch have not counted yet.
static inline uint64_t warp_uncounted_steps(const struct warp *warp)
{
    return (uint64_t)(warp->steps_given - warp->fuel);
}

// The row that a slot names in the running frame.
static inline void *row(const struct warp *warp, slot_t slot)
{
    return __builtin_assume_aligned(warp->base[slot_base(slot)] + slot_offset(slot), SLOT_ALIGNMENT);
}

// A predicate's row is one set of lanes.
static inline uint32_t *predicate(const struct warp *warp, slot_t slot)
{
    return row(warp, slot);
}

// As `row`, for any frame of the warp.
static inline void *frame_row(const struct warp *warp, const struct warp_frame *frame, slot_t slot)
{
    enum slot_base kind = slot_base(slot);
    uint8_t *base = kind == BASE_FRAME ? warp->registers + frame->offset : warp->base[kind];
    return base + slot_offset(slot);
}

static inline uint64_t row_get(const void *values, enum width width, unsigned lane)
{
    if (width == WIDTH_64)
        return ((const uint64_t *)values)[lane];
    if (width == WIDTH_32)
        return ((const uint32_t *)values)[lane];
    return has_lane(*(const uint32_t *)values, lane);
}

static inline void row_set(void *values, enum width width, unsigned lane, uint64_t value)
{
    if (width == WIDTH_64)
        ((uint64_t *)values)[lane] = value;
    else if (width == WIDTH_32)
        ((uint32_t *)values)[lane] = (uint32_t)value;
    else
        *(uint32_t *)values = (*(uint32_t *)values & ~lane_bit(lane)) | (uint32_t)(value & 1) << lane;
}

static inline uint64_t lane_get(const struct warp *warp, slot_t slot, unsigned lane)
{
    return row_get(row(warp, slot), slot_width(slot), lane);
}

static inline void lane_set(const struct warp *warp, slot_t slot, unsigned lane, uint64_t value)
{
    row_set(row(warp, slot), slot_width(slot), lane, value);
}

// Where the byte at an offset in one lane's stack is kept.
static inline uint8_t *local_byte(const struct warp *warp, unsigned lane, uint32_t offset)
{
    return warp->local + ((size_t)offset / 4 * WARP_SIZE + lane) * 4 + offset % 4;
}

// The generic address of a stack's first byte, which is the same in every thread.
#define STACK_START (LOCAL_WINDOW + LOCAL_FLOOR)
