// `warpstep/array`: the numbers of an array, or those behind a pointer, as the cells of a heat map.
#pragma once

#include "dap/requests.h"

request_handler on_array;
