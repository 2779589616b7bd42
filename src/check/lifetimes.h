// A block's shared memory is there only while the block runs. This checks that others use it only then.
//
// The others are the cluster's other blocks, and the bulk copies that read the block's memory. Each of their accesses
// is a *visit*. It must come after something that the block has done, and before the end of at least one of the block's
// threads.
#pragma once

#include "check/records.h"
#include "engine/observer.h"

struct visit {
    access_record record; // Lane 0's.
    uint32_t lanes;
    uint64_t address; // As every block can name it.
};

// A zeroed one is empty.
struct block_lifetime {
    VEC(struct visit) visits; // The latest of each sort, until a thread of the block ends after it.
};

// The access is of shared memory, and `record` is lane 0's.
void lifetimes_access(struct warp *warp, const struct access *access, access_record record);
void lifetimes_exit(struct warp *warp, uint32_t lanes);
