// The arguments of `launch`, in warpstep's spelling or that of NVIDIA's cuda-gdb extension.
#pragma once

#include "dap/paths.h"
#include "dap/words.h"
#include "debugger/session.h"

// Where the program's standard streams go.
enum console { CONSOLE_DEBUG, CONSOLE_INTEGRATED, CONSOLE_EXTERNAL };

// Paths are this machine's, and are null if they were not given. The strings are in the arena.
struct debug_configuration {
    struct arena arena;

    char *program; // An executable, or a .cu file to build.
    char *capture; // If it is given, it is replayed and `program` is not used.
    char *core;    // A GPU core dump. If it is given, neither of those is used.
    word_list arguments;
    struct redirections redirections;
    enum console console;

    char *compiler;
    word_list compiler_arguments;

    word_list options;  // As on warpstep's command line, for the device.
    word_list commands; // As at the prompt, to be run before the program starts.
    word_list natvis_files;
    enum api_failures api_failures;
    bool stops_at_entry, breaks_on_launch;
    bool enters_libraries; // "justMyCode" is false.
    bool only_runs;        // "Run without debugging": there are no breakpoints, checks or stops.
};

// Reads a configuration, and moves warpstep into its folder and environment. `result` must be released even on failure.
MUST_CHECK struct error *configuration_enter(json_t *arguments, struct paths *paths,
                                             struct debug_configuration *result);
void configuration_release(struct debug_configuration *configuration);
