// A time of a launch that can be found again, even after history has moved to another segment. See gpu_replay.h.
#pragma once

#include "device/gpu_replay.h"

struct bookmark {
    struct segment segment;
    uint64_t time;
};
