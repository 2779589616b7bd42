// While dumps are enabled, a launch can end before its fault has stopped the GPU, and a wait for it then succeeds. But
// no later launch ends until the dump has been written. So the tap follows each wait with an empty kernel of its own.
#pragma once

#include "inject/tap/driver.h"

// Waits for the stream's work, and logs that. A kernel may be waiting for its own host thread, so after one wait that
// is too long this gives false at once.
bool await_stream(CUstream stream);

// Follows a wait that has succeeded. If the work that it waited for has faulted, the dump is there afterwards. The
// stream must be idle.
void await_late_fault(CUstream stream);
// The same, where the stream is not known.
void await_late_fault_of_any_stream(void);
