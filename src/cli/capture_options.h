// What `warpstep capture` has been asked to do.
#pragma once

#include "commands/options.h"

struct capture_request {
    const char *path;
    const char *kernel; // Null for any kernel.
    unsigned launch;    // Which of that kernel's launches, from one. Zero if it was not given.
    bool on_finding;    // The program is checked, and a launch is saved only if it has a finding.
    uint32_t kinds;     // The kinds of finding to look for, or none for the default checks.
};

extern const char capture_usage[];

// The options that fill in a request, which starts zeroed.
struct subcommand_options capture_options_for(struct capture_request *request);
