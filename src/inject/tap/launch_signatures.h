// What a core dump can tell of a launch, in a form that is small enough to keep for every launch.
#pragma once

#include "inject/launch_arguments.h"
#include "protocol/tap.h"

struct launch_signature {
    CUfunction function;
    uint64_t name_hash; // It is zero for a kernel that the tap does not know.
    struct dim3 grid, block;
    uint64_t arguments_hash; // It is zero if the driver does not say where the parameters lie.
};

// The caller of each holds the tables' lock.
struct launch_signature signature_of(CUfunction function, struct dim3 grid, struct dim3 block,
                                     struct launch_arguments arguments);
bool signatures_equal(const struct launch_signature *a, const struct launch_signature *b);

bool signature_has_name(const struct launch_signature *signature, const struct tap_launch_search *search);
// Whether nothing that both know of the launch differs.
bool signature_fits(const struct launch_signature *signature, const struct tap_launch_search *search);
