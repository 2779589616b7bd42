// Adds a launch's accesses of global memory to its footprint (footprint.h).
#pragma once

#include "engine/observer.h"

// It is given the accesses of shared memory too, since a flag there can change the phase of later ones.
void touches_access(struct warp *warp, const struct op *op, const struct access *access);
