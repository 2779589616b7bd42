// Tensor maps in each place that can hold one: a parameter, constant memory and, made by a kernel, global memory.
// It checks itself. With the argument "overrun", a map claims more rows than its allocation has.
// nvcc: -lcuda
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <initializer_list>

constexpr int ROWS = 8, COLUMNS = 32, CELLS = ROWS * COLUMNS, ADDERS = 24, ODD_LENGTH = 7;

__constant__ CUtensorMap totals_map;
__device__ CUtensorMap made_map;

__device__ uint32_t shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__device__ void publish_to_copies() {
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
}

__device__ void wait_for_stores() {
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ void wait_for_first_phase(uint64_t *barrier) {
    for (int tries = 0; tries < 100000; tries++) {
        int done;
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.s32 %0, 1, 0, p; }"
                     : "=r"(done) : "r"(shared_address(barrier)) : "memory");
        if (done)
            return;
    }
    __trap();
}

// Each block of a cluster loads half of the tile for both. The tile starts one row above the tensor.
__global__ void __cluster_dims__(2) share(const __grid_constant__ CUtensorMap map, int *seen) {
    __shared__ alignas(128) int tile[ROWS][COLUMNS];
    __shared__ uint64_t full;

    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                     ::"r"(shared_address(&full)), "n"(sizeof tile) : "memory");
    }
    publish_to_copies();
    sync_cluster(); // @ready

    int row = blockIdx.x % 2 * ROWS / 2;
    if (threadIdx.x == 0) {
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes" // @load
                     ".multicast::cluster [%0], [%1, {0, %2}], [%3], %4;"
                     ::"r"(shared_address(tile[row])), "l"(&map), "r"(row - 1), "r"(shared_address(&full)),
                     "h"(uint16_t{3}) : "memory");
    }
    wait_for_first_phase(&full);

    seen[blockIdx.x * CELLS + threadIdx.x] = tile[threadIdx.x / COLUMNS][threadIdx.x % COLUMNS]; // @loaded
    sync_cluster();
}

// Each block adds its part three times: with a map, without one, and by atomics. None of these races with another.
__global__ void add_up(int *totals) {
    __shared__ alignas(128) int part[CELLS];
    part[threadIdx.x] = blockIdx.x + threadIdx.x;
    publish_to_copies();

    if (threadIdx.x == 0) {
        asm volatile("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {0, 0}], [%1];" // @add
                     ::"l"(&totals_map), "r"(shared_address(part)) : "memory");
        asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], %2;"
                     ::"l"(__cvta_generic_to_global(totals)), "r"(shared_address(part)), "n"(sizeof part) : "memory");
        wait_for_stores();
    }
    __syncthreads();
    atomicAdd(&totals[threadIdx.x], part[threadIdx.x]);
}

// One warp makes a map from zeros, for a tensor that ends in the middle of 16 bytes.
__global__ void make_map(int *line) {
    __shared__ alignas(128) int draft[sizeof(CUtensorMap) / sizeof(int)];
    draft[threadIdx.x] = 0;
    __syncwarp();

    if (threadIdx.x == 0) {
        asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
                     "tensormap.replace.tile.elemtype.shared::cta.b1024.b32 [%0], 3;"
                     "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 0, %2;"
                     "tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [%0], 0, 32;"
                     ::"r"(shared_address(draft)), "l"(line), "r"(ODD_LENGTH) : "memory");
    }
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
                 " [%0], [%1], 128;"
                 ::"l"(__cvta_generic_to_global(&made_map)), "r"(shared_address(draft)) : "memory");
}

__global__ void store_squares() {
    __shared__ alignas(128) int squares[32];
    squares[threadIdx.x] = threadIdx.x * threadIdx.x;
    publish_to_copies();

    if (threadIdx.x == 0) {
        asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;"
                     "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];"
                     ::"l"(&made_map), "r"(shared_address(squares)) : "memory");
        wait_for_stores();
    }
}

CUtensorMap map_of(int *cells, unsigned box_rows) {
    CUtensorMap map;
    uint64_t sizes[] = {COLUMNS, ROWS}, stride = COLUMNS * sizeof(int);
    uint32_t box[] = {COLUMNS, box_rows}, steps[] = {1, 1};
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, cells, sizes, &stride, box, steps,
                           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                           CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

template <typename Expected> int count_wrong(const int *on_device, int count, Expected expected) {
    int values[2 * CELLS] = {}, wrong = 0;
    cudaMemcpy(values, on_device, count * sizeof(int), cudaMemcpyDeviceToHost);
    for (int i = 0; i < count; i++)
        wrong += values[i] != expected(i);
    return wrong;
}

int main(int argc, char **argv) {
    int numbers[CELLS], *input, *seen, *totals, *line;
    for (int i = 0; i < CELLS; i++)
        numbers[i] = 1000 + i;

    size_t input_bytes = argc > 1 && !strcmp(argv[1], "overrun") ? sizeof numbers / 2 : sizeof numbers;
    cudaMalloc(&input, input_bytes);
    cudaMalloc(&seen, 2 * sizeof numbers);
    cudaMemcpy(input, numbers, input_bytes, cudaMemcpyHostToDevice);
    share<<<2, CELLS>>>(map_of(input, ROWS / 2), seen);
    int wrong = count_wrong(seen, 2 * CELLS, [](int i) {
        return i % CELLS < COLUMNS ? 0 : 1000 + i % CELLS - COLUMNS;
    });

    cudaMalloc(&totals, sizeof numbers);
    cudaMemset(totals, 0, sizeof numbers);
    CUtensorMap map = map_of(totals, ROWS);
    cudaMemcpyToSymbol(totals_map, &map, sizeof map);
    add_up<<<ADDERS, CELLS>>>(totals);
    wrong += count_wrong(totals, CELLS, [](int i) { return 3 * (ADDERS * (ADDERS - 1) / 2 + ADDERS * i); });

    cudaMalloc(&line, ODD_LENGTH * sizeof(int));
    make_map<<<1, 32>>>(line);
    store_squares<<<1, 32>>>();
    wrong += count_wrong(line, ODD_LENGTH, [](int i) { return i * i; });

    for (int *allocation : {input, seen, totals, line})
        cudaFree(allocation);
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
