// The machine's own GPUs and driver, and whether a build can run on them.
#pragma once

#include "doctor/source.h"

struct real_gpu {
    char name[128];
    unsigned architecture;
};

struct machine {
    unsigned driver; // The newest CUDA that it supports: 124 for 12.4. Zero if there is no driver.
    int failure;     // The driver's own code for why it did not start.
    VEC(struct real_gpu) gpus;
};

void machine_probe(struct machine *machine);
void machine_check(struct arena *arena, const struct machine *machine, const source_list *sources,
                   problem_list *problems);
// The first toolkit that wrote a version of PTX, or zero.
unsigned toolkit_of_ptx(unsigned version);
