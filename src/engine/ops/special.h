// The special registers, such as %tid.x and %clock.
#pragma once

#include "engine/lowering/decoder.h"

// The commonest are rows that each warp keeps. For the others, this emits an op that computes the value.
value_id special_value(struct decoder *decoder, const char *name);
