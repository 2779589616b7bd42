// The requests that change a value, or prepare to watch one change.
#pragma once

#include "dap/requests.h"

request_handler on_set_variable, on_set_expression;

// Gives the "dataId" for `setDataBreakpoints`. It is a frame's id and an expression, as in "7:tile[3]".
request_handler on_data_breakpoint_info;
