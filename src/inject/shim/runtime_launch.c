// The runtime API: what nvcc's generated code calls, kernels and launches.
#include "inject/shim/driver.h"

static struct module *register_fatbin(const struct fatbin_wrapper *wrapper)
{
    LOCKED;
    struct module *module = module_create();
    VEC_PUSH(module->images, wrapper->image);
    for (size_t i = 0; wrapper->version == 2 && wrapper->linked && wrapper->linked[i]; i++)
        VEC_PUSH(module->images, wrapper->linked[i]);
    return module;
}
ENTRY_POINT(__cudaRegisterFatBinary, register_fatbin);

// A kernel that uses what these register stops by name when it does.
static void ignore_registration(void)
{
}
ENTRY_POINT(__cudaRegisterFatBinaryEnd, ignore_registration);
ENTRY_POINT(__cudaRegisterHostVar, ignore_registration);
ENTRY_POINT(__cudaRegisterUnifiedTable, ignore_registration);

// Destructors that run later may still use its memory, so warpstep keeps it until the process ends.
static void unregister_fatbin(struct module *module)
{
    if (handle_is(HANDLE_MODULE, module))
        module_destroy(module);
}
ENTRY_POINT(__cudaUnregisterFatBinary, unregister_fatbin);

static void register_function(struct module *module, const void *stub, const char *name)
{
    module_add_kernel(module, name, stub);
}
ENTRY_POINT(__cudaRegisterFunction, register_function);

static void register_variable(struct module *module, void *shadow, const char *device_address, const char *name)
{
    module_add_variable(module, (struct variable){module, shadow, name, false});
}
ENTRY_POINT(__cudaRegisterVar, register_variable);

static void register_managed(struct module *module, void **pointer, const char *device_address, const char *name)
{
    module_add_variable(module, (struct variable){module, pointer, name, true});
}
ENTRY_POINT(__cudaRegisterManagedVar, register_managed);

// Called before the host first uses a managed variable.
static char initialize_module(struct module *module)
{
    VEC_EACH(variable, module->variables) {
        struct memory_info memory;
        if ((*variable)->managed && module_variable(module, (*variable)->name, &memory) == SUCCESS)
            *(void **)(*variable)->shadow = (void *)(uintptr_t)memory.address;
    }
    return true;
}
ENTRY_POINT(__cudaInitModule, initialize_module);

// A launch's arguments may themselves launch kernels.
enum { MOST_PENDING_LAUNCHES = 16 };

static THREAD_LOCAL struct configuration {
    struct dim3 grid, block;
    size_t dynamic_shared;
    void *stream;
} configurations[MOST_PENDING_LAUNCHES];
static THREAD_LOCAL unsigned configuration_count;

RUNTIME(__cudaPushCallConfiguration, (struct dim3 grid, struct dim3 block, size_t shared, void *stream),
        (grid, block, shared, stream))
{
    if (configuration_count == MOST_PENDING_LAUNCHES) // Those left by exceptions are the oldest.
        memmove(configurations, configurations + 1, --configuration_count * sizeof *configurations);
    configurations[configuration_count++] = (struct configuration){grid, block, shared, stream};
    return SUCCESS;
}

RUNTIME(__cudaPopCallConfiguration, (struct dim3 * grid, struct dim3 *block, size_t *shared, void **stream),
        (grid, block, shared, stream))
{
    REQUIRE(configuration_count, MISSING_CONFIGURATION);
    struct configuration top = configurations[--configuration_count];
    *grid = top.grid;
    *block = top.block;
    *shared = top.dynamic_shared;
    *stream = top.stream;
    return SUCCESS;
}

// A kernel's stub serves as its handle.
RUNTIME(__cudaGetKernel, (const void **kernel, const void *stub), (kernel, stub))
{
    REQUIRE(kernel, INVALID_VALUE);
    *kernel = stub;
    return SUCCESS;
}
ALIAS(cudaGetKernel, __cudaGetKernel);
ALIAS(cudaGetFuncBySymbol, __cudaGetKernel);

RUNTIME(cudaLaunchKernel,
        (const void *function, struct dim3 grid, struct dim3 block, void **arguments, size_t shared, void *stream),
        (function, grid, block, arguments, shared, stream))
{
    return launch(function, (struct launch_shape){grid, block, shared}, arguments, NULL, stream);
}
ALIAS(__cudaLaunchKernel, cudaLaunchKernel);

RUNTIME(cudaLaunchCooperativeKernel,
        (const void *function, struct dim3 grid, struct dim3 block, void **arguments, size_t shared, void *stream),
        (function, grid, block, arguments, shared, stream))
{
    return launch(function, (struct launch_shape){grid, block, shared, .cooperative = true}, arguments, NULL, stream);
}

struct runtime_launch_config {
    struct configuration basic;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
};

RUNTIME(cudaLaunchKernelExC, (const struct runtime_launch_config *config, const void *function, void **arguments),
        (config, function, arguments))
{
    REQUIRE(config, INVALID_VALUE);
    struct launch_shape shape = {config->basic.grid, config->basic.block, config->basic.dynamic_shared,
                                 config->attributes, config->attribute_count};
    return launch(function, shape, arguments, NULL, config->basic.stream);
}

struct function_attributes {
    size_t sizes[3];
    int values[13]; // The last six came with CUDA 11.8.
};

RUNTIME(cudaFuncGetAttributes, (struct function_attributes * result, const void *function), (result, function))
{
    static const int order[] = {KERNEL_MOST_THREADS,   KERNEL_REGISTERS,     KERNEL_PTX_VERSION,
                                KERNEL_BINARY_VERSION, KERNEL_CACHE_MODE,    KERNEL_DYNAMIC_SHARED_LIMIT,
                                KERNEL_CARVEOUT,       KERNEL_NEEDS_CLUSTER, KERNEL_CLUSTER_X,
                                KERNEL_CLUSTER_Y,      KERNEL_CLUSTER_Z,     KERNEL_CLUSTER_POLICY,
                                KERNEL_LARGE_CLUSTERS};
    REQUIRE(result, INVALID_VALUE);
    for (int i = 0, size; i < 3; i++) {
        CHECK(kernel_get_attribute(function, KERNEL_SHARED_BYTES + i, &size));
        result->sizes[i] = (size_t)size;
    }
    for (size_t i = 0; i < (current_call->version >= 12 ? COUNT_OF(order) : 7); i++)
        CHECK(kernel_get_attribute(function, order[i], &result->values[i]));
    return SUCCESS;
}

RUNTIME(cudaFuncSetAttribute, (const void *function, int attribute, int value), (function, attribute, value))
{
    return kernel_set_attribute(function, attribute, value);
}

RUNTIME(cudaFuncSetCacheConfig, (const void *function, int config), (function, config))
{
    return kernel_get_attribute(function, KERNEL_CACHE_MODE, &config);
}
ALIAS(cudaFuncSetSharedMemConfig, cudaFuncSetCacheConfig);

RUNTIME(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, const void *function, int threads, size_t shared),
        (blocks, function, threads, shared))
{
    return kernel_occupancy(function, threads, shared, blocks);
}
ALIAS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cudaOccupancyMaxActiveBlocksPerMultiprocessor);
