// Functions that return classes by way of an address, as they do for any class with its own copy constructor.
#include <cstdio>
#include <cuda_fp16.h>

struct Span {
    int first, last;

    __device__ Span(int first, int last) : first(first), last(last) {}
    __device__ Span(const Span &other) : first(other.first), last(other.last) {}

    __device__ Span widened(int by) const
    {
        return Span(first - by, last + by);
    }
};

__device__ Span around(int middle)
{
    return Span(middle - 1, middle + 1);
}

__device__ __half2 halves(float low)
{
    return __floats2half2_rn(low, low + 0.5f);
}

// Its first parameter has no name either, but it is not a result.
__device__ void ignore(Span *, int *count)
{
    *count += 1;
}

__global__ void spans()
{
    int t = threadIdx.x;
    Span near = around(10 * t); // @first
    Span far = near.widened(t);
    __half2 pair = halves(t);
    ignore(&far, &t);

    if (threadIdx.x == 3) {
        printf("{first = %d, last = %d}\n", near.first, near.last);
        printf("{first = %d, last = %d}\n", far.first, far.last);
        printf("{x = %g, y = %g}\n", __low2float(pair), __high2float(pair));
    }
}

int main()
{
    spans<<<1, 8>>>();
    return cudaDeviceSynchronize();
}
