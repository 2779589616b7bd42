// The requests that move the program. Each returns at the next stop; listener.h answers it when the program sets off.
#pragma once

#include "dap/requests.h"

request_handler on_continue, on_next, on_step_in, on_step_out, on_step_back, on_reverse_continue;

// Serves `pause` and `cancel` at a stop, where there is nothing to do. While the program runs, the reader thread takes
// them.
request_handler on_pause;
