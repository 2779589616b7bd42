// `warpstep run`: the program, with its own output and exit status and nothing in the way.
#pragma once

#include "commands/options.h"

// Gives warpstep's exit status.
int run_program(const struct session_options *options);
