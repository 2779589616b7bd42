// The *timeline* is the history of a whole run: what a process did to its device memory, in the order that it took
// effect. Each launch, copy or fill is one *entry*. Entries are numbered from zero, and a number never changes.
//
// This header lists the entries. past.h goes back to them, writes.h searches them, and recording.h makes them.
//
// Each process has a timeline. These functions mean that of the process whose work ran last.
#pragma once

#include "device/transfers.h"
#include "engine/launch.h"

struct device;

#define NO_ENTRY SIZE_MAX

enum entry_kind {
    ENTRY_LAUNCH,         // A grid of a kernel that has PTX. A grid that a kernel launches is an entry of its own.
    ENTRY_RESUMED_LAUNCH, // The next part of a launch that had waited while other work ran.
    ENTRY_CLOSED_LAUNCH,  // A kernel with no PTX, or other work of which only the effect on memory is known.
    ENTRY_COPY_TO_DEVICE,
    ENTRY_COPY_TO_HOST,
    ENTRY_COPY_IN_DEVICE,
    ENTRY_FILL,
    ENTRY_WORD,    // A stream's write of a value.
    ENTRY_LIBRARY, // A call of the virtual GPU's cuBLAS.
    ENTRY_USER,    // A write from the debugger, between launches.
};

struct timeline_entry {
    enum entry_kind kind;
    const uint64_t *origin;       // The host's stack at the call, or null. For a graph's node, where it was made.
    const uint64_t *graph_origin; // Where its graph was launched, or null.
    uint32_t graph, graph_node;   // As in struct graph_step. The graph is zero for work that is in none.
    uint64_t graph_launch;
    uint64_t stream;
    unsigned gpu;

    // These are for the three kinds of launch.
    uint64_t launch_number;      // As launch_number gives it. The parts of a launch share one.
    const char *name;            // The kernel's mangled name.
    struct launch_config config; // A closed launch has only a grid and a block, which are zero if they are not known.
    bool is_child;               // A kernel launched it.
    bool has_faulted;
    uint64_t duration; // The launch's time at its end. It is zero if the engine did not run all of it.

    // Running it again gives what happened only up to this time, which is TIME_UNKNOWN for all of it. With zero it
    // cannot be entered. Unless it is TIME_UNKNOWN, `why_inexact` completes "because ...".
    uint64_t exact_until;
    const char *why_inexact;
    // If running it again on the engine may give other values, as after a real GPU's atomics, this completes
    // "because ...". past_launch_agrees then tells whether it did.
    const char *why_may_differ;

    // This is for the other kinds. A side in the host's own memory has its address there.
    struct transfer_shape shape;
    uint32_t fill_value, fill_size; // A fill repeats this many of the value's bytes.
};

struct timeline_status {
    bool is_kept; // On a real GPU it is kept only on request.
    pid_t pid;    // Of its process.
    size_t first; // The entries before this one have been forgotten, to stay within the budget.
    size_t end;   // One more than the number of the latest.

    // Those before this one are still listed, but their memory has been forgotten, so no past can go to them.
    size_t first_known;

    // The entry of the launch that is stopped in the present, which is the latest. Otherwise this is `end`. The *past*
    // is the entries from `first` up to this one.
    size_t present;

    uint64_t bytes;
};

struct timeline_status timeline_status(const struct device *device);

// The number must be from `first` up to `end`. The entry is valid until the present moves or the budget changes.
const struct timeline_entry *timeline_entry(const struct device *device, size_t number);

// Whether a past can go to the entry, which may be `end`, without running any other again.
bool timeline_is_checkpoint(const struct device *device, size_t number);

// Gives the entry at which the launch with this number started, or NO_ENTRY.
size_t timeline_find_launch(const struct device *device, uint64_t launch_number);

// Gives the latest entry before `end` that wrote a page with some of these bytes, or NO_ENTRY. It looks no further back
// than the allocation that had the address at `end`. It runs nothing, so the entry may have written only other bytes.
size_t timeline_find_page_writer(const struct device *device, uint64_t address, uint64_t size, size_t end);
// Asks the same of one entry.
bool timeline_entry_wrote_page(const struct device *device, size_t number, uint64_t address, uint64_t size);

// An allocation or a variable, which may since have been freed.
struct timeline_allocation {
    struct region region; // Only its description. It has no bytes.
    size_t first, end;    // It existed for the entries from `first` up to `end`, which is NO_ENTRY while it lives.
    bool is_older;        // It was there before the timeline began.
    bool is_host_written; // The host may write it directly, which makes no entry.
};

// Gives the allocation that held the address just before the entry, which may be the status's `end`, or null.
const struct timeline_allocation *timeline_find_allocation(const struct device *device, uint64_t address, size_t entry);

// The budget is that of all history. The timeline leaves a share of it to the launch that is under way.
void timeline_set_budget(struct device *device, uint64_t bytes);

// Whether the device's options ask for timelines.
bool device_keeps_timelines(const struct device *device);

static inline bool entry_is_launch(const struct timeline_entry *entry)
{
    return entry->kind <= ENTRY_CLOSED_LAUNCH;
}

static inline bool entry_can_be_entered(const struct timeline_entry *entry)
{
    return entry->kind == ENTRY_LAUNCH && entry->exact_until > 0;
}
