// The kernels that suite.py calls through ctypes. No function waits for its launch.
#include <cassert>

__global__ void fill(float *out, int last)
{
    if (threadIdx.x <= last)
        out[threadIdx.x] = 1; // @fill
}

__global__ void swap_halves(float *out)
{
    __shared__ float tile[64];
    tile[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = tile[threadIdx.x ^ 32];
}

__global__ void insist(int value)
{
    assert(value > 0);
}

static float *allocate(int count)
{
    float *memory;
    cudaMalloc(&memory, count * sizeof(float));
    return memory;
}

extern "C" void run_fill(int count, int last)
{
    fill<<<1, 64>>>(allocate(count), last);
}

extern "C" void run_race()
{
    swap_halves<<<1, 64>>>(allocate(64));
}

extern "C" void run_insist(int value)
{
    insist<<<1, 1>>>(value);
}

// Two calls race, unless the host waits between them.
extern "C" void run_in_new_stream()
{
    static float *out = allocate(8);
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    fill<<<1, 64, 0, stream>>>(out, 7);
}

// The launch waits behind a host function, so it is still to come when this returns.
extern "C" void run_late_overrun(void (*delay)(void *))
{
    float *out = allocate(8);
    cudaLaunchHostFunc(0, delay, nullptr);
    fill<<<1, 64>>>(out, 8);
}
