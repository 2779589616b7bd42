// The frames of a thread in a core dump.
#pragma once

#include "debugger/frame.h"

// A dump must be in focus. `expressions` are the operations of any other device frame, which serve for the
// expressions of this one too, since they find their names through focus_environment.
struct frame frame_of_dump(struct debugger *debugger, size_t index, const struct frame_operations *expressions);
