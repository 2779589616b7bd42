// What may be called while a stream is being captured, and what becomes of the capture.
// nvcc: -lcuda
#include <cstdio>
#include <cuda.h>
#include <thread>

// Prints the value of the last expression, which is often a status. Those before it prepare for it.
#define SHOW(...) printf("%s: %d\n", #__VA_ARGS__, int((__VA_ARGS__)))
#define BESIDE(prepare, ...) \
    beside( \
        #__VA_ARGS__, [] { prepare; }, [] { return int((__VA_ARGS__)); })
#define WITHIN(...) within(#__VA_ARGS__, [] { return int((__VA_ARGS__)); })

const cudaStreamCaptureMode GLOBAL = cudaStreamCaptureModeGlobal, LOCAL = cudaStreamCaptureModeThreadLocal,
                            RELAXED = cudaStreamCaptureModeRelaxed;

__device__ int variable;
__global__ void add(int *total, int amount) { *total += amount; }
static void nothing(void *) {}
static void callback(cudaStream_t, cudaError_t, void *) {}

static cudaStream_t captured, other, spare;
static cudaEvent_t recorded, never, event;
static cudaGraph_t graph, simple;
static cudaGraphExec_t executable, spare_executable;
static cudaGraphExecUpdateResultInfo update;
static cudaStreamCaptureStatus state;
static cudaStreamAttrValue attribute;
static cudaArray_t array;
static cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
static cudaMemPool_t pool;
static CUcontext context;
static int *device, *managed, *pointer, number, host[1024];
static unsigned flags;
static unsigned long long id;
static size_t size;
static float milliseconds;

static cudaError_t launch(cudaStream_t stream, int blocks = 1)
{
    cudaGetLastError();
    add<<<blocks, 1, 0, stream>>>(device, 1);
    return cudaGetLastError();
}

static cudaError_t launch_with(cudaStream_t stream, cudaLaunchAttribute option)
{
    cudaLaunchConfig_t config = {1, 1, 0, stream, &option, 1};
    return cudaLaunchKernelEx(&config, add, device, 1);
}

static cudaError_t launch_early(cudaStream_t stream)
{
    cudaLaunchAttribute option = {cudaLaunchAttributeProgrammaticStreamSerialization};
    option.val.programmaticStreamSerializationAllowed = 1;
    return launch_with(stream, option);
}

static cudaError_t fork_to(cudaStream_t to, cudaStream_t from = captured)
{
    cudaEventRecord(event, from);
    return cudaStreamWaitEvent(to, event);
}

static cudaError_t on_another_thread(cudaError_t (*call)())
{
    cudaError_t status;
    std::thread([&] { status = call(); }).join();
    return status;
}

// Makes a call that is not in the captured stream, in each of eight situations. Prints its status in each, with "!" if
// it spoilt the capture.
static void beside(const char *text, void (*prepare)(), int (*call)())
{
    const struct {
        cudaStreamCaptureMode of_capture, of_caller;
        bool is_same_thread;
    } columns[] = {{GLOBAL, GLOBAL, true},  {LOCAL, GLOBAL, true},   {RELAXED, GLOBAL, true}, {GLOBAL, LOCAL, true},
                   {GLOBAL, RELAXED, true}, {GLOBAL, GLOBAL, false}, {LOCAL, GLOBAL, false},  {GLOBAL, LOCAL, false}};

    printf("%s:", text);
    for (auto column : columns) {
        auto call_in_mode = [&] {
            cudaStreamCaptureMode mode = column.of_caller;
            cudaSetDevice(0);
            cudaThreadExchangeStreamCaptureMode(&mode);
            printf(" %d", call());
            cudaThreadExchangeStreamCaptureMode(&mode);
        };

        prepare();
        cudaDeviceSynchronize();
        cudaStreamBeginCapture(captured, column.of_capture);
        if (column.is_same_thread)
            call_in_mode();
        else
            std::thread(call_in_mode).join();
        if (cudaStreamEndCapture(captured, &graph) != cudaSuccess)
            printf("!");
    }
    puts("");
}

static void calls_beside_a_capture()
{
    cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking);
    BESIDE(, cudaMalloc(&pointer, 4));
    BESIDE(, cudaMalloc(&pointer, 0));
    BESIDE(, cudaMallocPitch(&pointer, &size, 4, 4));
    BESIDE(, cudaMallocManaged(&pointer, 4));
    BESIDE(, cudaMallocHost(&pointer, 4));
    BESIDE(, cudaMallocArray(&array, &format, 4));
    BESIDE(, cudaMallocAsync(&pointer, 4, other));
    BESIDE(, cudaFree(nullptr));
    BESIDE(cudaMalloc(&pointer, 4), cudaFree(pointer));
    BESIDE(cudaMallocHost(&pointer, 4), cudaFreeHost(pointer));
    BESIDE(cudaMallocArray(&array, &format, 4), cudaFreeArray(array));
    BESIDE(cudaMallocAsync(&pointer, 4, other), cudaFreeAsync(pointer, other));
    BESIDE(cudaHostRegister(host, sizeof host, 0), cudaHostUnregister(host));
    BESIDE(cudaHostUnregister(host), cudaHostRegister(host, sizeof host, 0));
    cudaHostUnregister(host);
    BESIDE(, cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024));
    BESIDE(, cudaMemGetInfo(&size, &size));
    BESIDE(, cudaMemPoolTrimTo(pool, 0));
    BESIDE(, cudaDeviceSetLimit(cudaLimitStackSize, 1024));

    BESIDE(, cudaMemcpy(device, host, 4, cudaMemcpyDefault));
    BESIDE(, cudaMemcpy(host, device, 4, cudaMemcpyDefault));
    BESIDE(, cudaMemcpyToSymbol(variable, host, 4));
    BESIDE(, cudaMemcpyAsync(host, device, 4, cudaMemcpyDefault, other));
    BESIDE(, cudaMemset(device, 0, 4));
    BESIDE(, launch(other));
    BESIDE(, launch(0));
    BESIDE(, cudaLaunchHostFunc(other, nothing, nullptr));
    BESIDE(, cudaStreamAddCallback(other, callback, nullptr, 0));

    BESIDE(, cudaDeviceSynchronize());
    BESIDE(, cudaStreamSynchronize(other));
    BESIDE(, cudaStreamSynchronize(0));
    BESIDE(, cudaStreamQuery(other));
    BESIDE(, cudaEventSynchronize(recorded));
    BESIDE(, cudaEventQuery(recorded));
    BESIDE(, cudaEventQuery(never));
    BESIDE(, cudaEventElapsedTime(&milliseconds, recorded, recorded));
    BESIDE(, cudaStreamWaitEvent(other, recorded));
    BESIDE(, cudaStreamGetId(other, &id));
    BESIDE(, cudaStreamCreate(&spare));
    BESIDE(cudaStreamCreate(&spare), cudaStreamDestroy(spare));

    BESIDE(, cudaGraphInstantiate(&spare_executable, simple));
    BESIDE(, cudaGraphLaunch(executable, other));
    BESIDE(, cudaGraphUpload(executable, other));
    BESIDE(, cudaGraphExecUpdate(executable, simple, &update));
    BESIDE(cudaGraphInstantiate(&spare_executable, simple), cudaGraphExecDestroy(spare_executable));
}

// Prints the types of the nodes, and each edge as "from>to", with its data if it has any.
static void print_graph()
{
    cudaGraphNode_t nodes[16], from[16], to[16];
    cudaGraphEdgeData data[16];
    size_t node_count = 16, edge_count = 16;
    cudaGraphGetNodes(graph, nodes, &node_count);
    cudaGraphGetEdges(graph, from, to, data, &edge_count);

    printf(", nodes");
    for (size_t i = 0; i < node_count; i++) {
        CUgraphNodeType type;
        cuGraphNodeGetType(nodes[i], &type);
        printf(" %d", type);
    }

    for (size_t i = 0; i < node_count; i++)
        for (size_t j = 0; j < node_count; j++)
            for (size_t edge = 0; edge < edge_count; edge++)
                if (from[edge] == nodes[i] && to[edge] == nodes[j])
                    printf(data[edge].type || data[edge].from_port ? ", %zu>%zu type %d port %d" : ", %zu>%zu", i, j,
                           data[edge].type, data[edge].from_port);
}

// Makes a call after one kernel has been captured in a blocking stream.
static void within(const char *text, int (*call)())
{
    cudaDeviceSynchronize();
    cudaStreamCreate(&captured);
    cudaStreamBeginCapture(captured, GLOBAL);
    launch(captured);
    printf("%s: %d", text, call());

    cudaError_t status = cudaStreamEndCapture(captured, &graph);
    printf(", end %d", status);
    if (status == cudaSuccess)
        print_graph();
    puts("");
}

static cudaError_t end_capture() { return cudaStreamEndCapture(captured, &graph); }
static cudaError_t spoil() { return cudaStreamSynchronize(captured); }

static cudaError_t launch_recording(cudaLaunchAttributeID kind, int at_block_start)
{
    cudaLaunchAttribute option = {kind};
    option.val.programmaticEvent = {event, 0, at_block_start};
    cudaError_t status = launch_with(captured, option);
    cudaStreamWaitEvent(other, event);
    launch(other);
    fork_to(captured, other);
    return status;
}

static void calls_within_a_capture()
{
    WITHIN(cudaStreamGetFlags(captured, &flags));
    WITHIN(cudaStreamGetPriority(captured, &number));
    WITHIN(cudaStreamGetId(captured, &id));
    WITHIN(cudaStreamGetDevice(captured, &number));
    WITHIN(cuStreamGetCtx(captured, &context));
    WITHIN(cudaStreamGetAttribute(captured, cudaStreamAttributePriority, &attribute));
    WITHIN(cudaStreamSetAttribute(captured, cudaStreamAttributePriority, &attribute));
    WITHIN(cudaStreamCopyAttributes(captured, other));
    WITHIN(cudaStreamAttachMemAsync(captured, managed));
    WITHIN(cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice, 0}, 0, captured));
    WITHIN(cuCtxRecordEvent(context, event));
    WITHIN(cuCtxWaitEvent(context, recorded));
    WITHIN(cudaStreamQuery(captured));
    WITHIN(cudaStreamAddCallback(captured, callback, nullptr, 0));
    WITHIN(cudaLaunchHostFunc(captured, nothing, nullptr));
    WITHIN(cudaGraphLaunch(executable, captured));
    WITHIN(cudaGraphUpload(executable, captured));
    WITHIN(cuStreamWriteValue32(captured, CUdeviceptr(device), 1, 0));
    WITHIN(cuStreamWaitValue64(captured, CUdeviceptr(device), 1, 0));
    WITHIN(cudaMallocAsync(&pointer, 4, captured), cudaFreeAsync(pointer, captured));
    WITHIN(cudaFreeAsync(device, captured));
    WITHIN(cudaMemsetAsync(device, 0, 0, captured));
    WITHIN(cudaMemcpyAsync(device, nullptr, 4, cudaMemcpyHostToDevice, captured));
    WITHIN(launch(captured, 0));
    WITHIN(launch_early(captured));
    WITHIN(cudaMemsetAsync(device, 0, 4, captured), launch_early(captured));
    WITHIN(launch_recording(cudaLaunchAttributeProgrammaticEvent, 0));
    WITHIN(launch_recording(cudaLaunchAttributeProgrammaticEvent, 1));
    WITHIN(launch_recording(cudaLaunchAttributeLaunchCompletionEvent, 0));

    WITHIN(cudaStreamIsCapturing(0, &state));
    WITHIN(cudaStreamGetCaptureInfo(0, &state));
    WITHIN(cudaStreamGetFlags(0, &flags));
    WITHIN(cudaStreamGetId(0, &id));
    WITHIN(cudaStreamGetPriority(0, &number));
    WITHIN(cudaStreamSynchronize(0));
    WITHIN(cudaStreamQuery(0));
    WITHIN(cudaEventRecord(event, 0));
    WITHIN(cudaMemcpy(host, device, 4, cudaMemcpyDefault));
    WITHIN(fork_to(0));

    WITHIN(cudaStreamWaitEvent(captured, never));
    WITHIN(cudaStreamWaitEvent(captured, recorded));
    WITHIN(cudaStreamWaitEvent(captured, recorded, cudaEventWaitExternal));
    WITHIN(cudaStreamWaitEvent(captured, never, cudaEventWaitExternal));
    WITHIN(cudaStreamWaitEvent(captured, recorded, 2));
    WITHIN(cudaStreamWaitEvent(other, recorded, cudaEventWaitExternal));
    WITHIN(cudaEventRecord(event, captured), cudaStreamWaitEvent(captured, event, cudaEventWaitExternal));
    WITHIN(cudaEventRecordWithFlags(event, captured, cudaEventRecordExternal));
    WITHIN(cudaEventRecordWithFlags(event, other, cudaEventRecordExternal));
    WITHIN(cudaEventRecord(event, other), cudaEventRecordWithFlags(event, captured, cudaEventRecordExternal),
           cudaStreamWaitEvent(captured, event));
    WITHIN(cudaEventRecordWithFlags(event, captured, 2));
    WITHIN(cudaEventRecord(event, captured), cudaEventQuery(event));
    WITHIN(cudaEventRecord(event, captured), cudaEventSynchronize(event));
    SHOW(cudaEventQuery(event));
    SHOW(cudaEventSynchronize(event));
    SHOW(cudaStreamWaitEvent(other, event));
    WITHIN(cudaStreamWaitEvent(captured, event));
    WITHIN(cudaEventRecord(recorded, captured), cudaEventElapsedTime(&milliseconds, recorded, recorded));
    SHOW(cudaEventElapsedTime(&milliseconds, recorded, recorded));
    cudaEventRecord(recorded, other);

    WITHIN(fork_to(other));
    WITHIN(fork_to(other), launch(other));
    WITHIN(fork_to(other), launch(other), launch(captured), fork_to(captured, other), launch(captured));
    WITHIN(fork_to(other), launch(other), fork_to(captured, other), launch(captured));
    WITHIN(fork_to(other), cudaStreamEndCapture(other, &graph));
    WITHIN(fork_to(other), cudaStreamBeginCapture(other, GLOBAL));
    WITHIN(cudaStreamBeginCapture(other, GLOBAL), fork_to(other));
    SHOW(cudaStreamEndCapture(other, &graph));
    WITHIN(cudaStreamUpdateCaptureDependencies(captured, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
    WITHIN(cudaStreamUpdateCaptureDependencies(captured, nullptr, nullptr, 0, 2));
    WITHIN(cudaStreamGetCaptureInfo(captured, &state, &id, &graph), cudaGraphDestroy(graph));
    WITHIN(cudaStreamGetCaptureInfo(captured, &state, &id, &graph), cudaGraphInstantiate(&spare_executable, graph));

    WITHIN(spoil(), cudaStreamIsCapturing(captured, &state), state);
    WITHIN(spoil(), cudaStreamGetCaptureInfo(captured, &state));
    WITHIN(spoil(), cudaEventRecord(event, captured));
    WITHIN(cudaEventRecord(event, captured), spoil(), cudaStreamWaitEvent(other, event));
    WITHIN(spoil(), cudaStreamSynchronize(captured));
    WITHIN(spoil(), cudaMalloc(&pointer, 4));
    WITHIN(spoil(), launch(0));
    WITHIN(on_another_thread([] { return launch(captured); }));
    WITHIN(on_another_thread(end_capture));
    SHOW(cudaMalloc(&pointer, 4));
}

static void endings()
{
    cudaStreamCreate(&captured);
    SHOW(cudaStreamBeginCapture(captured, RELAXED), on_another_thread(end_capture));
    SHOW(cudaStreamBeginCapture(captured, LOCAL), on_another_thread(end_capture));
    SHOW(end_capture());
    SHOW(cudaStreamBeginCapture(captured, RELAXED), cudaStreamEndCapture(captured, nullptr));
    SHOW(end_capture());
    SHOW(cudaStreamBeginCaptureToGraph(captured, simple, nullptr, nullptr, 0, RELAXED), launch(captured));
    SHOW(end_capture(), graph == simple);
    SHOW(cudaStreamBeginCaptureToGraph(captured, simple, nullptr, nullptr, 0, RELAXED), spoil(), end_capture());
    SHOW(cudaStreamBeginCapture(captured, GLOBAL), cudaStreamDestroy(captured));
    SHOW(cudaMalloc(&pointer, 4));
}

int main()
{
    cudaMalloc(&device, 8);
    cudaMemset(device, 0, 8);
    cudaMallocManaged(&managed, 4);
    cudaDeviceGetDefaultMemPool(&pool, 0);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    cudaEventCreate(&recorded);
    cudaEventCreate(&never);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaEventRecord(recorded, other);

    cudaStreamBeginCapture(other, GLOBAL);
    launch(other);
    cudaStreamEndCapture(other, &simple);
    cudaGraphInstantiate(&executable, simple);

    calls_beside_a_capture();
    calls_within_a_capture();
    endings();
}
