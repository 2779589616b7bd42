// Memory that warpstep borrows from the program's context. It is on the GPU or, if that has no room, in host memory
// that the GPU can reach.
#pragma once

#include "engine/memory_map.h"

struct real_gpu;

struct scratch {
    uint64_t address; // Zero if there is none.
    uint64_t size;
    bool is_on_host;
};

// Scratch memory that holds a version of one of the program's regions.
struct region_copy {
    const struct region *region;
    struct scratch scratch;
};

bool scratch_take(struct real_gpu *real, uint64_t size, struct scratch *scratch);
// Leaves the scratch empty, which it may be already.
void scratch_return(struct real_gpu *real, struct scratch *scratch);
