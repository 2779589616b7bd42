// Run to Cursor, which follows the thread in focus as a step does.
//
// The protocol has no request for it. An editor adds a breakpoint, continues, and takes the breakpoint away at the next
// stop, which would be in whichever thread came first. So there are two ways in:
// - `warpstep/runTo` names the line. If the thread never gets there, it stops where the thread finishes.
// - A `continue` that comes straight after one new breakpoint lets the thread in focus reach it first. The user may
//   only have added a breakpoint, so if the thread never gets there, the other threads' hits stop the program as ever.
#pragma once

#include "dap/requests.h"

request_handler on_run_to;

// Serves `continue`.
MUST_CHECK struct error *continue_program(struct server *server);
