// A program that compiles or links kernels at run time often asks for machine code alone, which the virtual GPU cannot
// run. With line information the machine code keeps its PTX, and is otherwise the same, so the shim asks for that too.
#pragma once

#include "inject/shim/calls.h"

// Gives what to put in front of a call of NVRTC or nvJitLink, or null if it needs nothing.
any_function *find_compiler_wrapper(const char *name);
