// Kernels that lack one step of synchronisation. The first argument names a kernel, and a second one repairs it.
// Each finding is on the line that is marked with the kernel's name, and its other access on the one with "_other".
#include <cooperative_groups.h>
#include <cstring>
#include <cuda/barrier>
#include <cuda/ptx>

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr int THREADS = 64;

__device__ unsigned tickets;

__device__ void wait_for(uint64_t *barrier, int phase)
{
    while (!ptx::mbarrier_try_wait_parity(barrier, phase % 2)) {
    }
}

__global__ void vote(int *data, bool fixed)
{
    __shared__ int slots[THREADS];
    int t = threadIdx.x;
    slots[t] = t;                                                       // @vote_other
    unsigned odd = __ballot_sync(~0u, t & 1);                           // @vote_near
    if (fixed)
        __syncwarp();
    data[t] = odd + slots[t ^ 31];                                      // @vote
}

__global__ void two_teams(int *data, bool fixed)
{
    __shared__ int slots[THREADS];
    int t = threadIdx.x;
    slots[t] = t;                                                       // @two_teams_other
    __syncwarp(t & 16 ? 0xffff0000 : 0xffff);
    data[t] = slots[t ^ (fixed ? 8 : 16)];                              // @two_teams
}

__global__ void no_acquire(int *data, bool fixed)
{
    __shared__ bool is_last;
    data[THREADS + blockIdx.x * THREADS + threadIdx.x] = 1;             // @no_acquire_other
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        is_last = atomicAdd(&tickets, 1) == gridDim.x - 1;
    __syncthreads();

    if (fixed)
        __threadfence();
    for (int block = 0; is_last && block < gridDim.x; block++)
        data[threadIdx.x] += data[THREADS + block * THREADS + threadIdx.x]; // @no_acquire
}

__global__ void lone_arrival(int *data, bool fixed)
{
    __shared__ int slots[32];
    __shared__ uint64_t filled;
    int t = threadIdx.x;
    if (t == 0)
        ptx::mbarrier_init(&filled, 1);
    __syncthreads();

    if (t < 32) {
        slots[t] = t;                                                   // @lone_arrival_other
        if (fixed)
            __syncwarp();
        if (t == 0)
            ptx::mbarrier_arrive(&filled);
    } else {
        wait_for(&filled, 0);
        data[t] = slots[t - 32];                                        // @lone_arrival
    }
}

__global__ void early_arrival(int *data, bool fixed)
{
    __shared__ int slots[32];
    int t = threadIdx.x;
    if (t < 32) {
        if (!fixed)
            asm volatile("bar.arrive 1, 64;" ::: "memory");
        slots[t] = t;                                                   // @early_arrival_other
        if (fixed)
            asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        data[t] = slots[t - 32];                                        // @early_arrival
    }
}

__global__ void one_grid_sync(int *data, bool fixed)
{
    cg::grid_group grid = cg::this_grid();
    int i = grid.thread_rank(), count = grid.size(), value = i;
    for (int round = 0; round < 2; round++) {
        data[i] = value;                                                // @one_grid_sync_other
        grid.sync();
        value = data[count - 1 - i];                                    // @one_grid_sync
        if (fixed)
            grid.sync();
    }
}

__device__ void meet_in_grid(unsigned *arrivals)
{
    *arrivals += gridDim.x;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(&tickets, 1);
        while (atomicAdd(&tickets, 0) < *arrivals) {
        }
        __threadfence();
    }
    __syncthreads();
}

__global__ void own_grid_barrier(int *data, bool fixed)
{
    int i = blockIdx.x * THREADS + threadIdx.x, count = gridDim.x * THREADS, value = i;
    unsigned arrivals = 0;
    for (int round = 0; round < 2; round++) {
        data[i] = value;                                                // @own_grid_barrier_other
        meet_in_grid(&arrivals);
        value = data[count - 1 - i];                                    // @own_grid_barrier
        if (fixed)
            meet_in_grid(&arrivals);
    }
}

__global__ void unawaited_load(int *data, bool fixed)
{
    __shared__ alignas(16) int tile[THREADS];
    __shared__ uint64_t full;
    if (threadIdx.x == 0) {
        ptx::mbarrier_init(&full, 1);
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full, sizeof tile);
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, data, sizeof tile, &full); // @unawaited_load_other
    }
    __syncthreads();

    if (fixed)
        wait_for(&full, 0);
    data[THREADS + threadIdx.x] = tile[threadIdx.x];                    // @unawaited_load
    wait_for(&full, 0);
}

__device__ void store_tile(int *to, const int *tile)
{
    ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, to, tile, THREADS * sizeof(int)); // @store
    ptx::cp_async_bulk_commit_group();
}

__device__ void fill_tile(int *tile)
{
    tile[threadIdx.x] = threadIdx.x;
    ptx::fence_proxy_async();
    __syncthreads();
}

__global__ void reused_source(int *data, bool fixed)
{
    __shared__ alignas(16) int tile[THREADS];
    fill_tile(tile);
    if (threadIdx.x == 0) {
        store_tile(data, tile);
        if (fixed)
            ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>{});
    }
    __syncthreads();

    tile[threadIdx.x] = 0;                                              // @reused_source
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>{});
}

__global__ void unwritten_result(int *data, bool fixed)
{
    __shared__ alignas(16) int tile[THREADS];
    fill_tile(tile);
    if (threadIdx.x == 0) {
        store_tile(data, tile);
        if (fixed)
            ptx::cp_async_bulk_wait_group(ptx::n32_t<0>{});
        else
            ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>{});
    }
    __syncthreads();
    data[THREADS + threadIdx.x] = data[threadIdx.x];                    // @unwritten_result
}

__global__ void store_at_end(int *data, bool fixed)
{
    __shared__ alignas(16) int tile[THREADS];
    fill_tile(tile);
    if (threadIdx.x == 0)
        store_tile(data, tile);
    if (fixed)
        ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>{});
}

__global__ void late_proxy_fence(int *data, bool fixed)
{
    __shared__ alignas(16) int tile[THREADS];
    tile[threadIdx.x] = threadIdx.x;                                    // @late_proxy_fence_other
    if (fixed)
        ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    ptx::fence_proxy_async(ptx::space_shared);                          // @late_proxy_fence_near

    if (threadIdx.x == 0)
        store_tile(data, tile);
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>{});
}

__global__ void unseen_init(int *data, bool fixed)
{
    __shared__ uint64_t met;
    if (threadIdx.x == 0)
        ptx::mbarrier_init(&met, THREADS);                              // @unseen_init
    if (fixed)
        __syncthreads();

    ptx::mbarrier_arrive(&met);                                         // @unseen_init_other
    wait_for(&met, 0);
}

__global__ void overwritten_barrier(int *data, bool fixed)
{
    __shared__ uint64_t words[2];
    if (threadIdx.x == 0) {
        ptx::mbarrier_init(&words[1], 1);
        words[fixed ? 0 : 1] = 5;                                       // @overwritten_barrier
        ptx::mbarrier_arrive(&words[1]);                                // @overwritten_barrier_other
    }
}

__global__ void renewed_barrier(int *data, bool fixed)
{
    __shared__ uint64_t met;
    if (threadIdx.x == 0)
        ptx::mbarrier_init(&met, THREADS);
    __syncthreads();

    ptx::mbarrier_arrive(&met);                                         // @renewed_barrier_other
    if (fixed)
        __syncthreads();
    if (threadIdx.x == THREADS - 1)
        ptx::mbarrier_init(&met, 1);                                    // @renewed_barrier
}

__global__ void __cluster_dims__(2, 1, 1) early_exit(int *data, bool fixed)
{
    __shared__ int slots[THREADS];
    cg::cluster_group cluster = cg::this_cluster();
    slots[threadIdx.x] = threadIdx.x;
    cluster.sync();

    int *others = cluster.map_shared_rank(slots, cluster.block_rank() ^ 1);
    data[blockIdx.x * THREADS + threadIdx.x] = others[threadIdx.x];     // @early_exit
    if (fixed)
        cluster.sync();
}

__global__ void __cluster_dims__(2, 1, 1) late_start(int *data, bool fixed)
{
    __shared__ int slots[THREADS];
    cg::cluster_group cluster = cg::this_cluster();
    if (fixed)
        cluster.sync();

    cluster.map_shared_rank(slots, cluster.block_rank() ^ 1)[threadIdx.x] = 1; // @late_start
    cluster.sync();
    data[blockIdx.x * THREADS + threadIdx.x] = slots[threadIdx.x];
}

#define KERNEL(name, blocks) {#name, name, blocks}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*kernel)(int *, bool);
        int blocks;
    } kernels[] = {
        KERNEL(vote, 1), KERNEL(two_teams, 1), KERNEL(no_acquire, 12), KERNEL(lone_arrival, 1),
        KERNEL(early_arrival, 1), KERNEL(one_grid_sync, 4), KERNEL(unawaited_load, 1), KERNEL(reused_source, 1),
        KERNEL(unwritten_result, 1), KERNEL(store_at_end, 1), KERNEL(late_proxy_fence, 1), KERNEL(unseen_init, 1),
        KERNEL(overwritten_barrier, 1), KERNEL(renewed_barrier, 1), KERNEL(early_exit, 2), KERNEL(late_start, 2),
        KERNEL(own_grid_barrier, 4)};

    int *data;
    bool fixed = count > 2;
    void *parameters[] = {&data, &fixed};
    cudaMalloc(&data, 4096);
    cudaMemset(data, 0, 4096);

    for (const auto &entry : kernels) {
        if (strcmp(arguments[1], entry.name) != 0)
            continue;
        if (entry.kernel == one_grid_sync)
            cudaLaunchCooperativeKernel((void *)entry.kernel, entry.blocks, THREADS, parameters);
        else
            entry.kernel<<<entry.blocks, THREADS>>>(data, fixed);
    }
    return cudaDeviceSynchronize();
}
