// A kernel with an instruction that the virtual GPU refuses, beside one without.
//
// It runs that instruction only if the program has an argument, since the tests' stand-in for a GPU refuses it too.
#include <cstdio>

__device__ __noinline__ unsigned add_saturated(unsigned a, unsigned b)
{
    unsigned sum;
    asm("vadd.u32.u32.u32.sat %0, %1, %2;" : "=r"(sum) : "r"(a), "r"(b));  // @refused
    return sum;
}

__device__ __noinline__ unsigned global_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;  // @index
}

__global__ void fill(unsigned *values)
{
    unsigned i = global_index();
    values[i] = i;  // @fill
}

__global__ void add_seven(unsigned *values, bool saturates)
{
    unsigned i = global_index();
    unsigned sum = saturates ? add_saturated(values[i], 7) : values[i] + 7;
    values[i] = sum;  // @store
}

int main(int argc, char **)
{
    unsigned *values, last = 0;
    cudaMalloc(&values, 256 * sizeof *values);
    fill<<<4, 64>>>(values);
    add_seven<<<4, 64>>>(values, argc > 1);

    cudaError_t status = cudaMemcpy(&last, values + 255, sizeof last, cudaMemcpyDeviceToHost);
    printf("%s: last %u\n", cudaGetErrorName(status), last);
    cudaFree(values);
}
