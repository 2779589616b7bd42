// Keeps the lines of the source files that have been read.
#pragma once

#include "base/map.h"
#include "commands/sink.h"

struct debugger;

struct source_file {
    const char **lines; // In UTF-8, without their ends.
    unsigned line_count;
    const char *problem;  // Why it could not be read, or null.
    const char *supplied; // The text that the program had supplied when it was read, or null.
};

// A zeroed cache is empty.
struct source_cache {
    struct name_map files; // By path.
    struct arena arena;
};

// The result lasts until the cache is released. The first time, a file that is newer than the program gets a warning.
const struct source_file *source_cache_load(struct source_cache *cache, const struct debugger *debugger,
                                            const char *path, const struct sink *warnings);
// Leaves the cache empty and ready for use.
void source_cache_release(struct source_cache *cache);
