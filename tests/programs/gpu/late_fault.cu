// A kernel that has ended by the time that its bad store is noticed. The argument says how the program waits for it.
#include <cstdio>
#include <string>

__global__ void store(int *to)
{
    *to = 1;
}

int main(int count, char **words)
{
    int *good, value;
    cudaEvent_t event;
    cudaMalloc(&good, sizeof *good);
    cudaEventCreate(&event);
    store<<<1, 1>>>(good);
    cudaDeviceSynchronize();

    store<<<1, 1>>>(nullptr); // @launch
    cudaEventRecord(event);

    std::string way = words[1];
    cudaError_t error;
    if (way == "device")
        error = cudaDeviceSynchronize();
    else if (way == "stream")
        error = cudaStreamSynchronize(0);
    else if (way == "event")
        error = cudaEventSynchronize(event);
    else
        error = cudaMemcpy(&value, good, sizeof value, cudaMemcpyDeviceToHost);
    printf("wait: %s\n", cudaGetErrorName(error));
}
