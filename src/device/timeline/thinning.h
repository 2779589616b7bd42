// Keeps a timeline within its share of the history budget.
#pragma once

#include "device/timeline/state.h"

// The timeline's share of the budget. The rest is for the history of the launch that the user is in.
uint64_t thinning_limit(const struct timeline *timeline);
// How much of that share is unused.
uint64_t thinning_room(const struct timeline *timeline);

// Call this when the timeline has grown. It may forget any moment, and drop any entry but the latest.
void thinning_keep_budget(struct timeline *timeline);
