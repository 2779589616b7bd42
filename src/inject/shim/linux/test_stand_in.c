// Test scaffolding. The tests run the GPU's path on a machine with no GPU, by letting the virtual GPU stand in for a
// real one under a second warpstep that has loaded its tap:
//
//     warpstep run --device cpu  warpstep --device gpu PROGRAM
//
// NVIDIA's runtime is built on the driver's calls, where the tap sees it. The shim's is not, so here the runtime calls
// that matter to the tap are made through it. The tap then passes them on to the shim's own driver calls.
#include "inject/shim/linux/test_stand_in.h"

#include <dlfcn.h>

#include "base/text.h"
#include "cuda/driver_functions.h"
#include "inject/images.h"
#include "inject/origin.h"
#include "inject/shim/contexts.h"
#include "inject/shim/kernels.h"
#include "inject/shim/modules.h"
#include "inject/shim/texture_descriptions.h"
#include "inject/stand_in.h"
#include "protocol/tap.h"

// The tap is loaded first, so the lookup finds its hook.
static void *begin_call_through_tap(const char *name)
{
    cuInit_fn *initialize = dlsym(RTLD_DEFAULT, "cuInit");
    initialize(0);
    context_provide();
    return dlsym(RTLD_DEFAULT, name);
}

// A driver call clears `current_call`, so it is put back.
static enum status end_call_through_tap(const struct patched_call *call, enum status status)
{
    current_call = call;
    return runtime_call_end(status);
}

#define THROUGH_TAP(name, ...) \
    ({ \
        const struct patched_call *call_ = current_call; \
        name##_fn *function_ = begin_call_through_tap(#name); \
        end_call_through_tap(call_, function_(__VA_ARGS__)); \
    })

static struct shim_module *register_fatbin(const fatbin_wrapper *wrapper)
{
    CUlibrary library = NULL;
    if (THROUGH_TAP(cuLibraryLoadData, &library, wrapper, NULL, NULL, 0, NULL, NULL, 0) != SUCCESS)
        return module_create();
    return (struct shim_module *)library;
}

static CUstream explicit_stream(CUstream stream)
{
    return !stream && current_call->per_thread_stream ? CU_STREAM_PER_THREAD : stream;
}

static enum status launch_configured(const cudaLaunchConfig_t *given, const void *stub, void **arguments)
{
    if (!given)
        return runtime_call_end(INVALID_VALUE);

    CUlaunchConfig config = launch_config_of(given->gridDim, given->blockDim, (unsigned)given->dynamicSmemBytes,
                                             explicit_stream(given->stream));
    config.attrs = given->attrs;
    config.numAttrs = given->numAttrs;

    struct shim_kernel *kernel;
    CUkernel handle;
    CHECK(runtime_call_end(kernel_find(stub, &kernel)));
    CHECK(THROUGH_TAP(cuLibraryGetKernel, &handle, (CUlibrary)kernel->module, kernel->name));
    return THROUGH_TAP(cuLaunchKernelEx, &config, (CUfunction)handle, arguments, NULL);
}

static enum status launch_plainly(const void *stub, struct dim3 grid, struct dim3 block, void **arguments,
                                  size_t dynamic_shared, CUstream stream)
{
    bool is_cooperative = strstr(current_call->name, "Cooperative") != NULL;
    const CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {.cooperative = is_cooperative}};
    const cudaLaunchConfig_t config = {grid, block, dynamic_shared, stream, .attrs = &attribute, .numAttrs = 1};
    return launch_configured(&config, stub, arguments);
}

static enum status allocate_memory(CUdeviceptr *result, size_t size)
{
    *result = 0;
    if (!size)
        return SUCCESS;
    return THROUGH_TAP(cuMemAlloc_v2, result, size);
}

static enum status free_memory(CUdeviceptr address)
{
    if (!address)
        return SUCCESS;
    return THROUGH_TAP(cuMemFree_v2, address);
}

static enum status copy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return THROUGH_TAP(cuMemcpy, to, from, size);
}

// NVIDIA's runtime asks the driver where a variable is, which is how the tap learns of it.
static enum status find_symbol(const void *symbol, size_t size, size_t offset, CUdeviceptr *address)
{
    void *start;
    CHECK(runtime_call_end(symbol_range(symbol, size, offset, &start)));
    *address = (uintptr_t)start;

    const struct shim_variable *variable = symbol_variable(symbol);
    if (variable)
        THROUGH_TAP(cuLibraryGetGlobal, &(CUdeviceptr){0}, &(size_t){0}, (CUlibrary)variable->module, variable->name);
    return SUCCESS;
}

static enum status copy_to_symbol(const void *symbol, CUdeviceptr from, size_t size, size_t offset)
{
    CUdeviceptr to;
    CHECK(find_symbol(symbol, size, offset, &to));
    return copy(to, from, size);
}

static enum status copy_in_stream(CUdeviceptr to, CUdeviceptr from, size_t size, int direction, CUstream stream)
{
    stream = explicit_stream(stream);
    return THROUGH_TAP(cuMemcpyAsync, to, from, size, stream);
}

static enum status copy_to_symbol_in_stream(const void *symbol, CUdeviceptr from, size_t size, size_t offset,
                                            int direction, CUstream stream)
{
    CUdeviceptr to;
    CHECK(find_symbol(symbol, size, offset, &to));
    return copy_in_stream(to, from, size, direction, stream);
}

static enum status copy_from_symbol_in_stream(CUdeviceptr to, const void *symbol, size_t size, size_t offset,
                                              int direction, CUstream stream)
{
    CUdeviceptr from;
    CHECK(find_symbol(symbol, size, offset, &from));
    return copy_in_stream(to, from, size, direction, stream);
}

static enum status copy_rows_in_stream(CUdeviceptr to, size_t to_pitch, CUdeviceptr from, size_t from_pitch,
                                       size_t width, size_t height, int direction, CUstream stream)
{
    const CUDA_MEMCPY2D rows = {
        .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
        .srcDevice = from,
        .srcPitch = from_pitch,
        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
        .dstDevice = to,
        .dstPitch = to_pitch,
        .WidthInBytes = width,
        .Height = height,
    };
    stream = explicit_stream(stream);
    return THROUGH_TAP(cuMemcpy2DAsync_v2, &rows, stream);
}

static enum status fill(CUdeviceptr to, int value, size_t size)
{
    return THROUGH_TAP(cuMemsetD8_v2, to, (uint8_t)value, size);
}

static enum status fill_in_stream(CUdeviceptr to, int value, size_t size, CUstream stream)
{
    stream = explicit_stream(stream);
    return THROUGH_TAP(cuMemsetD8Async, to, (uint8_t)value, size, stream);
}

static enum status fill_rows_in_stream(CUdeviceptr to, size_t pitch, int value, size_t width, size_t height,
                                       CUstream stream)
{
    stream = explicit_stream(stream);
    return THROUGH_TAP(cuMemsetD2D8Async, to, pitch, (uint8_t)value, width, height, stream);
}

static enum status instantiate(CUgraphExec *result, CUgraph graph)
{
    return THROUGH_TAP(cuGraphInstantiateWithFlags, result, graph, 0);
}

static enum status create_texture(CUtexObject *object, const cudaResourceDesc *resource,
                                  const cudaTextureDesc *sampling)
{
    struct texture_resource source = resource_from_runtime(resource);
    CUDA_RESOURCE_DESC driver_resource = resource_for_driver(source);
    CUDA_TEXTURE_DESC driver_sampling = sampling_for_driver(sampling, resource_format(source), current_call->version);
    return THROUGH_TAP(cuTexObjectCreate, object, &driver_resource, &driver_sampling, NULL);
}

static const struct entry_point converted_calls[] = {
    {"__cudaRegisterFatBinary", (any_function *)register_fatbin},
    {"__cudaLaunchKernel", (any_function *)launch_plainly},
    {"cudaLaunchKernel", (any_function *)launch_plainly},
    {"cudaLaunchCooperativeKernel", (any_function *)launch_plainly},
    {"cudaLaunchKernelExC", (any_function *)launch_configured},
    {"cudaMalloc", (any_function *)allocate_memory},
    {"cudaFree", (any_function *)free_memory},
    {"cudaMemcpy", (any_function *)copy},
    {"cudaMemcpyToSymbol", (any_function *)copy_to_symbol},
    {"cudaMemcpyAsync", (any_function *)copy_in_stream},
    {"cudaMemcpyToSymbolAsync", (any_function *)copy_to_symbol_in_stream},
    {"cudaMemcpyFromSymbolAsync", (any_function *)copy_from_symbol_in_stream},
    {"cudaMemcpy2DAsync", (any_function *)copy_rows_in_stream},
    {"cudaMemset", (any_function *)fill},
    {"cudaMemsetAsync", (any_function *)fill_in_stream},
    {"cudaMemset2DAsync", (any_function *)fill_rows_in_stream},
    {"cudaGraphInstantiate", (any_function *)instantiate},
    {"cudaCreateTextureObject", (any_function *)create_texture},
};

// These take the same arguments in both APIs, and at most three, each an integer or a pointer.
static const struct {
    const char *runtime_name, *driver_name;
} twins[] = {
    {"cudaMallocManaged", "cuMemAllocManaged"},
    {"cudaMallocAsync", "cuMemAllocAsync"},
    {"cudaFreeAsync", "cuMemFreeAsync"},
    {"cudaMallocHost", "cuMemAllocHost_v2"},
    {"cudaHostAlloc", "cuMemHostAlloc"},
    {"cudaFreeHost", "cuMemFreeHost"},
    {"cudaHostRegister", "cuMemHostRegister_v2"},
    {"cudaHostUnregister", "cuMemHostUnregister"},
    {"cudaDeviceSynchronize", "cuCtxSynchronize"},
    {"cudaStreamSynchronize", "cuStreamSynchronize"},
    {"cudaStreamBeginCapture", "cuStreamBeginCapture_v2"},
    {"cudaStreamEndCapture", "cuStreamEndCapture"},
    {"cudaGraphLaunch", "cuGraphLaunch"},
    {"cudaGraphExecUpdate", "cuGraphExecUpdate_v2"},
    {"cudaGraphExecDestroy", "cuGraphExecDestroy"},
    {"cudaDestroyTextureObject", "cuTexObjectDestroy"},
};

static const char *find_twin(const char *runtime_name)
{
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (string_equal(twins[i].runtime_name, runtime_name))
            return twins[i].driver_name;
    return NULL;
}

static enum status call_twin(uint64_t first, uint64_t second, uint64_t third)
{
    const struct patched_call *call = current_call;
    enum status (*twin)(uint64_t, uint64_t, uint64_t) = begin_call_through_tap(find_twin(call->name));
    return end_call_through_tap(call, twin(first, second, third));
}

any_function *find_stand_in_call(const char *name)
{
    if (!getenv(TAP_SOCKET_VARIABLE))
        return NULL;

    for (size_t i = 0; i < COUNT_OF(converted_calls); i++)
        if (string_equal(converted_calls[i].name, name))
            return converted_calls[i].function;
    return find_twin(name) ? (any_function *)call_twin : NULL;
}

EXPORT warpstep_refuses_fn warpstep_refuses;
bool warpstep_refuses(const char *name)
{
    return !find_entry_point(name, strlen(name), 0);
}

EXPORT warpstep_has_code_at_fn warpstep_has_code_at;
bool warpstep_has_code_at(uintptr_t address)
{
    return is_own_code(address);
}
