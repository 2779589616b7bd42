// What the host's debug information says of a module's kernels and variables, if the program was built with -g.
//
// nvcc gives each kernel a stub with the same parameters, and each __device__ variable a shadow with the same type.
// These are found by their names where that can be done, so that the program need not be running.
#pragma once

#include "symbols/scope.h"
#include "symbols/types.h"

struct host_kernel {
    struct symbols *symbols; // The binary's. Null if nothing describes the kernel.
    uint64_t unit;           // The offset of the compilation unit that does.

    // There is one for each of the kernel's. A name is null if it is not known.
    const struct member *parameters;
};

// `line` is that of the kernel's name, or zero if that is not known.
struct host_kernel find_host_kernel(struct symbols *symbols, const struct ptx_function *kernel, unsigned line);

// The type of a variable of the kernel's compilation unit, by its qualified name, or null.
const struct type *type_of_host_shadow(struct host_kernel kernel, const char *name);
