// The arguments of `launch`, in warpstep's spelling or that of NVIDIA's cuda-gdb extension.
#pragma once

#include "dap/paths.h"
#include "debugger/debugger.h"

typedef VEC(char *) word_list;

enum console { CONSOLE_DEBUG, CONSOLE_INTEGRATED, CONSOLE_EXTERNAL };

// Paths are this machine's.
struct configuration {
    struct arena arena;
    char *program, *capture, *compiler;
    word_list arguments, options, compiler_arguments, commands;
    word_list environment; // NAME=VALUE, or a NAME to remove.
    char *input, *output;  // Redirections among the arguments.
    bool appends, stops_at_entry, breaks_on_launch, only_runs;
    enum console console;
    enum api_failures api_failures;
};

// Reads it, and moves warpstep into its folder and environment. `result` must be released even on failure.
MUST_CHECK struct error *configuration_enter(json_t *arguments, struct paths *paths, struct configuration *result);
void configuration_release(struct configuration *configuration);

// The folder and environment that warpstep started with. The program inherits both, so a launch changes warpstep's own.
struct surroundings {
    char *folder;
    word_list environment;
    struct arena arena;
};

void surroundings_save(struct surroundings *surroundings);
void surroundings_restore(const struct surroundings *surroundings);
void surroundings_release(struct surroundings *surroundings);
