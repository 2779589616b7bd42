// Running out of one launch and into another, in the past. A launch in which nothing could stop is not run at all.
#pragma once

#include "base/error.h"
#include "debugger/stop.h"

struct debugger;
struct launch_control;
struct warp;

// Call this when a past launch has ended. It goes on to the next that could stop, or else to the present. Gives true
// if that has made a stop.
bool cross_forwards(struct debugger *debugger, struct stop *stop);

// The present launch may then be run again, from its start to the place where it had stopped. These set up each turn
// of that, and say whether a step of the followed warp must pause it.
void crossing_prepare_return(struct debugger *debugger, struct launch_control *control);
bool crossing_reaches_segment(struct debugger *debugger, const struct warp *warp);

// Enters the launch before, which must exist. If `passes_idle` is set, it goes on to the latest that could stop, or
// else to the first. The launch is left at its end, or at its start if nothing in it could stop. After an error the
// session is where it was.
MUST_CHECK struct error *cross_backwards(struct debugger *debugger, bool passes_idle);
