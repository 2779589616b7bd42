// The presenter of a std::vector whose elements have a presented part. Any other vector is left to gdb.
#pragma once

#include "eval/presentation.h"

extern const struct presenter std_vector_presenter;
