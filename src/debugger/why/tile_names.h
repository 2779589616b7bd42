// Names the values of a marked Triton kernel (symbols/triton/description.h), such as x[17].
#pragma once

#include "debugger/why/state.h"

// The value was read from the register by the operation at its site. If a variable of that statement has the value,
// this makes it a VALUE_OF_VARIABLE with that name.
MUST_CHECK struct error *name_tile_element(struct explanation *why, uint32_t reg, uint16_t thread, uint64_t time,
                                           struct why_value *value);
