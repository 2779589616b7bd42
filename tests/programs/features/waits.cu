// Waits that seem busy as they poll, for a later block, another grid and the host. It checks itself.
#include <cassert>
#include <cstdio>
#include <cuda/atomic>

enum Style { BACK_OFF, BARRIERS, COUNTING, STORING, MANY_FLAGS, STYLE_COUNT };

__global__ void await(volatile int *flags, Style style, int signalling_block)
{
    if (blockIdx.x == signalling_block)
        flags[0] = 1;
    if (style == BACK_OFF) // It reads the clock.
        cuda::atomic_ref<int>(*(int *)flags).wait(0);
    while (style == BARRIERS && !__syncthreads_and(flags[0]))
        continue;
    while (style == COUNTING && !flags[0])
        atomicAdd((int *)flags + 4, 1);
    while (style == STORING && !flags[0])
        flags[4] = 5;
    while (style == MANY_FLAGS && !(flags[0] + flags[1] + flags[2] + flags[3]))
        continue;
}

__global__ void give_up(volatile int *flags)
{
    for (long long start = clock64(); !flags[1] && clock64() - start < 100000000;)
        continue;
}

// Two grids take turns, while all but one block of each wait for the end.
__global__ void alternate(volatile int *flags, int side)
{
    for (int turn = side; blockIdx.x == 0 && turn < 20; turn += 2) {
        while (flags[0] != turn)
            continue;
        flags[0] = turn + 1;
    }
    while (flags[0] != 20)
        continue;
}

int main()
{
    volatile int *flags;
    cudaMallocHost(&flags, 5 * sizeof *flags);
    for (int style = 0; style < STYLE_COUNT; style++) {
        flags[0] = flags[1] = flags[2] = flags[3] = 0;
        await<<<3, 40>>>(flags, Style(style), 2);
        assert(cudaDeviceSynchronize() == cudaSuccess);
        flags[0] = 0;
        await<<<2, 40>>>(flags, Style(style), -1);
        flags[0] = 1;
        assert(cudaDeviceSynchronize() == cudaSuccess);
    }
    flags[0] = 0;
    for (int side = 0; side < 2; side++) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        alternate<<<24, 1, 0, stream>>>(flags, side);
    }
    assert(cudaDeviceSynchronize() == cudaSuccess);
    give_up<<<2, 1>>>(flags);
    assert(cudaDeviceSynchronize() == cudaSuccess);
    puts("passed");
}
