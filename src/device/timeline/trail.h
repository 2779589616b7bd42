// What the parts of the search for writes share. writes.c leads it, sweep.h follows the trails, launch_writes.c
// searches one launch, and host_stays.c checks the trails that pass through memory that the host can write.
#pragma once

#include "base/error.h"
#include "device/memory.h"
#include "device/timeline/past.h"
#include "device/timeline/write_catcher.h"

struct write_search {
    struct device *device;
    const atomic_bool *interrupt;
    struct past *past;
    struct site_table sites;
    struct arena answers; // What they point to.
};

// Where a value's bytes are at some point of their trail.
struct trail_point {
    uint64_t address, size;
    const struct write_hop *hops; // Those from here on.
};

// Gives the point after the next hop, which must exist.
static inline struct trail_point point_after_hop(struct trail_point point)
{
    const struct write_hop *hop = point.hops;
    return (struct trail_point){point.address + hop->shift - hop->skipped, hop->size, hop->later};
}

// Whether an address that is in no allocation is in the host's own memory.
static inline bool is_in_host_buffer(const struct timeline_allocation *allocation, uint64_t address)
{
    return !allocation && !is_device_address(address);
}

MUST_CHECK static inline struct error *check_interrupt(const struct write_search *search)
{
    return *search->interrupt ? error_new("Interrupted.") : NULL;
}

// One row of a transfer, by its first byte on each side.
struct transfer_row {
    uint64_t to, from;
};

// Finds the first row that writes any of the bytes.
bool find_written_row(const struct transfer_shape *shape, uint64_t address, uint64_t size, struct transfer_row *row);

// Finds which of the catcher's targets the entry's launch has written, and sets their writes' kinds and reasons. With a
// query, it looks only as far as that query's time, which is within this launch. It may reorder the targets.
MUST_CHECK struct error *search_launch(struct write_search *search, size_t entry, const struct write_query *query,
                                       struct write_catcher *catcher);

// Ends each trail at the last place at which host code has written it, if there is one.
MUST_CHECK struct error *find_host_writes(struct write_search *search, const struct write_query *query,
                                          struct last_write *writes);
