// Programs that ask a great deal. Usage: load WHAT COUNT.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

__global__ void count_up(unsigned *total) { atomicAdd(total, 1); }     // @count

__global__ void spread(unsigned *total, int rounds)
{
    __shared__ unsigned sums[64];
    sums[threadIdx.x] = 0;
    for (int i = 0; i < rounds; i++)
        sums[threadIdx.x] += i % 3;
    __syncthreads();
    if (threadIdx.x == 0)
        total[1 + min(blockIdx.x, 1000u)] = sums[63];
}

static void launch_often(unsigned *total, long count)
{
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    for (long i = 0; i < count; i++) {
        count_up<<<1, 1, 0, stream>>>(total);
        if (i % 100 == 0) {
            void *scratch;
            cudaEvent_t event;
            cudaMalloc(&scratch, 1000), cudaEventCreate(&event), cudaEventRecord(event, stream);
            cudaEventSynchronize(event), cudaEventDestroy(event), cudaFree(scratch);
        }
    }
    cudaStreamDestroy(stream);
}

int main(int, char **arguments)
{
    std::string what = arguments[1];
    long count = atol(arguments[2]);
    unsigned *total, result[2];
    cudaMalloc(&total, 1002 * sizeof *total);
    cudaMemset(total, 0, 1002 * sizeof *total);
    if (what == "launches")
        launch_often(total, count);
    if (what == "threads") {
        for (int i = 0; i < 10; i++) // These are posted, and must come before what any later thread does.
            count_up<<<1, 1>>>(total);
        std::vector<std::thread> threads;
        for (int i = 0; i < 16; i++)
            threads.emplace_back(launch_often, total, count / 16);
        for (std::thread &thread : threads)
            thread.join();
    }
    if (what == "blocks")
        spread<<<count, 64>>>(total, 30);
    if (what == "grid")
        count_up<<<dim3(0x7fffffff, 65535, count), 1024>>>(total);
    void *memory;
    if (what == "allocation")
        cudaMalloc(&memory, size_t(1) << count);
    printf("%s", cudaGetErrorName(cudaGetLastError()));
    cudaMemcpy(result, total, sizeof result, cudaMemcpyDeviceToHost);
    printf(" %u %u\n", result[0], result[1]);
}
