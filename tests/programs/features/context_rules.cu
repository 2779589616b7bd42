// The rules of the calls about errors, entry points, devices and contexts.
// nvcc: -lcuda
#include <thread>

#include "rules.cuh"

__global__ void set(int *value, int to) { *value = to; }

static CUcontext current()
{
    CUcontext context = nullptr;
    cuCtxGetCurrent(&context);
    return context;
}

static int is_active()
{
    unsigned flags;
    int active = -1;
    cuDevicePrimaryCtxGetState(0, &flags, &active);
    return active;
}

static void error_names()
{
    for (int code = 0; code <= 1000; code++) {
        const char *name, *meaning;
        if (cuGetErrorName(CUresult(code), &name) == CUDA_SUCCESS && !cuGetErrorString(CUresult(code), &meaning))
            printf("%d %s: %s\n", code, name, meaning);
    }
}

static void look_up(const char *name, int version, int flags = 0)
{
    void *function = &function;
    CUdriverProcAddressQueryResult outcome = CUdriverProcAddressQueryResult(9);
    CUresult status = cuGetProcAddress(name, &function, version, flags, &outcome);
    printf("%s in %d, flags %d: %s", name, version, flags, name_of(status));
    if (status == CUDA_SUCCESS)
        printf(", outcome %d, %s", outcome, function ? "found" : "null");
    puts("");
}

static void entry_points()
{
    look_up("cuLaunchKernelEx", 11000);
    look_up("cuLaunchKernelEx", 11060);
    look_up("cuMemAlloc", 0);
    look_up("cuMemAlloc", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    look_up("cuMemAlloc", 13000, 3);
    look_up("cuMemAlloc", 13000, 4);
    look_up("cuMemAlloc", 99000);
    look_up("cuMemAlloc_v2", 13000);
    look_up("cuLaunchKernel_ptsz", 13000);
    look_up("cudaMalloc", 13000);
    look_up("cuGetExportTable", 12000);
    look_up("cuNoSuchCall", 12000);

    void *function;
    cudaDriverEntryPointQueryResult outcome;
    SHOW(cuGetProcAddress("cuNoSuchCall", &function, 12000, 0, nullptr), function);
    SHOW(cuGetProcAddress("cuLaunchKernelEx", &function, 11000, 0, nullptr), function);
    SHOW(cudaGetDriverEntryPointByVersion("cuLaunchKernelEx", &function, 11000, 0, &outcome), function, outcome);
    SHOW(cudaGetDriverEntryPointByVersion("cuNoSuchCall", &function, 12000, 0, nullptr), function);
    SHOW(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 99000, 0, &outcome), !function, outcome);
    SHOW(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 12000, 4, &outcome), !function, outcome);
    SHOW(cudaGetDriverEntryPoint("cuCtxGetDevice", &function, 0, &outcome), function == cuCtxGetDevice_v2);
    SHOW(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 12000, 0, &outcome), function == cuMemAlloc);
}

// The runtime makes a context current only when a call needs one.
static void first_use()
{
    int number;
    unsigned flags;
    size_t size;
    CUcontext primary, popped;
    cudaDeviceProp properties;
    cudaPointerAttributes attributes;
    cudaMemPool_t pool;

    SHOW(cudaGetDeviceCount(&number), !current(), is_active());
    SHOW(cudaGetDevice(&number), !current(), is_active());
    SHOW(cudaGetDeviceProperties(&properties, 0), !current(), is_active());
    SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0), !current(), is_active());
    SHOW(cudaGetDeviceFlags(&flags), flags, !current(), is_active());
    SHOW(cuCtxGetDevice(&number));
    SHOW(cuMemGetInfo(&size, &size));
    SHOW(cuCtxPopCurrent(&popped));
    SHOW(cuDevicePrimaryCtxRelease(0));
    SHOW(cudaPointerGetAttributes(&attributes, &number), !current(), is_active());
    SHOW(cudaDeviceGetDefaultMemPool(&pool, 0), !current(), is_active());
    SHOW(cudaInitDevice(0, 0, 0), !current(), is_active());
    SHOW(cudaInitDevice(0, 0, 2));
    SHOW(cudaFree(nullptr), !current(), is_active());
    SHOW(cuDevicePrimaryCtxRetain(&primary, 0), primary == current());

    std::thread([&] {
        SHOW_VALUE(!current());
        SHOW(cudaSetDevice(0), current() == primary);
    }).join();

    SHOW(cuCtxPopCurrent(&popped), popped == primary, !current());
    SHOW(cudaGetDevice(&number), !current());
    SHOW(cudaDeviceSynchronize(), current() == primary);
    SHOW(cuCtxSetCurrent(nullptr), !current(), is_active());
    SHOW(cudaSetDevice(0), current() == primary);
    SHOW(cuDevicePrimaryCtxRelease(0), is_active());
}

static void other_contexts()
{
    CUcontext primary = current(), own, popped;
    unsigned long long primary_id, id;
    unsigned flags;
    CUfunc_cache cache;

    SHOW(cuCtxCreate(&own, nullptr, 0x100, 0));
    SHOW(cuCtxCreate(&own, nullptr, 3, 0));
    SHOW(cuCtxCreate(&own, nullptr, 0, 99));
    SHOW(cuCtxCreate(&own, nullptr, CU_CTX_SCHED_YIELD, 0), own == current());
    SHOW(cuCtxGetFlags(&flags), flags);
    SHOW(cudaGetDeviceFlags(&flags), flags);
    SHOW(cuCtxSetFlags(CU_CTX_SCHED_SPIN));
    SHOW(cuCtxGetFlags(&flags), flags);
    SHOW(cuCtxSetFlags(0x100));
    SHOW(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_EQUAL));
    SHOW(cuCtxGetCacheConfig(&cache), cache);
    SHOW(cuCtxGetId(primary, &primary_id));
    SHOW(cuCtxGetId(nullptr, &id), id != primary_id);
    SHOW(cuCtxGetId(own, nullptr));
    SHOW(cudaFree(nullptr), own == current());

    SHOW(cudaSetDevice(0), primary == current());
    SHOW(cuCtxGetCacheConfig(&cache), cache);
    SHOW(cuCtxPopCurrent(&popped), popped == primary, primary == current());
    SHOW(cuCtxDestroy(own), primary == current());
    SHOW(cuCtxDestroy(primary));
    SHOW(cuCtxDestroy(nullptr));
    SHOW(cuCtxPushCurrent(nullptr));
}

static void settings()
{
    unsigned flags;
    int active;
    size_t size;
    cudaFuncCache cache;
    cudaSharedMemConfig banks;

    SHOW(cuCtxGetFlags(&flags), flags);
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    SHOW(cudaGetDeviceFlags(&flags), flags);
    SHOW(cuCtxGetFlags(&flags), flags);
    SHOW(cuDevicePrimaryCtxGetState(0, &flags, &active), flags, active);
    SHOW(cudaSetDeviceFlags(3));
    SHOW(cuDevicePrimaryCtxSetFlags(0, 0x100));
    SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD | CU_CTX_LMEM_RESIZE_TO_MAX));
    SHOW(cudaGetDeviceFlags(&flags), flags);
    SHOW(cudaInitDevice(0, cudaDeviceScheduleSpin, cudaInitDeviceFlagsAreValid));
    SHOW(cudaGetDeviceFlags(&flags), flags);

    SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    SHOW(cudaDeviceGetCacheConfig(&cache), cache);
    SHOW(cudaDeviceSetCacheConfig(cudaFuncCache(4)));
    SHOW(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
    SHOW(cudaDeviceGetSharedMemConfig(&banks), banks);
    SHOW(cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(3)));

    SHOW(cudaDeviceGetLimit(&size, cudaLimitDevRuntimeSyncDepth), size);
    SHOW(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4));
    SHOW(cudaDeviceGetLimit(&size, cudaLimit(99)));
    SHOW(cudaDeviceSetLimit(cudaLimit(99), 1));
    SHOW(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256));
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 2001));
    SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize), size);

    SHOW(cudaDeviceReset(), !current(), is_active());
    SHOW(cudaGetDeviceFlags(&flags), flags);
    SHOW(cudaDeviceGetCacheConfig(&cache), cache, is_active());
    SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize), size);
}

static void devices()
{
    int number, devices[] = {0, 99};
    size_t width;
    unsigned capabilities[2];
    cudaAtomicOperation operations[] = {cudaAtomicOperationIntegerAdd, cudaAtomicOperation(99)};
    cudaChannelFormatDesc one_float = cudaCreateChannelDesc<float>(), four = cudaCreateChannelDesc<float4>();
    cudaAsyncCallbackHandle_t handle;

    SHOW(cudaSetValidDevices(devices, 1));
    SHOW(cudaSetValidDevices(devices + 1, 1));
    SHOW(cudaSetValidDevices(nullptr, 0));
    SHOW(cudaSetValidDevices(nullptr, 1));
    SHOW(cudaSetValidDevices(devices, -1));
    SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&width, &one_float, 0), width);
    SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&width, &four, 0), width);
    SHOW(cuDeviceGetTexture1DLinearMaxWidth(&width, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0), width);
    SHOW(cuDeviceGetTexture1DLinearMaxWidth(&width, CU_AD_FORMAT_FLOAT, 3, 0), width);
    SHOW(cudaDeviceGetHostAtomicCapabilities(capabilities, operations, 1, 0), capabilities[0]);
    SHOW(cudaDeviceGetHostAtomicCapabilities(capabilities, operations, 2, 0));
    SHOW(cudaDeviceGetHostAtomicCapabilities(capabilities, operations, 0, 0));
    SHOW(cudaDeviceGetHostAtomicCapabilities(capabilities, operations, 1, 99));
    SHOW(cudaDeviceGetP2PAtomicCapabilities(capabilities, operations, 1, 0, 0));
    SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 0), number);
    SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED, 0), number);
    SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_HOST_NUMA_MEMORY_POOLS_SUPPORTED, 0), number);
    SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_NUMA_ID, 0), number);
    SHOW(cuDeviceGetExecAffinitySupport(&number, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0), number);
    SHOW(cudaDeviceRegisterAsyncNotification(0, [](cudaAsyncNotificationInfo_t *, void *, cudaAsyncCallbackHandle_t) {},
                                             nullptr, &handle));
    SHOW(cudaDeviceUnregisterAsyncNotification(0, handle));
    SHOW(cudaDeviceRegisterAsyncNotification(0, nullptr, nullptr, &handle));
}

static void context_events()
{
    int *value;
    cudaStream_t first, second;
    cudaEvent_t event;
    cudaMallocHost(&value, sizeof *value);
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreate(&event);

    set<<<1, 1, 0, first>>>(value, 1);
    SHOW(cuCtxRecordEvent(current(), event));
    SHOW(cudaEventSynchronize(event), *value);

    set<<<1, 1, 0, first>>>(value, 2);
    cudaEventRecord(event, first);
    SHOW(cuCtxWaitEvent(current(), event));
    set<<<1, 1, 0, second>>>(value, 3);
    SHOW(cudaStreamSynchronize(second), *value);
    SHOW(cuCtxRecordEvent(nullptr, event));
    SHOW(cuCtxRecordEvent(current(), nullptr));

    cudaGraph_t graph;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeRelaxed);
    SHOW(cuCtxRecordEvent(current(), event));
    SHOW(cudaStreamEndCapture(first, &graph));
}

static void green_contexts()
{
    CUdevResource all, groups[2], rest, own;
    CUdevResourceDesc description;
    CUgreenCtx green, found;
    CUcontext primary = current(), context, of_stream;
    CUstream stream;
    unsigned count = 1;
    unsigned long long id, context_id;
    int *value, multiprocessors;
    cudaMallocHost(&value, sizeof *value);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);

    SHOW(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_INVALID));
    SHOW(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM), all.type, all.sm.smCount == multiprocessors,
         all.sm.minSmPartitionSize, all.sm.smCoscheduledAlignment);
    SHOW(cuCtxGetDevResource(primary, &own, CU_DEV_RESOURCE_TYPE_SM), own.sm.smCount == multiprocessors);
    SHOW(cuDevSmResourceSplitByCount(groups, &count, &all, &rest, 0, multiprocessors + 1));
    count = 2;
    SHOW(cuDevSmResourceSplitByCount(groups, &count, &all, &rest, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, 3),
         count, groups[1].sm.smCount, groups[1].sm.minSmPartitionSize, groups[1].sm.smCoscheduledAlignment,
         multiprocessors - rest.sm.smCount);
    count = 1;
    SHOW(cuDevSmResourceSplitByCount(groups, &count, &all, &rest, 0, 3), count, groups[0].sm.smCount,
         groups[0].sm.minSmPartitionSize, groups[0].sm.smCoscheduledAlignment, multiprocessors - rest.sm.smCount);
    SHOW(cuDevSmResourceSplitByCount(&own, &count, groups, nullptr, 0, 1));
    SHOW(cuDevResourceGenerateDesc(&description, groups, 1));

    SHOW(cuGreenCtxCreate(&green, description, 0, 0));
    SHOW(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM), current() == primary);
    SHOW(cuGreenCtxGetDevResource(green, &own, CU_DEV_RESOURCE_TYPE_SM), own.sm.smCount);
    SHOW(cuCtxFromGreenCtx(&context, green), context != primary);
    SHOW(cuCtxGetId(context, &context_id));
    SHOW(cuGreenCtxGetId(green, &id), id == context_id);
    SHOW(cuGreenCtxGetId(nullptr, &id));
    SHOW(cuGreenCtxStreamCreate(&stream, green, 0, 0));
    SHOW(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    SHOW(cuStreamGetGreenCtx(stream, &found), found == green);
    SHOW(cuStreamGetGreenCtx(nullptr, &found), found);
    SHOW(cuStreamGetCtx(stream, &of_stream), of_stream == context, of_stream == primary);
    SHOW(cuStreamGetCtx_v2(stream, &of_stream, &found), of_stream == primary, found == green);

    cudaEvent_t event;
    cudaEventCreate(&event);
    set<<<1, 1, 0, stream>>>(value, 7);
    SHOW(cuGreenCtxRecordEvent(green, event));
    SHOW(cudaEventSynchronize(event), *value);
    SHOW(cuGreenCtxWaitEvent(green, event));

    SHOW(cuCtxPushCurrent(context));
    SHOW(cuCtxGetDevResource(context, &own, CU_DEV_RESOURCE_TYPE_SM), own.sm.smCount);
    SHOW(cuStreamGetGreenCtx(nullptr, &found), found == green);
    SHOW(cuCtxPopCurrent(&context));
    SHOW(cuStreamDestroy(stream));
    SHOW(cuGreenCtxDestroy(green));
}

static void logs()
{
    static int calls, level;
    static char text[25600];
    size_t size = sizeof text;
    CUlogIterator position;
    CUlogsCallbackHandle handle;
    CUdevice device;
    CUlogsCallback count_call = [](void *, CUlogLevel given, char *, size_t) { calls++, level = given; };

    SHOW(cuLogsCurrent(&position, 0));
    SHOW(cuLogsDumpToMemory(&position, text, &size, 0), size);
    SHOW(cuLogsRegisterCallback(count_call, nullptr, &handle));
    SHOW(cuDeviceGet(&device, 99));
    SHOW(cuLogsUnregisterCallback(handle), calls > 0, level);
    size = sizeof text;
    SHOW(cuLogsDumpToMemory(&position, text, &size, 0), size == strlen(text), strstr(text, "cuDeviceGet") != nullptr);
    size = sizeof text;
    SHOW(cudaLogsDumpToMemory(&position, text, &size, 0), size);
    size = 4;
    SHOW(cuLogsDumpToMemory(nullptr, text, &size, 0), size);
    SHOW(cuLogsDumpToFile(nullptr, "/dev/null", 0));
    SHOW(cuLogsDumpToFile(nullptr, "/no/such/folder", 0));
    SHOW(cuLogsRegisterCallback(nullptr, nullptr, &handle));
}

static void core_dumps()
{
    char text[1024] = "", name[] = "dump.bin";
    for (int setting = 0; setting <= CU_COREDUMP_MAX; setting++) {
        size_t size = 0;
        SHOW(cuCoredumpGetAttributeGlobal(CUcoredumpSettings(setting), nullptr, &size), setting, size);
    }

    bool enabled = true;
    size_t size = sizeof enabled;
    SHOW(cuCoredumpGetAttribute(CU_COREDUMP_ENABLE_ON_EXCEPTION, &enabled, &size), enabled);
    size = sizeof name;
    SHOW(cuCoredumpSetAttribute(CU_COREDUMP_FILE, name, &size));
    SHOW(cuCoredumpSetAttribute(CU_COREDUMP_PIPE, name, &size));
    size = sizeof text;
    SHOW(cuCoredumpGetAttribute(CU_COREDUMP_FILE, text, &size), text, size);
    size = sizeof text;
    SHOW(cuCoredumpGetAttributeGlobal(CU_COREDUMP_FILE, text, &size), !strcmp(text, name));
    size = 2;
    SHOW(cuCoredumpGetAttribute(CU_COREDUMP_FILE, text, &size), size);
}

int main()
{
    int count;
    error_names();
    SHOW(cuDeviceGetCount(&count));
    SHOW(cuInit(1));
    SHOW(cuInit(0));
    entry_points();
    first_use();
    other_contexts();
    settings();
    devices();
    context_events();
    green_contexts();
    logs();
    core_dumps();
}
