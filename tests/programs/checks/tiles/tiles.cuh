// A small library that warpstep has never heard of. Its user is uses_tiles.cu.
#pragma once

namespace tiles {

constexpr int SIZE = 32;

int *allocate(int count);

__device__ inline void store(int *cell, int value)
{
    *cell = value;                                                      // @store
}

__device__ inline int load(const int *cell)
{
    return *cell;                                                       // @load
}

// Each lane's cell is written on one of several paths.
__device__ inline void fill(int *tile, int value)
{
    if (threadIdx.x % 3 == 0)
        store(tile + threadIdx.x, value);
    else if (threadIdx.x % 3 == 1)
        store(tile + threadIdx.x, value + 1);
    else
        store(tile + threadIdx.x, value + 2);
}

static __global__ void fill_kernel(int *tile)
{
    fill(tile, 0);                                                      // @fill_kernel
}

inline void fill_on_device(int *tile)
{
    fill_kernel<<<1, SIZE>>>(tile);
}

// Unless it `waits`, each of its two rounds has a race.
static __global__ void rotate_kernel(int *tile, bool waits)
{
    __shared__ int staged[2 * SIZE];
    int next = (threadIdx.x + 1) % SIZE;

    fill(staged, 0);                                                    // @first_round
    if (waits)
        __syncthreads();
    int value = load(staged + next);

    fill(staged + SIZE, value);                                         // @second_round
    if (waits)
        __syncthreads();
    tile[threadIdx.x] = load(staged + SIZE + next);
}

inline void rotate_on_device(int *tile, bool waits)
{
    rotate_kernel<<<1, SIZE>>>(tile, waits);
}

} // namespace tiles
