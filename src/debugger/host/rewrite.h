// Rewrites a host expression so that gdb can evaluate it. gdb knows neither warpstep's history of values, nor where a
// device variable really is, nor how to reach device memory.
//
// Each object in device memory is staged (staging.h), and its text is replaced by text that names the copy. If `d` is
// a device pointer, "d[3] + 1" becomes "(*(typeof(&(d[3])))0x7f00)+1". The text is parsed only far enough to find its
// operands, and gdb is asked for their addresses, sizes and types.
#pragma once

#include "base/text.h"
#include "debugger/host/gdb_frame.h"

struct debugger;

// Looking for device memory takes several questions to gdb for each operand, so it is done only if `*stages` is set.
// Naming a device variable sets it.
MUST_CHECK struct error *host_rewrite(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                      bool *stages, struct text *result);
