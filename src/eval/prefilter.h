// A quick test that rules a condition out.
//
// Most conditions begin by comparing a variable with a constant, and are tested far more often than they hold. For
// `i == 1000 && a[i] < 0`, the prefilter is one vector comparison of the 32 lanes of i with a range. It may pass lanes
// in which the condition is false, but never rejects one in which the condition holds or cannot be evaluated.
#pragma once

#include "eval/tree.h"

// A copy of the condition with a prefilter, or the condition itself if none suits it.
node_t with_prefilter(node_t condition, struct arena *arena);

// The lanes in which the condition may hold.
uint32_t prefilter_lanes(const struct prefilter *prefilter, const struct warp *warp, uint32_t frame);
