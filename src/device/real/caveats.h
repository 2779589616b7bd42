// The past runs a launch again on the engine. This says how far that can be trusted, if the GPU ran it the first time.
#pragma once

#include "base/memory.h"

struct real_gpu;

// Each is null, or completes "because ...".
struct rerun_caveats {
    const char *why_impossible;
    const char *why_may_differ;
};

// This is for the held launch's grid that has just ended, while its hold still has what was discovered.
struct rerun_caveats caveats_of_grid(struct real_gpu *real, struct arena *arena);
