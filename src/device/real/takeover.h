// Gives the GPU a launch that was planned for the engine, when warpstep turns out to be unable to model it. The program
// then goes on as it would have alone.
#pragma once

#include <stdbool.h>

struct fault;
struct real_gpu;

// Gives whether the GPU has taken the rest of the launch, which it does if the fault is warpstep's and not the
// program's, and the GPU's memory allows. Otherwise the fault stands, perhaps in other words.
bool takeover_after_fault(struct real_gpu *real, struct fault *fault);
