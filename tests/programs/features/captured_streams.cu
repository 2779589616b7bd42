// A stream that joined a capture may be destroyed before the capture ends. It checks itself.
#include <cassert>
#include <cstdio>

__global__ void count(int *total) { ++*total; }

static cudaError_t capture(int *total, bool joins, cudaGraph_t *graph)
{
    cudaStream_t first, second;
    cudaEvent_t event;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEventCreate(&event);
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
    count<<<1, 1, 0, second>>>(total);
    cudaEventRecord(event, second);
    if (joins)
        cudaStreamWaitEvent(first, event);
    assert(cudaStreamDestroy(second) == cudaSuccess);
    return cudaStreamEndCapture(first, graph);
}

int main()
{
    int *total;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaMallocManaged(&total, sizeof *total);
    *total = 0;
    assert(capture(total, true, &graph) == cudaSuccess);
    cudaGraphInstantiateWithFlags(&executable, graph, 0);
    cudaGraphLaunch(executable, 0);
    assert(cudaDeviceSynchronize() == cudaSuccess && *total == 1);
    assert(capture(total, false, &graph) == cudaErrorStreamCaptureUnjoined);
    puts("passed");
}
