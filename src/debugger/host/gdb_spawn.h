// Starts the gdb process, which dies with warpstep and leads a process group of its own.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// What WARPSTEP_GDB names, or else "gdb".
const char *gdb_path(void);
// The connection is gdb's input and both its outputs. The caller closes it, and waits for the process.
MUST_CHECK struct error *gdb_spawn(pid_t *pid, int *connection);
