// Finds, before anything runs, the kernels that warpstep cannot model, and says what will become of their launches.
// `gpu_architecture` is that of the real GPU that the program would run on, or zero if there is none.
#pragma once

#include "doctor/source.h"
#include "symbols/scope.h"

// Gives the problem of the first such kernel that can reach one of the sites, or null.
const struct problem *unsupported_kernel_at(struct arena *arena, const struct library *library,
                                            unsigned gpu_architecture, const struct scope *sites, size_t site_count);

// Adds a problem for each such kernel of the sources that have lines. It gives up after 64 MiB of PTX.
void unsupported_kernels_of(struct arena *arena, const struct library *library, unsigned gpu_architecture,
                            const source_list *sources, problem_list *problems);
