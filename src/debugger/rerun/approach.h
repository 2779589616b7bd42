// Starts the program, and brings it to a landmark.
#pragma once

#include "debugger/rerun/landmark.h"

// The user's breakpoints must be disabled. `has_arrived` tells whether the stop is at the landmark, with its frame
// selected. Otherwise the program has been interrupted, has ended, or has gone past where the landmark would be.
MUST_CHECK struct error *run_to_landmark(struct debugger *debugger, const struct landmark *landmark, struct stop *stop,
                                         bool *has_arrived);
