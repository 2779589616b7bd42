// Kernels that use bulk and tensor copies, which reach memory through the async proxy.
#include <cuda.h>

// One thread feeds a ring of two stages, which two warps read.
KERNEL bulk_ring(Input in, int *out)
{
    __shared__ alignas(128) int stages[2][THREADS];
    __shared__ uint64_t full[2], empty[2];
    int t = threadIdx.x;

    if (t < 2) {
        initialise(&full[t], 1);
        initialise(&empty[t], THREADS);
    }
    __syncthreads();

    if (t == THREADS) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            wait_for(&empty[round % 2], round / 2 - 1);
            arrive_expecting(&full[round % 2], sizeof stages[0]);
            bulk_load(stages[round % 2], in + round * THREADS, sizeof stages[0], &full[round % 2]);
        }
    } else if (t < THREADS) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            wait_for(&full[round % 2], round / 2);
            out[round * THREADS + t] = stages[round % 2][t];
            PTX("fence.proxy.async");
            arrive(&empty[round % 2]);
        }
    }
}

CASE(bulk_ring)
{
    bulk_ring<<<1, THREADS + WARP>>>(m.in, m.out);
    return m.gives(ROUNDS * THREADS, input);
}

// One stage is filled while the other is stored. The last wait keeps the block's memory until it has been read.
KERNEL bulk_stores(Input in, int *out)
{
    __shared__ alignas(128) int stages[2][THREADS];
    int t = threadIdx.x;

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        stages[round % 2][t] = in[round * THREADS + t];
        PTX("fence.proxy.async.shared::cta");
        __syncthreads();
        if (t == 0) {
            bulk_store(out + round * THREADS, stages[round % 2], sizeof stages[0]);
            PTX("cp.async.bulk.commit_group");
            PTX("cp.async.bulk.wait_group.read 1");
        }
        __syncthreads();
    }
    if (t == 0)
        PTX("cp.async.bulk.wait_group.read 0");
}

CASE(bulk_stores)
{
    bulk_stores<<<1, THREADS>>>(m.in, m.out);
    return m.gives(ROUNDS * THREADS, input);
}

// Each tile is loaded, changed in place and stored.
KERNEL tensor_update(const __grid_constant__ CUtensorMap from, const __grid_constant__ CUtensorMap to)
{
    __shared__ alignas(128) int tile[THREADS];
    __shared__ uint64_t full;
    int t = threadIdx.x;

    if (t == 0)
        initialise(&full, 1);
    __syncthreads();

#pragma unroll 1
    for (int row = 0; row < ROUNDS; row++) {
        if (t == 0) {
            arrive_expecting(&full, sizeof tile);
            PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2}], [%3]",
                "r"(shared_address(tile)), "l"(&from), "r"(row), "r"(shared_address(&full)));
        }
        wait_for(&full, row);
        tile[t] += t + 1;
        PTX("fence.proxy.async");
        __syncthreads();
        if (t == 0) {
            PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, %1}], [%2]", "l"(&to), "r"(row),
                "r"(shared_address(tile)));
            PTX("cp.async.bulk.commit_group");
            PTX("cp.async.bulk.wait_group.read 0");
        }
    }
}

inline CUtensorMap map_of_rows(int *data)
{
    decltype(&cuTensorMapEncodeTiled) encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault);

    cuuint64_t shape[] = {THREADS, ROUNDS}, pitch = THREADS * sizeof(int);
    cuuint32_t box[] = {THREADS, 1}, steps[] = {1, 1};
    CUtensorMap map;
    encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, data, shape, &pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
           CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

CASE(tensor_update)
{
    tensor_update<<<1, THREADS>>>(map_of_rows(m.in), map_of_rows(m.out));
    return m.gives(ROUNDS * THREADS, [](int i) { return input(i) + i % THREADS + 1; });
}

// A row goes through global memory twice: from plain stores to a bulk load, and from a bulk store to plain loads.
KERNEL through_global(Input in, int *first, int *second, int *out)
{
    __shared__ alignas(128) int tile[THREADS];
    __shared__ uint64_t full;
    int t = threadIdx.x;

    first[t] = in[t];
    PTX("fence.proxy.async.global");
    __syncthreads();
    if (t == 0) {
        initialise(&full, 1);
        arrive_expecting(&full, sizeof tile);
        bulk_load(tile, first, sizeof tile, &full);
        wait_for(&full, 0);
        bulk_store(second, tile, sizeof tile);
        PTX("cp.async.bulk.commit_group");
        PTX("cp.async.bulk.wait_group 0");
    }
    __syncthreads();
    out[t] = second[t];
}

CASE(through_global)
{
    through_global<<<1, THREADS>>>(m.in, m.scratch, m.scratch + THREADS, m.out);
    return m.gives(THREADS, input);
}
