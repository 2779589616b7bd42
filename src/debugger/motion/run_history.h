// The setting that says whether the history of the whole run is kept. By default it is, except on a real GPU.
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct debugger;

// It applies to later runs, and to the one that is under way, whose history then starts or is forgotten. It fails only
// in the past.
MUST_CHECK struct error *debugger_set_run_history(struct debugger *debugger, bool keeps);
bool debugger_keeps_run_history(const struct debugger *debugger);
