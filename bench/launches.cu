// Many tiny launches, which is where anything between a program and the driver costs most.
#include <chrono>
#include <cstdio>

__global__ void count(int *total)
{
    *total += 1;
}

int main()
{
    int *total;
    cudaMalloc(&total, sizeof(int));
    count<<<1, 1>>>(total);
    cudaDeviceSynchronize();
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < 100000; i++)
        count<<<1, 1>>>(total);
    cudaDeviceSynchronize();
    std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    fprintf(stderr, "launch %.2f ms\n", took.count());
}
