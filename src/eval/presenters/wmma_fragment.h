// A wmma fragment, which is shown as the matrix that the whole warp holds.
#pragma once

#include "eval/presentation.h"

extern const struct presenter wmma_fragment_presenter;
