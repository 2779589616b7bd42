// Streams and graphs that wait for words of memory, and what outlives a launch that waits. It checks itself.
// nvcc: -lcuda
#include <atomic>
#include <cassert>
#include <cstdio>
#include <cuda.h>

__global__ void produce(int *value) { *value = 20; }
__global__ void consume(int *value) { *value += 1; }
__global__ void raise_flag(unsigned *flag) { *flag = 2; }

static cudaStream_t producer, consumer;
static int *value;
static unsigned *flag;

static int fetch_value()
{
    int result;
    cudaDeviceSynchronize();
    cudaMemcpy(&result, value, sizeof result, cudaMemcpyDefault);
    return result;
}

// The consumer is submitted first, and only the flag orders the two.
static void hand_over(bool by_kernel)
{
    cuStreamWaitValue32(consumer, CUdeviceptr(flag), by_kernel ? 2 : 1, CU_STREAM_WAIT_VALUE_EQ);
    consume<<<1, 1, 0, consumer>>>(value);

    produce<<<1, 1, 0, producer>>>(value);
    if (by_kernel)
        raise_flag<<<1, 1, 0, producer>>>(flag);
    else
        cuStreamWriteValue32(producer, CUdeviceptr(flag), 1, 0);
    assert(fetch_value() == 21);
}

static std::atomic<bool> is_destroyed;

// The launch cannot end before the host sets the word, so it must keep its object until then.
static void outlive_graph()
{
    volatile unsigned *word;
    cudaMallocHost((void **)&word, sizeof *word);
    *word = 0;

    cudaGraph_t graph;
    cudaStreamBeginCapture(consumer, cudaStreamCaptureModeGlobal);
    cuStreamWaitValue32(consumer, CUdeviceptr(word), 1, CU_STREAM_WAIT_VALUE_EQ);
    consume<<<1, 1, 0, consumer>>>(value);
    cudaStreamEndCapture(consumer, &graph);

    cudaUserObject_t object;
    cudaGraphExec_t executable;
    cudaUserObjectCreate(&object, nullptr, [](void *) { is_destroyed = true; }, 1, cudaUserObjectNoDestructorSync);
    cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, consumer);
    cudaGraphDestroy(graph);
    cudaGraphExecDestroy(executable);
    assert(!is_destroyed);

    *word = 1;
    assert(fetch_value() == 22);
    while (!is_destroyed)
        cudaDeviceSynchronize();
    cudaFreeHost((void *)word);
}

int main()
{
    cudaMalloc(&value, sizeof *value);
    cudaMalloc(&flag, sizeof *flag);
    cudaMemset(flag, 0, sizeof *flag);
    cudaStreamCreate(&producer);
    cudaStreamCreate(&consumer);

    // Loading a kernel can wait for the GPU, which must not happen while a stream waits for the host.
    cudaFuncAttributes attributes;
    for (void *kernel : {(void *)produce, (void *)consume, (void *)raise_flag})
        cudaFuncGetAttributes(&attributes, kernel);

    hand_over(false);
    hand_over(true);
    outlive_graph();

    cudaFree(value);
    cudaFree(flag);
    puts("passed");
}
