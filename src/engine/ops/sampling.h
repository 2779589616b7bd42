// Reads through a texture object, with its addressing, filtering and conversion.
#pragma once

#include "engine/op.h"

// After the coordinates, SAMPLE_LEVEL has a source for the level, and SAMPLE_GRADIENT has three for each gradient.
enum sampling { SAMPLE_BASE, SAMPLE_LEVEL, SAMPLE_GRADIENT, SAMPLE_GATHER };
enum { CHANNELS = 4 };

// The results are the four channels, and perhaps a predicate that says whether the texels were resident.
handler_fn run_sample;
