// The program's file, as far as it can be understood without running it.
#pragma once

#include <sys/stat.h>

#include "base/cursor.h"
#include "base/error.h"

struct executable {
    char *path;
    struct bytes file;
    struct stat status;
    // The first `linked_count` are what the program registers; the rest are its separately compiled objects'.
    size_t linked_count;
    VEC(struct bytes) fatbins; // Empty for a script, and for a program whose kernels are all in libraries.
};

// Searches PATH as a shell does, and then the working folder, as gdb does. Refuses what warpstep cannot run.
MUST_CHECK struct error *executable_open(const char *name, struct executable *executable);
void executable_close(struct executable *executable);
bool executable_changed(const struct executable *executable);
// Whether a fatbin is the device linker's output, whose source is in the objects' fatbins.
bool executable_links(const struct executable *executable, size_t index);
