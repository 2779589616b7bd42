// Decides when an unknown value (taints.h) has been used, which is when it becomes a finding.
//
// Copying one is never a use. In the user's own -G code any arithmetic is. Optimised code computes ahead of need, so
// there it takes a branch, an address or a store that depends on the result. A library is judged only by what it
// leaves in global memory. A shuffle that reads an absent lane is harmless unless its result matters, in any code.
#pragma once

#include "engine/observer.h"

// Brings the shadow up to date for an access, and carries taints to and from it.
void uses_access(struct warp *warp, const struct op *op, const struct access *access);

// This is the observer's `step`. It checks an op's sources, runs the op, and taints its results.
handler_fn uses_step;
