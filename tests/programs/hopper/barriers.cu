// Kernels that wait for each other in the ways that `info barriers` and `info async` show. The argument picks one.
// It needs -arch=sm_90a. Those whose names end in "_stuck" never end, so do not run them on a GPU.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>
#include <cuda/barrier>
#include <cuda/ptx>
#include <cuda_pipeline.h>
#include <utility>

namespace ptx = cuda::ptx;

// The consumer's phase moves on for a tile that the producer skips.
__global__ void relay_stuck(int *out, unsigned skipped) {
    __shared__ uint64_t full, drained;
    __shared__ int box[32];
    int lane = threadIdx.x % 32, phase = 0, sum = 0;
    if (threadIdx.x == 0) {
        ptx::mbarrier_init(&full, 32);
        ptx::mbarrier_init(&drained, 32);
    }
    __syncthreads();

    for (int tile = 0; tile < 6; tile++) {
        bool is_producer = threadIdx.x < 32;
        if (skipped >> tile & 1) {
            phase ^= !is_producer;
            continue;
        }

        if (is_producer) {
            box[lane] = tile;
            (void)ptx::mbarrier_arrive(&full);
            while (!ptx::mbarrier_try_wait_parity(&drained, phase)) {} // @wait_drained
        } else {
            while (!ptx::mbarrier_try_wait_parity(&full, phase)) {} // @wait_full
            sum += box[lane];
            (void)ptx::mbarrier_arrive(&drained);
        }
        phase ^= 1;
    }
    out[threadIdx.x] = sum;
}

// The barriers are reached through pointers into dynamic shared memory, and the copy is larger than was announced.
__global__ void surplus_stuck(int *data) {
    extern __shared__ __align__(16) int pool[];
    uint64_t *ready = reinterpret_cast<uint64_t *>(pool + 64);
    if (threadIdx.x == 0) {
        ptx::mbarrier_init(&ready[0], 1);
        ptx::mbarrier_init(&ready[1], 1);
        (void)ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &ready[1], 192);
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, pool, data, 256, &ready[1]);
    }
    __syncthreads();

    while (!ptx::mbarrier_try_wait_parity(&ready[1], 0)) {}
    data[threadIdx.x] = pool[threadIdx.x];
}

__global__ void with_library_barrier(int *data) {
    __shared__ cuda::barrier<cuda::thread_scope_block> loaded;
    __shared__ __align__(16) int tile[64];
    if (threadIdx.x == 0)
        init(&loaded, blockDim.x);
    __syncthreads();

    if (threadIdx.x == 0)
        cuda::memcpy_async(tile, data, cuda::aligned_size_t<16>(sizeof tile), loaded); // @library_copy
    loaded.arrive_and_wait(); // @library_wait
    data[threadIdx.x] = tile[63 - threadIdx.x]; // @library_use
}

__global__ void in_groups(int *data) {
    __shared__ int stages[2][64];
    for (int stage = 0; stage < 2; stage++) {
        __pipeline_memcpy_async(&stages[stage][threadIdx.x], &data[stage * 64 + threadIdx.x], sizeof(int)); // @small
        __pipeline_commit();
    }
    __syncthreads();

    __pipeline_wait_prior(1); // @wait_first
    int first = stages[0][threadIdx.x]; // @use_first
    __pipeline_wait_prior(0);
    data[threadIdx.x] = first + stages[1][threadIdx.x];
}

// Block 0 sends one tile to both blocks.
__global__ void __cluster_dims__(2) to_both(int *data) {
    __shared__ uint64_t arrived;
    __shared__ __align__(16) int tile[64];
    auto cluster = cooperative_groups::this_cluster();
    if (threadIdx.x == 0) {
        ptx::mbarrier_init(&arrived, 1);
        (void)ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &arrived, sizeof tile);
    }
    cluster.sync();

    if (blockIdx.x == 0 && threadIdx.x == 0)
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, data, sizeof tile, &arrived, 3); // @multicast
    cluster.sync();

    while (!ptx::mbarrier_try_wait_parity(&arrived, 0)) {} // @wait_both
    data[64 + blockIdx.x * 64 + threadIdx.x] = tile[threadIdx.x];
    cluster.sync();
}

// Only one lane waits, and the others of its warp get to the matrix instruction first.
__global__ void one_lane_waits(int *data) {
    __shared__ uint64_t written;
    __shared__ __align__(16) int rows[8][4];
    if (threadIdx.x == 0)
        ptx::mbarrier_init(&written, 32);
    __syncthreads();

    if (threadIdx.x >= 32) {
        rows[threadIdx.x % 32 / 4][threadIdx.x % 4] = threadIdx.x;
        (void)ptx::mbarrier_arrive(&written);
        return;
    }

    if (threadIdx.x == 0)
        while (!ptx::mbarrier_try_wait_parity(&written, 0)) {}
    int value;
    unsigned row = __cvta_generic_to_shared(rows[threadIdx.x % 8]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(value) : "r"(row) : "memory");
    if (threadIdx.x == 5)
        printf("lane 5 has %d\n", value);
}

// Thread 0 initialises the barrier again as soon as it has passed, as a test of libcu++ does. That relies on the
// waiting warps to wake at once.
__global__ void renewed_at_once(int *data) {
    __shared__ uint64_t met;
    for (int round = 0; round < 2; round++) {
        if (threadIdx.x == 0)
            ptx::mbarrier_init(&met, blockDim.x);
        __syncthreads();

        uint64_t token = ptx::mbarrier_arrive(&met);
        while (!ptx::mbarrier_try_wait(&met, token)) {}
    }
}

__device__ __noinline__ int read_twice(volatile int *data) {
    int sum = 0;
#pragma unroll 1
    for (int i = 0; i < 64; i++)
        sum += data[0] + data[0];
    return sum;
}

#define FOUR_TIMES(statement) statement statement statement statement

// It looks at one word again and again, with the same values in its registers, but it waits for nothing.
__global__ void never_waits(int *data) { FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(read_twice(data);))) }

// As in CuTe, a long list of template arguments gives the kernel a mangled name of over a thousand characters.
template <int... Numbers> __global__ void with_long_name(int *data) { *data = sizeof...(Numbers); }

template <int... Numbers> void launch_with(std::integer_sequence<int, Numbers...>, int *data) {
    with_long_name<Numbers...><<<1, 1>>>(data);
}

int main(int, char **arguments) {
    int *data;
    cudaMalloc(&data, 1024); // @allocate
    cudaMemset(data, 0, 1024);

    if (!strcmp(arguments[1], "relay_stuck"))
        relay_stuck<<<1, 64>>>(data, 4);
    if (!strcmp(arguments[1], "surplus_stuck"))
        surplus_stuck<<<1, 64, 272>>>(data);
    if (!strcmp(arguments[1], "with_library_barrier"))
        with_library_barrier<<<1, 64>>>(data);
    if (!strcmp(arguments[1], "in_groups"))
        in_groups<<<1, 64>>>(data);
    if (!strcmp(arguments[1], "to_both"))
        to_both<<<2, 64>>>(data);
    if (!strcmp(arguments[1], "one_lane_waits"))
        one_lane_waits<<<1, 64>>>(data);
    if (!strcmp(arguments[1], "renewed_at_once"))
        renewed_at_once<<<1, 256>>>(data);
    if (!strcmp(arguments[1], "never_waits"))
        never_waits<<<1, 1>>>(data);
    if (!strcmp(arguments[1], "with_long_name"))
        launch_with(std::make_integer_sequence<int, 300>(), data);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
