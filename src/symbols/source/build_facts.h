// What a program records of how and when it was compiled.
#pragma once

#include <sys/types.h>

#include "symbols/module.h"
#include "symbols/source/host_unit.h"
#include "symbols/source/preprocess.h"

enum { FATBIN_SAMPLE_SIZE = 256 };

struct build_facts {
    const struct executable *executable;
    struct symbols *symbols; // Null for host code.
    const char *main_file;
    pid_t pid; // A process that has loaded the module, or zero.

    // The file that the code is in, and its time. Null if the code was compiled or loaded at run time.
    const char *binary;
    struct timespec built;
    struct host_unit host;

    // The start of the module's fatbin, by which the binary that holds it is recognised.
    uint8_t sample[FATBIN_SAMPLE_SIZE];
    size_t sample_size;
};

// Fills in `binary` and `built` for a module.
void find_binary(struct build_facts *facts, struct arena *arena);

// Adds the macros that the compiler is known to have defined, such as __CUDA_ARCH__, or left undefined.
void predefine_build_macros(const struct build_facts *facts, const char *main_path, struct macro_table *table,
                            struct arena *arena);

// Says why the files that were read may not be those that were compiled, in the translation's arena. Null if they are.
const char *judge_sources(const struct build_facts *facts, const struct translation *translation);
