// ldmatrix with .x1 or .x2 takes its rows' addresses from the first 8 or 16 lanes. For sm_75, PTX says that the other
// lanes' addresses must be valid too. Later GPUs ignore them, and so does the engine.
#pragma once

#include "engine/observer.h"

// Checks an op of the kind OP_LOAD_MATRIX that is about to read.
void check_spare_addresses(struct warp *warp, const struct op *op);
