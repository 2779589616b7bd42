// The check for the operation that first makes a NaN or an infinity.
//
// In the user's own -G code, that operation is reported at once. Libraries and optimised code make such values and
// throw them away, so there the value is followed as a taint, until it is stored or reaches the user's own code.
#pragma once

#include "check/op_info.h"

// Looks at an op that is about to run. Gives the lanes in which it makes such a value that is not to be reported yet.
uint32_t finite_step(struct warp *warp, const struct op *op, uint32_t lanes);

// For a register that was computed from such a value, this tells whether it still is one. If so, it gives which.
bool finite_is_lost(const struct warp *warp, slot_t slot, unsigned lane, enum symptom *symptom);
