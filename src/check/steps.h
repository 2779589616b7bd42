// Runs the ops of a warp that is observed op by op, because it has taints (taints.h), or uses wgmma (accumulators.h),
// or because NaNs are looked for (finite.h).
#pragma once

#include "engine/observer.h"

// This is the observer's `step`. It checks an op's sources, runs the op, and taints its results.
handler_fn checked_step;
