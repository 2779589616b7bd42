// Decides when an unknown value (taints.h) has been used, which is when it becomes a finding.
//
// Copying one is never a use. In the user's own -G code any arithmetic is. Optimised code computes ahead of need, so
// there it takes a branch, an address or a store that depends on the result. A library is judged only by what it
// leaves in global memory, and so is whatever has been through a matrix instruction. A shuffle that reads an absent
// lane is harmless unless its result matters, in any code.
#pragma once

#include "check/taints.h"

// Brings the shadow up to date for an access, and carries taints to and from it.
void uses_access(struct warp *warp, const struct op *op, const struct access *access);

// Reports the use of a tainted value that has `width` bits.
void use_value(struct warp *warp, const struct op *op, unsigned lane, struct lane_taint taint, uint64_t value,
               unsigned width, enum use use);

// Reports a register's taints, and clears them so that each value is reported once.
void use_lanes(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes, enum use use);
// The same, but for a use that does not count in a library, nor for what may be padding.
void use_outside_library(struct warp *warp, const struct op *op, slot_t slot, uint32_t lanes, enum use use);

// Those of the lanes in which a register has a taint that cannot be padding.
uint32_t lanes_beyond_padding(const struct warp *warp, slot_t slot, uint32_t lanes);
