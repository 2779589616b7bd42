// Supplies warpstep with what a run-time compiler was given and what it made (binary/supplies.h). The agent in a
// Python program calls these too.
#pragma once

#include "inject/export.h"

// `name` is the file's in the PTX.
EXPORT void warpstep_supply_source(const char *name, const char *text);

// `image` is a cubin, a fatbin or PTX that the program is about to load. `producer` is a word of symbols/producers.h.
EXPORT void warpstep_supply_ptx(const void *image, const char *ptx, const char *producer);
