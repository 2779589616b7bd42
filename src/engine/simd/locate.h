// Finds where a warp's access goes, when all its lanes fall in one object. That takes one look-up, of the first lane's
// *window* onto memory, and a few vector comparisons. This is the engine's hottest code, and all of it is inlined with
// constant sizes.
#pragma once

#include "engine/access.h"
#include "engine/simd/vector.h"

#define TOP_BIT UINT32_C(0x80000000)

struct row_access {
    _Alignas(64) uint32_t offsets[WARP_SIZE]; // From `bytes`. An idle lane repeats the first active one's.
    uint8_t *bytes;
    uint64_t start; // The generic address of `bytes`.
    struct region *region;
    uint32_t size; // Of the window.
    enum access_shape shape;
    bool local;     // It is in local memory, where `bytes` is laid out in rows.
    bool held_back; // The block is running ahead, and the access must go through its speculation.
};

// Gives false if the fast handlers cannot make an access of this mode there.
ALWAYS_INLINE bool find_window(struct warp *warp, uint32_t mode, uint64_t address, struct window *window,
                               struct row_access *found)
{
    found->local = found->held_back = false;
    if (in_window(address, SHARED_WINDOW)) {
        *window = shared_window(warp, (uint32_t)address);
        return mode & MEMORY_SHARED;
    }
    if (in_window(address, LOCAL_WINDOW)) {
        *window = (struct window){LOCAL_WINDOW + LOCAL_FLOOR, warp->local, warp->frame->local_top, 0};
        found->local = true;
        return mode & MEMORY_LOCAL;
    }

    struct window *cached = runner_window(warp->runner, address);
    bool writes = mode & MEMORY_WRITE;
    if (UNLIKELY(address - cached->start >= cached->size || (writes && !(cached->allows & MEMORY_GLOBAL))))
        runner_open_window(warp->runner, cached, address, mode);

    *window = *cached;
    found->held_back = !(cached->allows & mode & (MEMORY_READ | MEMORY_WRITE));
    if (!(mode & MEMORY_GLOBAL))
        return false;
    if (!found->held_back)
        return true;
    return warp->runner->speculation && (!writes || cached->allows & MEMORY_GLOBAL);
}

ALWAYS_INLINE uint64_t address_in(const void *addresses, bool wide, unsigned lane)
{
    return wide ? ((const uint64_t *)addresses)[lane] : ((const uint32_t *)addresses)[lane];
}

// Whether all 32 addresses are `step` apart. The first and the last rule most rows out.
ALWAYS_INLINE bool is_evenly_spaced(const void *addresses, bool wide, uint32_t step)
{
    const uint64_t *wide_row = addresses;
    const uint32_t *narrow_row = addresses;
    uint64_t first = address_in(addresses, wide, 0);
    if (address_in(addresses, wide, WARP_SIZE - 1) != first + (uint64_t)(WARP_SIZE - 1) * step)
        return false;

    if (wide)
        return !ANY_LANE(64, (wide_row[lane] - (uint64_t)lane * step) ^ first);
    return !ANY_LANE(32, (narrow_row[lane] - lane * step) ^ (uint32_t)first);
}

// Sets each lane's offset to its address plus `bias`. Gives false if one does not fit in 32 bits.
ALWAYS_INLINE bool fill_offsets(uint32_t *offsets, const void *addresses, bool wide, uint32_t lanes, uint64_t bias,
                                uint32_t first_offset)
{
    const uint64_t *wide_row = addresses;
    const uint32_t *narrow_row = addresses;
    if (wide && ANY_LANE(64, (wide_row[lane] + bias) >> 32) && LANES_WHERE(64, (wide_row[lane] + bias) >> 32) & lanes)
        return false;

    if (LIKELY(lanes == EVERY_LANE)) {
        ALL_LANES(lane)
            offsets[lane] = (wide ? (uint32_t)wide_row[lane] : narrow_row[lane]) + (uint32_t)bias;
    } else {
        ALL_LANES(lane) {
            uint32_t own = (wide ? (uint32_t)wide_row[lane] : narrow_row[lane]) + (uint32_t)bias;
            offsets[lane] = blend_32(lanes, lane, own, first_offset);
        }
    }
    return true;
}

ALWAYS_INLINE enum access_shape shape_of_offsets(const struct row_access *found, uint32_t first_offset, uint32_t size)
{
    if (!ANY_LANE(32, found->offsets[lane] ^ first_offset))
        return UNIFORM;
    if (!found->local && !ANY_LANE(32, found->offsets[lane] ^ (first_offset + lane * size)))
        return CONSECUTIVE;
    return SCATTERED;
}

// Windows are at most 2 GiB, so a sign bit tells what is beyond one.
ALWAYS_INLINE bool are_aligned_and_inside(const uint32_t *offsets, uint32_t size, uint32_t window_size)
{
    uint32_t last = window_size - size;
    return !ANY_LANE(32, (offsets[lane] & (TOP_BIT | (size - 1))) | ((last - offsets[lane]) & TOP_BIT));
}

// Locates an access of `size` bytes at the addresses in a slot, which have 64 bits if `wide`. Gives false unless every
// lane's is aligned and in the first lane's window. With `by_shape`, only the first offset is certainly filled in
// unless the shape is SCATTERED.
ALWAYS_INLINE bool locate(struct warp *warp, const struct op *op, uint32_t lanes, slot_t slot, bool wide, uint32_t size,
                          bool by_shape, struct row_access *found)
{
    const void *addresses = row(warp, slot);
    uint64_t first = address_in(addresses, wide, first_lane(lanes)) + (uint64_t)op->offset;
    struct window window;
    if (!find_window(warp, op->memory_mode, first, &window, found) || window.size < size || window.start & (size - 1))
        return false;

    uint32_t first_offset = (uint32_t)(first - window.start);
    if (UNLIKELY(first - window.start > window.size - size || first_offset & (size - 1)))
        return false;

    found->bytes = window.bytes;
    found->start = window.start;
    found->region = window.region;
    found->size = window.size;

    // A whole warp's two commonest shapes show in the addresses themselves.
    bool shape_from_addresses = by_shape && lanes == EVERY_LANE;
    if (shape_from_addresses) {
        found->offsets[0] = first_offset;
        found->shape = CONSECUTIVE;
        if (!found->local && is_evenly_spaced(addresses, wide, size))
            return window.size - first_offset >= size * WARP_SIZE;
        found->shape = UNIFORM;
        if (is_evenly_spaced(addresses, wide, 0))
            return true;
    }

    if (!fill_offsets(found->offsets, addresses, wide, lanes, (uint64_t)op->offset - window.start, first_offset))
        return false;
    found->shape = shape_from_addresses ? SCATTERED : shape_of_offsets(found, first_offset, size);
    return are_aligned_and_inside(found->offsets, size, window.size);
}
