// The server's child processes, other than the program: the compiler, and whatever the program leaves behind.
#pragma once

#include "dap/configuration.h"

// A program built from one .cu file, in a folder of its own.
struct built_program {
    char *folder, *path;
    struct text messages; // The compiler's.
};

// The compiler is ended as soon as `keep_waiting` says no. `result` must be removed even on failure.
MUST_CHECK struct error *build_program(const struct configuration *configuration, bool (*keep_waiting)(void *context),
                                       void *context, struct built_program *result);
void built_program_remove(struct built_program *program);

// From now on, a descendant whose parent ends becomes warpstep's own child.
void adopt_orphans(void);
void end_all_children(void);
