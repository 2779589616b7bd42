// Work is *unsettled* from when it has run until the host has waited for it. This keeps the footprints of such work,
// within a budget, for stream_races.h to compare.
#pragma once

#include "check/footprint.h"
#include "device/reports/work_races.h"
#include "device/stream_clocks.h"

struct unsettled_work {
    struct stream_tick tick;
    stream_clock clock;
    uint64_t graph_launch;
    struct work_summary summary;
    footprint touches;
    uint64_t region_classes; // Those of its touches, to rule most work out at once.
    bool has_raced;          // A race with it has been reported.

    // These are set only for a launch.
    struct launch_conduct conduct;
    uint32_t habits;         // enum habit
    stream_clock at_trigger; // What has ended by the time that its dependents may start.
};

struct unsettled_list {
    VEC(struct unsettled_work *) works; // Oldest first.
    uint64_t bitmap_bytes;
};

// Takes the footprint over.
struct unsettled_work *unsettled_work_create(footprint *touches);
void unsettled_work_destroy(struct unsettled_work *work);

// Takes the work over. This drops what it repeats of earlier work, and then the oldest work that is beyond the budget.
void unsettled_add(struct unsettled_list *list, struct unsettled_work *work);
// Gives the first grid of the launch with this serial, or null.
const struct unsettled_work *unsettled_find_launch(const struct unsettled_list *list, uint64_t serial);

// The clock may be that of some work in the list.
void unsettled_forget_ended(struct unsettled_list *list, const stream_clock *ended);
void unsettled_release(struct unsettled_list *list);
