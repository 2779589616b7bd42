// The rules for changing graphs and executable graphs, for their memory, and for the objects that they own.
// nvcc: -lcuda
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <thread>

// Prints the value of the last expression, which is often a status. Those before it prepare for it.
#define SHOW(...) printf("%s: %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

__global__ void add(int *total, int amount) { *total += amount; }
__global__ void subtract(int *total, int amount) { *total -= amount; }

static int *device, *pinned;
static cudaStream_t stream;
static cudaGraphExec_t executable, second_executable;

// Gives what a launch leaves in a word that starts as zero.
static int run(cudaGraphExec_t graph = executable)
{
    int total;
    cudaMemset(device, 0, sizeof total);
    cudaGraphLaunch(graph, stream);
    cudaMemcpy(&total, device, sizeof total, cudaMemcpyDefault);
    return total;
}

static cudaGraph_t new_graph()
{
    cudaGraph_t graph;
    cudaGraphCreate(&graph, 0);
    return graph;
}

static cudaGraphNodeParams kernel(int amount, void (*function)(int *, int) = add)
{
    static int kept;
    static void *arguments[] = {&device, &kept};
    kept = amount;

    cudaGraphNodeParams description = {cudaGraphNodeTypeKernel};
    description.kernel.func = (void *)function;
    description.kernel.gridDim = description.kernel.blockDim = dim3(1);
    description.kernel.kernelParams = arguments;
    return description;
}

static cudaGraphNodeParams fill(int value, size_t width = 1, size_t height = 1)
{
    cudaGraphNodeParams description = {cudaGraphNodeTypeMemset};
    description.memset = {device, 64, unsigned(value), 4, width, height};
    return description;
}

static cudaGraphNodeParams copy(void *from, size_t width = 4, size_t height = 1)
{
    cudaGraphNodeParams description = {cudaGraphNodeTypeMemcpy};
    description.memcpy.copyParams.srcPtr = {from, 64, width, height};
    description.memcpy.copyParams.dstPtr = {device, 64, width, height};
    description.memcpy.copyParams.extent = {width, height, 1};
    description.memcpy.copyParams.kind = cudaMemcpyDefault;
    return description;
}

static cudaGraphNodeParams child(cudaGraph_t graph, bool moves = false)
{
    cudaGraphNodeParams description = {cudaGraphNodeTypeGraph};
    description.graph = {graph, moves ? cudaGraphChildGraphOwnershipMove : cudaGraphChildGraphOwnershipClone};
    return description;
}

static cudaGraphNodeParams empty() { return {cudaGraphNodeTypeEmpty}; }

static cudaGraphNode_t node; // It is the one that was added last.

static cudaError_t add_node(cudaGraph_t graph, cudaGraphNodeParams description, cudaGraphNode_t after = nullptr)
{
    return cudaGraphAddNode(&node, graph, after ? &after : nullptr, nullptr, after ? 1 : 0, &description);
}

static cudaGraph_t graph_of(cudaGraphNodeParams description)
{
    cudaGraph_t graph = new_graph();
    add_node(graph, description);
    return graph;
}

static cudaError_t set(cudaGraphNodeParams description) { return cudaGraphNodeSetParams(node, &description); }

static cudaError_t set_executable(cudaGraphNodeParams description)
{
    return cudaGraphExecNodeSetParams(executable, node, &description);
}

static cudaError_t instantiate(cudaGraph_t graph, unsigned long long flags = 0)
{
    return cudaGraphInstantiate(&executable, graph, flags);
}

// Gives the result times ten, plus one if the node that was added last is blamed.
static int update(cudaGraph_t graph)
{
    cudaGraphExecUpdateResultInfo info = {};
    cudaGraphExecUpdate(executable, graph, &info);
    return info.result * 10 + (info.errorNode == node);
}

static void edges()
{
    cudaGraph_t graph = graph_of(kernel(1)), clone;
    cudaGraphNode_t a = node, b = (add_node(graph, kernel(2)), node), c = (add_node(graph, fill(0)), node);
    cudaGraphNode_t twice[] = {a, a}, from[2], to[2];
    cudaGraphEdgeData early = {cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic}, data[2];
    size_t count = 2;

    SHOW(cudaGraphAddEmptyNode(&node, graph, twice, 2));
    SHOW(cudaGraphAddDependencies(graph, &a, &c, &early, 1));
    SHOW(cudaGraphAddDependencies(graph, &c, &a, &early, 1));
    SHOW(cudaGraphAddDependencies(graph, &a, &b, &early, 1));
    SHOW(cudaGraphAddDependencies(graph, &a, &b, &early, 1));
    SHOW(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
    SHOW(cudaGraphGetEdges(graph, from, to, nullptr, &count));
    SHOW(count = 2, cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
    SHOW(count = 2, cudaGraphNodeGetDependencies(b, from, nullptr, &count));
    SHOW(cudaGraphClone(&clone, graph), count = 2, cudaGraphGetEdges(clone, from, to, data, &count), count);
    SHOW(data[0].type * 10 + data[0].from_port);
    SHOW(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
    SHOW(cudaGraphRemoveDependencies(graph, &a, &b, &early, 1));

    cudaGraphInstantiateParams parameters = {};
    SHOW(cudaGraphAddDependencies(graph, &b, &c, nullptr, 1), cudaGraphAddDependencies(graph, &c, &b, nullptr, 1));
    SHOW(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
    SHOW(parameters.result_out);
}

static void flags()
{
    cudaGraph_t graph = graph_of(kernel(1));
    for (unsigned long long wanted : {0, 1, 2, 4, 5, 8, 16}) {
        unsigned long long found = 99, found_with_parameters = 99;
        cudaError_t status = instantiate(graph, wanted);
        if (status == cudaSuccess)
            cudaGraphExecGetFlags(executable, &found);

        cudaGraphInstantiateParams parameters = {wanted, stream};
        cudaError_t with_parameters = cudaGraphInstantiateWithParams(&executable, graph, &parameters);
        if (with_parameters == cudaSuccess)
            cudaGraphExecGetFlags(executable, &found_with_parameters);
        printf("flags %llu: %d %llu, %d %llu\n", wanted, status, found, with_parameters, found_with_parameters);
    }
}

static void parameters()
{
    cudaGraph_t graph = graph_of(kernel(1));
    SHOW(set(kernel(2)), instantiate(graph), run());
    SHOW(set(fill(1)));
    SHOW(set_executable(kernel(3, subtract)), run());
    SHOW(set_executable(fill(1)));
    SHOW(cudaGraphNodeSetEnabled(executable, node, 0), update(graph), run());

    cudaGraphNodeParams wrong = kernel(1);
    SHOW(wrong.kernel.blockDim.x = 2000, add_node(graph, wrong));
    SHOW(wrong = kernel(1), wrong.reserved0[0] = 1, add_node(graph, wrong));
    SHOW(add_node(graph, fill(1, 0)));
    SHOW(add_node(graph, copy(nullptr)));
    SHOW(add_node(graph, copy(pinned, 0)));
    SHOW(graph_of(empty()), set(empty()));

    SHOW(instantiate(graph_of(fill(1))), set_executable(fill(2, 2)), run());
    SHOW(set_executable(fill(3, 2, 2)));
    SHOW(update(graph_of(fill(4, 2, 2))));
    SHOW(instantiate(graph_of(fill(1, 2, 2))), set_executable(fill(5, 2, 2)), run());
    SHOW(set_executable(fill(5, 3, 2)));
    SHOW(update(graph_of(fill(4, 2, 3))));

    cudaMemcpy3DParms found;
    SHOW(instantiate(graph_of(copy(pinned))), set_executable(copy(pinned + 1, 8)), run());
    SHOW(set_executable(copy(device + 32)));
    SHOW(set_executable(copy(pinned, 4, 2)));
    SHOW(cudaGraphMemcpyNodeGetParams(node, &found));
    printf("kind %d, %zu by %zu, pitch %zu, %d\n", found.kind, found.extent.width, found.extent.height,
           found.srcPtr.pitch, found.srcPtr.ptr == pinned && found.dstPtr.ptr == device);
    SHOW(update(graph_of(copy(pinned, 4, 2))));
    SHOW(update(graph_of(copy(device + 32))));
    for (auto kind : {cudaMemcpyHostToDevice, cudaMemcpyDefault}) {
        cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, device + 1, pinned, 12, kind);
        cudaGraphMemcpyNodeGetParams(node, &found);
        printf("kind %d, %zu by %zu, pitch %zu, size %zu by %zu, %d\n", found.kind, found.extent.width,
               found.extent.height, found.srcPtr.pitch, found.srcPtr.xsize, found.srcPtr.ysize,
               found.dstPtr.ptr == device + 1);
    }

    CUDA_KERNEL_NODE_PARAMS in_driver = {};
    cudaFunction_t function;
    cudaGetFuncBySymbol(&function, (void *)add);
    graph = graph_of(kernel(6));
    SHOW(cuGraphKernelNodeGetParams(node, &in_driver), in_driver.func == function);
    SHOW(cuGraphKernelNodeSetParams(node, &in_driver), instantiate(graph), run());
}

static void updates()
{
    cudaGraph_t two = graph_of(kernel(1)), apart = graph_of(kernel(1));
    add_node(apart, kernel(2));
    cudaGraphNode_t root;
    size_t count = 1;
    cudaGraphGetRootNodes(two, &root, &count);
    add_node(two, kernel(2), root);

    SHOW(instantiate(two), update(graph_of(kernel(1))));
    SHOW(update(apart) / 10);
    SHOW(instantiate(graph_of(kernel(1))), update(graph_of(fill(1))));
    SHOW(update(graph_of(kernel(4, subtract))), run());
    SHOW(set_executable(kernel(5)));

    cudaGraph_t top = graph_of(child(graph_of(kernel(1)))), inner;
    cudaGraphNode_t holder = node;
    SHOW(instantiate(top), cudaGraphExecChildGraphNodeSetParams(executable, holder, graph_of(kernel(7))), run());
    SHOW(cudaGraphExecChildGraphNodeSetParams(executable, holder, two));
    SHOW(cudaGraphExecChildGraphNodeSetParams(executable, holder, graph_of(fill(1))));
    SHOW(update(graph_of(child(graph_of(kernel(8))))), run());
    SHOW(update(graph_of(child(two))));
    SHOW(update(graph_of(child(graph_of(fill(1))))));

    cudaGraphChildGraphNodeGetGraph(holder, &inner);
    cudaGraphGetNodes(inner, &node, &count);
    SHOW(set_executable(kernel(9)), run());
    SHOW(cudaGraphNodeSetEnabled(executable, node, 0), run());
    SHOW(cudaGraphDestroy(inner));
    node = holder;
    SHOW(set(child(two)));
    SHOW(instantiate(top), run());
}

static void events()
{
    cudaEvent_t first, second, found;
    cudaGraphNode_t record, wait;
    cudaGraph_t graph = new_graph();
    cudaEventCreate(&first);
    cudaEventCreate(&second);
    cudaGraphAddEventRecordNode(&record, graph, nullptr, 0, first);
    cudaGraphAddEventWaitNode(&wait, graph, &record, 1, first);

    float milliseconds;
    SHOW(cudaGraphEventRecordNodeGetEvent(record, &found), found == first);
    SHOW(cudaGraphEventWaitNodeSetEvent(wait, second), cudaGraphEventWaitNodeGetEvent(wait, &found), found == second);
    SHOW(cudaGraphEventRecordNodeGetEvent(wait, &found));
    SHOW(cudaGraphEventRecordNodeSetEvent(wait, first));
    SHOW(cudaGraphEventRecordNodeSetEvent(record, nullptr));
    SHOW(instantiate(graph), cudaGraphExecEventRecordNodeSetEvent(executable, record, second));
    SHOW(cudaGraphExecEventWaitNodeSetEvent(executable, wait, first));
    SHOW(run(), cudaEventElapsedTime(&milliseconds, second, second));
    SHOW(cudaEventElapsedTime(&milliseconds, first, first));
}

static int set_attribute(cudaLaunchAttributeID id, int number)
{
    cudaKernelNodeAttrValue value = {};
    memcpy(&value, &number, sizeof number);
    return cudaGraphKernelNodeSetAttribute(node, id, &value);
}

// Gives the attribute's first word, or 1000 plus the error.
static int get_attribute(cudaLaunchAttributeID id)
{
    cudaKernelNodeAttrValue value = {};
    cudaError_t status = cudaGraphKernelNodeGetAttribute(node, id, &value);
    return status == cudaSuccess ? value.priority : 1000 + status;
}

__global__ void count_cluster(int *total, int) { asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*total)); }

static void attributes()
{
    for (int number : {0, 2, 3, 4, 5, 6, 8, 9, 10, 11, 14, 15}) {
        auto id = cudaLaunchAttributeID(number);
        graph_of(kernel(1));
        printf("attribute %d is %d; setting", id, get_attribute(id));
        for (int value : {0, -9, 9, 1}) {
            int status = set_attribute(id, value);
            printf(" %d: %d and %d,", value, status, get_attribute(id));
        }
        puts("");
    }
    SHOW(get_attribute(cudaLaunchAttributeAccessPolicyWindow));
    SHOW(get_attribute(cudaLaunchAttributeProgrammaticEvent));
    SHOW(get_attribute(cudaLaunchAttributeLaunchCompletionEvent));
    SHOW(graph_of(fill(1)), get_attribute(cudaLaunchAttributePriority));

    cudaGraphNodeParams four_blocks = kernel(0, count_cluster);
    four_blocks.kernel.gridDim.x = 4;
    cudaGraph_t graph = graph_of(four_blocks);
    cudaKernelNodeAttrValue value = {};
    SHOW(value.clusterDim = {3, 1, 1},
         cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
    SHOW(value.clusterDim = {2, 1, 1},
         cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
    SHOW(instantiate(graph), run());
    SHOW(set_executable(four_blocks), run());
    SHOW(set(four_blocks), get_attribute(cudaLaunchAttributeClusterDimension));
    SHOW(set_attribute(cudaLaunchAttributePriority, -2));

    cudaGraphNode_t source = node;
    add_node(graph, four_blocks);
    SHOW(cudaGraphKernelNodeCopyAttributes(node, source), get_attribute(cudaLaunchAttributePriority));
    SHOW(get_attribute(cudaLaunchAttributeClusterDimension));
    SHOW(update(graph_of(four_blocks)));
    SHOW(run());

    instantiate(graph_of(kernel(1)));
    SHOW(graph = graph_of(kernel(1)), set_attribute(cudaLaunchAttributeCooperative, 1), update(graph));
    SHOW(graph = graph_of(kernel(1)), set_attribute(cudaLaunchAttributePriority, -1), update(graph));
    instantiate(graph_of(kernel(1)), cudaGraphInstantiateFlagUseNodePriority);
    SHOW(graph = graph_of(kernel(1)), set_attribute(cudaLaunchAttributePriority, -1), update(graph));

    cudaStream_t urgent;
    size_t count = 1;
    cudaStreamCreateWithPriority(&urgent, 0, -3);
    cudaStreamBeginCapture(urgent, cudaStreamCaptureModeGlobal);
    add<<<1, 1, 0, urgent>>>(device, 1);
    cudaStreamEndCapture(urgent, &graph);
    SHOW(cudaGraphGetNodes(graph, &node, &count), get_attribute(cudaLaunchAttributePriority));
}

static void memory()
{
    cudaMemAllocNodeParams wanted = {}, found;
    cudaGraphNode_t allocation, release;
    cudaGraph_t graph = new_graph(), clone;
    void *pointer;
    wanted.bytesize = 100;
    SHOW(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &wanted));
    wanted.poolProps.allocType = cudaMemAllocationTypePinned;
    wanted.poolProps.location = {cudaMemLocationTypeDevice, 0};
    SHOW(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &wanted));
    SHOW(cudaGraphMemAllocNodeGetParams(allocation, &found), found.dptr == wanted.dptr ? found.bytesize : 0);
    SHOW(found.poolProps.allocType * 100 + found.poolProps.location.type * 10 + found.accessDescCount);
    SHOW(cudaGraphAddMemFreeNode(&release, graph, &allocation, 1, device));
    SHOW(cudaGraphAddMemFreeNode(&release, graph, &allocation, 1, wanted.dptr));
    SHOW(cudaGraphAddMemFreeNode(&node, graph, &release, 1, wanted.dptr));
    SHOW(cudaGraphMemFreeNodeGetParams(release, &pointer), pointer == wanted.dptr);
    SHOW(cudaGraphMemFreeNodeGetParams(allocation, &pointer));

    cudaGraphNodeParams description = {cudaGraphNodeTypeMemFree};
    description.free.dptr = wanted.dptr;
    SHOW(cudaGraphNodeSetParams(release, &description));
    SHOW(cudaGraphClone(&clone, graph));
    SHOW(cudaGraphRemoveDependencies(graph, &allocation, &release, nullptr, 1));
    SHOW(add_node(graph, empty()), cudaGraphDestroyNode(node));
    SHOW(add_node(new_graph(), child(graph)));
    SHOW(instantiate(graph));
    SHOW(cudaGraphExecNodeSetParams(executable, release, &description));
    SHOW(cudaGraphInstantiate(&second_executable, graph));
    SHOW(update(graph));
    SHOW(run(), cudaGraphExecDestroy(executable), instantiate(graph));
    cudaGraphExecDestroy(executable);

    cudaGraph_t parent = new_graph(), moved = new_graph();
    cudaGraphAddMemAllocNode(&allocation, moved, nullptr, 0, &wanted);
    cudaGraphAddMemFreeNode(&release, moved, &allocation, 1, wanted.dptr);
    SHOW(add_node(parent, child(moved, true)));
    SHOW(cudaGraphChildGraphNodeGetGraph(node, &clone), clone == moved);
    SHOW(cudaGraphClone(&clone, parent));
    SHOW(instantiate(moved));
    SHOW(instantiate(parent), cudaGraphLaunch(executable, stream));

    unsigned long long bytes = 0;
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &bytes));
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &bytes));
    SHOW(bytes = 1, cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &bytes));
}

static std::atomic<int> destroyed;

static cudaError_t create(cudaUserObject_t *object, unsigned count, unsigned flags = cudaUserObjectNoDestructorSync)
{
    destroyed = 0;
    return cudaUserObjectCreate(
        object, nullptr, [](void *) { destroyed++; }, count, flags);
}

// A destructor runs on a thread of CUDA's, some time after the last reference has gone.
static int destructions(int milliseconds)
{
    cudaDeviceSynchronize();
    for (int i = 0; i < milliseconds && !destroyed; i++)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return destroyed;
}

static void user_objects()
{
    const int BRIEFLY = 20, PATIENTLY = 5000;
    cudaUserObject_t object;
    SHOW(create(&object, 0));
    SHOW(create(&object, 1, 0));
    SHOW(create(&object, 2), cudaUserObjectRetain(object, 0));
    SHOW(cudaUserObjectRelease(object, 0));
    SHOW(cudaUserObjectRetain(object, 1), cudaUserObjectRelease(object, 2), destructions(BRIEFLY));
    SHOW(cudaUserObjectRelease(object, 1), destructions(PATIENTLY));

    cudaGraph_t graph = graph_of(kernel(1)), clone;
    SHOW(create(&object, 1), cudaGraphRetainUserObject(graph, object, 1, 2));
    SHOW(cudaGraphRetainUserObject(graph, object, 0));
    SHOW(cudaGraphRetainUserObject(graph, object, 2), cudaGraphReleaseUserObject(graph, object, 2));
    SHOW(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    SHOW(cudaGraphClone(&clone, graph), cudaGraphDestroy(graph), destructions(BRIEFLY));
    SHOW(graph = graph_of(child(clone)), cudaGraphDestroy(clone), destructions(BRIEFLY));
    SHOW(instantiate(graph), cudaGraphDestroy(graph), run(), destructions(BRIEFLY));
    SHOW(cudaGraphExecDestroy(executable), destructions(PATIENTLY));

    graph = graph_of(kernel(1));
    SHOW(create(&object, 1), cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    SHOW(instantiate(graph), cudaGraphDestroy(graph), update(graph_of(kernel(2))), run(), destructions(PATIENTLY));
}

int main()
{
    cudaMalloc(&device, 256);
    cudaMemset(device, 0, 256);
    cudaMallocHost(&pinned, 256);
    for (int i = 0; i < 64; i++)
        pinned[i] = 20 + i;
    cudaStreamCreate(&stream);

    edges();
    flags();
    parameters();
    events();
    attributes();
    memory();
    updates();
    user_objects();
}
