// Adds a launch's accesses of global memory to its footprint (footprint.h).
#pragma once

#include "engine/observer.h"

void touches_access(struct warp *warp, const struct op *op, const struct access *access);
