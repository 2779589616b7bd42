// Streams: their attributes, the driver's per-thread default stream, and waiting for values in memory.
// nvcc: -lcuda --default-stream per-thread
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <thread>

// Prints the value of the last expression, which is often a status. Those before it prepare for it.
#define SHOW(...) printf("%s: %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

__global__ void add(unsigned *total, unsigned amount) { *total += amount; }

static cudaStream_t first, second;
static unsigned *device;

static unsigned long long fetch()
{
    unsigned long long value;
    cudaDeviceSynchronize();
    cudaMemcpy(&value, device, sizeof value, cudaMemcpyDefault);
    return value;
}

static void queries()
{
    CUcontext current, context;
    CUgreenCtx green = CUgreenCtx(1);
    cuCtxGetCurrent(&current);
    SHOW(cuStreamGetCtx_v2(first, &context, &green));
    SHOW(context == current && !green);
    SHOW(cuStreamGetCtx_v2(CU_STREAM_LEGACY, &context, nullptr));
    SHOW(cuStreamGetCtx_v2(first, nullptr, &green));
    SHOW(cuStreamGetCtx_v2(first, nullptr, nullptr));
    SHOW(cuStreamGetGreenCtx(first, &green));

    unsigned long long null_id, own_id, legacy_id, other_id;
    cuStreamGetId(0, &null_id);
    cudaStreamGetId(cudaStreamPerThread, &own_id);
    cudaStreamGetId(cudaStreamLegacy, &legacy_id);
    std::thread([&] { cudaStreamGetId(0, &other_id); }).join();
    SHOW(null_id == own_id && own_id != legacy_id && own_id != other_id);

    unsigned flags;
    SHOW(cudaStreamGetFlags(cudaStreamPerThread, &flags), flags);
    SHOW(cudaStreamDestroy(cudaStreamPerThread));
    SHOW(cudaStreamAddCallback(
        first, [](cudaStream_t, cudaError_t, void *) {}, nullptr, 1));
    SHOW(cudaLaunchHostFunc(first, nullptr, nullptr));

    std::thread([&] {
        SHOW(cuStreamGetCtx(first, &context));
        SHOW(cuStreamGetCtx(0, &context));
        SHOW(cuStreamGetFlags(0, &flags));
        SHOW(cuStreamQuery(first));
        SHOW(cuStreamSynchronize(first));
        SHOW(cuStreamSynchronize(0));
    }).join();
}

static int set(cudaLaunchAttributeID id, int number)
{
    cudaStreamAttrValue value = {};
    memcpy(&value, &number, sizeof number);
    return cudaStreamSetAttribute(first, id, &value);
}

// Gives the attribute's first word, or 1000 plus the error.
static int get(cudaStream_t stream, cudaLaunchAttributeID id)
{
    cudaStreamAttrValue value = {};
    cudaError_t status = cudaStreamGetAttribute(stream, id, &value);
    return status == cudaSuccess ? value.priority : 1000 + status;
}

static void attributes()
{
    for (int number = 0; number <= 12; number++) {
        auto id = cudaLaunchAttributeID(number);
        if (id == cudaLaunchAttributeAccessPolicyWindow)
            continue;
        printf("attribute %d is %d; setting", id, get(first, id));
        for (int value : {0, -9, 9, 1}) {
            int status = set(id, value);
            printf(" %d: %d and %d,", value, status, get(first, id));
        }
        puts("");
    }

    cudaStreamAttrValue value = {}, found = {};
    const auto WINDOW = cudaStreamAttributeAccessPolicyWindow;
    SHOW(cudaStreamGetAttribute(first, WINDOW, &found), found.accessPolicyWindow.num_bytes);
    value.accessPolicyWindow = {device, 16, 0.5f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    SHOW(cudaStreamSetAttribute(first, WINDOW, &value));
    SHOW(value.accessPolicyWindow.hitRatio = 2, cudaStreamSetAttribute(first, WINDOW, &value));
    value.accessPolicyWindow.hitRatio = 1;
    SHOW(value.accessPolicyWindow.num_bytes = 1ULL << 40, cudaStreamSetAttribute(first, WINDOW, &value));
    value.accessPolicyWindow.num_bytes = 16;
    SHOW(value.accessPolicyWindow.missProp = cudaAccessPropertyPersisting,
         cudaStreamSetAttribute(first, WINDOW, &value));

    int priority;
    SHOW(set(cudaStreamAttributePriority, -2), cudaStreamGetPriority(first, &priority), priority);
    SHOW(cudaStreamCopyAttributes(second, first));
    SHOW(cudaStreamGetAttribute(second, WINDOW, &found), found.accessPolicyWindow.num_bytes);
    SHOW(found.accessPolicyWindow.hitRatio * 100);
    SHOW(get(second, cudaStreamAttributePriority));
    SHOW(get(second, cudaStreamAttributeSynchronizationPolicy));
    SHOW(get(second, cudaStreamAttributeMemSyncDomain));
    SHOW(get(cudaStreamLegacy, cudaStreamAttributeSynchronizationPolicy));

    int *managed;
    cudaMallocManaged(&managed, 64);
    SHOW(cudaStreamAttachMemAsync(first, managed, 0, cudaMemAttachSingle));
    SHOW(cudaStreamAttachMemAsync(first, managed, 64, cudaMemAttachGlobal));
    SHOW(cudaStreamAttachMemAsync(first, managed, 32, cudaMemAttachHost));
    SHOW(cudaStreamAttachMemAsync(first, managed + 1, 0, cudaMemAttachHost));
    SHOW(cudaStreamAttachMemAsync(first, managed, 0, 3));
    SHOW(cudaStreamAttachMemAsync(first, device, 0, cudaMemAttachGlobal));
    SHOW(cudaStreamAttachMemAsync(cudaStreamLegacy, managed, 0, cudaMemAttachSingle));
}

static void per_thread_stream()
{
    CUgraph graph;
    size_t count;
    SHOW(cuStreamBeginCapture(0, CU_STREAM_CAPTURE_MODE_GLOBAL));
    add<<<1, 1>>>(device, 1);
    SHOW(cuMemsetD32Async(CUdeviceptr(device), 0, 1, 0));
    SHOW(cuStreamEndCapture(0, &graph));
    SHOW(cuGraphGetNodes(graph, nullptr, &count), count);

    // Only the second of these names the per-thread stream.
    for (auto flags : {CU_GET_PROC_ADDRESS_LEGACY_STREAM, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM}) {
        CUresult (*begin)(CUstream, CUstreamCaptureMode);
        cuGetProcAddress("cuStreamBeginCapture", (void **)&begin, 12000, flags, nullptr);
        SHOW(begin(0, CU_STREAM_CAPTURE_MODE_GLOBAL));
    }
    SHOW(cuMemsetD32(CUdeviceptr(device), 0, 1));
    SHOW(cudaStreamEndCapture(0, &graph));
    SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeRelaxed), cuMemcpyDtoH(&count, CUdeviceptr(device), 4));
    SHOW(cudaStreamEndCapture(0, &graph));
}

// The stream waits while the flag is `blocking`, and the host then makes it `releasing`.
static void wait_for_host(volatile unsigned *flag, unsigned how, unsigned value, unsigned blocking, unsigned releasing)
{
    *flag = blocking;
    CUresult status = cuStreamWaitValue32(first, CUdeviceptr(flag), value, how);
    cuStreamWriteValue32(first, CUdeviceptr(flag + 1), releasing, 0);
    cudaError_t before = cudaStreamQuery(first);

    *flag = releasing;
    cudaError_t after = cudaStreamSynchronize(first);
    printf("wait %u for %u: %d %d %d, wrote %u\n", how, value, status, before, after, flag[1]);
}

static void values()
{
    CUdeviceptr word = CUdeviceptr(device);
    unsigned *pinned, *managed;
    alignas(4096) static unsigned registered[1024], pageable[2];
    cudaMallocHost(&pinned, 8);
    cudaMallocManaged(&managed, 8);
    cudaHostRegister(registered, sizeof registered, cudaHostRegisterMapped);

    SHOW(cuStreamWriteValue64(first, word, 0x500000007, 0), fetch());
    SHOW(cuStreamWriteValue32(first, word, 9, CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER), fetch());
    SHOW(cuStreamWaitValue64(first, word, 0x400000010, CU_STREAM_WAIT_VALUE_GEQ), fetch());

    wait_for_host(pinned, CU_STREAM_WAIT_VALUE_GEQ, 5, 4, 6);
    wait_for_host(pinned, CU_STREAM_WAIT_VALUE_GEQ, 0xfffffffe, 0xfffffffd, 0xffffffff);
    wait_for_host(pinned, CU_STREAM_WAIT_VALUE_EQ, 5, 6, 5);
    wait_for_host(pinned, CU_STREAM_WAIT_VALUE_AND, 6, 9, 2);
    wait_for_host(registered, CU_STREAM_WAIT_VALUE_NOR, 0xfffffff0, 15, 7);

    CUstreamBatchMemOpParams batch[256] = {};
    batch[0].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_64, word, {3}};
    batch[1].memoryBarrier = {CU_STREAM_MEM_OP_BARRIER, CU_STREAM_MEMORY_BARRIER_TYPE_GPU};
    batch[2].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, word, {3}, CU_STREAM_WAIT_VALUE_EQ};
    SHOW(cuStreamBatchMemOp(first, 3, batch, 0), fetch());
    SHOW(cuStreamBatchMemOp(first, 0, batch, 0));
    SHOW(cuStreamBatchMemOp(first, 3, batch, 1));
    SHOW(batch[0].writeValue.value = 4, batch[2].waitValue.value = 4, cuStreamBatchMemOp(first, 4, batch, 0));
    SHOW(fetch());
    batch[3].flushRemoteWrites = {CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES};
    SHOW(cuStreamBatchMemOp(first, 1, batch + 3, 0));
    for (int i = 3; i < 256; i++)
        batch[i] = batch[0];
    SHOW(cuStreamBatchMemOp(first, 255, batch, 0));
    SHOW(cuStreamBatchMemOp(first, 256, batch, 0));

    CUgraph graph;
    CUgraphNode node;
    CUgraphExec executable;
    CUDA_BATCH_MEM_OP_NODE_PARAMS parameters = {nullptr, 1, batch}, found;
    cuGraphCreate(&graph, 0);
    cuCtxGetCurrent(&parameters.ctx);
    SHOW(cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &parameters));
    SHOW(batch[0].writeValue.value = 11, cuGraphBatchMemOpNodeSetParams(node, &parameters));
    SHOW(cuGraphBatchMemOpNodeGetParams(node, &found), found.count * 100 + found.paramArray[0].writeValue.value);
    SHOW(found.ctx == parameters.ctx);
    SHOW(cuGraphInstantiate(&executable, graph, 0), cuGraphLaunch(executable, first), fetch());
    SHOW(batch[0].writeValue.value = 12, cuGraphExecBatchMemOpNodeSetParams(executable, node, &parameters));
    SHOW(cuGraphLaunch(executable, first), fetch());
    SHOW(parameters.count = 2, cuGraphExecBatchMemOpNodeSetParams(executable, node, &parameters));
    SHOW(cuGraphNodeSetEnabled(executable, node, 0));

    SHOW(cuStreamWriteValue32(first, word, 9, 4));
    SHOW(cuStreamWriteValue32(first, word + 2, 9, 0));
    SHOW(cuStreamWriteValue64(first, word + 4, 9, 0));
    SHOW(cuStreamWriteValue32(first, CUdeviceptr(managed), 9, 0));
    SHOW(cuStreamWaitValue32(first, word, 0, 4));
    SHOW(cuStreamWaitValue32(first, word, 0, CU_STREAM_WAIT_VALUE_FLUSH));
    SHOW(cuStreamWriteValue32(first, CUdeviceptr(pageable), 9, 0));
    SHOW(cuStreamWriteValue32(first, 0, 9, 0));
}

static void events_of_launches()
{
    cudaEvent_t timed, untimed;
    cudaEventCreate(&timed);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
    for (auto id : {cudaLaunchAttributeProgrammaticEvent, cudaLaunchAttributeLaunchCompletionEvent}) {
        cudaLaunchAttribute option = {id};
        cudaLaunchConfig_t config = {1, 1, 0, first, &option, 1};
        SHOW(option.val.programmaticEvent.event = timed, cudaLaunchKernelEx(&config, add, device, 1));
        SHOW(option.val.programmaticEvent.event = untimed, cudaLaunchKernelEx(&config, add, device, 1));
        SHOW(cudaEventSynchronize(untimed), fetch());
    }

    CUcontext context;
    cuCtxGetCurrent(&context);
    SHOW(cuCtxRecordEvent(context, timed));
    SHOW(cuCtxWaitEvent(context, timed));
    SHOW(cudaEventSynchronize(timed));
}

int main()
{
    cudaMalloc(&device, 16);
    cudaMemset(device, 0, 16);
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    add<<<1, 1>>>(device, 1);
    cudaDeviceSynchronize();

    queries();
    attributes();
    per_thread_stream();
    events_of_launches();
    values();
}
