// One CUDA source file as it was built, which is what one fatbin holds.
#pragma once

#include "binary/executable.h"
#include "binary/fatbin.h"
#include "device/library.h"
#include "doctor/problem.h"

// From the least information to the most.
enum debug_level {
    DEBUG_UNREADABLE,
    DEBUG_NONE,
    DEBUG_LINES, // Built with -lineinfo.
    DEBUG_FULL,  // Built with -G.
};

struct source {
    const struct package *package;
    enum debug_level level;
    const char *path;  // Null if nothing records it. Without debug information, it has no folder.
    const char *title; // What messages call it: the file's name, or a description if that is not known.

    // Only the doctor fills these.
    const struct executable *binary;
    const struct fatbin_entry *entries;
    size_t entry_count;
    unsigned toolkit; // 124 for CUDA 12.4, or zero.
};

typedef VEC(struct source) source_list;

// Gives false if the package has none of the user's functions. `name` is from the symbol table, and may be null.
bool source_describe(struct arena *arena, const struct package *package, const char *name, struct source *source);

// Appends the sources of the code that a running program has loaded.
void sources_of_library(struct arena *arena, const struct library *library, const struct executable *executable,
                        source_list *sources);

// Whether what a user typed names the source.
bool source_is_named(const struct source *source, const char *typed);

// The file that a problem with the source is reported against: its own path, or else its binary's, or else null.
const char *source_file_to_blame(const struct source *source);

// What keeps the source from being debugged fully. Null if it was built with -G and can be read.
const struct problem *source_problem(struct arena *arena, const struct source *source);

// Its architectures, such as "sm_80 sm_90a compute_90". `separator` goes between them.
const char *source_architectures(struct arena *arena, const struct source *source, const char *separator);
