// The device heap, behind malloc and free in a kernel. Each allocation is a region of its own, so that it is checked
// like any other. A launch logs what it does to the heap, so that going back in time can undo it.
#pragma once

#include "engine/memory_map.h"

struct launch;

enum { HEAP_GAP = 1 << 16 }; // Every allocation starts at a multiple of it, and at least this far from the last.

struct heap_event {
    struct region *region;
    bool freed; // Otherwise it was allocated.
};

// The caller checks the heap's limit, and holds the launch's lock if other threads may run.
struct region *heap_allocate(struct launch *launch, uint64_t size);

// The bytes stay until the launch ends, since other threads may hold a window on them, and time may run backwards.
void heap_free(struct launch *launch, struct region *region);

// Undoes all but the launch's first events.
void heap_undo(struct launch *launch, size_t events_kept);

// Gives the launch's events, oldest first, without that of a cooperative launch's workspace.
const struct heap_event *heap_list_events(const struct launch *launch, size_t *count);
// Gives what the GPU's `heap_used` and `heap_next` were before a launch that has not run yet was created.
void heap_before_launch(const struct launch *launch, uint64_t *used, uint64_t *next);

// Releases the bytes of what the launch has freed, as it ends.
void heap_finish(struct launch *launch);
