// A kernel's parameters as the host's compiler laid them out, and how that compares with the device's layout.
//
// A launch copies as many bytes as the device expects, so only the host's debug information can say what the host
// meant. It has the parameters of the kernel's *stub*, which is the host function that nvcc makes under its name.
#pragma once

#include "symbols/host_lines.h"
#include "symbols/types.h"

// The names and types of a stub's parameters, which last as host_types.h says. Only the list is in the arena. There are
// none if the stub is not described. A name is null if there is none, and may be one that nvcc made up, as __cuda_0 is.
const struct member *host_stub_parameters(struct host_lines *lines, uint64_t stub, struct arena *arena, size_t *count);

// A number that the two sides should agree on.
struct two_sided {
    uint64_t host, device;
};

struct parameter_comparison {
    // The caller sets these.
    const struct type *device_type; // Null if the device's code has no types.
    struct two_sided size;          // The comparison fills in the host's, or zero if that is not known.

    // The first member that differs, as in ".gravity.x". It is empty if none is known to. The caller releases it.
    struct text member;
    bool member_has_moved; // Its offset in the parameter differs. Otherwise its size does.
    struct two_sided member_measure;
};

// Does nothing unless the stub is described, and has `count` parameters.
void host_compare_parameters(struct host_lines *lines, uint64_t stub, struct parameter_comparison *parameters,
                             size_t count);
