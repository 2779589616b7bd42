// Correct code that a checker could mistake for a bug.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;

struct Padded {
    char tag;
    double weight;
    unsigned low : 3, high : 5;
    short spare;
};

__device__ unsigned tickets;
__device__ int flag, lock_word;
__device__ double total;

__global__ void early_return(int *data, int count)
{
    __shared__ int tile[64];
    int t = threadIdx.x;
    tile[t] = t;
    if (t >= count) {
        data[t] = -1;
        return;
    }
    __syncthreads();
    data[t] = tile[count - 1 - t];
}

__global__ void ragged_loop(int *data, int count)
{
    __shared__ int tile[64];
    for (int i = threadIdx.x; i < count; i += 64) {
        tile[threadIdx.x] = i;
        __syncthreads();
        data[i] = tile[0];
        __syncthreads();
    }
}

__device__ __noinline__ Padded heavier(Padded item)
{
    item.weight += item.low;
    return item;
}

__global__ void padding(Padded *items, int *data)
{
    __shared__ Padded staged[64];
    Padded own;
    own.tag = 'x', own.weight = threadIdx.x, own.low = 1, own.high = 2;
    staged[threadIdx.x] = heavier(own);
    __syncthreads();
    items[threadIdx.x] = staged[63 - threadIdx.x];
    data[threadIdx.x] = items[threadIdx.x].tag + items[threadIdx.x].high;
}

__global__ void one_value(int *data)
{
    __shared__ int width;
    width = blockDim.x;
    data[0] = 1;
    data[1 + blockIdx.x * width + threadIdx.x] = width;
}

__global__ void bytes_of_a_word(char *data) { data[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }

__global__ void last_block(int *data)
{
    __shared__ bool last;
    data[1 + blockIdx.x * blockDim.x + threadIdx.x] = 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        last = atomicInc(&tickets, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    __threadfence();
    for (int i = threadIdx.x; last && i < gridDim.x * blockDim.x; i += blockDim.x)
        atomicAdd(data, data[1 + i]);
    if (last && threadIdx.x == 0)
        tickets = 0;
}

__global__ void locked(int *data)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> lock(lock_word);
    while (lock.exchange(1, cuda::memory_order_acquire)) {
    }
    data[0]++;
    lock.store(0, cuda::memory_order_release);
}

__global__ void handed_over(int *data)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> turn(flag);
    while (threadIdx.x == 0 && turn.load(cuda::memory_order_acquire) != blockIdx.x) {
    }
    __syncthreads();
    data[(threadIdx.x + blockIdx.x) % blockDim.x]++;
    __syncthreads();
    if (threadIdx.x == 0)
        turn.store(blockIdx.x + 1, cuda::memory_order_release);
}

__global__ void swap_loop()
{
    unsigned long long *bits = (unsigned long long *)&total, old = *bits, assumed;
    do {
        assumed = old;
        old = atomicCAS(bits, assumed, __double_as_longlong(__longlong_as_double(assumed) + 1));
    } while (old != assumed);
}

__global__ void whole_grid(int *data)
{
    cg::grid_group grid = cg::this_grid();
    int rank = grid.thread_rank(), size = grid.size();
    for (int round = 0; round < 2; round++) {
        data[rank] = rank + round;
        grid.sync();
        int other = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), data[size - 1 - rank], cg::plus<int>());
        grid.sync();
        data[size + rank] = other;
    }
}

__global__ void named_barriers(int *data)
{
    __shared__ int cells[32];
    __shared__ cuda::barrier<cuda::thread_scope_block> again;
    int t = threadIdx.x;
    if (t == 0)
        init(&again, 64);
    __syncthreads();
    if (t < 32) {
        cells[t] = t;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (t < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        data[t] = cells[63 - t];
    }
    if (t < 64)
        again.arrive_and_wait();
    if (t < 32)
        cells[t] = data[t + 32];
}

// A tile of several warps synchronises by one lane's atomic and a shuffle.
__global__ void wide_tiles(int *data)
{
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    for (int round = 0; round < 3; round++) {
        data[threadIdx.x] = cg::reduce(tile, int(threadIdx.x), cg::plus<int>());
        tile.sync();
        int other = data[threadIdx.x ^ 32];
        tile.sync();
        data[128 + threadIdx.x] = other;
    }
}

// The last thread to leave a pipeline invalidates its mbarriers, and learns of its warp's other lanes by a match.
__global__ void block_pipeline(int *data)
{
    __shared__ int tile[64];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 1> state;
    cg::thread_block block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);

    for (int round = 0; round < 3; round++) {
        pipeline.producer_acquire();
        cuda::memcpy_async(block, tile, data, sizeof tile, pipeline);
        pipeline.producer_commit();
        pipeline.consumer_wait();
        data[64 + threadIdx.x] = tile[63 - threadIdx.x];
        pipeline.consumer_release();
    }
}

// The lane that takes the last ticket of an atomic has acquired what the other lanes of that same atomic released.
__global__ void last_lane(int *data)
{
    cuda::atomic_ref<int, cuda::thread_scope_block> count(data[32]);
    data[threadIdx.x] = threadIdx.x;
    if (count.fetch_add(1, cuda::memory_order_acq_rel) == 31)
        data[33] = data[threadIdx.x ^ 1];
}

__global__ void partial_warp(int *data, int count)
{
    int t = threadIdx.x, sum = t, scratch[4], *end = scratch + 4;
    for (int i = 1; i <= 4; i++)
        end[-i] = i;
    for (int step = 16; step; step /= 2) {
        int other = __shfl_down_sync(__activemask(), sum, step);
        if (t + step < count)
            sum += other;
    }
    data[t] = sum + scratch[t % 4];
}

__global__ void column(int *data, int which) { data[threadIdx.x * 2 + which] += 1; }

int main()
{
    int *data, *pinned;
    Padded *items;
    cudaStream_t streams[2];
    cudaMalloc(&data, 1 << 16), cudaMalloc(&items, 64 * sizeof *items), cudaMallocHost(&pinned, 512);
    early_return<<<1, 64>>>(data, 40);
    ragged_loop<<<1, 64>>>(data, 150);
    padding<<<1, 64>>>(items, data);
    one_value<<<3, 96>>>(data);
    bytes_of_a_word<<<5, 33>>>((char *)data);
    last_block<<<100, 64>>>(data);
    locked<<<3, 40>>>(data);
    handed_over<<<40, 64>>>(data);
    swap_loop<<<2, 33>>>();
    void *arguments[] = {&data};
    cudaLaunchCooperativeKernel((void *)whole_grid, 40, 64, arguments);
    named_barriers<<<1, 96>>>(data);
    wide_tiles<<<1, 128>>>(data);
    block_pipeline<<<1, 64>>>(data);
    cudaMemset(data, 0, 256);
    last_lane<<<1, 32>>>(data);
    partial_warp<<<1, 20>>>(data, 20);
    for (int which = 0; which < 2; which++) {
        cudaStreamCreate(&streams[which]);
        column<<<1, 64, 0, streams[which]>>>(data, which);
    }
    cudaStreamSynchronize(streams[0]);
    cudaMemcpyAsync(pinned, data, 512, cudaMemcpyDeviceToHost, streams[1]);
    column<<<1, 64>>>(data, 0);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
