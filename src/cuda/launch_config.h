// The driver's own description of a launch, as cuLaunchKernelEx takes it. The runtime's has the same offsets.
#pragma once

#include "base/dim3.h"

enum { ATTRIBUTE_COOPERATIVE = 2, ATTRIBUTE_CLUSTER = 4, ATTRIBUTE_EVENT = 7, ATTRIBUTE_COMPLETION_EVENT = 12 };

struct launch_attribute {
    uint32_t id;
    _Alignas(8) union {
        int flag;
        struct dim3 cluster;
        char padding[64];
    };
};

struct launch_config {
    struct dim3 grid, block;
    uint32_t dynamic_shared;
    uint64_t stream;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
};
