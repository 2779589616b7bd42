// Keeps a process's memory map, textures and modules in step with what the program has done through the driver. The tap
// does not wait for the device to hear of those things. It sends them in batches, ahead of its next request.
#pragma once

#include "protocol/tap.h"

struct process;
struct real_gpu;

void notifications_apply(struct real_gpu *real, const struct tap_notification *notifications, size_t count);

// Frees every live region that shares a byte with the range, as of the call at `origin`.
void free_regions_in(struct process *process, uint64_t start, uint64_t size, const uint64_t *origin);
