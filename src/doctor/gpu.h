// The machine's own GPUs and driver, and whether a build can run on them.
//
// Versions and architectures are ten times the major number plus the minor: 124 is CUDA 12.4, and 86 is sm_86.
#pragma once

#include "doctor/source.h"

struct installed_gpu {
    char name[128];
    unsigned architecture;
};

struct machine {
    unsigned driver; // The newest CUDA that the driver supports. Zero if there is no driver.
    int failure;     // The driver's own code for why it did not start, or zero.
    VEC(struct installed_gpu) gpus;
};

void machine_probe(struct machine *machine);

// Adds a problem for each source that one of the GPUs, or the driver, cannot run.
void machine_check(struct arena *arena, const struct machine *machine, const source_list *sources,
                   problem_list *problems);

// The first toolkit that wrote a version of PTX, or zero.
unsigned toolkit_of_ptx(unsigned version);
