// Smooths readings with their neighbours, through a tile in shared memory. It has two bugs.
#include <cstdio>

constexpr int THREADS = 64, COUNT = 250;

__global__ void smooth(float *out, const float *in)
{
    __shared__ float tile[THREADS];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    tile[t] = i < COUNT ? in[i] : -1;
    out[i] = (tile[t] + tile[(t + 1) % THREADS]) / 2;
}

int main()
{
    float *in, *out;
    cudaMallocManaged(&in, COUNT * sizeof(float));
    cudaMallocManaged(&out, COUNT * sizeof(float));
    for (int i = 0; i < COUNT; i++)
        in[i] = i;
    smooth<<<(COUNT + THREADS - 1) / THREADS, THREADS>>>(out, in);
    cudaDeviceSynchronize();
    printf("out[31] = %g\n", out[31]);
}
