// Memory can come to a program in ways that the tap does not see: from a graph, another process or a graphics library.
// So before an address is called bad, the driver is asked about it. What it knows of lasts for one held launch.
#pragma once

#include "engine/memory_map.h"

struct real_gpu;

// The engine's `discover` hook, whose context is the process. Any thread may call it.
struct region *discover_region(void *context, uint64_t address);
// The views must have been closed.
void discovery_forget(struct real_gpu *real);
