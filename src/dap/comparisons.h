// `warpstep/compare`: how an array differs from a reference, in words and for each cell of a heat map.
#pragma once

#include "dap/requests.h"

request_handler on_compare;
