// Supplies warpstep with what a run-time compiler was given and what it made (binary/supplies.h). The agent in a
// Python program calls these too.
#pragma once

#include "inject/export.h"

// `name` is the file's in the PTX. `first_line` is zero for a whole file, and otherwise says where an excerpt begins.
EXPORT void warpstep_supply_source(const char *name, const char *text, unsigned first_line);

// `image` is a cubin, a fatbin or PTX that the program is about to load. `ptx` may be empty, if the image has its own.
// `producer` is a word of protocol/producers.h.
EXPORT void warpstep_supply_ptx(const void *image, const char *ptx, const char *producer);
