// Memory accesses: from generic addresses to bytes, with every check, speculation and the undo log on the way.
#pragma once

#include "engine/warp.h"

// Where each lane's bytes are. In local memory, a lane's consecutive words are a row apart.
struct lane_bytes {
    uint8_t *at[WARP_SIZE];
    uint32_t local_lanes, global_lanes;
};

// `size` is a power of two up to 16. If any lane's access is bad the warp stops before `op`, and this gives false.
bool access_lanes(struct warp *warp, const struct op *op, uint32_t lanes, const uint64_t *addresses, uint32_t size,
                  uint32_t mode, struct lane_bytes *result);
// The same for one lane and any size: reads into, or writes from, `bytes`.
bool access_copy(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, void *bytes, size_t size,
                 uint32_t mode);
// The addresses in a slot, plus an offset.
void access_addresses(const struct warp *warp, slot_t slot, int64_t offset, uint64_t *addresses);

void lane_bytes_read(const struct lane_bytes *bytes, unsigned lane, void *to, uint32_t size);
void lane_bytes_write(const struct lane_bytes *bytes, unsigned lane, const void *from, uint32_t size);

void runner_forget_windows(struct runner *runner);
// Fills the runner's cached window for a global address. It is empty if the address is bad.
void runner_open_window(struct runner *runner, struct window *window, uint64_t address, uint32_t mode);

static inline struct window *runner_window(struct runner *runner, uint64_t address)
{
    return &runner->windows[(address >> 21 ^ address >> 28 ^ address >> 40) % WINDOW_CACHE_SIZE];
}

static inline struct window shared_window(const struct warp *warp, uint32_t address)
{
    const struct block *block = warp->block;
    uint32_t rank = address >> SHARED_RANK_SHIFT;
    if (UNLIKELY(rank && rank > block->cluster->launch->blocks_per_cluster))
        return (struct window){0};
    const struct shared_slot *slot =
        &block->slots[block->slot_of_granule[(address >> SHARED_GRANULE_BITS) % SHARED_GRANULES]];
    uint8_t *bytes = (rank ? &block->cluster->blocks[rank - 1] : block)->shared;
    return (struct window){SHARED_WINDOW + (rank << SHARED_RANK_SHIFT) + slot->start, bytes + slot->offset, slot->size,
                           MEMORY_READ | MEMORY_WRITE};
}

// The handlers that take every case. A load's args are its results and then the address; a store's are the address
// and then the values. `variant` is the size of one element.
handler_fn load_any, store_any;
handler_fn run_atomic; // In ops/atomic.c.

// Running ahead. Writes are held back, and what was read is compared with memory when the runner's turn comes.

struct speculation *speculation_create(void);
void speculation_destroy(struct speculation *speculation);
void speculation_reset(struct speculation *speculation, const struct launch *launch);
// Whether reads of the region may go straight to memory, since the launch has not written it.
bool speculation_may_read(struct speculation *speculation, const struct launch *launch, const struct region *region);
// The speculation's own copy of some bytes within one 64-byte line. It stays in place until the next reserve.
uint8_t *speculation_touch(struct speculation *speculation, const struct region *region, uint8_t *home, uint32_t size,
                           uint32_t mode);
void speculation_reserve(struct speculation *speculation);
void speculation_copy(struct speculation *speculation, const struct region *region, uint8_t *home, void *bytes,
                      size_t size, uint32_t mode);
bool speculation_should_end(const struct speculation *speculation, const struct launch *launch);
// Whether all that was read is still as it was.
bool speculation_holds(struct speculation *speculation, const struct launch *launch);
void speculation_commit(struct speculation *speculation, struct launch *launch);

static inline uint64_t region_class(const struct region *region)
{
    return UINT64_C(1) << region->serial % 64;
}
