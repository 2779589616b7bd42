// Examines a Python interpreter. Its kernels are made or loaded as it runs, so there is no build to look at.
#pragma once

#include "doctor/gpu.h"

bool is_python_interpreter(const char *path);

// Says which CUDA libraries it has, and what would keep warpstep from debugging their kernels on this machine.
void python_check(struct arena *arena, const char *interpreter, const struct machine *machine, problem_list *problems);
