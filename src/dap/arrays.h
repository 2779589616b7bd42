// `warpstep/array`: the numbers of an array, or those behind a pointer, as the cells of a heat map.
#pragma once

#include "dap/requests.h"

enum { MOST_CELLS = 1 << 20 };

request_handler on_array;

// JSON has no numbers for NaNs and infinities, so those are words.
json_t *describe_number(double value);
