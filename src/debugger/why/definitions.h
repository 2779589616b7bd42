// Finds the statement that gave a value, in whichever block or launch that ran.
#pragma once

#include "debugger/why/state.h"

// Sets the value's definition, unless it has one.
MUST_CHECK struct error *define_value(struct explanation *why, struct why_value *value);

// The same, but it leaves the definition null if that lies outside the value's block, where finding it costs far more.
MUST_CHECK struct error *define_value_in_block(struct explanation *why, struct why_value *value);
