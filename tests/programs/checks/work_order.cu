// Races between pieces of work. The first argument chooses a bug, and a second one repairs it. Each marked line is
// where its finding is placed. The cases whose names begin with "sound" are correct.
// nvcc: -lcuda
#include <cuda.h>

#include <cstdio>
#include <map>
#include <string>

constexpr int COUNT = 64, SIZE = COUNT * sizeof(int);

static bool fixed;
static int *data, *other, *result, pageable[COUNT];
static cudaStream_t first, second;
static cudaEvent_t event;

__device__ int table[COUNT];

__global__ void produce(int *to, int value)
{
    to[threadIdx.x] = value;                                            // @produce
}

__global__ void consume(const int *from, int *to)
{
    to[threadIdx.x] = from[threadIdx.x];                                // @consume
}

static void make_streams()
{
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
}

static void order(cudaStream_t earlier, cudaStream_t later)
{
    cudaEventRecord(event, earlier);
    cudaStreamWaitEvent(later, event);
}

// Transfers that return early. The streams are made afterwards, as they often are.

static void consume_elsewhere(const int *from)
{
    make_streams();
    if (fixed)
        cudaStreamSynchronize(0);
    consume<<<1, COUNT, 0, first>>>(from, result);
}

static void pageable_copy()
{
    cudaMemcpy(data, pageable, SIZE, cudaMemcpyHostToDevice);           // @pageable_copy
    consume_elsewhere(data);
}

static void device_copy()
{
    cudaMemcpy2D(data, 32, other, 32, 16, 4, cudaMemcpyDefault);        // @device_copy
    consume_elsewhere(data);
}

static void driver_copy()
{
    cuMemcpyDtoD((CUdeviceptr)data, (CUdeviceptr)other, SIZE);          // @driver_copy
    consume_elsewhere(data);
}

static void symbol_copy()
{
    int *address;
    cudaGetSymbolAddress((void **)&address, table);
    cudaMemcpyToSymbol(table, pageable, SIZE);                          // @symbol_copy
    consume_elsewhere(address);
}

static void plain_memset()
{
    cudaMemset(data, 1, SIZE);                                          // @plain_memset
    consume_elsewhere(data);
}

static void earlier_kernel()
{
    produce<<<1, COUNT>>>(data, 1);
    cudaMemcpy(other, other + 1, sizeof(int), cudaMemcpyDeviceToDevice);
    consume_elsewhere(data);
}

static void registered_copy()
{
    make_streams();
    cudaHostRegister(pageable, SIZE, 0);
    cudaMemcpyAsync(pageable, data, SIZE, cudaMemcpyDeviceToHost, first);
    if (fixed)
        order(first, second);
    produce<<<1, COUNT, 0, second>>>(data, 1);
}

static void sound_transfers()
{
    int *pinned, *managed, yes = 1;
    cudaMallocHost(&pinned, 2 * SIZE);
    cudaMallocManaged(&managed, SIZE);
    make_streams();

    // Each of these has ended when its call returns.
    cudaMemset(pinned, 0, 2 * SIZE);
    consume<<<1, COUNT, 0, first>>>(pinned, result);
    cudaMemcpy(data, pinned, SIZE, cudaMemcpyHostToDevice);
    consume<<<1, COUNT, 0, first>>>(data, result);
    cudaMemcpy(managed, pageable, SIZE, cudaMemcpyHostToDevice);
    consume<<<1, COUNT, 0, first>>>(managed, result);
    cudaMemcpyAsync(pinned + COUNT, pinned, SIZE, cudaMemcpyHostToHost, second);
    consume<<<1, COUNT, 0, first>>>(pinned + COUNT, result);
    cudaDeviceSynchronize();

    // A copy from pageable memory waits for what came before it.
    produce<<<1, COUNT>>>(data, 1);
    cudaMemcpy(other, pageable, SIZE, cudaMemcpyHostToDevice);
    consume<<<1, COUNT, 0, first>>>(data, result);

    cuPointerSetAttribute(&yes, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, (CUdeviceptr)other);
    cudaMemset(other, 1, SIZE);
    consume<<<1, COUNT, 0, first>>>(other, result);
}

// Stream-ordered memory

static void early_use()
{
    int *memory;
    make_streams();
    cudaMallocAsync(&memory, SIZE, first);
    if (fixed)
        order(first, second);
    produce<<<1, COUNT, 0, second>>>(memory, 0);                        // @early_use
    cudaFreeAsync(memory, second);
}

static void early_free()
{
    int *memory;
    cudaMemPool_t pool;
    make_streams();
    cudaDeviceGetDefaultMemPool(&pool, 0);
    cudaMallocFromPoolAsync(&memory, SIZE, pool, first);
    produce<<<1, COUNT, 0, second>>>(data, 1);
    cudaFreeAsync(memory, fixed ? first : second);                      // @early_free
}

static void plain_free()
{
    int *memory;
    make_streams();
    cudaMallocAsync(&memory, SIZE, first);
    produce<<<1, COUNT, 0, first>>>(memory, 1);
    if (fixed)
        cudaStreamSynchronize(first);
    cudaFree(memory);                                                   // @plain_free
}

// Graphs

static void begin_capture()
{
    make_streams();
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    order(first, second);
}

static cudaGraph_t end_capture()
{
    cudaGraph_t graph;
    order(second, first);
    cudaStreamEndCapture(first, &graph);
    return graph;
}

static cudaGraphExec_t launch(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    cudaGraphInstantiate(&executable, graph);
    for (int i = 0; i < 3; i++)
        cudaGraphLaunch(executable, first);
    return executable;
}

static void captured_branches()
{
    begin_capture();
    cudaMemsetAsync(data, 1, SIZE, first);                              // @captured_memset
    cudaLaunchHostFunc(first, [](void *) {}, nullptr);
    if (fixed)
        order(first, second);
    consume<<<1, COUNT, 0, second>>>(data, result);
    launch(end_capture());
}

static void child_graph()
{
    begin_capture();
    produce<<<1, COUNT, 0, first>>>(other, 1);
    produce<<<1, COUNT, 0, second>>>(data, 1);
    cudaGraph_t child = end_capture(), graph;

    cudaGraphNode_t holder, empty, copy;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddChildGraphNode(&holder, graph, nullptr, 0, child);
    cudaGraphAddEmptyNode(&empty, graph, &holder, fixed ? 1 : 0);
    cudaGraphAddMemcpyNode1D(&copy, graph, &empty, 1, pageable, data, SIZE, cudaMemcpyDefault); // @child_graph
    launch(graph);
}

static void allocation_node()
{
    int *memory;
    begin_capture();
    cudaMallocAsync(&memory, SIZE, first);
    if (fixed)
        order(first, second);
    cudaMemsetAsync(memory, 0, SIZE, second);                           // @allocation_node
    order(second, first);
    cudaFreeAsync(memory, first);
    produce<<<1, COUNT, 0, first>>>(data, 1);
    launch(end_capture());
}

static void graph_and_stream()
{
    begin_capture();
    produce<<<1, COUNT, 0, first>>>(other, 1);
    produce<<<1, COUNT, 0, second>>>(data, 1);
    launch(end_capture());
    if (fixed)
        order(first, second);
    consume<<<1, COUNT, 0, second>>>(data, result);
}

__global__ void count_down(int *left, cudaGraphConditionalHandle goes_on)
{
    *left -= 1;
    cudaGraphSetConditional(goes_on, *left > -3);
}

#if CUDART_VERSION < 13000
#define cudaGraphAddNode cudaGraphAddNode_v2
#endif

static cudaGraphConditionalHandle make_condition(cudaGraph_t graph)
{
    cudaGraphConditionalHandle condition;
    cudaGraphConditionalHandleCreate(&condition, graph, 1, cudaGraphCondAssignDefault);
    return condition;
}

// Gives the node's body.
static cudaGraph_t add_conditional(cudaGraph_t graph, cudaGraphConditionalHandle condition,
                                   cudaGraphConditionalNodeType type, cudaGraphNode_t *after)
{
    cudaGraphNode_t node;
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    parameters.conditional = {condition, type, 1};
    cudaGraphAddNode(&node, graph, after, nullptr, after ? 1 : 0, &parameters); // @early_condition
    return parameters.conditional.phGraph_out[0];
}

static void early_condition()
{
    cudaGraph_t graph;
    cudaGraphNode_t setter;
    cudaGraphCreate(&graph, 0);
    cudaGraphConditionalHandle condition = make_condition(graph);

    int lowest = -10;
    cudaMemcpy(data, &lowest, sizeof lowest, cudaMemcpyHostToDevice);
    void *arguments[] = {&data, &condition};
    cudaKernelNodeParams kernel = {(void *)count_down, 1, 1, 0, arguments};
    cudaGraphAddKernelNode(&setter, graph, nullptr, 0, &kernel);
    add_conditional(graph, condition, cudaGraphCondTypeIf, fixed ? &setter : nullptr);
    launch(graph);
}

// The launches of one graph take turns in whichever streams, and so do the laps of a loop with branches.
static void sound_graphs()
{
    cudaGraph_t graph;
    cudaGraphCreate(&graph, 0);
    cudaGraphConditionalHandle goes_on = make_condition(graph);
    cudaGraph_t body = add_conditional(graph, goes_on, cudaGraphCondTypeWhile, nullptr);

    make_streams();
    cudaStreamBeginCaptureToGraph(first, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
    order(first, second);
    count_down<<<1, 1, 0, first>>>(data, goes_on);
    consume<<<1, COUNT, 0, second>>>(other, result);
    order(second, first);
    consume<<<1, COUNT, 0, first>>>(data, other);
    end_capture();
    cudaGraphLaunch(launch(graph), second);
}

// Several GPUs

static int *memory_on_second_gpu()
{
    int *memory;
    cudaSetDevice(1);
    cudaMalloc(&memory, SIZE);
    produce<<<1, COUNT>>>(memory, 1);
    cudaSetDevice(0);
    return memory;
}

static void async_peer_copy()
{
    make_streams();
    int *remote = memory_on_second_gpu();
    if (fixed)
        cudaMemcpyPeer(data, 0, remote, 1, SIZE);
    else
        cudaMemcpyPeerAsync(data, 0, remote, 1, SIZE, first);           // @async_peer_copy
}

static void sound_peer_copies()
{
    make_streams();
    int *remote = memory_on_second_gpu();
    cudaMemcpy(data, remote, SIZE, cudaMemcpyDefault);
    consume<<<1, COUNT>>>(data, result);

    cudaMemcpyPeer(remote, 1, result, 0, SIZE);
    cudaSetDevice(1);
    produce<<<1, COUNT>>>(remote, 2);
    cudaSetDevice(0);
    cudaMemcpy(pageable, remote, SIZE, cudaMemcpyDeviceToHost);
}

// Dependent launches

enum { WAITS_FIRST = 1, FENCES = 2, FENCES_FIRST = 4 };

__global__ void primary(int *to, int habits)
{
    if (habits & WAITS_FIRST)
        cudaGridDependencySynchronize();
    if (habits & FENCES_FIRST)
        __threadfence();
    to[threadIdx.x] = 1;
    if (habits & FENCES)
        __threadfence();
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
}

__global__ void late_reader(const int *from, int *to)
{
    cudaTriggerProgrammaticLaunchCompletion();
    to[threadIdx.x] = from[threadIdx.x];
}

__global__ void dependent(const int *from, int *to, bool waits)
{
    if (waits)
        cudaGridDependencySynchronize();
    int value = from[threadIdx.x];                                      // @early_read
    cudaGridDependencySynchronize();
    to[threadIdx.x] = value;
}

// Only the first warp waits.
__global__ void specialised(int *to, bool synchronises)
{
    if (threadIdx.x < 32)
        cudaGridDependencySynchronize();
    if (synchronises)
        __syncthreads();
    to[threadIdx.x] = 2;                                                // @early_write
}

template <typename... Parameters, typename... Arguments>
static void launch_with(cudaLaunchAttribute attribute, cudaStream_t stream, void (*kernel)(Parameters...),
                        Arguments... arguments)
{
    cudaLaunchConfig_t config = {1, COUNT, 0, stream, &attribute, 1};
    cudaLaunchKernelEx(&config, kernel, arguments...);
}

static cudaLaunchAttribute early()
{
    cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    return attribute;
}

static cudaLaunchAttribute signalling(cudaLaunchAttributeID kind)
{
    cudaLaunchAttribute attribute = {kind};
    attribute.val.programmaticEvent.event = event;
    return attribute;
}

static void early_read()
{
    primary<<<1, COUNT>>>(data, 0);
    cudaEventRecord(event);
    launch_with(early(), 0, dependent, data, result, fixed);
}

static void unfenced_write()
{
    primary<<<1, COUNT>>>(data, fixed ? FENCES : 0);
    launch_with(early(), 0, dependent, data, result, false);
}

static void early_fence()
{
    primary<<<1, COUNT>>>(data, fixed ? FENCES_FIRST | FENCES : FENCES_FIRST);
    launch_with(early(), 0, dependent, data, result, false);
}

static void early_write()
{
    late_reader<<<1, COUNT>>>(data, result);
    launch_with(early(), 0, specialised, data, fixed);
}

static void chain()
{
    primary<<<1, COUNT>>>(data, 0);
    launch_with(early(), 0, primary, other, fixed ? WAITS_FIRST : 0);
    launch_with(early(), 0, dependent, data, result, false);
}

static void programmatic_event()
{
    make_streams();
    launch_with(signalling(cudaLaunchAttributeProgrammaticEvent), first, primary, data, 0);
    cudaStreamWaitEvent(second, event);
    dependent<<<1, COUNT, 0, second>>>(data, result, fixed);
}

static void launch_event()
{
    make_streams();
    auto kind = fixed ? cudaLaunchAttributeProgrammaticEvent : cudaLaunchAttributeLaunchCompletionEvent;
    launch_with(signalling(kind), first, primary, data, 0);
    cudaStreamWaitEvent(second, event);
    dependent<<<1, COUNT, 0, second>>>(data, result, true);
}

static void programmatic_edge()
{
    begin_capture();
    primary<<<1, COUNT, 0, first>>>(data, 0);
    launch_with(early(), first, dependent, data, result, fixed);
    launch(end_capture());
}

// Long streams, and kernels with flags

static void long_ago()
{
    make_streams();
    produce<<<1, COUNT, 0, first>>>(data, 1);
    for (int i = 0; i < 2000; i++)
        cudaMemsetAsync(other + i % 2, 0, sizeof(int), first);
    if (fixed)
        order(first, second);
    consume<<<1, COUNT, 0, second>>>(data, result);
}

__global__ void publish(int *to, int *flag)
{
    to[threadIdx.x] = 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        atomicExch(flag, 1);
}

__global__ void await_flag(int *flag)
{
    while (!atomicAdd(flag, 0))
        continue;
    __threadfence();
}

static void unread_flag()
{
    make_streams();
    publish<<<1, COUNT, 0, first>>>(data, other);
    if (fixed)
        await_flag<<<1, 1, 0, second>>>(other);
    consume<<<1, COUNT, 0, second>>>(data, result);
}

static void sound_flag_from_host()
{
    int yes = 1;
    make_streams();
    await_flag<<<1, 1, 0, first>>>(other);
    consume<<<1, COUNT, 0, first>>>(data, result);
    cudaMemcpy(data, pageable, SIZE, cudaMemcpyHostToDevice);
    cudaMemcpy(other, &yes, sizeof yes, cudaMemcpyHostToDevice);
}

__global__ void peek(const volatile int *from, int *to)
{
    to[threadIdx.x] = from[threadIdx.x];
}

static void sound_volatile_reads()
{
    make_streams();
    peek<<<1, COUNT, 0, first>>>(data, other);
    consume<<<1, COUNT, 0, second>>>(data, result);
}

int main(int count, char **arguments)
{
#define CASE(name) {#name, name}
    const std::map<std::string, void (*)()> cases = {
        CASE(pageable_copy), CASE(device_copy), CASE(driver_copy), CASE(symbol_copy), CASE(plain_memset),
        CASE(earlier_kernel), CASE(registered_copy), CASE(sound_transfers), CASE(early_use), CASE(early_free),
        CASE(plain_free), CASE(captured_branches), CASE(child_graph), CASE(allocation_node), CASE(graph_and_stream),
        CASE(sound_graphs), CASE(async_peer_copy), CASE(sound_peer_copies), CASE(early_read), CASE(unfenced_write),
        CASE(early_write), CASE(chain), CASE(programmatic_event), CASE(launch_event), CASE(programmatic_edge),
        CASE(long_ago), CASE(unread_flag), CASE(sound_volatile_reads), CASE(early_condition),
        CASE(early_fence), CASE(sound_flag_from_host)};

    for (int **memory : {&data, &other, &result}) {
        cudaMalloc(memory, SIZE);
        cudaMemset(*memory, 0, SIZE);
    }
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaDeviceSynchronize();

    fixed = count > 2;
    cases.at(arguments[1])();
    return cudaDeviceSynchronize() || cudaGetLastError();
}
