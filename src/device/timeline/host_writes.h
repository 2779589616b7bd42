// Host code writes managed, pinned, registered and shared memory without a word to the device. So the timeline
// *observes* such an allocation: it keeps a copy of what it last saw there, and takes any difference as a new version.
//
// A chunk is always looked at before a launch first uses it. The others are looked at as time allows. At a moment at
// which a chunk was not, its contents are unknown.
#pragma once

#include "device/timeline/state.h"

// Looks at as many whole allocations as time allows, when a launch's entry has just been opened.
void host_writes_begin_launch(struct timeline *timeline);
// Takes copies of what the open entry has written, as it is closed.
void host_writes_end_entry(struct timeline *timeline, const struct recorded_entry *entry);

// Looks at the chunk, unless that has been done for the open entry.
void host_writes_observe(struct timeline *timeline, struct recorded_allocation *allocation, uint64_t chunk);

// The engine's `note_use` hook, whose context is the process.
void host_writes_note_use(void *context, struct region *region, uint64_t offset, uint64_t *first, uint64_t *size);
