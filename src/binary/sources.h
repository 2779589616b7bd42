// Finds the program's source files.
#pragma once

#include <stdio.h>

#include "base/text.h"
#include "binary/executable.h"

// A folder as the compiler saw it, and where it is now. Neither ends in a slash.
struct path_substitution {
    char *from, *to;
};

// What gdb's `set substitute-path` and `directory` have been told. A zeroed one is empty, and it owns its strings.
struct source_paths {
    VEC(struct path_substitution) substitutions; // The first that fits is used.
    VEC(char *) directories;
};

void source_paths_release(struct source_paths *paths);

// What follows a folder in a path, starting with the slash. Null if the path is not in that folder.
const char *path_below(const char *path, const char *folder);
// Null if none fits.
const struct path_substitution *find_substitution(const struct source_paths *paths, const char *path);

// Such a file's only C++ is in its excerpts (binary/supplies.h).
static inline bool is_python_source(const char *path)
{
    return ends_with(path, ".py");
}

// Where a source file is on this machine, or null. A capture's files are nowhere.
const char *locate_source(const struct executable *executable, const char *path, struct arena *arena);

// Opens a source file by the path that the debug information has, even if the tree has moved since. A text that the
// program has supplied comes before any file. Gives null and sets errno if it cannot.
FILE *open_source(const struct executable *executable, const char *path);
// Appends one line of a file that has just been opened, in UTF-8 and without its end. False if there is no such line.
bool read_source_line(FILE *file, unsigned wanted, struct text *text);
