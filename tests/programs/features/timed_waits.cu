// Kernels that read the clock while they wait. The argument picks one.
// Those whose names end in "_stuck" never end, so do not run them on a GPU.
#include <cstdio>
#include <cstring>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>
#include <unistd.h>

using namespace cuda::std::chrono;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

// The barrier counts on a thread that the block does not have.
__global__ void barrier_stuck(int *flag) {
    __shared__ Barrier met;
    if (threadIdx.x == 0)
        init(&met, blockDim.x + 1);
    __syncthreads();

    met.arrive_and_wait(); // @barrier_stuck
}

__global__ void flag_stuck(int *flag) {
    Flag(*flag).wait(0); // @flag_stuck
}

__global__ void semaphore_stuck(int *flag) {
    __shared__ cuda::binary_semaphore<cuda::thread_scope_block> turn;
    if (threadIdx.x == 0)
        new (&turn) cuda::binary_semaphore<cuda::thread_scope_block>(1);
    __syncthreads();

    turn.acquire(); // @semaphore_stuck
}

__device__ bool comes_within(volatile int *flag, nanoseconds limit) {
    auto start = system_clock::now();
    while (!*flag) {
        if (system_clock::now() - start > limit)
            return false;
        __nanosleep(1000000);
    }
    return true;
}

__global__ void gives_up(int *flag) { flag[1] = !comes_within(flag, seconds(30)); }

// After each timeout it is in the same loop as before.
__global__ void tries_again(int *flag) {
    int tries = 0;
#pragma unroll 1
    while (tries < 100 && !comes_within(flag, milliseconds(300)))
        tries++;
    flag[1] = tries == 100;
}

// The limit is close to the most that the clock's 32 bits can tell.
__global__ void uses_short_clock(int *flag) {
    unsigned start = clock();
    while (!*(volatile int *)flag && (unsigned)clock() - start < 4000000000U)
        __nanosleep(100000);
    flag[1] = 1;
}

// Only the last block has a limit, and it ends the others' wait.
__global__ void is_freed_late(int *flag) {
    if (blockIdx.x == gridDim.x - 1 && !comes_within(flag, seconds(30))) {
        printf("timed out\n");
        Flag(*flag).store(1);
    }
    Flag(*flag).wait(0);
    atomicExch(&flag[1], 1);
}

// The first wait would time out, so the deadlock is in the second.
__global__ void second_wait_stuck(int *flag) {
    if (!comes_within(flag, seconds(30)))
        printf("timed out\n");
    Flag(*flag).wait(0); // @second_wait_stuck
}

__global__ void waits_for_host(int *flag) {
    Flag(*flag).wait(0);
    flag[1] = 1;
}

void set_after_a_while(int *flag) {
    cudaStream_t beside;
    cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking);
    usleep(300000);
    cudaMemsetAsync(flag, 1, 1, beside);
}

#define LAUNCH_IF_NAMED(kernel, blocks, threads) \
    if (!strcmp(arguments[1], #kernel))          \
    kernel<<<blocks, threads>>>(flag)

int main(int, char **arguments) {
    int *flag;
    cudaMalloc(&flag, 2 * sizeof *flag);
    cudaMemset(flag, 0, 2 * sizeof *flag);

    LAUNCH_IF_NAMED(barrier_stuck, 3, 64);
    LAUNCH_IF_NAMED(flag_stuck, 3, 64);
    LAUNCH_IF_NAMED(semaphore_stuck, 1, 64);
    LAUNCH_IF_NAMED(second_wait_stuck, 1, 1);
    LAUNCH_IF_NAMED(gives_up, 1, 1);
    LAUNCH_IF_NAMED(tries_again, 1, 1);
    LAUNCH_IF_NAMED(uses_short_clock, 1, 1);
    LAUNCH_IF_NAMED(is_freed_late, 3, 1);
    LAUNCH_IF_NAMED(waits_for_host, 1, 1);
    if (!strcmp(arguments[1], "waits_for_host"))
        set_after_a_while(flag);

    int has_ended = 0;
    cudaError_t status = cudaMemcpy(&has_ended, flag + 1, sizeof has_ended, cudaMemcpyDeviceToHost);
    printf("%s %d\n", cudaGetErrorName(status), has_ended);
}
