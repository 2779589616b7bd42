// Both APIs: questions about a kernel.
#include "inject/launch_arguments.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/devices.h"
#include "inject/shim/kernels.h"
#include "inject/shim/threads.h"

BOTH_APIS(cudaFuncGetName, cuFuncGetName, (const char **name, const void *function), (name, function))
{
    struct shim_kernel *kernel;
    REQUIRE(name, INVALID_VALUE);
    CHECK(kernel_find(function, &kernel));
    *name = kernel->name;
    return SUCCESS;
}
DRIVER_ALIAS(cuKernelGetName, cuFuncGetName);

BOTH_APIS(cudaFuncGetParamInfo, cuFuncGetParamInfo, (const void *function, size_t index, size_t *offset, size_t *size),
          (function, index, offset, size))
{
    struct shim_kernel *kernel;
    CHECK(kernel_find(function, &kernel));
    REQUIRE(offset && index < kernel->parameters.count, INVALID_VALUE);
    *offset = kernel->parameters.items[index].offset;
    if (size)
        *size = kernel->parameters.items[index].size;
    return SUCCESS;
}
DRIVER_ALIAS(cuKernelGetParamInfo, cuFuncGetParamInfo);

DRIVER_NO_CONTEXT(cuKernelGetAttribute, (int *value, CUfunction_attribute attribute, const void *kernel, int device),
                  (value, attribute, kernel, device))
{
    CHECK(device_check(device));
    unsigned previous_device = switch_device((unsigned)device);
    enum status status = kernel_get_attribute(kernel, attribute, value);
    switch_device(previous_device);
    return status;
}

DRIVER_NO_CONTEXT(cuKernelSetAttribute, (CUfunction_attribute attribute, int value, const void *kernel, int device),
                  (attribute, value, kernel, device))
{
    CHECK(device_check(device));
    unsigned previous_device = switch_device((unsigned)device);
    enum status status = kernel_set_attribute(kernel, attribute, value);
    switch_device(previous_device);
    return status;
}

BOTH_APIS(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock,
          (size_t * size, const void *function, int blocks, int threads), (size, function, blocks, threads))
{
    int fitting;
    CHECK(kernel_occupancy(function, threads, 0, &fitting));
    REQUIRE(size && blocks > 0 && blocks <= fitting, INVALID_VALUE);

    // This is a binary search, from a step that is more than half of any GPU's shared memory.
    *size = 0;
    for (size_t step = 256 << 10; step; step /= 2) {
        CHECK(kernel_occupancy(function, threads, *size + step, &fitting));
        if (fitting >= blocks)
            *size += step;
    }
    return SUCCESS;
}

// How many of its blocks the GPU holds at once. All the multiprocessors of the model can share a cluster.
// The runtime's calls pass a cudaLaunchConfig_t, whose members lie at the same offsets.
static enum status count_resident(const void *function, const CUlaunchConfig *config, struct kernel_on_device **here,
                                  int *blocks)
{
    struct shim_kernel *kernel;
    REQUIRE(config, INVALID_VALUE);
    CHECK(kernel_find(function, &kernel));
    *here = kernel_here(kernel);

    CHECK(kernel_occupancy(function, (int)dim3_volume(BLOCK_OF(config)), config->sharedMemBytes, blocks));
    *blocks *= (int)session()->model.multiprocessors;
    return SUCCESS;
}

static int largest_cluster(const struct kernel_on_device *here)
{
    if (session()->model.architecture < 90)
        return 1;
    return here->large_clusters ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
}

BOTH_APIS(cudaOccupancyMaxPotentialClusterSize, cuOccupancyMaxPotentialClusterSize,
          (int *size, const void *function, const CUlaunchConfig *config), (size, function, config))
{
    struct kernel_on_device *here;
    int blocks;
    CHECK(count_resident(function, config, &here, &blocks));
    if (here->cluster.x)
        return store_result(size, (int)dim3_volume(here->cluster));
    return store_result(size, MIN(largest_cluster(here), blocks));
}

BOTH_APIS(cudaOccupancyMaxActiveClusters, cuOccupancyMaxActiveClusters,
          (int *clusters, const void *function, const CUlaunchConfig *config), (clusters, function, config))
{
    struct kernel_on_device *here;
    int blocks;
    CHECK(count_resident(function, config, &here, &blocks));

    struct launch_options options = {.cluster = here->cluster};
    launch_options_read(&options, config->attrs, config->numAttrs);
    uint64_t size = dim3_volume(options.cluster);
    REQUIRE(size && size <= (uint64_t)largest_cluster(here), INVALID_CLUSTER_SIZE);
    return store_result(clusters, blocks / (int)size);
}
