// What differs between the backends, as facts that other code can ask for without knowing which one is in use.
#pragma once

#include <stdbool.h>

struct device;

struct device_capabilities {
    // Kernels run on hardware, which the engine only helps out. Wording may depend on this, but logic should not.
    bool is_hardware;
    // The driver reserves device addresses inside the program. A host debugger that reads one gets zeros and no error,
    // and the device may not know of the allocation.
    bool reserves_host_addresses;
    // The engine runs every block of every launch, so the checks may sample a large grid.
    bool runs_whole_grids;
    // The device sees every launch and copy since the program began, so it can tell which last wrote a byte.
    bool sees_all_writes;
    // The program can protect pages of its managed and pinned memory for the device. See guards.h.
    bool can_guard_pages;
};

const struct device_capabilities *device_capabilities(const struct device *device);
