// Finds the program's source files.
#pragma once

#include <stdio.h>

#include "binary/executable.h"

// Opens a source file by the path that the debug information has, even if the tree has moved since. Gives null and
// sets errno if it cannot.
FILE *open_source(const struct executable *executable, const char *path);
