// A set of ranges of addresses that do not overlap, in which a new one replaces whatever lay under it. Each operation
// takes logarithmic time for each span that it touches. Any number of threads may search it while none changes it.
#pragma once

#include <stdint.h>

struct annotated_range;

struct span {
    uint64_t start, end;
    struct annotated_range *range; // It may be null. The span counts among its holders.
    uint64_t since;                // The serial of the last work that was submitted before the span came to be so.
};

// A zeroed one is empty.
struct span_map {
    void *root;
};

void spans_put(struct span_map *map, struct span span);
void spans_erase(struct span_map *map, uint64_t start, uint64_t end);

// These give null if there is none. What they give is valid until the map changes.
struct span *spans_find(const struct span_map *map, uint64_t address);
struct span *spans_first_in(const struct span_map *map, uint64_t start, uint64_t end);
