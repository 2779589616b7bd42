// Records the calling thread's Python stack as one number (protocol/python_stacks.h).
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "inject/export.h"

// Gives an entry for an origin, or zero if the thread has no Python frames. It never takes the GIL, and for a stack
// that has been seen before it takes no lock and makes no system call.
uint64_t python_stack_capture(void);

// Whether the address is in the interpreter's own machine code.
bool is_interpreter_code(uintptr_t address);

// Hears each of the interpreter's audit events.
void python_stacks_hear(const char *event);

// Gives a Python function that calls `function`, which waits while PyTorch's autograd threads work for it. The stacks
// of those threads meanwhile go on into the caller's. It is written in C so that it adds no frame of its own.
EXPORT void *warpstep_wrap_backward(void *function);
