// Conditional nodes, graph memory, updates to an executable graph, and mappings that touch.
// nvcc: -lcuda
#include <cstdio>
#include <cuda.h>

__global__ void halve(cudaGraphConditionalHandle more, int *state)
{
    state[0] /= 2, state[1]++;
    cudaGraphSetConditional(more, state[0] > 1);
}

__global__ void number(int *out, int first) { out[threadIdx.x] = first + threadIdx.x; }

static void loop(cudaStream_t stream, int *state)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphNode_t node;
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    cudaGraphCreate(&graph, 0);
    cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
    parameters.conditional.type = cudaGraphCondTypeWhile, parameters.conditional.size = 1;
    cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters);
    cudaGraph_t body = parameters.conditional.phGraph_out[0];
    cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
    halve<<<1, 1, 0, stream>>>(parameters.conditional.handle, state);
    cudaStreamEndCapture(stream, &body);
    cudaGraphInstantiate(&executable, graph);
    for (int start : {1000, 5}) {
        state[0] = start, state[1] = 0;
        cudaGraphLaunch(executable, stream);
        cudaStreamSynchronize(stream);
        printf("%d halves %d times\n", start, state[1]);
    }
}

static void update(cudaStream_t stream, int *state)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo result;
    for (int round = 0; round < 3; round++) {
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        for (int i = 0; i <= round / 2; i++)
            number<<<1, 2, 0, stream>>>(state, 10 * round);
        cudaStreamEndCapture(stream, &graph);
        cudaError_t status =
            round ? cudaGraphExecUpdate(executable, graph, &result) : cudaGraphInstantiate(&executable, graph);
        cudaGraphLaunch(executable, stream);
        cudaStreamSynchronize(stream);
        printf("%s %d\n", cudaGetErrorName(status), state[1]);
    }
    int *temporary;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&temporary, 2 * sizeof(int), stream);
    number<<<1, 2, 0, stream>>>(temporary, 70);
    cudaMemcpyAsync(state, temporary, 2 * sizeof(int), cudaMemcpyDefault, stream);
    cudaFreeAsync(temporary, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, stream);
    cudaGraphLaunch(executable, stream);
    printf("%s ", cudaGetErrorName(cudaStreamSynchronize(stream)));
    printf("%d\n", state[1]);
}

// One piece of memory is mapped twice in a row, and a kernel and a copy cross the seam.
static void mirror()
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr base;
    size_t size;
    int seam[4], start;
    cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    cuMemCreate(&memory, size, &properties, 0);
    cuMemAddressReserve(&base, 2 * size, 0, 0, 0);
    cuMemMap(base, size, 0, memory, 0);
    cuMemMap(base + size, size, 0, memory, 0);
    cuMemRelease(memory);
    cuMemSetAccess(base, 2 * size, &access, 1);
    number<<<1, 4>>>((int *)(base + size) - 2, 5);
    cuMemcpyDtoH(seam, base + size - 8, sizeof seam);
    cuMemcpyDtoH(&start, base, sizeof start);
    printf("%d %d %d %d, %d, %d\n", seam[0], seam[1], seam[2], seam[3], start, cuMemUnmap(base, 2 * size));
}

int main()
{
    int *state;
    cudaStream_t stream;
    cudaMallocHost(&state, 2 * sizeof *state);
    cudaStreamCreate(&stream);
    loop(stream, state);
    update(stream, state);
    mirror();
}
