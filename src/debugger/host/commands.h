// Commands of gdb's own, which warpstep passes on. gdb knows nothing of the device, of the user's breakpoints or of the
// next run, so a command that it would carry out wrongly is refused, and an answer that is partial says so.
#pragma once

#include "base/text.h"
#include "debugger/host/gdb_frame.h"

struct debugger;

// If the command has set the program going, the caller must continue it.
MUST_CHECK struct error *host_command(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                      struct text *output, bool *is_running);
// Fails if gdb, left to evaluate the text by itself, would take one of its names for something else.
MUST_CHECK struct error *host_check_names(struct debugger *debugger, const struct host_frame *frame, const char *text);
