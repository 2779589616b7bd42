// The user's code and libraries call each other, on both sides.
// nvcc: --extended-lambda
#include <algorithm>
#include <cstdio>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>

#include "third_party/tiles/tiles.cuh"

#define BIAS 3

__device__ int bias = BIAS;
int rounds = 2;

struct Store {
    tiles::Handle out;

    __device__ void operator()(int i) const
    {
        out.data[i] = i + bias; // @functor
    }
};

__host__ __device__ int square(int value)
{
    return value * value; // @square
}

__host__ __device__ int area(int side)
{
    return square(side) + 1; // @area
}

__global__ void mix(int *out, int count)
{
    int doubled = tiles::twice(out[threadIdx.x]); // @kernel_first
    int sum = tiles::sum_over(count, [&](int i) { // @kernel_sum
        out[64 + threadIdx.x] += i + doubled;     // @body_first
        return out[128 + i] + 7;                  // @body_last
    });
    out[192 + threadIdx.x] = sum;                  // @kernel_after
    out[threadIdx.x] = area(out[threadIdx.x + 1]); // @kernel_area
    out[256 + threadIdx.x] = doubled;              // @kernel_last
}

int main()
{
    int *data;
    cudaMalloc(&data, 512 * sizeof(int));
    cudaMemset(data, 0, 512 * sizeof(int));
    tiles::Handle handle(data);

    tiles::fill(data, 32);                                  // @fill
    tiles::for_each(0, 32, [=] __host__ __device__(int i) { // @for_each
        handle.data[i] += i;                                // @lambda
    });
    tiles::for_each(0, 32, Store{handle});                                        // @for_functor
    tiles::for_each(1, 32, Store{handle});                                        // @for_later_threads
    tiles::for_each(32, 32, Store{handle});                                       // @for_no_threads
    thrust::for_each(thrust::device, data, data + 32, [] __device__(int &value) { // @thrust
        value += 1;                                                               // @thrust_lambda
    });
    mix<<<1, 1>>>(data, rounds); // @launch

    int values[] = {4, 5};
    int total = tiles::twice(rounds);                  // @host_twice
    std::for_each(values, values + 2, [&](int value) { // @host_each
        total += value;                                // @host_lambda
    });                                                // @host_lambda_end
    total += area(total);                              // @host_area
    printf("total %d\n", total);                       // @host_print
    return cudaFree(data);
}
