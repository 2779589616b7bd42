// The rules of each launch attribute.
#include "inject/shim/launch_attributes.h"

#include "cuda/later.h"
#include "inject/shim/attributes.h"
#include "inject/shim/connection.h"
#include "inject/shim/require.h"

// CUDA 13.0 has no member for the value of a mode.
static unsigned mode_of(const CUlaunchAttribute *attribute)
{
    unsigned mode;
    memcpy(&mode, &attribute->value, sizeof mode);
    return mode;
}

// In either of the two modes, the kernel's own limit no longer counts.
static enum status apply_mode(const CUlaunchAttribute *attribute, const struct kernel_facts *facts,
                              struct launch_request *request)
{
    REQUIRE(mode_of(attribute) <= CU_SHARED_MEMORY_MODE_ALLOW_NON_PORTABLE, INVALID_VALUE);
    if (mode_of(attribute) == CU_SHARED_MEMORY_MODE_DEFAULT)
        return SUCCESS;

    bool allows_more = mode_of(attribute) == CU_SHARED_MEMORY_MODE_ALLOW_NON_PORTABLE;
    if ((int)attribute->id == CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE) {
        request->large_clusters = allows_more;
        return SUCCESS;
    }

    uint32_t most_shared = allows_more ? session()->model.shared_per_block : DEFAULT_SHARED_LIMIT;
    request->dynamic_shared_limit = most_shared - MIN(facts->shared_bytes, most_shared);
    return SUCCESS;
}

static enum status apply(const CUlaunchAttribute *attribute, const struct kernel_facts *facts,
                         struct launch_request *request)
{
    switch ((int)attribute->id) {
    case CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE:
    case CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE:
        return apply_mode(attribute, facts, request);

    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        REQUIRE(attribute->value.clusterSchedulingPolicyPreference <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING,
                INVALID_VALUE);
        return SUCCESS;

    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        return SUCCESS;

    default: // Any other must be one that a graph's kernel node could have.
        return attribute_set(&(struct work_attributes){0}, OF_KERNEL_NODE, attribute->id, &attribute->value);
    }
}

// A size of all zeros stands for none.
static bool is_given(struct dim3 size)
{
    return size.x || size.y || size.z;
}

static enum status apply_cluster(struct dim3 size, struct launch_request *request)
{
    if (is_given(size)) {
        REQUIRE(!is_given(request->cluster) || dim3_equal(request->cluster, size), INVALID_CLUSTER_SIZE);
        request->cluster = size;
    }

    REQUIRE(!is_given(request->cluster) || dim3_volume(request->cluster), INVALID_CLUSTER_SIZE);
    return SUCCESS;
}

static enum status check_preferred_cluster(struct dim3 preferred, const struct launch_request *request)
{
    if (is_given(preferred))
        REQUIRE(dim3_divides(request->cluster, preferred) && dim3_divides(preferred, request->grid),
                INVALID_CLUSTER_SIZE);
    return SUCCESS;
}

enum status launch_attributes_apply(const struct launch_description *launch, const struct kernel_facts *facts,
                                    struct launch_request *request)
{
    REQUIRE(launch->attributes || !launch->attribute_count, INVALID_VALUE);

    struct dim3 preferred_cluster = {0};
    for (unsigned i = 0; i < launch->attribute_count; i++) {
        const CUlaunchAttribute *attribute = &launch->attributes[i];
        CHECK(apply(attribute, facts, request));
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION)
            preferred_cluster = attribute->value.preferredClusterDim;
    }

    struct launch_options options = {.cooperative = launch->cooperative};
    launch_options_read(&options, launch->attributes, launch->attribute_count);
    request->cooperative = options.cooperative;
    CHECK(apply_cluster(options.cluster, request));
    return check_preferred_cluster(preferred_cluster, request);
}
