// A set of indices that can be said in a few words: a few ranges, or a run that repeats, as "every 32nd from 31" does.
#pragma once

#include "base/memory.h"

enum { MOST_INDEX_RANGES = 4 };

struct index_span {
    uint64_t first, last;
};

struct index_set {
    uint64_t limit; // The indices that there could be are those below this.
    unsigned range_count;
    struct index_span ranges[MOST_INDEX_RANGES];

    // With a period there is one range. Of that, the set has the first `run` indices in every `period`.
    uint64_t period, run;
};

static inline struct index_set index_set_of_range(uint64_t first, uint64_t last, uint64_t limit)
{
    return (struct index_set){.limit = limit, .range_count = 1, .ranges = {{first, last}}};
}

bool index_set_has(const struct index_set *set, uint64_t index);
uint64_t index_set_count(const struct index_set *set);

// Gives the set that comes nearest to the marked indices, of which there must be some. Where no set is exact, the one
// that is given may have others too, and lack some.
struct index_set index_set_fit(const bool *marks, uint64_t limit);
// The same, but the set has all the marked indices.
struct index_set index_set_cover(const bool *marks, uint64_t limit);
