// Says where a breakpoint at FILE:LINE would bind, or why it would not.
#pragma once

#include "doctor/source.h"

// The code to look in.
struct evidence {
    const struct library *library;
    const source_list *sources;
    const struct executable *binaries;
    size_t binary_count;
};

enum side { SIDE_NEITHER, SIDE_DEVICE, SIDE_HOST };

struct verdict {
    enum side side;
    unsigned line;                 // It is later than the line asked for if that one has no code.
    const char *function;          // The first device function that has the line, or null.
    const struct problem *problem; // Null if the breakpoint binds at the very line asked for.
    const struct problem *caveat;  // Set by the doctor if a kernel that has the line cannot be modelled.
};

struct verdict verdict_on_line(struct arena *arena, const struct evidence *evidence, const char *file, unsigned line);
