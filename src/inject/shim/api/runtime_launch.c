// The runtime API: what nvcc's generated code calls, kernels and launches.
#include "inject/images.h"
#include "inject/shim/calls.h"
#include "inject/shim/handles.h"
#include "inject/shim/kernels.h"
#include "inject/shim/modules.h"
#include "inject/shim/threads.h"

static struct shim_module *register_fatbin(const fatbin_wrapper *wrapper)
{
    SHIM_LOCKED;
    struct shim_module *module = module_create();
    VEC_PUSH(module->images, wrapper->data);
    for (const uint8_t *const *linked = wrapper_linked_images(wrapper); *linked; linked++)
        VEC_PUSH(module->images, *linked);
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
static void unregister_fatbin(struct shim_module *module)
{
    if (handle_is(HANDLE_MODULE, module))
        module_destroy(module);
}
ENTRY_POINT(__cudaUnregisterFatBinary, unregister_fatbin);

static void register_function(struct shim_module *module, const void *stub, const char *name)
{
    kernel_create(module, name, stub);
}
ENTRY_POINT(__cudaRegisterFunction, register_function);

static void register_variable(struct shim_module *module, void *shadow, const char *device_address, const char *name)
{
    module_add_variable(module, (struct shim_variable){.shadow = shadow, .name = name});
}
ENTRY_POINT(__cudaRegisterVar, register_variable);

static void register_managed(struct shim_module *module, void **pointer, const char *device_address, const char *name)
{
    module_add_variable(module, (struct shim_variable){.shadow = pointer, .name = name, .is_managed = true});
}
ENTRY_POINT(__cudaRegisterManagedVar, register_managed);

// nvcc's code calls this before the host first uses a managed variable.
static char initialize_module(struct shim_module *module)
{
    VEC_EACH(variable, module->variables) {
        struct memory_info memory;
        if ((*variable)->is_managed && module_variable(module, (*variable)->name, &memory) == SUCCESS)
            *(void **)(*variable)->shadow = (void *)(uintptr_t)memory.address;
    }
    return true;
}
ENTRY_POINT(__cudaInitModule, initialize_module);

// nvcc compiles <<<...>>> to a push, and the kernel's stub pops. It is a stack because evaluating a launch's arguments
// may itself launch kernels.
enum { MOST_PENDING_LAUNCHES = 16 };

static THREAD_LOCAL struct call_configuration {
    struct dim3 grid, block;
    size_t dynamic_shared;
    CUstream stream;
} configurations[MOST_PENDING_LAUNCHES];
static THREAD_LOCAL unsigned configuration_count;

RUNTIME(__cudaPushCallConfiguration, (struct dim3 grid, struct dim3 block, size_t shared, CUstream stream),
        (grid, block, shared, stream))
{
    // An exception between a push and its pop leaves an entry behind, so a full stack drops its oldest.
    if (configuration_count == MOST_PENDING_LAUNCHES) {
        configuration_count--;
        memmove(configurations, configurations + 1, configuration_count * sizeof *configurations);
    }

    configurations[configuration_count] = (struct call_configuration){grid, block, shared, stream};
    configuration_count++;
    return SUCCESS;
}

RUNTIME(__cudaPopCallConfiguration, (struct dim3 * grid, struct dim3 *block, size_t *shared, CUstream *stream),
        (grid, block, shared, stream))
{
    REQUIRE(configuration_count, MISSING_CONFIGURATION);
    configuration_count--;

    struct call_configuration top = configurations[configuration_count];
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

RUNTIME(cudaGetKernel, (const void **kernel, const void *stub), (kernel, stub))
{
    REQUIRE(kernel_look_up(stub), INVALID_DEVICE_FUNCTION);
    return do___cudaGetKernel(kernel, stub);
}
RUNTIME_ALIAS(cudaGetFuncBySymbol, cudaGetKernel);

RUNTIME(cudaLaunchKernel,
        (const void *function, struct dim3 grid, struct dim3 block, void **arguments, size_t shared, CUstream stream),
        (function, grid, block, arguments, shared, stream))
{
    struct launch_description launch = {function, grid, block, shared, .arguments = {arguments}};
    return launch_kernel(&launch, stream);
}
RUNTIME_ALIAS(__cudaLaunchKernel, cudaLaunchKernel);

RUNTIME(cudaLaunchCooperativeKernel,
        (const void *function, struct dim3 grid, struct dim3 block, void **arguments, size_t shared, CUstream stream),
        (function, grid, block, arguments, shared, stream))
{
    struct launch_description launch = {function, grid, block, shared, .arguments = {arguments}, .cooperative = true};
    return launch_kernel(&launch, stream);
}

RUNTIME(cudaLaunchKernelExC, (const cudaLaunchConfig_t *config, const void *function, void **arguments),
        (config, function, arguments))
{
    REQUIRE(config, INVALID_VALUE);
    struct launch_description launch = {
        .function = function,
        .grid = config->gridDim,
        .block = config->blockDim,
        .dynamic_shared = config->dynamicSmemBytes,
        .arguments = {arguments},
        .attributes = config->attrs,
        .attribute_count = config->numAttrs,
    };
    return launch_kernel(&launch, config->stream);
}

static enum status get_size_attribute(const void *function, CUfunction_attribute attribute, size_t *size)
{
    int value;
    CHECK(kernel_get_attribute(function, attribute, &value));
    *size = (size_t)value;
    return SUCCESS;
}

RUNTIME(cudaFuncGetAttributes, (cudaFuncAttributes * result, const void *function), (result, function))
{
    REQUIRE(result, INVALID_VALUE);
    CHECK(get_size_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &result->sharedSizeBytes));
    CHECK(get_size_attribute(function, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, &result->constSizeBytes));
    CHECK(get_size_attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &result->localSizeBytes));

    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &result->maxThreadsPerBlock));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, &result->numRegs));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_PTX_VERSION, &result->ptxVersion));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_BINARY_VERSION, &result->binaryVersion));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_CACHE_MODE_CA, &result->cacheModeCA));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               &result->maxDynamicSharedSizeBytes));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                               &result->preferredShmemCarveout));

    // The rest came with CUDA 11.8, which cannot be told from the earlier releases of CUDA 11.
    if (current_call->version < 12)
        return SUCCESS;

    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, &result->clusterDimMustBeSet));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, &result->requiredClusterWidth));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, &result->requiredClusterHeight));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, &result->requiredClusterDepth));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                               &result->clusterSchedulingPolicyPreference));
    CHECK(kernel_get_attribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                               &result->nonPortableClusterSizeAllowed));
    return SUCCESS;
}

RUNTIME(cudaFuncSetAttribute, (const void *function, CUfunction_attribute attribute, int value),
        (function, attribute, value))
{
    return kernel_set_attribute(function, attribute, value);
}
