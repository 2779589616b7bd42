// The files that commands read and write.
#pragma once

#include <stdio.h>

#include "base/error.h"

// `mode` is fopen's. The error says which file could not be read or written, and why.
MUST_CHECK struct error *file_open(const char *path, const char *mode, FILE **file);
// Closes a file that has been written, and fails if any of the writing did.
MUST_CHECK struct error *file_finish(FILE *file, const char *path);
