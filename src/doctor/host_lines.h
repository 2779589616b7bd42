// Looks for FILE:LINE in the line tables of host code.
#pragma once

#include "binary/executable.h"

// What the binaries searched so far have said. It starts zeroed.
struct host_answer {
    bool has_lines; // For any file.
    bool knows_file;
    unsigned line; // Where a breakpoint would go: the line, or the next with code in the same function. Or zero.
    // If set, hears of each line that has code, from the one asked for to `last`.
    void (*visit)(void *context, unsigned line);
    void *context;
    unsigned last;
};

void host_lines_search(const struct executable *binary, const char *file, unsigned line, struct host_answer *answer);
