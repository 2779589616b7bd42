// Both APIs: questions about a kernel.
#include "inject/shim/driver.h"

BOTH_APIS(cudaFuncGetName, cuFuncGetName, (const char **name, const void *function), (name, function))
{
    struct kernel *kernel;
    struct kernel_on_device *here;
    REQUIRE(name, INVALID_VALUE);
    CHECK(kernel_find(function, &kernel, &here));
    *name = kernel->name;
    return SUCCESS;
}
DRIVER_ALIAS(cuKernelGetName, cuFuncGetName);

BOTH_APIS(cudaFuncGetParamInfo, cuFuncGetParamInfo, (const void *function, size_t index, size_t *offset, size_t *size),
          (function, index, offset, size))
{
    struct kernel *kernel;
    struct kernel_on_device *here;
    CHECK(kernel_find(function, &kernel, &here));
    REQUIRE(offset && index < kernel->parameter_count, INVALID_VALUE);
    *offset = kernel->parameters[index].offset;
    if (size)
        *size = kernel->parameters[index].size;
    return SUCCESS;
}
DRIVER_ALIAS(cuKernelGetParamInfo, cuFuncGetParamInfo);

DRIVER_ANYWHERE(cuKernelGetAttribute, (int *value, int attribute, const void *kernel, int device),
                (value, attribute, kernel, device))
{
    CHECK(device_check(device));
    unsigned own = this_thread.device;
    this_thread.device = (unsigned)device;
    enum status status = kernel_get_attribute(kernel, attribute, value);
    this_thread.device = own;
    return status;
}

DRIVER_ANYWHERE(cuKernelSetAttribute, (int attribute, int value, const void *kernel, int device),
                (attribute, value, kernel, device))
{
    CHECK(device_check(device));
    unsigned own = this_thread.device;
    this_thread.device = (unsigned)device;
    enum status status = kernel_set_attribute(kernel, attribute, value);
    this_thread.device = own;
    return status;
}

BOTH_APIS(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock,
          (size_t * size, const void *function, int blocks, int threads), (size, function, blocks, threads))
{
    int fitting;
    CHECK(kernel_occupancy(function, threads, 0, &fitting));
    REQUIRE(size && blocks > 0 && blocks <= fitting, INVALID_VALUE);
    *size = 0;
    for (size_t step = 1 << 18; step; step /= 2) {
        CHECK(kernel_occupancy(function, threads, *size + step, &fitting));
        *size += fitting >= blocks ? step : 0;
    }
    return SUCCESS;
}

// How many of its blocks the GPU holds at once. All the multiprocessors of the model can share a cluster.
static enum status count_resident(const void *function, const struct launch_config *plan,
                                  struct kernel_on_device **here, int *blocks)
{
    struct kernel *kernel;
    REQUIRE(plan, INVALID_VALUE);
    CHECK(kernel_find(function, &kernel, here));
    CHECK(kernel_occupancy(function, (int)dim3_volume(plan->block), plan->dynamic_shared, blocks));
    *blocks *= (int)session()->model.multiprocessors;
    return SUCCESS;
}

static int largest_cluster(const struct kernel_on_device *here)
{
    return session()->model.architecture < 90 ? 1 : here->large_clusters ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
}

BOTH_APIS(cudaOccupancyMaxPotentialClusterSize, cuOccupancyMaxPotentialClusterSize,
          (int *size, const void *function, const struct launch_config *plan), (size, function, plan))
{
    struct kernel_on_device *here;
    int blocks;
    CHECK(count_resident(function, plan, &here, &blocks));
    return give(size, here->cluster.x ? (int)dim3_volume(here->cluster) : MIN(largest_cluster(here), blocks));
}

BOTH_APIS(cudaOccupancyMaxActiveClusters, cuOccupancyMaxActiveClusters,
          (int *clusters, const void *function, const struct launch_config *plan), (clusters, function, plan))
{
    struct kernel_on_device *here;
    int blocks;
    CHECK(count_resident(function, plan, &here, &blocks));
    uint64_t size = dim3_volume(here->cluster);
    for (unsigned i = 0; i < plan->attribute_count; i++)
        size = plan->attributes[i].id == ATTRIBUTE_CLUSTER ? dim3_volume(plan->attributes[i].cluster) : size;
    REQUIRE(size && size <= (uint64_t)largest_cluster(here), INVALID_CLUSTER_SIZE);
    return give(clusters, blocks / (int)size);
}
