// A frame of the Python interpreter on the host. It is selected as any host frame is, but the agent looks into it, and
// not gdb. Its expressions are Python's.
#pragma once

#include "debugger/frame.h"

struct frame frame_of_python(struct debugger *debugger, const struct host_frame *host);

// Null unless a Python frame is selected.
const struct host_frame *python_selected_frame(const struct debugger *debugger);

MUST_CHECK struct error *python_test(struct debugger *debugger, const char *condition, bool *holds);
