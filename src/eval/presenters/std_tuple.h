// Shows a cuda::std::tuple as its elements, and gives get<I>.
#pragma once

#include "eval/presentation.h"

extern const struct presenter std_tuple_presenter;
