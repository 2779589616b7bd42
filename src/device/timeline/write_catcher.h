// Catches a launch's writes to some ranges of global memory as it runs. It never stops the launch.
//
// A block that runs ahead of its turn has no time yet, so one that comes to such a write waits there for its turn. The
// blocks that make none run in parallel as usual.
#pragma once

#include "base/map.h"
#include "device/timeline/writes.h"

// Keeps one copy of each site. A zeroed table is empty.
struct site_table {
    struct arena arena;
    struct number_map by_hash;
};

void site_table_release(struct site_table *table);

struct write_target {
    uint64_t address, size;
    struct last_write *write; // Each write that is caught sets its time, block, thread, site and `is_atomic`.
    void *owner;              // For the caller.
    bool was_written;
};

struct write_catcher {
    struct site_table *sites;
    VEC(struct write_target) targets; // They may overlap.

    uint64_t largest_size; // write_catcher_control works this out.
};

// Sorts the targets by address, of which there must be some. They must not change while the control is in use.
struct launch_control write_catcher_control(struct write_catcher *catcher, uint64_t until,
                                            const atomic_bool *interrupt);
