// nvcc copies what an extended lambda captures by code of its own, to which g++ gives the line of the brace that closes
// the function. A step over the lambda's line would stop at that brace, and then on the lambda's line again.
#pragma once

#include "debugger/host/gdb_frame.h"

// Whether the frame, which is an innermost one, is at such code.
bool host_line_is_borrowed(struct debugger *debugger, const struct host_frame *frame);
