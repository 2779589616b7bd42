// How one warp's access to memory is described to watchpoints and to the checkers: once for each object that it
// touches, and not once for each lane.
#pragma once

#include "engine/lanes.h"

struct region;

enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };

// The bits of an access's `mode`.
enum memory_mode {
    // The spaces that it may reach.
    MEMORY_GLOBAL = 1,
    MEMORY_SHARED = 2,
    MEMORY_LOCAL = 4,
    MEMORY_ANYWHERE = MEMORY_GLOBAL | MEMORY_SHARED | MEMORY_LOCAL,

    MEMORY_READ = 8,
    MEMORY_WRITE = 16,
    MEMORY_SIGNED = 32,
    MEMORY_VOLATILE = 64,  // It is volatile or atomic, or has a memory order, so threads may communicate through it.
    MEMORY_PROBE = 128,    // It only asks whether the access would be good.
    MEMORY_OPAQUE = 256,   // It is of an object that only the GPU looks into.
    MEMORY_MBARRIER = 512, // That object is an mbarrier.
};

static inline enum access_kind access_kind_of_mode(uint32_t mode)
{
    if (!(mode & MEMORY_WRITE))
        return ACCESS_READ;
    return mode & MEMORY_READ ? ACCESS_ATOMIC : ACCESS_WRITE;
}

enum access_shape {
    SCATTERED,   // Each lane has an offset of its own.
    CONSECUTIVE, // Lane N's element is N elements after the first offset.
    UNIFORM,     // Every lane has the first offset.
};

// What some lanes of a warp are about to do to one object.
struct access {
    uint64_t start;          // The generic address that the offsets count from.
    uint8_t *bytes;          // Where the byte at `start` is kept.
    struct region *region;   // Null unless the object is in global memory.
    const uint32_t *offsets; // Indexed by lane. Only the first is given unless the shape is SCATTERED.
    enum access_shape shape;
    uint32_t lanes;
    uint32_t size; // In bytes, for each lane.
    uint32_t mode; // enum memory_mode
};

static inline uint32_t access_offset(const struct access *access, unsigned lane)
{
    if (access->shape == SCATTERED)
        return access->offsets[lane];
    if (access->shape == CONSECUTIVE)
        return access->offsets[0] + lane * access->size;
    return access->offsets[0];
}

// Whether all 32 lanes take part, and together cover one unbroken range of bytes.
static inline bool access_is_full_row(const struct access *access)
{
    return access->shape == CONSECUTIVE && access->lanes == EVERY_LANE;
}

// Takes the lanes that have the same address as the first out of `left`, and gives them.
static inline uint32_t access_take_alike_lanes(const struct access *access, uint32_t *left)
{
    uint32_t lanes = access->shape == UNIFORM ? *left : lane_bit(first_lane(*left));
    if (access->shape == SCATTERED)
        EACH_LANE(lane, *left)
            if (access->offsets[lane] == access->offsets[first_lane(*left)])
                lanes |= lane_bit(lane);

    *left &= ~lanes;
    return lanes;
}
