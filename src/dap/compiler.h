// Builds a "program" that is a single .cu file, so that an editor needs no build task for one.
#pragma once

#include "dap/configuration.h"
#include "dap/waiting.h"

struct built_program {
    char *folder; // A temporary folder of its own.
    char *path;
    struct text messages; // All that the compiler printed.
    char *failure;        // The cause, if the compiler has run and failed.
};

// Runs `nvcc -g -G`, and ends it if the wait is called off. `result` must be removed even on failure.
MUST_CHECK struct error *build_program(const struct debug_configuration *configuration, struct wait_condition condition,
                                       struct built_program *result);

// Deletes the files and zeroes the struct. A zeroed one may be removed again.
void built_program_remove(struct built_program *program);
