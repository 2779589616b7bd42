#include "common.cu"

static __device__ int bias = 100;

extern "C" __global__ void fill(int *out)
{
    int mine = clamped<int>(threadIdx.x, 2) + bias;
    int theirs = second(threadIdx.x);
    out[threadIdx.x] = mine + theirs; // @first
}
