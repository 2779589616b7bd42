// The driver API: start-up, errors, devices and contexts. The contexts of one GPU share its memory and streams.
#include "inject/shim/driver.h"

enum { DEEPEST_CONTEXT_STACK = 32 };

struct context {
    unsigned device, flags, retained;
};

static _Atomic bool initialized;
static struct context *primaries[MOST_GPUS];
static THREAD_LOCAL struct context *stack[DEEPEST_CONTEXT_STACK];
static THREAD_LOCAL unsigned stack_height;

static struct context *primary_context(unsigned device)
{
    LOCKED;
    if (!primaries[device]) {
        primaries[device] = handle_new(HANDLE_CONTEXT, sizeof(struct context));
        primaries[device]->device = device;
    }
    return primaries[device];
}

// A thread that has used the runtime has its device's primary context.
static struct context *current_context(void)
{
    if (stack_height && handle_is(HANDLE_CONTEXT, stack[stack_height - 1]))
        return stack[stack_height - 1];
    return this_thread.uses_runtime ? primary_context(this_thread.device) : NULL;
}

// The runtime starts the driver, for every thread.
void note_use_of_runtime(void)
{
    this_thread.uses_runtime = true;
    if (!initialized)
        initialized = true;
}

enum status driver_begin(bool needs_context)
{
    current_call = NULL;
    REQUIRE(initialized, NOT_INITIALIZED);
    return !needs_context || current_context() ? SUCCESS : INVALID_CONTEXT;
}

enum status driver_status(enum status status)
{
    if (status == INVALID_DEVICE_FUNCTION)
        return INVALID_HANDLE;
    return status > NOT_INITIALIZED && status < INVALID_DEVICE ? INVALID_VALUE : status;
}

EXPORT enum status cuInit(unsigned flags);
enum status cuInit(unsigned flags)
{
    REQUIRE(!flags, INVALID_VALUE);
    initialized = true;
    return SUCCESS;
}
DRIVER_ENTRY(cuInit, cuInit);

EXPORT enum status cuDriverGetVersion(int *version);
enum status cuDriverGetVersion(int *version)
{
    return give(version, DRIVER_VERSION);
}
DRIVER_ENTRY(cuDriverGetVersion, cuDriverGetVersion);

// NVIDIA's libraries ask any driver for its private tables. NVRTC, for one, does without them when refused.
EXPORT enum status cuGetExportTable(const void **table);
enum status cuGetExportTable(const void **table)
{
    if (table)
        *table = NULL;
    return NOT_SUPPORTED;
}

static enum status describe_status(int status, const char **result, bool by_name)
{
    static const struct {
        int status;
        const char *name, *meaning;
    } statuses[] = {
        {SUCCESS, "CUDA_SUCCESS", "no error"},
        {INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
        {OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
        {NOT_INITIALIZED, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
        {INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
        {INVALID_IMAGE, "CUDA_ERROR_INVALID_IMAGE", "device kernel image is invalid"},
        {INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
        {NO_KERNEL_IMAGE, "CUDA_ERROR_NO_BINARY_FOR_GPU", "no kernel image is available for execution on the device"},
        {INVALID_PTX, "CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed"},
        {FILE_NOT_FOUND, "CUDA_ERROR_FILE_NOT_FOUND", "file not found"},
        {INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
        {ILLEGAL_STATE, "CUDA_ERROR_ILLEGAL_STATE", "the operation cannot be performed in the present state"},
        {NOT_FOUND, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
        {NOT_READY, "CUDA_ERROR_NOT_READY", "device not ready"},
        {ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"},
        {OUT_OF_RESOURCES, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "too many resources requested for launch"},
        {LAUNCH_TIMEOUT, "CUDA_ERROR_LAUNCH_TIMEOUT", "the launch timed out and was terminated"},
        {PEER_ALREADY_ENABLED, "CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED", "peer access is already enabled"},
        {PEER_NOT_ENABLED, "CUDA_ERROR_PEER_ACCESS_NOT_ENABLED", "peer access has not been enabled"},
        {ASSERTION, "CUDA_ERROR_ASSERT", "device-side assert triggered"},
        {ALREADY_REGISTERED, "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", "the memory is already mapped"},
        {NOT_REGISTERED, "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED", "the memory is not registered"},
        {ILLEGAL_INSTRUCTION, "CUDA_ERROR_ILLEGAL_INSTRUCTION", "an illegal instruction was encountered"},
        {MISALIGNED_ADDRESS, "CUDA_ERROR_MISALIGNED_ADDRESS", "misaligned address"},
        {INVALID_ADDRESS_SPACE, "CUDA_ERROR_INVALID_ADDRESS_SPACE", "operation not supported on this address space"},
        {INVALID_PC, "CUDA_ERROR_INVALID_PC", "invalid program counter"},
        {LAUNCH_FAILURE, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
        {COOPERATIVE_TOO_LARGE, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", "too many blocks in cooperative launch"},
        {NOT_SUPPORTED, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
        {CAPTURE_UNSUPPORTED, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
         "operation not permitted when stream is capturing"},
        {CAPTURE_INVALIDATED, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
         "operation failed due to a previous error during capture"},
        {CAPTURE_UNMATCHED, "CUDA_ERROR_STREAM_CAPTURE_UNMATCHED", "the capture was not initiated in this stream"},
        {CAPTURE_UNJOINED, "CUDA_ERROR_STREAM_CAPTURE_UNJOINED", "capturing stream has unjoined work"},
        {CAPTURE_ISOLATION, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION",
         "dependency created on uncaptured work in another stream"},
        {CAPTURE_IMPLICIT, "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT",
         "operation would make the legacy stream depend on a capturing blocking stream"},
        {CAPTURED_EVENT, "CUDA_ERROR_CAPTURED_EVENT",
         "operation not permitted on an event last recorded in a capturing stream"},
        {GRAPH_UPDATE_FAILURE, "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE", "the graph update was not performed"},
        {INVALID_CLUSTER_SIZE, "CUDA_ERROR_INVALID_CLUSTER_SIZE", "invalid cluster size"},
    };
    REQUIRE(result, INVALID_VALUE);
    *result = NULL;
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (statuses[i].status == status)
            *result = by_name ? statuses[i].name : statuses[i].meaning;
    return *result ? SUCCESS : INVALID_VALUE;
}

enum status cuGetErrorName(int status, const char **name)
{
    return describe_status(status, name, true);
}
DRIVER_ENTRY(cuGetErrorName, cuGetErrorName);

EXPORT enum status cuGetErrorString(int status, const char **meaning);
enum status cuGetErrorString(int status, const char **meaning)
{
    return describe_status(status, meaning, false);
}
DRIVER_ENTRY(cuGetErrorString, cuGetErrorString);

DRIVER_ANYWHERE(cuDeviceGetCount, (int *count), (count))
{
    return give(count, (int)session()->model.count);
}

DRIVER_ANYWHERE(cuDeviceGet, (int *device, int ordinal), (device, ordinal))
{
    CHECK(device_check(ordinal));
    return give(device, ordinal);
}

DRIVER_ANYWHERE(cuDeviceGetName, (char *name, int size, int device), (name, size, device))
{
    REQUIRE(name && size > 0, INVALID_VALUE);
    device_name(name, (size_t)size);
    return device_check(device);
}

DRIVER_ANYWHERE(cuDeviceGetUuid, (uint8_t * uuid, int device), (uuid, device))
{
    REQUIRE(uuid, INVALID_VALUE);
    device_uuid(device, uuid);
    return device_check(device);
}
DRIVER_ALIAS(cuDeviceGetUuid_v2, cuDeviceGetUuid);

DRIVER_ANYWHERE(cuDeviceGetAttribute, (int *value, int attribute, int device), (value, attribute, device))
{
    return device_attribute(attribute, device, value);
}

// CUdevprop is a row of attributes: the limits of a block and a grid, shared and constant memory, the warp's size, the
// greatest pitch, registers, the clock, and the alignment of textures.
DRIVER_ANYWHERE(cuDeviceGetProperties, (int *properties, int device), (properties, device))
{
    enum { ATTRIBUTE_COUNT = 14 };
    REQUIRE(properties, INVALID_VALUE);
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        CHECK(device_attribute(i + 1, device, &properties[i]));
    return SUCCESS;
}

DRIVER_ANYWHERE(cuDeviceComputeCapability, (int *major, int *minor, int device), (major, minor, device))
{
    CHECK(device_check(device));
    CHECK(give(major, (int)session()->model.architecture / 10));
    return give(minor, (int)session()->model.architecture % 10);
}

DRIVER_ANYWHERE(cuDeviceTotalMem_v2, (size_t * size, int device), (size, device))
{
    CHECK(device_check(device));
    return memory_usage(NULL, size);
}

DRIVER_ANYWHERE(cuDeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))
{
    CHECK(device_check(device));
    CHECK(device_check(peer));
    return give(can, device != peer);
}

static void follow_context(void)
{
    const struct context *context = current_context();
    this_thread.device = context ? context->device : this_thread.device;
}

DRIVER_ANYWHERE(cuCtxPushCurrent_v2, (struct context * context), (context))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, context), INVALID_CONTEXT);
    REQUIRE(stack_height < DEEPEST_CONTEXT_STACK, OUT_OF_MEMORY);
    stack[stack_height++] = context;
    follow_context();
    return SUCCESS;
}
DRIVER_ALIAS(cuCtxPushCurrent, cuCtxPushCurrent_v2);

DRIVER(cuCtxPopCurrent_v2, (struct context * *context), (context))
{
    if (context)
        *context = current_context();
    stack_height -= stack_height > 0;
    follow_context();
    return SUCCESS;
}
DRIVER_ALIAS(cuCtxPopCurrent, cuCtxPopCurrent_v2);

DRIVER_ANYWHERE(cuCtxSetCurrent, (struct context * context), (context))
{
    REQUIRE(!context || handle_is(HANDLE_CONTEXT, context), INVALID_CONTEXT);
    stack_height -= stack_height > 0;
    return context ? do_cuCtxPushCurrent_v2(context) : SUCCESS;
}

DRIVER_ANYWHERE(cuCtxGetCurrent, (struct context * *context), (context))
{
    REQUIRE(context, INVALID_VALUE);
    *context = current_context();
    return SUCCESS;
}

DRIVER_ANYWHERE(cuCtxCreate_v2, (struct context * *context, unsigned flags, int device), (context, flags, device))
{
    REQUIRE(context, INVALID_VALUE);
    CHECK(device_check(device));
    *context = handle_new(HANDLE_CONTEXT, sizeof **context);
    **context = (struct context){(unsigned)device, flags};
    return do_cuCtxPushCurrent_v2(*context);
}

DRIVER_ANYWHERE(cuCtxCreate_v3,
                (struct context * *context, const void *affinity, int count, unsigned flags, int device),
                (context, affinity, count, flags, device))
{
    return do_cuCtxCreate_v2(context, flags, device);
}

DRIVER_ANYWHERE(cuCtxCreate_v4, (struct context * *context, const void *parameters, unsigned flags, int device),
                (context, parameters, flags, device))
{
    return do_cuCtxCreate_v2(context, flags, device);
}

DRIVER_ANYWHERE(cuCtxDestroy_v2, (struct context * context), (context))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, context) && context != primaries[context->device], INVALID_CONTEXT);
    if (context == current_context()) {
        device_wait();
        do_cuCtxPopCurrent_v2(NULL);
    }
    handle_free(context);
    return SUCCESS;
}
DRIVER_ALIAS(cuCtxDestroy, cuCtxDestroy_v2);

DRIVER_ANYWHERE(cuDevicePrimaryCtxRetain, (struct context * *context, int device), (context, device))
{
    REQUIRE(context, INVALID_VALUE);
    CHECK(device_check(device));
    *context = primary_context((unsigned)device);
    (*context)->retained++;
    return SUCCESS;
}

DRIVER_ANYWHERE(cuDevicePrimaryCtxRelease, (int device), (device))
{
    CHECK(device_check(device));
    REQUIRE(primary_context((unsigned)device)->retained, INVALID_CONTEXT);
    primaries[device]->retained--;
    return SUCCESS;
}
DRIVER_ALIAS(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease);

DRIVER_ANYWHERE(cuDevicePrimaryCtxSetFlags, (int device, unsigned flags), (device, flags))
{
    CHECK(device_check(device));
    primary_context((unsigned)device)->flags = flags;
    return SUCCESS;
}
DRIVER_ALIAS(cuDevicePrimaryCtxSetFlags_v2, cuDevicePrimaryCtxSetFlags);

DRIVER_ANYWHERE(cuDevicePrimaryCtxGetState, (int device, int *flags, int *active), (device, flags, active))
{
    CHECK(device_check(device));
    const struct context *context = primary_context((unsigned)device);
    CHECK(give(flags, (int)context->flags));
    return give(active, context->retained || context == current_context());
}

static enum status on_device(unsigned device, enum status (*action)(void))
{
    unsigned own = this_thread.device;
    this_thread.device = device;
    enum status status = action();
    this_thread.device = own;
    return status;
}

DRIVER_ANYWHERE(cuDevicePrimaryCtxReset, (int device), (device))
{
    CHECK(device_check(device));
    return on_device((unsigned)device, device_reset);
}
DRIVER_ALIAS(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset);

// A null context stands for the current one.
static enum status find_context(const struct context **context)
{
    *context = *context ? *context : current_context();
    return handle_is(HANDLE_CONTEXT, *context) ? SUCCESS : INVALID_CONTEXT;
}

DRIVER_ANYWHERE(cuCtxGetApiVersion, (const struct context *context, int *version), (context, version))
{
    enum { LAST_CHANGE_TO_CONTEXTS = 3020 };
    CHECK(find_context(&context));
    return give(version, LAST_CHANGE_TO_CONTEXTS);
}

DRIVER_ANYWHERE(cuCtxGetDevice_v2, (int *device, const struct context *context), (device, context))
{
    CHECK(find_context(&context));
    return give(device, (int)context->device);
}

DRIVER_ANYWHERE(cuCtxSynchronize_v2, (const struct context *context), (context))
{
    CHECK(find_context(&context));
    return on_device(context->device, device_wait);
}

DRIVER(cuCtxGetFlags, (int *flags), (flags))
{
    return give(flags, (int)current_context()->flags);
}

DRIVER(cuCtxGetDevice, (int *device), (device))
{
    return give(device, (int)this_thread.device);
}

DRIVER(cuCtxSynchronize, (void), ())
{
    return device_wait();
}

DRIVER(cuCtxSetLimit, (int limit, size_t value), (limit, value))
{
    return device_set_limit(limit, value);
}

DRIVER(cuCtxGetLimit, (size_t * value, int limit), (value, limit))
{
    return device_get_limit(value, limit);
}

DRIVER(cuCtxEnablePeerAccess, (const struct context *peer), (peer))
{
    return handle_is(HANDLE_CONTEXT, peer) ? device_set_peer((int)peer->device, true) : INVALID_CONTEXT;
}

DRIVER(cuCtxDisablePeerAccess, (const struct context *peer), (peer))
{
    return handle_is(HANDLE_CONTEXT, peer) ? device_set_peer((int)peer->device, false) : INVALID_CONTEXT;
}

DRIVER_ANYWHERE(cuProfilerStart, (void), ())
{
    return SUCCESS;
}
DRIVER_ALIAS(cuProfilerStop, cuProfilerStart);
