// Finds out whether the machine has a GPU that warpstep can use.
#pragma once

#include "device/options.h"

struct gpu_identity {
    char name[GPU_NAME_SIZE];
    unsigned architecture;
};

// This is cheap. Without such a file, there is no point in looking for the driver.
bool probe_has_device_file(void);

// Describes the first GPU, or says why there is none. The driver is asked in another process, so that warpstep itself
// never holds the GPU or has the driver's threads.
MUST_CHECK struct error *probe_gpu(struct gpu_identity *gpu);
