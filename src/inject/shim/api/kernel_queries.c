// Both APIs: questions about a kernel, and its settings.
#include "cuda/contexts.h"
#include "cuda/modules.h"
#include "inject/shim/calls.h"
#include "inject/shim/devices.h"
#include "inject/shim/kernels.h"
#include "inject/shim/threads.h"

BOTH_APIS(cudaFuncGetName, cuFuncGetName, (const char **name, const void *function), (name, function))
{
    const struct shim_kernel *kernel = kernel_look_up(function);
    REQUIRE(name, INVALID_VALUE);
    REQUIRE(kernel, function ? INVALID_HANDLE : INVALID_DEVICE_FUNCTION);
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

BOTH_APIS(cudaFuncGetParamCount, cuFuncGetParamCount, (const void *function, size_t *count), (function, count))
{
    struct shim_kernel *kernel;
    REQUIRE(count, INVALID_VALUE);
    CHECK(kernel_find(function, &kernel));
    *count = kernel->parameters.count;
    return SUCCESS;
}
DRIVER_ALIAS(cuKernelGetParamCount, cuFuncGetParamCount);

DRIVER_NO_CONTEXT(cuFuncGetModule, (struct shim_module * *module, const void *function), (module, function))
{
    const struct shim_kernel *kernel = kernel_look_up(function);
    REQUIRE(kernel, INVALID_HANDLE);
    REQUIRE(module, INVALID_VALUE);
    *module = kernel->module;
    return SUCCESS;
}
DRIVER_ALIAS(cuKernelGetLibrary, cuFuncGetModule);

DRIVER(cuFuncIsLoaded, (int *state, const void *function), (state, function))
{
    struct shim_kernel *kernel = kernel_look_up(function);
    REQUIRE(kernel, INVALID_HANDLE);
    return store_result(state, kernel_is_loaded(kernel) ? CU_FUNCTION_LOADING_STATE_LOADED
                                                        : CU_FUNCTION_LOADING_STATE_UNLOADED);
}

DRIVER(cuFuncLoad, (const void *function), (function))
{
    struct shim_kernel *kernel;
    return kernel_find(function, &kernel);
}

DRIVER_NO_CONTEXT(cuKernelGetAttribute, (int *value, CUfunction_attribute attribute, const void *kernel, int device),
                  (value, attribute, kernel, device))
{
    CHECK(device_check(device));
    ON_DEVICE((unsigned)device);
    return kernel_get_attribute(kernel, attribute, value);
}

RUNTIME(cudaKernelSetAttributeForDevice, (const void *kernel, CUfunction_attribute attribute, int value, int device),
        (kernel, attribute, value, device))
{
    CHECK(device_check(device));
    ON_DEVICE((unsigned)device);
    return kernel_set_attribute(kernel, attribute, value);
}

DRIVER_NO_CONTEXT(cuKernelSetAttribute, (CUfunction_attribute attribute, int value, const void *kernel, int device),
                  (attribute, value, kernel, device))
{
    return do_cudaKernelSetAttributeForDevice(kernel, attribute, value, device);
}

BOTH_APIS(cudaFuncSetCacheConfig, cuFuncSetCacheConfig, (const void *function, unsigned preference),
          (function, preference))
{
    struct shim_kernel *kernel;
    CHECK(kernel_find(function, &kernel));

    // It would only tune speed.
    return preference <= CU_FUNC_CACHE_PREFER_EQUAL ? SUCCESS : INVALID_VALUE;
}
RUNTIME_ALIAS(cudaFuncSetSharedMemConfig, cudaFuncSetCacheConfig);
DRIVER_ALIAS(cuFuncSetSharedMemConfig, cuFuncSetCacheConfig);

DRIVER_NO_CONTEXT(cuKernelSetCacheConfig, (const void *kernel, unsigned preference, int device),
                  (kernel, preference, device))
{
    CHECK(device_check(device));
    ON_DEVICE((unsigned)device);
    return do_cudaFuncSetCacheConfig(kernel, preference);
}
