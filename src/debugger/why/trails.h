// Follows the one input that spoilt a value back to its first cause, however far that is.
//
// Each statement on the way gets the next value as its `trail`. Where the way goes round a loop, or through one launch
// after another, it leads straight to the earliest turn that was spoilt.
#pragma once

#include "debugger/why/state.h"

// Each does nothing unless the value is spoilt in that way. The value's definition must have been found.
MUST_CHECK struct error *trace_not_finite(struct explanation *why, struct why_value *value);
MUST_CHECK struct error *trace_unwritten(struct explanation *why, struct why_value *value);

bool is_not_finite_value(const struct why_value *value);
