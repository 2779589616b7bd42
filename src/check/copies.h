// The check for cp.async's copies into shared memory.
//
// On a GPU, the bytes of such a copy may be read only after the thread that issued it has waited for it. So reading
// them while it is in flight (engine/in_flight.h) is a finding. For the race check, it is written when the wait ends.
#pragma once

#include "check/check.h"
#include "engine/observer.h"

struct cluster_copies {
    // For each word of shared memory, the site of a copy in flight to it plus one, or zero. Null before the first copy.
    site_id *sites;
    uint32_t pending_count; // Of all the lanes.
};

// Replaces the pointers in a bitwise copy of a cluster's state with copies of its own.
void copies_unshare(struct cluster *cluster);

// Frees the state, and leaves it as it is before the first copy.
void copies_release(struct cluster *cluster);

void copies_issue(struct warp *warp, const struct async_operation *operation);
void copies_complete(struct warp *warp, const struct async_operation *operation, uint32_t lanes, enum async_end end);

// Reports a read of shared memory that comes too early, and gives whether it does. Some copy must be pending.
bool copies_check_read(struct warp *warp, const struct op *op, const struct access *access);
