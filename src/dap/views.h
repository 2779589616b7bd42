// The requests that warpstep adds to the protocol, for an editor's views of many threads at once. arrays.h,
// comparisons.h, explanations.h, launches.h and past.h have the others.
#pragma once

#include "dap/requests.h"
#include "debugger/frame.h"
#include "debugger/lanes.h"

// `warpstep/focus` describes the thread in focus, after moving the focus if the request gives coordinates.
request_handler on_focus;

// `warpstep/lanes` gives a table with a column for each lane of the warp in focus, and a row for each expression.
request_handler on_lanes;

// `warpstep/block` groups the threads of the block in focus by their line and their state.
request_handler on_block;

// Evaluates an expression in a frame of each lane of the warp in focus. With a null one, it only lists the lanes. The
// result lasts as long as items do.
MUST_CHECK struct error *evaluate_in_lanes(struct server *server, const struct frame *frame, const char *expression,
                                           struct lane_row **lanes, size_t *count);
