// One kernel for each way that a value can travel inside a block. It needs compute_90a.
//
// Every element of `same` is the same NaN, made by the thread of `make` that has its index. So only the path that an
// element took tells which thread it came from. In `mixed` and `halves`, only element 37 is a NaN.
#include <cstdint>
#include <cuda.h>
#include <cuda_fp16.h>
#include <mma.h>

constexpr int COUNT = 256, BAD = 37;

__global__ void make(float *same, float *mixed, half *halves, float zero) {
    int i = threadIdx.x;
    same[i] = zero / zero;
    float value = (i == BAD ? 0 : 1) / float(i != BAD);
    mixed[i] = value;
    halves[i] = value;
}

__device__ uint32_t shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ __noinline__ float nth(const float *from, int steps) { return steps ? nth(from + 1, steps - 1) : *from; }

__global__ void recursion(const float *same, float *out) { out[threadIdx.x] = nth(same + 100, threadIdx.x % 7); }

__global__ void divergence(const float *same, float *out) {
    float kept = same[200];
    for (int turn = 0; turn < threadIdx.x; turn++)
        if (turn % 3 == 0)
            kept = same[turn];
    out[threadIdx.x] = kept;
}

__global__ void selection(const float *same, float *out) {
    float a = same[threadIdx.x], b = same[threadIdx.x + 64], chosen;
    asm("{ .reg .pred odd; setp.ne.u32 odd, %3, 0; selp.f32 %0, %1, %2, odd; }"
        : "=f"(chosen) : "f"(a), "f"(b), "r"(threadIdx.x % 2));
    out[threadIdx.x] = chosen;
}

__global__ void predication(const float *same, float *out) {
    float kept = same[threadIdx.x];
    asm("{ .reg .pred odd; setp.ne.u32 odd, %2, 0; @odd ld.f32 %0, [%1]; }"
        : "+f"(kept) : "l"(same + 128 + threadIdx.x), "r"(threadIdx.x % 2));
    out[threadIdx.x] = kept;
}

__global__ void vectors(const float *same, float *out) {
    if (threadIdx.x >= 8)
        return;
    float4 four = reinterpret_cast<const float4 *>(same)[threadIdx.x + 10];
    reinterpret_cast<float4 *>(out)[threadIdx.x] = float4{four.w, four.z, four.y, four.x};
}

struct Five { float items[5]; };
__device__ __noinline__ Five rotate(Five five) {
    return {{five.items[1], five.items[2], five.items[3], five.items[4], five.items[0]}};
}

__global__ void structs(const float *same, float *out) {
    Five five = rotate(reinterpret_cast<const Five *>(same)[threadIdx.x]);
    out[threadIdx.x] = five.items[threadIdx.x % 5];
}

// A wide store is partly overwritten, and then read by one wide load.
__global__ void overlap(const float *same, float *out) {
    __shared__ __align__(8) float pairs[64];
    int i = threadIdx.x;
    reinterpret_cast<uint64_t *>(pairs)[i] = reinterpret_cast<const uint64_t *>(same)[i];
    __syncthreads();
    pairs[2 * i + 1] = same[150 + i];
    __syncthreads();
    if (i < 16)
        reinterpret_cast<uint64_t *>(out)[i] = reinterpret_cast<uint64_t *>(pairs)[i];
}

__global__ void barriers(const float *same, float *out) {
    __shared__ float ring[64];
    float mine = same[threadIdx.x];
    for (int turn = 0; turn < 3; turn++) {
        ring[threadIdx.x] = mine;
        __syncthreads();
        mine = ring[(threadIdx.x + 13) % 64];
        __syncthreads();
    }
    if (threadIdx.x < 32)
        out[threadIdx.x] = mine;
}

__global__ void __cluster_dims__(2) distributed(const float *same, float *out) {
    __shared__ float own[32];
    own[threadIdx.x] = same[blockIdx.x * 32 + threadIdx.x];
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    if (blockIdx.x == 0)
        out[threadIdx.x] = static_cast<float *>(__cluster_map_shared_rank(own, 1))[31 - threadIdx.x];
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ volatile int turn_taken;

// The second block overwrites what the first has stored, while that one waits.
__global__ void overwritten(const float *same, volatile float *out) {
    while (turn_taken < blockIdx.x) {}
    out[0] = same[90 + blockIdx.x];
    __threadfence();
    turn_taken = blockIdx.x + 1;
    if (blockIdx.x == 0) {
        while (turn_taken < 2) {}
        __threadfence();
        out[1] = out[0];
    }
}

// The two halves of the warp meet at different shuffles, with different values.
__global__ void shuffles(const float *same, float *out) {
    float low = same[threadIdx.x], high = same[threadIdx.x + 32], got;
    if (threadIdx.x < 16)
        got = __shfl_xor_sync(~0u, low, 17);
    else
        got = __shfl_xor_sync(~0u, high, 17);
    out[threadIdx.x] = __shfl_down_sync(~0u, got, 2);
}

__global__ void collectives(const float *mixed, float *out) {
    int lane = threadIdx.x;
    int weight = lane == 21 ? 5000 : 1;
    bool is_odd_one = lane == 9;
    int total = __reduce_add_sync(~0u, weight);
    int any = __any_sync(~0u, is_odd_one);
    int count = __syncthreads_count(is_odd_one);
    if (lane == 0) {
        out[0] = total;
        out[1] = any;
        out[2] = count;
    }
}

// The NaN goes in with the sixth lane of the second warp, so only later lanes get one back.
__global__ void atomics(const float *mixed, float *out) {
    __shared__ float total;
    if (threadIdx.x == 0)
        total = 0;
    __syncthreads();
    float before = atomicAdd(&total, mixed[threadIdx.x]);
    if (threadIdx.x >= 32)
        out[threadIdx.x - 32] = before;
}

__global__ void asynchronous(const float *same, float *out) {
    __shared__ __align__(16) float staged[128];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16; cp.async.wait_all;"
                 ::"r"(shared_address(staged + 4 * threadIdx.x)), "l"(same + 4 * (31 - threadIdx.x)) : "memory");
    __syncthreads();
    out[threadIdx.x] = staged[threadIdx.x];
}

__device__ void expect_bytes(uint32_t barrier, int bytes) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

__device__ void wait_for(uint32_t barrier) {
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again; }"
                 ::"r"(barrier) : "memory");
}

__global__ void bulk(const float *same, float *out) {
    __shared__ __align__(16) float staged[64];
    __shared__ uint64_t barrier;
    expect_bytes(shared_address(&barrier), sizeof staged);
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];"
                 ::"r"(shared_address(staged)), "l"(same + 40), "r"(shared_address(&barrier)) : "memory");
    wait_for(shared_address(&barrier));
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                 ::"l"(out), "r"(shared_address(staged + 8)) : "memory");
}

// The box is 4 rows of 8, from row 3 and column 4 of `same` as 16 by 16.
__global__ void tensor(const __grid_constant__ CUtensorMap same, float *out) {
    __shared__ __align__(128) float box[32];
    __shared__ uint64_t barrier;
    if (threadIdx.x == 0) {
        expect_bytes(shared_address(&barrier), sizeof box);
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {4, 3}], [%2];"
                     ::"r"(shared_address(box)), "l"(&same), "r"(shared_address(&barrier)) : "memory");
    }
    __syncthreads();
    wait_for(shared_address(&barrier));
    out[threadIdx.x] = box[threadIdx.x];
}

// Each line of a tile is four floats. The lines are read in reverse, and written in order.
__global__ void tiles(const float *same, float *out) {
    __shared__ __align__(16) float first[32], second[32];
    int lane = threadIdx.x;
    uint32_t held;
    first[lane] = same[lane];
    __syncwarp();
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                 : "=r"(held) : "r"(shared_address(first + 4 * (7 - lane % 8))) : "memory");
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};"
                 ::"r"(shared_address(second + 4 * (lane % 8))), "r"(held) : "memory");
    __syncwarp();
    out[lane] = second[lane];
}

// The NaN is in row 2 of A and in column 5 of B.
__global__ void product(const half *halves, float *out) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) float sums[COUNT];
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, halves, 16);
    load_matrix_sync(b, halves, 16);
    mma_sync(c, a, b, c);
    store_matrix_sync(sums, c, 16, mem_row_major);
    __syncwarp();
    out[threadIdx.x] = sums[16 + threadIdx.x];
}

// A is all ones. B is two tiles of 8 by 8, so the NaN is in its column 4, and lane 2 has a sum of that column first.
__global__ void warpgroup(const half *halves, float *out) {
    __shared__ __align__(128) half b[128];
    b[threadIdx.x] = halves[threadIdx.x];
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();

    uint64_t descriptor = (shared_address(b) & 0x3ffff) >> 4 | 8ull << 16 | 8ull << 32;
    float sums[4];
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, {%4,%4,%4,%4}, %5, 0, 1, 1, 0;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "=f"(sums[0]), "=f"(sums[1]), "=f"(sums[2]), "=f"(sums[3]) : "r"(0x3c003c00), "l"(descriptor));
    if (threadIdx.x < 32)
        out[threadIdx.x] = sums[0];
}

// It takes more steps than a record keeps at once, and the value is from before all of them.
__global__ void marathon(const float *same, float *out, int turns) {
    float early = same[threadIdx.x + 70];
    unsigned noise = threadIdx.x * threadIdx.x;
    for (int turn = 0; turn < turns; turn++)
        noise = noise * noise + turn;
    out[threadIdx.x] = early + noise;
}

__global__ void untraceable(float *out) {
    uintptr_t heap_address = uintptr_t(malloc(16));
    out[threadIdx.x] = heap_address % 16 + 1; // @allocated
}

struct Results {
    float recursion[32], divergence[32], selection[32], predication[32], vectors[32], structs[32], overlap[32],
        barriers[32], distributed[32], overwritten[32], shuffles[32], collectives[32], atomics[32], asynchronous[32],
        bulk[32], tensor[32], tiles[32], product[32], warpgroup[32], marathon[32], untraceable[32];
};

CUtensorMap map_of(float *square) {
    decltype(&cuTensorMapEncodeTiled) encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault);

    cuuint64_t shape[] = {16, 16}, pitch = 16 * sizeof(float);
    cuuint32_t box[] = {8, 4}, steps[] = {1, 1};
    CUtensorMap map;
    encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, square, shape, &pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
           CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

int main() {
    float *same, *mixed;
    half *halves;
    Results *out;
    cudaMalloc(&same, COUNT * sizeof(float));
    cudaMalloc(&mixed, COUNT * sizeof(float));
    cudaMalloc(&halves, COUNT * sizeof(half));
    cudaMalloc(&out, sizeof *out);

    make<<<1, COUNT>>>(same, mixed, halves, 0);
    recursion<<<1, 32>>>(same, out->recursion);
    divergence<<<1, 32>>>(same, out->divergence);
    selection<<<1, 32>>>(same, out->selection);
    predication<<<1, 32>>>(same, out->predication);
    vectors<<<1, 32>>>(same, out->vectors);
    structs<<<1, 32>>>(same, out->structs);
    overlap<<<1, 32>>>(same, out->overlap);
    barriers<<<1, 64>>>(same, out->barriers);
    distributed<<<2, 32>>>(same, out->distributed);
    overwritten<<<2, 1>>>(same, out->overwritten);
    shuffles<<<1, 32>>>(same, out->shuffles);
    collectives<<<1, 32>>>(mixed, out->collectives);
    atomics<<<1, 64>>>(mixed, out->atomics);
    asynchronous<<<1, 32>>>(same, out->asynchronous);
    bulk<<<1, 1>>>(same, out->bulk);
    tensor<<<1, 32>>>(map_of(same), out->tensor);
    tiles<<<1, 32>>>(same, out->tiles);
    product<<<1, 32>>>(halves, out->product);
    warpgroup<<<1, 128>>>(halves, out->warpgroup);
    marathon<<<1, 32>>>(same, out->marathon, 400000);
    untraceable<<<2, 32>>>(out->untraceable);
    return cudaDeviceSynchronize(); // @end
}
