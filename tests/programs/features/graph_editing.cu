// Looking into a graph and changing it, and questions about a kernel.
#include <cstdio>
#include <initializer_list>

#define SHOW(call, ...) \
    do { \
        int status = call; \
        printf("%.*s %d:", int(__builtin_strcspn(#call, "(")), #call, status); \
        for (long value : std::initializer_list<long>{__VA_ARGS__}) \
            printf(" %ld", value); \
        puts(""); \
    } while (0)

__device__ int symbol[4];

__global__ void scale(char unused, int *value, int factor) { *value = *value * factor + symbol[2]; }

static void edit_a_graph(int *values)
{
    cudaGraph_t graph, child;
    cudaGraphExec_t executable;
    cudaGraphNode_t fill, upload, kernel, spare, download, from[4], to[4];
    char unused = 0;
    int factor = 3, *copy = values + 2;
    size_t count = 0;
    unsigned enabled;
    void *arguments[] = {&unused, &values, &factor};
    cudaKernelNodeParams launch = {(void *)scale, 1, 1, 0, arguments}, seen;
    cudaMemsetParams ones = {values, 0, 1, 4, 1, 1}, seen_fill;
    values[1] = 40;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &ones);
    SHOW(cudaGraphAddMemcpyNodeToSymbol(&upload, graph, &fill, 1, symbol, values + 1, 4, 8, cudaMemcpyDefault));
    SHOW(cudaGraphAddMemcpyNodeToSymbol(&spare, graph, &fill, 1, symbol, values, 12, 8, cudaMemcpyDefault));
    cudaGraphAddEmptyNode(&spare, graph, &fill, 1);
    from[0] = upload, from[1] = spare;
    cudaGraphAddKernelNode(&kernel, graph, from, 2, &launch);
    SHOW(cudaGraphAddMemcpyNodeFromSymbol(&download, graph, &kernel, 1, copy, symbol, 4, 8, cudaMemcpyDefault));
    SHOW(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), long(count));
    SHOW(cudaGraphNodeGetDependentNodes(fill, nullptr, nullptr, &count), long(count));
    SHOW(cudaGraphRemoveDependencies(graph, &fill, &spare, nullptr, 1));
    SHOW(cudaGraphRemoveDependencies(graph, &fill, &spare, nullptr, 1));
    SHOW(cudaGraphDestroyNode(spare));
    count = 4;
    SHOW(cudaGraphNodeGetDependencies(kernel, from, nullptr, &count), long(count), from[0] == upload);
    count = 4;
    SHOW(cudaGraphGetEdges(graph, from, to, nullptr, &count), long(count), from[0] == fill, to[2] == download);
    SHOW(cudaGraphKernelNodeGetParams(kernel, &seen), seen.func == scale, *(int *)seen.kernelParams[2]);
    SHOW(cudaGraphKernelNodeGetParams(fill, &launch));
    SHOW(cudaGraphChildGraphNodeGetGraph(fill, &child));
    SHOW(cudaGraphMemsetNodeGetParams(fill, &seen_fill), seen_fill.value, seen_fill.elementSize);
    SHOW(cudaGraphDebugDotPrint(graph, "/dev/null", 0));
    factor = 5;
    seen.kernelParams = arguments;
    SHOW(cudaGraphKernelNodeSetParams(kernel, &seen));
    cudaGraphInstantiateParams how = {};
    SHOW(cudaGraphInstantiateWithParams(&executable, graph, &how), how.result_out);
    cudaGraphLaunch(executable, 0);
    SHOW(cudaDeviceSynchronize(), values[0], *copy);
    SHOW(cudaGraphNodeSetEnabled(executable, fill, false));
    SHOW(cudaGraphNodeGetEnabled(executable, fill, &enabled), enabled);
    SHOW(cudaGraphExecMemcpyNodeSetParams1D(executable, download, values + 3, values, 4, cudaMemcpyDefault));
    cudaGraphLaunch(executable, 0);
    SHOW(cudaDeviceSynchronize(), values[0], values[3]);
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
}

static void ask_questions()
{
    const char *name;
    char bus[20];
    size_t offset, size;
    int number;
    SHOW(cudaFuncGetName(&name, (void *)scale));
    puts(name);
    SHOW(cudaFuncGetParamInfo((void *)scale, 2, &offset, &size), long(offset), long(size));
    SHOW(cudaFuncGetParamInfo((void *)scale, 3, &offset, &size));
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, (void *)scale, 1, 128), long(size));
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, (void *)scale, 8, 128), size > 27 << 10 && size < 29 << 10);
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {4, 1, 1};
    cudaLaunchConfig_t config = {16, 128, 0, 0, &cluster, 1};
    SHOW(cudaOccupancyMaxPotentialClusterSize(&number, (void *)scale, &config), number);
    SHOW(cudaOccupancyMaxActiveClusters(&number, (void *)scale, &config), number > 0);
    cudaDeviceGetPCIBusId(bus, sizeof bus, 0);
    SHOW(cudaDeviceGetByPCIBusId(&number, bus), number);
}

static void copy_between_arrays(int *values)
{
    cudaArray_t first, second;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaMallocArray(&first, &format, 2, 2);
    cudaMallocArray(&second, &format, 2, 2);
    cudaMemcpy2DToArray(first, 0, 0, values, 8, 8, 2, cudaMemcpyDefault);
    SHOW(cudaMemcpy2DArrayToArray(second, 0, 0, first, 4, 0, 4, 2));
    cudaMemcpy3DPeerParms copy = {};
    copy.srcArray = second;
    copy.dstPtr = {values, 4, 4, 2};
    copy.extent = {1, 2, 1};
    SHOW(cudaMemcpy3DPeer(&copy));
    SHOW(cudaDeviceSynchronize(), values[0], values[1]);
    cudaFreeArray(first);
    cudaFreeArray(second);
}

int main()
{
    int *values;
    cudaMallocManaged(&values, 4 * sizeof *values);
    edit_a_graph(values);
    ask_questions();
    copy_between_arrays(values);
    cudaFree(values);
}
