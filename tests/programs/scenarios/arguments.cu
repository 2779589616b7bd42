// Kernels whose arguments are easy to mistake for each other.
#include <cstdio>

template <class... T> __global__ void pack(int first, T... rest)
{
    printf("%d %d %d %g\n", first, rest...); // @pack
}

__global__ void scale(double factor, long count)
{
    const int limit = 7;
    printf("%g %ld %d\n", factor, count, limit); // @scale
}

int main()
{
    pack<<<1, 1>>>(7, 8, 9, 2.5);
    cudaDeviceSynchronize();
}
