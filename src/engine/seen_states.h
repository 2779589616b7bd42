// The latest states that something which waits has been in, each known by its fingerprint (blocks.h).
#pragma once

#include "base/memory.h"

enum { KEPT_STATES = 8 };

// A zeroed one is empty.
struct seen_states {
    uint64_t fingerprints[KEPT_STATES]; // A ring.
    unsigned count;                     // How many have ever been added.
};

static inline bool seen_states_has(const struct seen_states *seen, uint64_t fingerprint)
{
    for (unsigned i = 0; i < MIN(seen->count, KEPT_STATES); i++)
        if (seen->fingerprints[i] == fingerprint)
            return true;
    return false;
}

static inline void seen_states_add(struct seen_states *seen, uint64_t fingerprint)
{
    seen->fingerprints[seen->count % KEPT_STATES] = fingerprint;
    seen->count++;
}
