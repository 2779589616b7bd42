// Says where a breakpoint at FILE:LINE would bind, or why it would not.
#pragma once

#include "doctor/source.h"

struct evidence {
    const struct library *library;
    const source_list *sources;
    const struct executable *binaries;
    size_t binary_count;
};

enum side { SIDE_NEITHER, SIDE_DEVICE, SIDE_HOST };

struct verdict {
    enum side side;
    unsigned line;                 // Later than the one asked for if that has no code.
    const char *function;          // The first on the device that has the line.
    const struct problem *problem; // Null if it binds at that very line.
};

struct verdict verdict_on_line(struct arena *arena, const struct evidence *evidence, const char *file, unsigned line);
