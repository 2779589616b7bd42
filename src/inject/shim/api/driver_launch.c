// The driver API: kernels' attributes, occupancy and launches.
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/kernels.h"

DRIVER(cuFuncGetAttribute, (int *value, CUfunction_attribute attribute, const void *function),
       (value, attribute, function))
{
    return kernel_get_attribute(function, attribute, value);
}

DRIVER(cuFuncSetAttribute, (const void *function, CUfunction_attribute attribute, int value),
       (function, attribute, value))
{
    return kernel_set_attribute(function, attribute, value);
}

// These only tune speed.
DRIVER(cuFuncSetCacheConfig, (const void *function), (function))
{
    struct shim_kernel *kernel;
    return kernel_find(function, &kernel);
}
DRIVER_ALIAS(cuFuncSetSharedMemConfig, cuFuncSetCacheConfig);

DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, const void *function, int threads, size_t shared),
       (blocks, function, threads, shared))
{
    return kernel_occupancy(function, threads, shared, blocks);
}
DRIVER_ALIAS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cuOccupancyMaxActiveBlocksPerMultiprocessor);

static int next_smaller_block(int threads)
{
    enum { WARP_THREADS = 32 };
    return (threads - 1) / WARP_THREADS * WARP_THREADS;
}

// Finds the largest block with which the most threads are resident.
DRIVER(cuOccupancyMaxPotentialBlockSize,
       (int *grid, int *block, const void *function, size_t (*shared_for)(int threads), size_t shared, int limit),
       (grid, block, function, shared_for, shared, limit))
{
    int largest;
    REQUIRE(grid && block && limit >= 0, INVALID_VALUE);
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &largest));
    if (limit)
        largest = MIN(largest, limit);

    int most_resident = 0;
    *grid = 0;
    *block = 0;
    for (int threads = largest; threads > 0; threads = next_smaller_block(threads)) {
        int blocks;
        CHECK(kernel_occupancy(function, threads, shared_for ? shared_for(threads) : shared, &blocks));
        if (blocks * threads > most_resident) {
            most_resident = blocks * threads;
            *block = threads;
            *grid = blocks * (int)session()->model.multiprocessors;
        }
    }
    return SUCCESS;
}
DRIVER_ALIAS(cuOccupancyMaxPotentialBlockSizeWithFlags, cuOccupancyMaxPotentialBlockSize);

#define SHAPE_PARAMETERS \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, \
        unsigned shared

DRIVER(cuLaunchKernel, (const void *function, SHAPE_PARAMETERS, CUstream stream, void **arguments, void **extra),
       (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, arguments, extra))
{
    struct launch_description launch = {
        .function = function,
        .grid = {grid_x, grid_y, grid_z},
        .block = {block_x, block_y, block_z},
        .dynamic_shared = shared,
        .arguments = {arguments, extra},
    };
    return launch_kernel(&launch, stream);
}
DRIVER_ALIAS(cuLaunchKernel_ptsz, cuLaunchKernel);

DRIVER(cuLaunchCooperativeKernel, (const void *function, SHAPE_PARAMETERS, CUstream stream, void **arguments),
       (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, arguments))
{
    struct launch_description launch = {
        .function = function,
        .grid = {grid_x, grid_y, grid_z},
        .block = {block_x, block_y, block_z},
        .dynamic_shared = shared,
        .arguments = {arguments},
        .cooperative = true,
    };
    return launch_kernel(&launch, stream);
}
DRIVER_ALIAS(cuLaunchCooperativeKernel_ptsz, cuLaunchCooperativeKernel);

DRIVER(cuLaunchKernelEx, (const CUlaunchConfig *config, const void *function, void **arguments, void **extra),
       (config, function, arguments, extra))
{
    REQUIRE(config, INVALID_VALUE);
    struct launch_description launch = {
        .function = function,
        .grid = GRID_OF(config),
        .block = BLOCK_OF(config),
        .dynamic_shared = config->sharedMemBytes,
        .arguments = {arguments, extra},
        .attributes = config->attrs,
        .attribute_count = config->numAttrs,
    };
    return launch_kernel(&launch, config->hStream);
}
DRIVER_ALIAS(cuLaunchKernelEx_ptsz, cuLaunchKernelEx);
