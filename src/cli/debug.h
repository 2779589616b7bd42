// A debugging session at the terminal, of a program or of a capture.
#pragma once

#include "commands/options.h"

// Gives warpstep's exit status.
int debug_program(const struct session_options *options);
// The same for a GPU core dump, which the options name in the program's place.
int debug_dump(const struct session_options *options);
