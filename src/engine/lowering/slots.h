// Gives each value its row in the frame. Temporaries reuse a few rows, which keeps a frame in the processor's cache.
#pragma once

#include "engine/lowering/lowering.h"

// Sets each used value's `slot` and each op's `free_lanes`. Gives the size of the frame's registers, in bytes.
uint64_t choose_slots(struct lowering *lowering);
