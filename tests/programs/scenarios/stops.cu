// Kernels that stop by themselves, or never do. Usage: stops WHICH.
#include <cassert>
#include <cstdio>
#include <cstring>

__constant__ int limits[4];

__device__ int descend(int n) { return n < 0 ? 0 : descend(n + 1) + 1; }

__global__ void misbehave(char which, int *data)
{
    extern __shared__ int dynamic[];
    int t = threadIdx.x;
    if (which == 'a')
        assert(t != 37);                                // @assert
    if (which == 'n' && t == 3)
        *(int *)data[0] = 1;                            // @null
    if (which == 'm')
        data[t] = *(int *)((char *)data + 2);           // @misaligned
    if (which == 'c')
        data[t] = limits[t];                            // @constant
    if (which == 'd')
        dynamic[t] = t;                                 // @dynamic
    if (which == 'r')
        data[t] = descend(0);
    if (which == 'h') {
        char *bytes = (char *)malloc(8);
        bytes[t] = 1;                                   // @heap
    }
    if (which == 'b' && t < 32)
        asm volatile("bar.sync 1, 64;");                // @deadlock
    if (which == 'b')
        __syncthreads();
    if (which == 'u')
        asm volatile("multimem.st.relaxed.sys.global.u32 [%0], 1;" ::"l"(data)); // @unsupported
    if (which == 'k' && t == 0)
        __brkpt();
    for (unsigned laps = 0; which == 'f'; laps++)
        data[t] = laps;
    if (which == 'p') {
        printf(t % 32 ? "" : "warp %d before\n", t / 32);
        data[t] += t + 1;                               // @before_barrier
        __syncthreads();                                // @barrier
        data[t] += 1000;                                // @after_barrier
    }
}

__global__ void await(volatile int *flag)
{
    while (!*flag) {                                    // @await
    }
    flag[40] = *flag + 1;                               // @woken
}

__global__ void release(volatile int *flag)
{
    int value = 41;
    *flag = value;                                      // @release
}

int main(int count, char **arguments)
{
    int *data, result = 0;
    cudaMalloc(&data, 64 * sizeof *data);
    cudaMemset(data, 0, 64 * sizeof *data);
    if (strcmp(arguments[1], "api") == 0)
        cudaGraphicsMapResources(0, nullptr);           // @api
    if (strcmp(arguments[1], "idle") == 0)
        return puts("waiting"), fflush(stdout), getchar() == 'x' ? 7 : 0;
    if (strcmp(arguments[1], "two") == 0) {
        cudaStream_t streams[2];
        cudaStreamCreate(&streams[0]), cudaStreamCreate(&streams[1]);
        await<<<1, 1, 0, streams[0]>>>(data);
        release<<<1, 1, 0, streams[1]>>>(data);
    }
    misbehave<<<arguments[1][0] == 'f' ? 64 : 1, 64, 40>>>(arguments[1][0], data);  // @launch
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
    cudaMemcpy(&result, data + 40, sizeof result, cudaMemcpyDeviceToHost);
    printf("result %d\n", result);
}
