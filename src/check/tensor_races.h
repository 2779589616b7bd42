// The check for races in tensor memory, where all but the freeing of columns is asynchronous.
//
// Its records are in a table of their own. A granule is one column of a *band* of 16 lanes, which is the least that any
// instruction reaches.
#pragma once

#include "engine/observer.h"

// This takes the observer's event `tensor_access`.
void tensor_races_access(struct warp *warp, const struct op *op, const struct tensor_access *access);
