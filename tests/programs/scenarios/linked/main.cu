// Uses a function and a variable of another file.
#include <cstdio>

extern __device__ int factor;
__device__ int scaled(int value);

__global__ void fill(int *out) { out[threadIdx.x] = scaled(threadIdx.x); }

int main()
{
    int *out, five = 5;
    cudaMallocManaged(&out, 4 * sizeof *out);
    cudaMemcpyToSymbol(factor, &five, sizeof five);
    fill<<<1, 4>>>(out);
    cudaDeviceSynchronize();
    printf("%d %d %d %d\n", out[0], out[1], out[2], out[3]);
}
