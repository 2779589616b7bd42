#include "common.cu"

static __device__ double bias = 0.5;

__device__ __forceinline__ int tenfold(int digit)
{
    return digit * 10; // @inlined
}

__device__ int second(int n)
{
    int total = 0;
    for (int i = 0; i < 2; i++)
        total += clamped(tenfold(n), 25);
    return total * bias; // @second
}
