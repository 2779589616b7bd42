// The allocations of a timeline, from the moment that each is made until no remembered entry has seen it.
#pragma once

#include "device/timeline/state.h"

// Records what the open entry's launch has allocated from the device heap, and freed.
void allocations_note_heap(struct timeline *timeline, const struct launch *launch);

// Drops those that had been freed before the oldest entry.
void allocations_drop_forgotten(struct timeline *timeline);
void allocations_release(struct timeline *timeline);

// Gives the one that held the address at the moment, or null.
struct recorded_allocation *allocations_find(const struct timeline *timeline, uint64_t address, size_t moment);
// Brings its description up to date, and gives that.
const struct timeline_allocation *allocation_describe(struct recorded_allocation *allocation);

// The engine's `before_write` hook, whose context is the process.
void allocations_before_write(void *context, const struct region *region, uint64_t offset, uint64_t size);
