// Says where each attribute is kept, and which values it may have.
#include "inject/shim/attributes.h"

#include "base/memory.h"
#include "inject/shim/require.h"

enum {
    LARGEST_WINDOW = 128 << 20,
    DOMAIN_COUNT = 4,
    REMOTE_DOMAIN = 1,
};

struct attribute_place {
    unsigned owners;
    size_t offset, size;
};

#define KEPT_IN(member, owners) \
    { \
        owners, offsetof(struct work_attributes, member), sizeof(((struct work_attributes *)0)->member) \
    }

static const struct attribute_place places[] = {
    [CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW] = KEPT_IN(window, OF_STREAM | OF_KERNEL_NODE),
    [CU_LAUNCH_ATTRIBUTE_COOPERATIVE] = KEPT_IN(cooperative, OF_KERNEL_NODE),
    [CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY] = KEPT_IN(sync_policy, OF_STREAM),
    [CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION] = KEPT_IN(cluster, OF_KERNEL_NODE),
    [CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE] = KEPT_IN(cluster_policy, OF_KERNEL_NODE),
    [CU_LAUNCH_ATTRIBUTE_PRIORITY] = KEPT_IN(priority, OF_STREAM | OF_KERNEL_NODE),
    [CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP] = KEPT_IN(domain_map, OF_STREAM | OF_KERNEL_NODE),
    [CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN] = KEPT_IN(domain, OF_STREAM | OF_KERNEL_NODE),
    [CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = KEPT_IN(carveout, OF_KERNEL_NODE),
    [CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING] = KEPT_IN(favours_nvlink, OF_KERNEL_NODE),
};

int clamp_priority(int priority)
{
    return MAX(MIN(priority, LOWEST_PRIORITY), HIGHEST_PRIORITY);
}

static bool has_attribute(enum attribute_owner owner, CUlaunchAttributeID id)
{
    return (unsigned)id < COUNT_OF(places) && places[id].owners & owner;
}

enum status attribute_get(const struct work_attributes *attributes, enum attribute_owner owner, CUlaunchAttributeID id,
                          CUlaunchAttributeValue *value)
{
    REQUIRE(value && has_attribute(owner, id), INVALID_VALUE);
    memcpy(value, (const char *)attributes + places[id].offset, places[id].size);
    return SUCCESS;
}

static bool is_valid_window(const CUaccessPolicyWindow *window)
{
    return window->num_bytes <= LARGEST_WINDOW && window->hitRatio >= 0 && window->hitRatio <= 1 &&
           (unsigned)window->hitProp <= CU_ACCESS_PROPERTY_PERSISTING &&
           (unsigned)window->missProp <= CU_ACCESS_PROPERTY_STREAMING;
}

static bool is_valid_value(CUlaunchAttributeID id, const CUlaunchAttributeValue *value)
{
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
        return is_valid_window(&value->accessPolicyWindow);
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
        return value->syncPolicy >= CU_SYNC_POLICY_AUTO && value->syncPolicy <= CU_SYNC_POLICY_BLOCKING_SYNC;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
        return value->memSyncDomainMap.default_ < DOMAIN_COUNT && value->memSyncDomainMap.remote < DOMAIN_COUNT;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
        return value->memSyncDomain <= REMOTE_DOMAIN;
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return value->sharedMemCarveout <= cudaSharedmemCarveoutMaxShared;
    default:
        return true;
    }
}

enum status attribute_set(struct work_attributes *attributes, enum attribute_owner owner, CUlaunchAttributeID id,
                          const CUlaunchAttributeValue *value)
{
    REQUIRE(value && has_attribute(owner, id) && is_valid_value(id, value), INVALID_VALUE);
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
        struct dim3 size = value->clusterDim;
        bool is_unset = !size.x && !size.y && !size.z;
        REQUIRE(is_unset || (size.x && size.y && size.z), INVALID_CLUSTER_SIZE);
    }

    memcpy((char *)attributes + places[id].offset, value, places[id].size);
    attributes->priority = clamp_priority(attributes->priority);
    return SUCCESS;
}
