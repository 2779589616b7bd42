// Sinks for the process's own streams and for files. They go through stdio, and so stay in order with printf.
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "commands/sink.h"

// warpstep's exit status when it cannot do what it was asked.
enum { EXIT_TROUBLE = 2 };

// It takes colour if the file is a terminal, unless TERM or NO_COLOR says otherwise.
struct sink sink_to_file(FILE *file);

const struct sink *standard_output(void);
// Each write flushes standard output first, so that the two stay in order when they go to one place.
const struct sink *standard_error(void);

// Writes "warpstep: MESSAGE" to standard error, and frees the error. Gives false for a null one.
bool complain(struct error *error);
