// `warpstep core`, as far as it differs from debugging a program.
#pragma once

#include "commands/options.h"

extern const char core_usage[];

// `wants_json` is set if --json is given.
struct subcommand_options core_options_for(bool *wants_json);

// Writes the dump's fault as `check` writes a finding, and gives warpstep's exit status.
int write_dump_as_json(const char *path);
