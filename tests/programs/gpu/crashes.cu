// Kernels that fault on a GPU. The argument chooses which.
#include <cassert>
#include <cstdio>
#include <string>

__device__ __forceinline__ void put(int *to, int value)
{
    *to = value; // @store
}

__device__ __noinline__ void put_far(int *to, int value)
{
    put(to, value); // @inlined
}

// Only thread 37 of block 2 uses `odd`.
__global__ void scatter(int *usual, int *odd, int tag)
{
    int *to = blockIdx.x == 2 && threadIdx.x == 37 ? odd : usual;
    put_far(to, tag); // @call
    usual[1] = to[0];
}

__global__ void insist(int limit)
{
    assert(blockIdx.x * blockDim.x + threadIdx.x != limit); // @assert
}

__global__ void give_up()
{
    if (blockIdx.x == 1 && threadIdx.x == 3)
        __trap(); // @trap
}

__global__ void overrun(int *out, int at)
{
    __shared__ int tile[64];
    tile[threadIdx.x] = 1;
    __syncthreads();
    out[0] = tile[threadIdx.x == 5 ? at : 0]; // @shared
}

int main(int count, char **words)
{
    std::string mode = words[1];
    int *good;
    cudaMalloc(&good, 1024);
    int *bad = mode == "misaligned" ? (int *)((char *)good + 1) : nullptr;

    cudaStream_t stream;
    cudaStreamCreate(&stream);
    scatter<<<4, 64, 0, stream>>>(good, good, 1); // @first
    cudaMemsetAsync(good, 0, 1024, stream);
    scatter<<<4, 64, 0, stream>>>(good, good, 2);

    if (mode == "address" || mode == "misaligned") {
        scatter<<<4, 64, 0, stream>>>(good, bad, 3); // @launch
    } else if (mode == "assert") {
        insist<<<4, 64, 0, stream>>>(165); // @insist
    } else if (mode == "trap") {
        give_up<<<4, 64, 0, stream>>>();
    } else if (mode == "shared") {
        overrun<<<1, 64, 0, stream>>>(good, 1 << 20);
    } else if (mode == "graph") {
        cudaGraph_t graph;
        cudaGraphExec_t runnable;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        scatter<<<4, 64, 0, stream>>>(good, good, 5);
        scatter<<<4, 64, 0, stream>>>(good, bad, 6); // @captured
        scatter<<<4, 64, 0, stream>>>(good, good, 7);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&runnable, graph);
        cudaGraphLaunch(runnable, stream); // @graph
    }
    scatter<<<4, 64, 0, stream>>>(good, good, 4);

    printf("wait: %s\n", cudaGetErrorName(cudaDeviceSynchronize())); // @wait
    printf("again: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    int value;
    printf("copy: %s\n", cudaGetErrorName(cudaMemcpy(&value, good, 4, cudaMemcpyDeviceToHost)));
}
