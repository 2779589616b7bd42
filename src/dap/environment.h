// The program's working folder and environment variables. It inherits both from warpstep, so a launch changes
// warpstep's own, and a restart first puts back what warpstep started with.
//
// Threads: only the main thread reads or writes the environment.
#pragma once

#include "dap/words.h"

// Moves to a folder, unless it is null, and keeps PWD in step.
MUST_CHECK struct error *environment_enter_folder(const char *folder);

// Sets the variables of `file`, which may be null, and then those of the configuration's "environment" and "env". On
// failure it sets none.
MUST_CHECK struct error *environment_set_variables(json_t *configuration, const char *file);

struct saved_environment {
    char *folder;
    word_list variables; // Each is NAME=VALUE.
    struct arena arena;
};

void environment_save(struct saved_environment *saved);
void environment_restore(const struct saved_environment *saved);
void saved_environment_release(struct saved_environment *saved);
