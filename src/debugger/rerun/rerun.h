// Running the program again with its history kept, for a run that kept none, as by default on a real GPU.
//
// The new run passes the user's breakpoints in silence, and stops where the old one was (landmark.h). It is a new run
// in every other way: the program's output and its other effects happen again, and history stays on afterwards.
#pragma once

#include "base/error.h"
#include "debugger/stop.h"

struct debugger;

// `has_arrived` tells whether the program has come to the same point. If not, the stop is whatever ended the attempt,
// and the listener has been told. After an error, the old run is still there.
MUST_CHECK struct error *debugger_rerun(struct debugger *debugger, struct stop *stop, bool *has_arrived);

// As debugger_origin_all, but if that needs the run's history, this first runs the program again. The listener is told
// if the value is not the same this time. An error may come after the program has been run again.
MUST_CHECK struct error *debugger_origin_rerun(struct debugger *debugger, const char *expression, struct stop *stop,
                                               bool *has_arrived);
