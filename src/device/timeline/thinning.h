// Keeps a timeline within its share of the history budget.
#pragma once

#include "device/timeline/state.h"

// The timeline's share of the budget. The rest is for the history of the launch that the user is in.
uint64_t thinning_limit(const struct timeline *timeline);
// How much of that share is unused.
uint64_t thinning_room(const struct timeline *timeline);

// Decides whether the moment before the entry that is about to be opened is a checkpoint.
bool thinning_wants_checkpoint(struct timeline *timeline);
// Gives the entry that would make a version again that has just ended, if no checkpoint needs it. Otherwise gives null.
struct recorded_entry *thinning_find_remaker(const struct timeline *timeline, const struct page_version *version);

// Call this when the timeline has grown. It may forget any moment, and drop any entry but the latest.
void thinning_keep_budget(struct timeline *timeline);
