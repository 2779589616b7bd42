// Kernels that wait for a whole grid: their own, or the one before them.
#include <cooperative_groups.h>

constexpr int GRID = BLOCKS * THREADS, STRIDE = THREADS + 1;

inline int rotated_in_grid(int i)
{
    return input((i + ROUNDS * STRIDE) % GRID);
}

KERNEL grid_sync(Input in, int *buffer, int *out)
{
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    int i = blockIdx.x * THREADS + threadIdx.x, own = in[i];

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        buffer[i] = own;
        grid.sync();
        own = buffer[(i + STRIDE) % GRID];
        grid.sync();
    }
    out[i] = own;
}

CASE(grid_sync)
{
    void *arguments[] = {&m.in, &m.scratch, &m.out};
    cudaLaunchCooperativeKernel((void *)grid_sync, BLOCKS, THREADS, arguments);
    return m.gives(GRID, rotated_in_grid);
}

KERNEL counting_barrier(Input in, int *buffer, int *arrivals, int *out)
{
    int i = blockIdx.x * THREADS + threadIdx.x, own = in[i];

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        int *half = buffer + round % 2 * GRID;
        half[i] = own;
        __syncthreads();
        if (threadIdx.x == 0) {
            PTX("red.release.gpu.add.s32 [%0], 1", "l"(arrivals));
            while (load_acquire(arrivals) < (round + 1) * BLOCKS)
                continue;
        }
        __syncthreads();
        own = half[(i + STRIDE) % GRID];
    }
    out[i] = own;
}

CASE(counting_barrier)
{
    counting_barrier<<<BLOCKS, THREADS>>>(m.in, m.scratch, m.flags, m.out);
    return m.gives(GRID, rotated_in_grid);
}

KERNEL prerequisite(Input in, int *buffer)
{
    cudaTriggerProgrammaticLaunchCompletion();
    buffer[threadIdx.x] = in[threadIdx.x];
}

KERNEL dependent_launch(Input in, int *buffer, int *out)
{
    int t = threadIdx.x;

    out[t] = in[t];
    cudaGridDependencySynchronize();
    out[THREADS + t] = buffer[t];
}

CASE(dependent_launch)
{
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t launch = {.gridDim = 1, .blockDim = THREADS, .attrs = &early, .numAttrs = 1};
    cudaStreamCreate(&launch.stream);

    prerequisite<<<1, THREADS, 0, launch.stream>>>(m.in, m.scratch);
    cudaLaunchKernelEx(&launch, dependent_launch, m.in, m.scratch, m.out);
    return m.gives(2 * THREADS, [](int i) { return input(i % THREADS); });
}
