// The arrays of a fixed size in CUTLASS and CuTe, and CUTLASS's coordinates.
#pragma once

#include "eval/presentation.h"

extern const struct presenter cutlass_array_presenter;
