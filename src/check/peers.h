// Finds uses of device memory that the launch's GPU has not been given access to.
#pragma once

#include "engine/observer.h"

// The access is to a region that some GPU is shut out of.
void peers_access(struct warp *warp, const struct op *op, const struct access *access);
