// Averages each block's readings with a tree reduction in shared memory. It has a bug.
#include <cstdio>

constexpr int BLOCKS = 3, THREADS = 48;

__global__ void average(float *averages, const float *readings)
{
    __shared__ float partial[THREADS];
    int t = threadIdx.x;
    partial[t] = readings[blockIdx.x * THREADS + t];
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (t < half)
            partial[t] += partial[t + half];
        __syncthreads();
    }
    if (t == 0)
        averages[blockIdx.x] = partial[0] / THREADS;
}

int main()
{
    float *readings, *averages;
    cudaMallocManaged(&readings, BLOCKS * THREADS * sizeof(float));
    cudaMallocManaged(&averages, BLOCKS * sizeof(float));
    for (int i = 0; i < BLOCKS * THREADS; i++)
        readings[i] = 3;
    average<<<BLOCKS, THREADS>>>(averages, readings);
    cudaDeviceSynchronize();
    printf("Every reading is 3, and the first average is %g\n", averages[0]);
}
