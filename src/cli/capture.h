// `warpstep capture`: runs the program, and saves one of its launches to a file that `warpstep replay` can debug.
#pragma once

#include "cli/capture_options.h"
#include "commands/sink.h"

struct capture;

// Gives warpstep's exit status.
int capture_program(const struct session_options *options, const struct capture_request *request);

// Describes a capture in one line.
void print_capture(const struct sink *out, const struct capture *capture);
