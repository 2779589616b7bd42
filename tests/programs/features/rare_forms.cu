// Variadic functions, aligned device allocation and 128-bit atomics.
#include <cstdarg>
#include <cstdio>

struct alignas(16) Pair {
    long low, high;
};

__device__ Pair counted, last;

__device__ __noinline__ double weigh(int count, ...)
{
    va_list list;
    va_start(list, count);
    double total = 0.5;
    while (count--) {
        int weight = va_arg(list, int);
        total += weight * va_arg(list, double);
    }
    va_end(list);
    return total;
}

__global__ void count()
{
    Pair old = {}, seen;
    while (seen = atomicCAS(&counted, old, Pair{old.low + 1, old.high - 3}), seen.low != old.low)
        old = seen;
}

__global__ void show(int n)
{
    void *aligned = __nv_aligned_device_malloc(100, 512);
    printf("%g %g %g\n", weigh(0), weigh(1, n, 1.5), weigh(3, 1, 2.0, n, 4.0, 5, 6.0));
    printf("%d %d\n", aligned != nullptr, int(size_t(aligned) % 512));
    free(aligned);
    atomicExch(&last, counted);
    Pair old = atomicExch(&last, Pair{7, 8});
    printf("%ld %ld %ld\n", old.low, old.high, last.high);
}

int main()
{
    count<<<4, 40>>>();
    show<<<1, 1>>>(3);
    return cudaDeviceSynchronize();
}
