// The few calls of the program's own CUDA runtime that the tap wraps, because the driver's hooks miss what they know.
// The runtime of CUDA 12 turns some launches down without asking the driver, and only a runtime knows a kernel's stub.
//
// A runtime that is linked into a stripped program cannot be found, and is left as it is.
#pragma once

#include "inject/tap/driver.h"

// Call this before the constructors of any object that has been loaded since the last call. It also wraps the
// run-time compilers among them.
void runtime_wrap_new_copies(void);

// If this thread is in a wrapped call, it keeps the failure for that call to report in the runtime's words, and gives
// true. `failure` may be null.
bool runtime_keeps_failure(const struct tap_failure *failure);

// Gives the address of the stub that an object has registered for a kernel, or zero. `image` is any address in that
// object.
uint64_t runtime_find_stub(const char *kernel, const void *image);
