// Three launches of one kernel, which add 1, 10 and 100, in the surroundings that the argument names.
// nvcc: -lcuda
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <thread>
#include <vector>

constexpr int COUNT = 1 << 20;

__device__ int launches;

__global__ void add(int *values, int amount)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] += amount; // @add
    if (i == 0)
        atomicAdd(&launches, 1);
}

static int *zeros()
{
    int *values;
    cudaMalloc(&values, COUNT * sizeof(int));
    cudaMemset(values, 0, COUNT * sizeof(int));
    cudaDeviceSynchronize();
    return values;
}

static bool holds(const int *values, int expected, int expected_launches)
{
    std::vector<int> copy(COUNT);
    int count = 0;
    cudaDeviceSynchronize();
    cudaMemcpy(copy.data(), values, COUNT * sizeof(int), cudaMemcpyDeviceToHost);
    cudaMemcpyFromSymbol(&count, launches, sizeof count);
    return copy == std::vector<int>(COUNT, expected) && count == expected_launches;
}

// The primary context, the same after a reset, and one of the program's own. Each has its own variables.
static bool in_contexts()
{
    bool right = true;
    for (int amount : {1, 10, 100}) {
        CUcontext context;
        if (amount == 10)
            cudaDeviceReset();
#if CUDA_VERSION >= 13000
        if (amount == 100)
            cuCtxCreate(&context, nullptr, 0, 0);
#else
        if (amount == 100)
            cuCtxCreate(&context, 0, 0);
#endif
        int *values = zeros();
        add<<<COUNT / 256, 256>>>(values, amount);
        right &= holds(values, amount, 1);
    }
    return right;
}

static bool on_a_full_gpu()
{
    int *values = zeros();
    void *filler;
    add<<<1, 32>>>(values, 0);
    for (size_t size = size_t(1) << 36; size >= (1 << 20);)
        size >>= cudaMalloc(&filler, size) != cudaSuccess;
    cudaGetLastError();
    for (int amount : {1, 10, 100})
        add<<<COUNT / 256, 256>>>(values, amount);
    return holds(values, 111, 4);
}

// As it was made, with one node changed, and updated from another graph.
static bool in_a_graph()
{
    int *values = zeros(), amount = 1;
    void *arguments[] = {&values, &amount};
    cudaKernelNodeParams parameters = {(void *)add, COUNT / 256, 256, 0, arguments};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo result;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, 0);
    amount = 10;
    cudaGraphExecKernelNodeSetParams(executable, node, &parameters);
    cudaGraphLaunch(executable, 0);
    amount = 100;
    cudaGraphKernelNodeSetParams(node, &parameters);
    cudaGraphExecUpdate(executable, graph, &result);
    cudaGraphLaunch(executable, 0);
    return holds(values, 111, 3);
}

static bool in_threads()
{
    int *values[] = {zeros(), zeros(), zeros()};
    std::vector<std::thread> threads;
    for (int i = 0, amount = 1; i < 3; i++, amount *= 10)
        threads.emplace_back([=] { add<<<COUNT / 256, 256, 0, cudaStreamPerThread>>>(values[i], amount); });
    for (std::thread &thread : threads)
        thread.join();
    return holds(values[0], 1, 3) && holds(values[1], 10, 3) && holds(values[2], 100, 3);
}

int main(int argc, char **argv)
{
    bool right = !strcmp(argv[1], "contexts") ? in_contexts()
                 : !strcmp(argv[1], "full")   ? on_a_full_gpu()
                 : !strcmp(argv[1], "graph")  ? in_a_graph()
                                              : in_threads();
    puts(right ? "every element is right" : "some element is wrong");
}
