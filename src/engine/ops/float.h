// Floating-point values of every PTX format, for the families that compute with them.
#pragma once

#include "engine/op.h"
#include "ptx/types.h"

// A double holds every format's values exactly. Of the enum math_mode, decoding uses only MODE_FTZ.
double float_decode(enum ptx_type type, uint64_t bits, uint32_t math_mode);
uint64_t float_encode(enum ptx_type type, double value, uint32_t math_mode);

// A tensor copy may put these bits in place of what lies out of bounds. Repeated, they are a NaN in every format.
enum { OUT_OF_BOUNDS_NAN = 0x7ff7 };

// The type of each part of a packed one, such as .f16x2 or .u8x4. Any other type is its own element.
enum ptx_type element_type(enum ptx_type type);

// They read the op's `type` and `math_mode`, and nothing else of it.
scalar_fn float_add, float_minimum, float_maximum;
