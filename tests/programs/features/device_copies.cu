// A kernel's copy takes its turn among its launches, and it can describe an error. It checks itself.
// nvcc: -rdc=true
#include <cassert>
#include <cstdio>
#include <cstring>

__global__ void scale(int *value, int factor) { *value *= factor; }

__global__ void parent(int *values, char *message)
{
    scale<<<1, 1>>>(&values[0], 3);
    cudaMemcpyAsync(&values[1], &values[0], sizeof(int), cudaMemcpyDeviceToDevice);
    scale<<<1, 1>>>(&values[1], 5);
    scale<<<1, 2000>>>(values, 0);
    for (const char *text = cudaGetErrorString(cudaGetLastError()); (*message++ = *text++);)
        continue;
}

int main()
{
    int *values;
    char *message;
    cudaMallocManaged(&values, 2 * sizeof *values);
    cudaMallocManaged(&message, 100);
    values[0] = 2, values[1] = 0;
    parent<<<1, 1>>>(values, message);
    assert(cudaDeviceSynchronize() == cudaSuccess && values[0] == 6 && values[1] == 30);
    assert(!strcmp(message, cudaGetErrorString(cudaErrorInvalidConfiguration)));
    puts("passed");
}
