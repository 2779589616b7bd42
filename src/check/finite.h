// The check for the operation that first makes a NaN or an infinity.
//
// In the user's own -G code, that operation is reported at once. Libraries and optimised code make such values and
// throw them away, so there the value is followed as a taint, until it is stored or reaches the user's own code.
#pragma once

#include "check/taints.h"

// From best to worst. An op is at fault if its result is worse than all of its sources.
enum float_class { CLASS_FINITE, CLASS_INFINITE, CLASS_NAN };

// Classifies the low bits. The type is not a packed one, and whatever is not a float is finite.
enum float_class finite_classify(enum ptx_type type, uint64_t bits);

// Looks at an op that is about to run. Gives the lanes in which it makes such a value that is not to be reported yet,
// and sets their taints.
uint32_t finite_step(struct warp *warp, const struct op *op, uint32_t lanes, struct lane_taint taints[WARP_SIZE]);

// The taint for some bits of an op's result, which the operation has made such a value.
struct lane_taint finite_taint(const struct warp *warp, const struct op *op, struct float_culprit operation,
                               uint64_t bits);

// For a value of `width` bits that was computed from such a value, this tells whether it still is one, and which.
bool finite_is_lost(const struct lane_taint *taint, uint64_t value, unsigned width, enum symptom *symptom);
