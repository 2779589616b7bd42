// The old names of gpu_replay.h, until the debugger has moved to that.
#pragma once

#include "device/device.h"
#include "device/gpu_replay.h"

struct stretch {
    uint64_t block, time;
};

struct bookmark {
    struct stretch stretch;
    uint64_t time;
};

struct past {
    uint64_t first;
    struct stretch stretch;
    bool is_visited, may_differ;
    const char *obstacle;
};

static inline struct past device_past(const struct device *device)
{
    struct gpu_replay_status s = gpu_replay_status(device);
    return (struct past){s.first_block, {s.segment.block, s.segment.time}, s.is_replaying, s.may_differ, s.obstacle};
}

static inline struct error *device_return_to(struct device *device, struct stretch stretch)
{
    return gpu_replay_return_to(device, (struct segment){stretch.block, stretch.time});
}

#define device_recall gpu_replay_blocks
#define device_find_last_stop gpu_replay_find_last_stop
#define device_forget_past gpu_replay_forget
