// The attributes of streams and of kernel nodes. Only a node's cluster and its being cooperative change what it does.
// The others tune caches and scheduling, and are only checked and remembered.
#pragma once

#include "cuda/launch.h"
#include "cuda/status.h"

enum { HIGHEST_PRIORITY = -5, LOWEST_PRIORITY = 0 };

enum attribute_owner { OF_STREAM = 1, OF_KERNEL_NODE = 2 };

struct work_attributes {
    CUaccessPolicyWindow window;
    struct dim3 cluster; // All zeros leaves it to the kernel.
    int cooperative;
    int priority;
    int sync_policy;
    int cluster_policy;
    uint8_t domain_map[2];
    unsigned domain;
    unsigned carveout;
    unsigned favours_nvlink;
};

#define DEFAULT_ATTRIBUTES ((struct work_attributes){.sync_policy = -1, .domain_map = {0, 1}})

int clamp_priority(int priority);

// These give INVALID_VALUE for an attribute that such an owner lacks.
enum status attribute_get(const struct work_attributes *attributes, enum attribute_owner owner, CUlaunchAttributeID id,
                          CUlaunchAttributeValue *value);
enum status attribute_set(struct work_attributes *attributes, enum attribute_owner owner, CUlaunchAttributeID id,
                          const CUlaunchAttributeValue *value);
