// `warpstep check`: one run of the program with the checks on.
#pragma once

#include "cli/check_options.h"

// Gives warpstep's exit status.
int check_program(const struct session_options *options, struct check_request *request);
