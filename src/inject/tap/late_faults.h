// While dumps are enabled, a launch can end before its fault has stopped the GPU, and a wait for it then succeeds. But
// no later launch ends until the dump has been written. So the tap follows each wait with an empty kernel of its own.
//
// Each function gives true only if the work has ended and there is no dump. A kernel may be waiting for its own host
// thread, so after one wait that is too long they give false at once.
#pragma once

#include "inject/tap/driver.h"

// Waits for the stream's work, and if that is sound, clears it in the log.
bool stream_ends_soundly(CUstream stream);

// For work that has been waited for already, in streams that are not known.
bool awaited_work_is_sound(void);
