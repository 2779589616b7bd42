// The parameters of a kernel that is machine code alone. Only their values at the launch can be had.
#pragma once

#include "symbols/machine_code.h"
#include "symbols/types.h"

struct machine_argument {
    const char *numbered; // As in param_0.
    const char *name;     // Null if it is not known.
    const struct type *type;
    uint64_t offset;   // Among the launch's parameters.
    bool is_unchanged; // The kernel is known never to change it.
};

struct machine_arguments {
    const struct machine_argument *items;
    size_t count;
};

// The code must hold the kernel's address. The executable is for finding its source, and may be null.
struct machine_arguments machine_arguments_of(struct machine_code *code, uint64_t entry,
                                              const struct executable *executable);
