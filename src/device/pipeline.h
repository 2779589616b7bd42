// What a stopped block's threads synchronise through, in the user's terms: its barriers and its operations in flight.
// All the text belongs to the arena that is given.
#pragma once

#include "device/device.h"

enum barrier_kind { BARRIER_IN_MEMORY, BARRIER_OF_BLOCK, BARRIER_OF_CLUSTER };

struct barrier_summary {
    enum barrier_kind kind;
    const char *name;
    uint32_t expected, pending; // Arrivals: those of each phase, and those that are still to come.
    const char *waiting;        // Which threads wait for it, and where. It is null if none does.

    // These are of an mbarrier.
    uint32_t phase;        // How many phases have ended.
    int32_t pending_bytes; // It is negative if more have come than are expected so far.
    uint32_t bytes_in_flight, arrivals_in_flight;
};

typedef VEC(struct barrier_summary) barrier_summary_list;

// One operation in flight, or several alike that one line has issued.
struct async_summary {
    const char *instruction; // As in "cp.async.bulk.tensor".
    uint32_t count;
    const char *threads, *place; // Who issued it, and where.
    const char *reads, *writes;
    const char *completion;
};

typedef VEC(struct async_summary) async_summary_list;

// Lists each mbarrier of the thread's block, and each numbered barrier that a thread has arrived at.
void device_list_barriers(struct device *device, struct thread thread, struct arena *arena, barrier_summary_list *list);

// Lists what the thread's block has issued, and what other blocks have issued for its barriers.
void device_list_async(struct device *device, struct thread thread, struct arena *arena, async_summary_list *list);
