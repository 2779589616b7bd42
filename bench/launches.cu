// Many tiny launches, which is where anything between a program and the driver costs most.
// An argument says how many.
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void count(int *total)
{
    *total += 1;
}

int main(int argc, char **argv)
{
    int launches = argc > 1 ? atoi(argv[1]) : 100000;
    int *total;
    cudaMalloc(&total, sizeof(int));
    cudaMemset(total, 0, sizeof(int));
    count<<<1, 1>>>(total);
    cudaDeviceSynchronize();
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++)
        count<<<1, 1>>>(total);
    cudaDeviceSynchronize();
    std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    fprintf(stderr, "launch %.2f ms\n", took.count());
}
