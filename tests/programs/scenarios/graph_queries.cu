// The driver's queries of graphs that came after CUDA 13.0, and a graph whose first node waits for its last.
// nvcc: -lcuda -ldl
#include <cassert>
#include <cstdio>
#include <cuda.h>
#include <dlfcn.h>

__global__ void add(unsigned *total, unsigned amount) { atomicAdd(total, amount); }

// An older toolkit neither declares these calls nor has them in its stub of the driver.
template <class... Arguments> static CUresult call(const char *name, Arguments... arguments)
{
    return ((CUresult(*)(Arguments...))dlsym(RTLD_DEFAULT, name))(arguments...);
}

static CUgraphNode add_operation(CUgraph graph, CUstreamBatchMemOpType type, unsigned *word)
{
    CUstreamBatchMemOpParams operation = {};
    operation.waitValue = {type, CUdeviceptr(word), {5}};
    CUDA_BATCH_MEM_OP_NODE_PARAMS parameters = {nullptr, 1, &operation};
    cuCtxGetCurrent(&parameters.ctx);

    CUgraphNode node;
    assert(cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &parameters) == CUDA_SUCCESS);
    return node;
}

int main()
{
    unsigned *word, amount = 7;
    cudaGraph_t graph, container;
    cudaMalloc(&word, sizeof *word);
    cudaMemset(word, 0, sizeof *word);
    cudaGraphCreate(&graph, 0);

    void *arguments[] = {&word, &amount};
    cudaKernelNodeParams launch = {(void *)add, 3, 1, 0, arguments};
    cudaGraphNode_t kernel, wait = add_operation(graph, CU_STREAM_MEM_OP_WAIT_VALUE_32, word);
    cudaGraphAddKernelNode(&kernel, graph, &wait, 1, &launch);
    add_operation(graph, CU_STREAM_MEM_OP_WRITE_VALUE_32, word);

    CUgraphNodeParams found;
    assert(call("cuGraphNodeGetParams", kernel, &found) == CUDA_SUCCESS && found.type == CU_GRAPH_NODE_TYPE_KERNEL);
    assert(found.kernel.gridDimX == 3 && *(unsigned *)found.kernel.kernelParams[1] == amount);
    assert(call("cuGraphNodeGetParams", wait, &found) == CUDA_SUCCESS);
    assert(found.memOp.count == 1 && found.memOp.paramArray->waitValue.value == 5);
    assert(call("cuGraphNodeGetContainingGraph", kernel, &container) == CUDA_SUCCESS && container == graph);

    cudaGraphExec_t executable;
    unsigned graph_id, executable_id, kernel_id, wait_id;
    cudaGraphInstantiate(&executable, graph);
    assert(!call("cuGraphGetId", graph, &graph_id) && !call("cuGraphExecGetId", executable, &executable_id));
    assert(!call("cuGraphNodeGetLocalId", kernel, &kernel_id) && !call("cuGraphNodeGetLocalId", wait, &wait_id));
    assert(graph_id != executable_id && kernel_id != wait_id);

    unsigned total;
    cudaGraphLaunch(executable, 0);
    cudaMemcpy(&total, word, sizeof total, cudaMemcpyDefault);
    printf("%u\n", total);
}
