// Where a value came from. This is a `reverse-continue` to a watchpoint that the user never sees, with every other
// breakpoint and watchpoint set aside.
#pragma once

#include "base/error.h"
#include "debugger/stop.h"

struct debugger;

// Goes back to the write that produced a value of the selected frame. If the launch's history has no such write,
// nothing moves, and the stop says what is known.
MUST_CHECK struct error *debugger_origin(struct debugger *debugger, const char *expression, struct stop *stop);
