// The check for asynchronous copies into shared memory.
//
// The engine makes such a copy at once, but on a GPU its bytes may be read only after the thread that issued it has
// waited for it. Until then it is a *pending copy*, and reading its bytes is a finding. For the race check, it is
// written when the wait ends.
#pragma once

#include "check/check.h"
#include "engine/observer.h"

struct pending_copy {
    uint32_t lanes;             // Those that have not waited for it.
    uint32_t size;              // In bytes, for each lane.
    uint32_t starts[WARP_SIZE]; // Where each lane's bytes go, in the array of the cluster's shared memory.
    uint32_t groups[WARP_SIZE]; // How many groups each lane had committed before it.
};

typedef VEC(struct pending_copy) pending_copy_list;

struct warp_copies {
    pending_copy_list pending;
    uint32_t committed_groups[WARP_SIZE];
};

struct cluster_copies {
    // For each word of shared memory, the site of a pending copy to it plus one, or zero. Null before the first copy.
    site_id *sites;
    uint32_t pending_count; // Of all the warps.
};

// Replaces the pointers in a bitwise copy of a cluster's state with copies of its own.
void copies_unshare(struct cluster *cluster);

// Frees the state, and leaves it as it is before the first copy.
void copies_release(struct cluster *cluster);

void copies_issue(struct warp *warp, const struct op *op, uint32_t lanes, uint8_t *const *places, uint32_t size);
void copies_advance(struct warp *warp, uint32_t lanes, enum copy_step step, uint32_t groups_left);

// Reports a read of shared memory that comes too early, and gives whether it does. Some copy must be pending.
bool copies_check_read(struct warp *warp, const struct op *op, const struct access *access);
