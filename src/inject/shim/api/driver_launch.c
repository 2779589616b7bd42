// The driver API: kernels' attributes, and launches.
#include "inject/shim/calls.h"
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
    struct launch_description launch = launch_of_config(function, config);
    launch.arguments = (struct launch_arguments){arguments, extra};
    return launch_kernel(&launch, config->hStream);
}
DRIVER_ALIAS(cuLaunchKernelEx_ptsz, cuLaunchKernelEx);
