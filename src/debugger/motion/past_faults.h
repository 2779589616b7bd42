// A core dump has no memory and no history. But if the run's history is kept, the launch that faulted on the GPU can be
// run again as far as its fault, and questions about values can be answered there.
#pragma once

#include "base/error.h"

struct debugger;

// Moves from a core dump to the same fault in the past, and tells the user. If there is no dump in focus, or the launch
// cannot be run again to a fault, the session stays where it is. It fails only if it is interrupted.
MUST_CHECK struct error *leave_dump_for_past(struct debugger *debugger);
