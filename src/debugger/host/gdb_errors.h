// Gives gdb's errors their kinds. gdb reports a failure only as a sentence, so this is the one place that reads those
// sentences. Everything else tests the kind.
#pragma once

#include "base/error.h"

// The error has gdb's message, unless that would tell the user to change a setting that is warpstep's to keep.
MUST_CHECK struct error *gdb_error(const char *message);
// If gdb could not read memory, gives the address. The error may be null.
bool gdb_error_address(const struct error *error, uint64_t *address);
