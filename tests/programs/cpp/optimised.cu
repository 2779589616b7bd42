// Kernels for builds with -O3 -lineinfo. The program prints what the debugger should show of them.
// nvcc: --extended-lambda
#include <cstdio>
#include <cuda_fp16.h>

#define PAD 1

struct Problem {
    int rows;
    float alpha;
    const float *in;
    float *out;
    int strides[3];
};

namespace lab {
__device__ int visits = -40;
__constant__ float weights[2][2] = {{0.5f, 1.5f}, {2.5f, 3.5f}};
} // namespace lab

__device__ double level = 0.25;
__managed__ short generation = -3;

__device__ __forceinline__ float fetch(const float *from, int index)
{
    return from[index]; // @fetch
}

template <int ROWS, int COLUMNS, class T>
__global__ void transpose(int skipped, const T *__restrict__ source, float2 shift, Problem problem)
{
    __shared__ T tile[ROWS][COLUMNS + PAD];
    __shared__ float ends[2];
    extern __shared__ __align__(16) half halves[];

    int row = threadIdx.x / COLUMNS;
    int column = threadIdx.x % COLUMNS;
    halves[threadIdx.x] = __float2half(source[threadIdx.x]); // @before
    source += skipped;
    tile[row][column] = source[threadIdx.x] + shift.y; // @fill
    if (threadIdx.x == 0) {
        ends[0] = source[1];
        ends[1] = source[2];
    }
    __syncthreads();

    float level = tile[threadIdx.x % ROWS][threadIdx.x / ROWS] * lab::weights[row % 2][column % 2]; // @gather
    float extra = fetch(problem.in, 100 + threadIdx.x) + ends[0] + ends[1];                         // @inlined
    problem.out[threadIdx.x] = level * problem.alpha + extra + __half2float(halves[31 - threadIdx.x]); // @store
    if (threadIdx.x == 5)
        atomicAdd(&lab::visits, problem.rows + generation + (int)::level); // @count
}

__device__ __forceinline__ void store_if_odd(float *to, float value)
{
    if (threadIdx.x % 2)
        *to = value;
}

__device__ __forceinline__ void store_and_mirror(float *to, float value)
{
    to[32 + threadIdx.x] = value;
    __syncthreads();
    to[64 + threadIdx.x] = to[63 - threadIdx.x];
}

extern "C" __global__ void sum_rows(const float *in, float *out, int count, half scale, bool negates)
{
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < count; i++)
        sum += in[threadIdx.x * count + i]; // @loop
    store_if_odd(out + threadIdx.x, negates ? -sum : sum * (float)scale); // @guarded

    float4 four = reinterpret_cast<const float4 *>(in)[threadIdx.x]; // @vector
    store_and_mirror(out, four.x + four.y + four.z + four.w); // @barrier
    if (threadIdx.x == 0)
        printf("said once %g\n", in[7]); // @prints
}

__device__ __forceinline__ void bump(int &number)
{
    number += threadIdx.x;
}

__device__ __forceinline__ int peek(const int &number)
{
    return number * threadIdx.x;
}

// Only `read`, `copied` and `out` keep their values.
__global__ void changes(int by_reference, int read, int copied, int by_address, int in_loop, Problem member, int *out)
{
    out[threadIdx.x] = by_reference + member.rows; // @unchanged
    bump(by_reference);
    int *alias = &by_address;
    *alias = min(copied, peek(read));
    member.strides[1] = 9;
#pragma unroll 1
    for (int i = 0; i < copied; i++) {
        out[32 * i + threadIdx.x] += by_reference + by_address + in_loop + member.strides[1]; // @changed
        in_loop *= 2;
    }
}

template <class Function> __global__ void for_each(int count, Function function)
{
    if (threadIdx.x < count)
        function(threadIdx.x);
}

struct Offset {
    float *values;
    float amount;

    __device__ void operator()(int i) const
    {
        values[i] += amount; // @functor
    }
};

int main()
{
    enum { COUNT = 256 };
    float *in, *out;
    cudaMallocManaged(&in, COUNT * sizeof(float));
    cudaMallocManaged(&out, COUNT * sizeof(float));
    for (int i = 0; i < COUNT; i++) {
        in[i] = i + 0.5f;
        out[i] = -1;
    }

    Problem problem = {7, 1.5f, in, out, {4, 5, 6}};
    int skipped = 16;
    float2 shift = {1, 0.25f};
    transpose<4, 8><<<1, 32, 32 * sizeof(half)>>>(skipped, in, shift, problem);
    cudaDeviceSynchronize();

    int visits;
    cudaMemcpyFromSymbol(&visits, lab::visits, sizeof visits);
    printf("skipped: %d\nshift.y: %g\nproblem.rows: %d\nproblem.strides[2]: %d\n", skipped, shift.y, problem.rows,
           problem.strides[2]);
    printf("source@entry[29]: %g\ntile[1][5]: %g\nhalves[13]: %g\n", in[29], in[29] + shift.y, in[13]);
    printf("problem.in[113]: %g\nproblem.out[13]: %.7g\nlab::visits: %d\ngeneration: %d\n", in[113], out[13], visits,
           generation);

    sum_rows<<<1, 32>>>(in, out, 3, __float2half(1.5f), false);
    cudaDeviceSynchronize();
    printf("in[9]: %g\nin[10]: %g\nout[3]: %g\n", in[9], in[10], out[3]);
    printf("in[12]@4: {%g, %g, %g, %g}\n", in[12], in[13], in[14], in[15]);

    changes<<<1, 32>>>(1, 2, 3, 4, 5, problem, reinterpret_cast<int *>(out + 128));

    const int stride = 2;
    float gain = 2.5f;
    int first = 3;
    for_each<<<1, 32>>>(8, [=] __device__(int i) {
        out[i] = in[i * stride + first] * gain; // @lambda
    });
    for_each<<<1, 32>>>(8, Offset{out, 0.75f});
    cudaDeviceSynchronize();
    printf("gain: %g\nfirst: %d\namount: %g\n", gain, first, out[0] - in[first] * gain);
}
