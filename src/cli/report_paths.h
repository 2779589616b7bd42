// The names of the files that `warpstep check` writes may have placeholders: %p for the process, %r for its MPI rank,
// %q{NAME} for an environment variable, and %% for a percent sign.
#pragma once

#include "device/findings.h"

// Fills them in. If the process's pid is zero, warpstep's own process is meant. The caller frees the result.
char *report_path(const char *pattern, struct checked_process process);

// Whether each process gets a file of its own. The pattern may be null.
bool report_path_names_process(const char *pattern);
