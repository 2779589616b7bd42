// The check of a launch's accesses against the program's annotations: the regions of its pools, and its permissions.
//
// The memory of a pool is really there, so a bad access takes effect, as it does on a GPU. An access that lands in
// another region is bad if its base (see stack.h) is the start of a region of the same pool. The pool's own start does
// not count, since programs may reach all their regions from it.
#pragma once

#include "check/op_info.h"

// The lanes of an access that are good, for the other checks to go on with.
struct good_lanes {
    struct access access;
    uint32_t offsets[WARP_SIZE];
};

// The access is of global memory, by a launch that has rules. This gives the access itself if all of it is good, null
// if none is, and otherwise the part of it that is, in `rest`.
const struct access *pools_access(struct warp *warp, const struct op *op, const struct access *access,
                                  struct good_lanes *rest);
