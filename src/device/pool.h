// The one sparse file that holds all device memory. Both warpstep and the program map it, so a million allocations
// need no more mappings than one. Its second half is for managed and pinned memory, which the host uses directly.
//
// Blocks are handed out in powers of two. The file is sparse, so the part of a block that is not used costs nothing.
#pragma once

#include "base/error.h"
#include "protocol/messages.h"

enum {
    HOST_PAGE_SIZE = 4096,
    SMALLEST_BLOCK = 256,
    ADDRESS_GAP = 2 << 20, // Allocations are this far apart, so that an overrun lands in no neighbour.
    SIZE_CLASSES = 40,     // A block of size class N has 2^N bytes.
};

struct pool_half {
    uint64_t next, end;   // The offsets that have never been handed out.
    uint64_t block_count; // How many blocks have been cut from it.
    VEC(uint64_t) free[SIZE_CLASSES];
};

struct memory_pool {
    int file;
    uint8_t *bytes;
    struct pool_half device_only, host_visible;
    uint64_t next_address; // Where the search for an unused device address goes on.
    uint64_t used[MOST_GPUS];
};

// The pool must be closed even if this fails.
MUST_CHECK struct error *pool_open(struct memory_pool *pool);
void pool_close(struct memory_pool *pool);

// Gives the size class of the block that an allocation needs.
unsigned pool_size_class(const struct memory_pool *pool, uint64_t size, bool is_host_visible);
// Gives the offset of a block of zeros, or false if the half is full.
bool pool_take_block(struct memory_pool *pool, unsigned size_class, bool is_host_visible, uint64_t *offset);
// Only the first `used_size` bytes of the block can have been written.
void pool_return_block(struct memory_pool *pool, uint64_t offset, unsigned size_class, uint64_t used_size);
