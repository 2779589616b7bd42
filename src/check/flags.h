// A *flag* is an address that threads signal through, with atomic or volatile accesses. What has been released there is
// kept apart by scope, so that a release for the block gives other blocks nothing.
//
// A barrier for a whole grid is a flag that every block adds to and then polls, round after round. A block that is slow
// to see the end of one round would acquire what quicker blocks have since released for the next, which another
// schedule would not give it. So such a flag keeps what it had at the end of the last round.
#pragma once

#include "check/clocks.h"
#include "engine/observer.h"

// From the address of a flag to what has been released there. A zeroed table is empty.
struct flag_table {
    struct number_map flags;
};

// Replaces the pointers in a bitwise copy with copies of its own.
void flag_table_unshare(struct flag_table *table);
void flag_table_release(struct flag_table *table);

// How a warp has used the last flag that it added to or polled.
struct flag_use {
    uint64_t address;
    bool has_arrived, has_polled; // The second is about the time since the first.
    uint32_t round[SCOPE_COUNT];  // The one that its last arrival was for.
};

// These take a strong read and a strong write. The second gives whether it has released anything.
void flags_acquire(struct warp *warp, const struct op *op, const struct access *access);
bool flags_release(struct warp *warp, const struct op *op, const struct access *access);
