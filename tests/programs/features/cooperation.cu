// Threads that wait for each other: grid sync, clusters, mbarriers, asynchronous copies, named barriers and tiles.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>
#include <cuda/barrier>

namespace cg = cooperative_groups;
constexpr int BLOCKS = 8, THREADS = 128, COUNT = BLOCKS * THREADS;

__global__ void rotate_grid(int *data)
{
    cg::grid_group grid = cg::this_grid();
    for (int round = 0; round < 3; round++) {
        int other = data[(grid.thread_rank() + 300) % COUNT];
        grid.sync();
        data[grid.thread_rank()] += other;
        grid.sync();
    }
}

__global__ void __cluster_dims__(4, 1, 1) read_neighbour(int *data)
{
    __shared__ int tile[THREADS];
    cg::cluster_group cluster = cg::this_cluster();
    int *own = &data[blockIdx.x * THREADS + threadIdx.x];
    tile[threadIdx.x] = *own;
    cluster.sync();
    *own += cluster.map_shared_rank(tile, (cluster.block_rank() + 1) % 4)[THREADS - 1 - threadIdx.x];
    cluster.sync();
}

__global__ void copy_with_barrier(int *data)
{
    __shared__ alignas(16) int tile[THREADS], again[THREADS];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    cg::thread_block block = cg::this_thread_block();
    int *own = data + blockIdx.x * THREADS;
    if (threadIdx.x == 0)
        init(&barrier, THREADS);
    block.sync();
    cuda::memcpy_async(block, tile, own, cuda::aligned_size_t<16>(sizeof tile), barrier);
    barrier.arrive_and_wait();
    cg::memcpy_async(block, again, own, sizeof again);
    cg::wait(block);
    own[threadIdx.x] = tile[threadIdx.x ^ 77] - again[threadIdx.x ^ 3];
}

__global__ void producer_and_consumer(int *data)
{
    __shared__ int box[64];
    int *own = &data[blockIdx.x * THREADS + threadIdx.x];
    if (threadIdx.x >= 64) {
        box[threadIdx.x - 64] = *own * 3;
        asm volatile("bar.arrive 1, 128;" ::: "memory");
    } else {
        asm volatile("bar.sync 1, 128;" ::: "memory");
        *own += box[63 - threadIdx.x];
    }
}

// The two halves of each warp reach their shuffles through different calls.
__global__ void tiles(int *data)
{
    int *own = &data[blockIdx.x * THREADS + threadIdx.x], value = *own % 1000;
    auto eight = cg::tiled_partition<8>(cg::this_thread_block());
    if (threadIdx.x & 1)
        value += __shfl_xor_sync(~0u, value, 1);
    else
        value -= __shfl_xor_sync(~0u, value * 2, 1);
    value += cg::inclusive_scan(eight, value) + cg::reduce(eight, value, cg::greater<int>());
    value += cg::reduce(cg::tiled_partition<64>(cg::this_thread_block()), value, cg::plus<int>());
    *own = value + __syncthreads_count(value & 1);
}

// A block waits for a later one.
__global__ void wait_for_last(volatile int *data)
{
    if (blockIdx.x == BLOCKS - 1)
        data[0] = -7;
    while (data[0] != -7) {
    }
}

static void report(const char *name, const int *data)
{
    cudaError_t status = cudaDeviceSynchronize();
    unsigned sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum = sum * 31 + data[i];
    printf("%s: %s %08x\n", name, cudaGetErrorName(status), sum);
}

#define RUN(kernel) (kernel<<<BLOCKS, THREADS>>>(data), report(#kernel, data))

int main()
{
    int *data;
    cudaMallocManaged(&data, COUNT * sizeof *data);
    for (int i = 0; i < COUNT; i++)
        data[i] = i * i % 997;
    void *arguments[] = {&data};
    cudaLaunchCooperativeKernel((void *)rotate_grid, BLOCKS, THREADS, arguments);
    report("rotate_grid", data);
    RUN(read_neighbour);
    RUN(copy_with_barrier);
    RUN(producer_and_consumer);
    RUN(tiles);
    RUN(wait_for_last);
}
