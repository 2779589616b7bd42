// Memory accesses in full generality: from generic addresses to bytes, with every check, the observer, speculation and
// history on the way. The vector handlers in simd/ take the common cases themselves, and fall back on this.
#pragma once

#include "engine/cluster.h"
#include "engine/launch_state.h"
#include "engine/polling.h"
#include "engine/speculation.h"
#include "engine/warp_run.h"

enum { WIDEST_ACCESS = 32 }; // In bytes, for one lane.

// Where each lane's bytes are. In local memory, a lane's consecutive words are a row apart.
struct lane_bytes {
    uint8_t *at[WARP_SIZE];
    uint32_t local_lanes, global_lanes;
};

// Finds each lane's bytes, which the caller then reads or writes. `size` is a power of two up to 16, or in
// global memory 32. This gives false if the warp has stopped before `op`, as it does if any lane's access is bad.
bool access_lanes(struct warp *warp, const struct op *op, uint32_t lanes, const uint64_t *addresses, uint32_t size,
                  uint32_t mode, struct lane_bytes *result);

// The same for one lane, outside local memory. It gives the bytes, or null.
uint8_t *access_lane(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, uint32_t size,
                     uint32_t mode);

// For one lane and any size. It also reads into, or writes from, `bytes`. Without an op the access is the
// debugger's own, which is not observed and does not stop the warp.
bool access_copy(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, void *bytes, size_t size,
                 uint32_t mode);

// The object that holds a generic address. If the address is bad, the window does not hold it.
struct window access_window(struct warp *warp, uint64_t address);

// Gives each lane's address, from a slot and an offset.
void access_addresses(const struct warp *warp, slot_t slot, int64_t offset, uint64_t *addresses);

void lane_bytes_read(const struct lane_bytes *bytes, unsigned lane, void *to, uint32_t size);
void lane_bytes_write(const struct lane_bytes *bytes, unsigned lane, const void *from, uint32_t size);

// An op's offset includes the start of its state space's window. This gives that start, by rounding the rest away.
static inline uint64_t window_of_offset(int64_t offset)
{
    return ((uint64_t)offset + (UINT64_C(1) << 31)) >> 32 << 32;
}

// The shared variable that an address in the shared space would be in. It is empty if there is none.
static inline struct window shared_window(const struct warp *warp, uint32_t address)
{
    const struct block *block = warp->block;
    uint32_t rank_plus_one = address >> SHARED_RANK_SHIFT;
    if (UNLIKELY(rank_plus_one && rank_plus_one > block->cluster->launch->blocks_per_cluster))
        return (struct window){0};

    const struct block *owner = rank_plus_one ? &block->cluster->blocks[rank_plus_one - 1] : block;
    uint32_t granule = (address >> SHARED_GRANULE_BITS) % SHARED_GRANULES;
    const struct shared_slot *slot = &block->slots[block->slot_of_granule[granule]];
    return (struct window){
        .start = SHARED_WINDOW + (rank_plus_one << SHARED_RANK_SHIFT) + slot->start,
        .bytes = owner->shared + slot->offset,
        .size = slot->size,
        .allows = MEMORY_READ | MEMORY_WRITE,
    };
}

// The handlers that take every case. A load's args are its results and then the address. A store's are the address and
// then the values.
handler_fn load_any, store_any;
