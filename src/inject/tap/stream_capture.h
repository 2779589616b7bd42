// Streams whose work is being captured into a graph. Such work does not run, and a capture is spoilt by many calls
// that the tap or the device would otherwise make.
#pragma once

#include <stdbool.h>

#include "cuda/streams.h"

bool stream_is_capturing(CUstream stream);

// Lets this thread allocate and wait although another stream is being captured. Gives the mode to restore.
CUstreamCaptureMode capture_mode_relax(void);
void capture_mode_restore(CUstreamCaptureMode mode);
