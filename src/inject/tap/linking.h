// Follows the driver's linker. What it makes keeps no PTX, so the tap remembers what each result was linked from.
#pragma once

#include <stdint.h>

// Gives the images that were linked into this one, ended by a null pointer, or null if it was not linked here. They
// last as long as the process.
const uint8_t *const *linking_find_inputs(const uint8_t *image);
