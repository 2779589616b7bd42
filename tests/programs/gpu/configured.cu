// A launch through cudaLaunchKernelEx.
#include <cstdio>

__global__ void triple(int *out, int offset)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 3 * i + offset;  // @store
}

int main()
{
    int *out, last = 0;
    cudaMalloc(&out, 512 * sizeof(int));
    cudaLaunchConfig_t config = {dim3(8), dim3(64)};
    cudaLaunchKernelEx(&config, triple, out, 7);
    cudaMemcpy(&last, out + 511, sizeof last, cudaMemcpyDeviceToHost);
    printf("last %d\n", last);
}
