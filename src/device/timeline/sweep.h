// A *sweep* follows many trails back together, one entry at a time, as if no launch had written them. It runs nothing,
// and only lists the launches that may have, in its *window*.
#pragma once

#include "device/timeline/trail.h"

struct trail {
    struct trail_point point;                     // As far back as it has been followed.
    const struct timeline_allocation *allocation; // What holds the bytes there, or null.
    struct last_write *write;

    bool has_ended;     // Its write has an answer, which a launch of the window may still replace.
    size_t first_entry; // No launch before this can have written it.
    struct trail_point at_launch;
};

// The part of one allocation, or of the host's own memory, that unended trails are in.
struct trail_span {
    const struct timeline_allocation *allocation;
    uint64_t low, high;
    bool knows_writer;
    size_t writer; // The latest entry still to come that wrote one of its pages.
};

struct trail_sweep {
    struct write_search *search;
    struct device *device;
    size_t first; // The earliest entry whose memory is known.
    size_t entry; // The trails have been followed back to just before this one.
    VEC(struct trail) trails;
    VEC(struct trail_span) spans;
    VEC(size_t) window; // Latest first.
    struct write_catcher catcher;

    // It also suspects launches that have changed none of a span's pages, and may still run this many of them.
    bool suspects_unchanged;
    size_t suspects_left;
};

static inline bool is_in_heap(uint64_t address)
{
    return address >= HEAP_BASE && address < HEAP_END;
}

// Finds what holds the trail's bytes just before the entry. The trail ends if nothing does.
void trail_find_allocation(const struct trail_sweep *sweep, struct trail *trail, size_t entry);
// Says in the trail's write where its bytes are at the point, which is just before the entry.
void trail_place_write(const struct trail_sweep *sweep, struct last_write *write, size_t entry,
                       struct trail_point point);

// Follows the trails back until a new window has that many launches, or until they have all ended.
MUST_CHECK struct error *sweep_choose_window(struct trail_sweep *sweep, size_t length);
