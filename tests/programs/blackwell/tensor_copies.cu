// What Blackwell adds to tensor copies: four rows at once, swizzles with larger atoms, elements of 4 bits, and a
// multicast that signals one block of a pair. It checks itself against the PTX ISA's description.
// nvcc: -lcuda
#include <cstdint>
#include <cstdio>
#include <cuda.h>

constexpr int ROWS = 16, ROW_BYTES = 128, BYTES = ROWS * ROW_BYTES, FOUR_ROWS = 4 * ROW_BYTES;

__device__ uint32_t shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ uint32_t expect(uint64_t *barrier, int bytes) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                 "fence.proxy.async;" ::"r"(shared_address(barrier)), "r"(bytes) : "memory");
    return shared_address(barrier);
}

__device__ void wait_for(uint64_t *barrier) {
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again; }"
                 ::"r"(shared_address(barrier)) : "memory");
}

__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

// Rows 9, 2, one past the end and 2 go to rows 0, 7, 3 and one past the end.
__global__ void move_rows(const __grid_constant__ CUtensorMap from, const __grid_constant__ CUtensorMap to) {
    __shared__ alignas(1024) uint8_t rows[FOUR_ROWS];
    __shared__ uint64_t full;

    asm volatile("cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {0, 9, 2, 16, 2}], [%2];"
                 ::"r"(shared_address(rows)), "l"(&from), "r"(expect(&full, sizeof rows)) : "memory");
    wait_for(&full);
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group [%0, {0, 0, 7, 3, 16}], [%1];"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                 ::"l"(&to), "r"(shared_address(rows)) : "memory");
}

// The odd block loads a tile into both blocks, and only the even block's barrier counts the bytes.
__global__ void __cluster_dims__(2) load_for_pair(const __grid_constant__ CUtensorMap map, uint8_t *seen,
                                                  int bytes = BYTES) {
    __shared__ alignas(1024) uint8_t tile[BYTES];
    __shared__ uint64_t full;

    if (blockIdx.x == 0)
        expect(&full, 2 * bytes);
    sync_cluster();

    if (blockIdx.x == 0) {
        wait_for(&full);
    } else {
        asm volatile("{ .reg .b32 even; mapa.shared::cluster.u32 even, %2, 0;"
                     "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                     ".cta_group::2 [%0], [%1, {0, 0}], [even], %3; }"
                     ::"r"(shared_address(tile)), "l"(&map), "r"(shared_address(&full)), "h"(uint16_t{3}) : "memory");
    }
    sync_cluster();

    for (int i = blockIdx.x; i < BYTES; i += 2)
        seen[i] = tile[i];
}

CUtensorMap map_of(uint8_t *bytes, unsigned box_rows, CUtensorMapSwizzle swizzle,
                   CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_UINT8) {
    CUtensorMap map;
    uint32_t width = type == CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B ? 2 * ROW_BYTES : ROW_BYTES;
    uint32_t box[] = {width, box_rows}, steps[] = {1, 1};
    uint64_t sizes[] = {width, ROWS}, stride = ROW_BYTES;
    cuTensorMapEncodeTiled(&map, type, 2, bytes, sizes, &stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
                           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

int pattern(int index) { return 1 + index % 251; }

template <typename Expected> void report(const char *what, const uint8_t *found, Expected expected) {
    cudaError_t status = cudaDeviceSynchronize();
    int wrong = 0;
    for (int i = 0; i < BYTES; i++)
        wrong += found[i] != expected(i / ROW_BYTES, i % ROW_BYTES);
    printf("%s: %s, %d wrong\n", what, cudaGetErrorName(status), wrong);
}

int main() {
    uint8_t *input, *output;
    cudaMallocManaged(&input, BYTES);
    cudaMallocManaged(&output, BYTES);
    for (int i = 0; i < BYTES; i++) {
        input[i] = pattern(i);
        output[i] = 255;
    }

    move_rows<<<1, 1>>>(map_of(input, 1, CU_TENSOR_MAP_SWIZZLE_128B), map_of(output, 1, CU_TENSOR_MAP_SWIZZLE_128B));
    report("four rows", output, [](int row, int column) {
        if (row == 0 || row == 7)
            return pattern((row == 0 ? 9 : 2) * ROW_BYTES + column);
        return row == 3 ? 0 : 255;
    });

    load_for_pair<<<2, 1>>>(map_of(input, ROWS, CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B), output);
    report("atoms of 32 bytes", output, [](int row, int column) {
        return pattern(row * ROW_BYTES + (column ^ row % 4 * 32));
    });

    load_for_pair<<<2, 1>>>(map_of(input, ROWS, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B),
                            output);
    report("elements of 4 bits", output, [](int row, int column) { return pattern(row * ROW_BYTES + column); });

    // Sixteen elements of 6 bits take 12 bytes of each 16. The other four may be anything.
    load_for_pair<<<2, 1>>>(map_of(input, ROWS, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B),
                            output, BYTES / 16 * 12);
    report("padded elements", output, [output](int row, int column) -> int {
        if (column % 16 >= 12)
            return output[row * ROW_BYTES + column];
        return pattern(row * ROW_BYTES + column / 16 * 12 + column % 16);
    });

    fflush(stdout); // The last swizzle is refused, which ends the program.
    load_for_pair<<<2, 1>>>(map_of(input, ROWS, CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B_FLIP_8B), output);
    cudaDeviceSynchronize();
}
