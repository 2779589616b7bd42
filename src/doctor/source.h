// One CUDA source file as it was built, which is what one fatbin holds.
#pragma once

#include "binary/executable.h"
#include "binary/fatbin.h"
#include "device/library.h"
#include "doctor/problem.h"

enum debug_level { DEBUG_UNREADABLE, DEBUG_NONE, DEBUG_LINES, DEBUG_FULL };

struct source {
    const struct package *package;
    enum debug_level level;
    const char *path;  // Null if nothing records it. Only a name if there is no debug information.
    const char *title; // Its name, or what stands in for one.

    // Only the doctor fills these.
    const struct executable *binary;
    const struct fatbin_entry *entries;
    size_t entry_count;
    unsigned toolkit; // 124 for CUDA 12.4, or zero.
};

typedef VEC(struct source) source_list;

// False if the package has none of the user's functions. `name` is from the symbol table, and may be null.
bool source_describe(struct arena *arena, const struct package *package, const char *name, struct source *source);
void sources_of_library(struct arena *arena, const struct library *library, const struct executable *executable,
                        source_list *sources);
bool source_is_named(const struct source *source, const char *typed);
const struct problem *source_problem(struct arena *arena, const struct source *source); // Null if it has -G.
// Its architectures, such as "sm_80 sm_90a compute_90". `separator` goes between them.
const char *source_architectures(struct arena *arena, const struct source *source, const char *separator);
bool is_header(const char *path);
