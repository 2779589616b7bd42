// A warpgroup multiplies tiles that another warp writes to a ring in shared memory. It needs -arch=sm_90a.
// An argument plants a bug. Some of those never end, so give none on a GPU.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <cuda_fp16.h>

constexpr int ROWS = 64, COLUMNS = 8, DEPTH = 16, STEPS = 6, STAGES = 2, CONSUMERS = 128, BLOCKS = 2;
enum Bug { NONE, EARLY_RELEASE, WIDE_STRIDE, IDLE_WARP, SMALL_BLOCK, OWN_DESCRIPTORS, STALE_TOTALS, BUG_COUNT };

__host__ __device__ int a_element(int row, int k) { return (row * 7 + k * 3) % 13 - 6; }
__host__ __device__ int b_element(int block, int column, int k) { return (column * 5 + k + block) % 11 - 4; }

// Without a swizzle, a matrix is made of pieces of 8 by 8 elements.
template <int LINES> struct Tile {
    half pieces[LINES / 8][DEPTH / 8][8][8];
    __device__ half &at(int line, int k) { return pieces[line / 8][k / 8][line % 8][k % 8]; }
};

__device__ __forceinline__ uint32_t shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ __forceinline__ uint64_t describe(const void *tile, uint64_t stride) {
    return (shared_address(tile) & 0x3ffff) >> 4 | (128 >> 4) << 16 | (stride >> 4) << 32;
}

__device__ __forceinline__ void arrive(uint64_t *barrier) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

__device__ __forceinline__ void wait_for(uint64_t *barrier, int parity) {
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }"
                 ::"r"(shared_address(barrier)), "r"(parity) : "memory");
}

// A descriptor must find its tile among variables of every kind: these, the kernel's own, and dynamic shared memory.
__shared__ Tile<ROWS> first_a;
__shared__ uint64_t full[STAGES], empty[STAGES];

__device__ void produce(Tile<ROWS> **a, Tile<COLUMNS> **b) {
    for (int step = 0; step < STEPS; step++) {
        int stage = step % STAGES;
        if (step >= STAGES)
            wait_for(&empty[stage], (step / STAGES - 1) % 2);

        for (int i = threadIdx.x % 32; i < ROWS * DEPTH; i += 32) {
            int line = i / DEPTH, k = i % DEPTH;
            a[stage]->at(line, k) = a_element(line, step * DEPTH + k); // @write_a
            if (line < COLUMNS)
                b[stage]->at(line, k) = b_element(blockIdx.x, line, step * DEPTH + k);
        }
        asm volatile("fence.proxy.async;" ::: "memory");
        arrive(&full[stage]);
    }
}

__global__ void __cluster_dims__(BLOCKS) multiply(float *out, Bug bug) {
    __shared__ Tile<ROWS> second_a;
    __shared__ Tile<COLUMNS> first_b;
    extern __shared__ __align__(16) Tile<COLUMNS> second_b[];
    Tile<ROWS> *a[] = {&first_a, &second_a};
    Tile<COLUMNS> *b[] = {&first_b, second_b};

    if (threadIdx.x < STAGES) {
        asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(shared_address(&full[threadIdx.x])) : "memory");
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(&empty[threadIdx.x])) : "memory");
    }
    __syncthreads();

    int warp = threadIdx.x / 32;
    if (warp == CONSUMERS / 32 || (bug == SMALL_BLOCK && warp == 1))
        return produce(a, b);
    if (bug == IDLE_WARP && warp == 2)
        return;

    // These have no values until the first product, which does not add to them.
    float total[4];
    for (int step = 0; step < STEPS; step++) {
        int stage = step % STAGES;

        // One lane of each warp waits first, so the others reach the product well before it.
        if (threadIdx.x % 32 == 0)
            wait_for(&full[stage], step / STAGES % 2);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        wait_for(&full[stage], step / STAGES % 2);

        // An address that names the block's place in the cluster serves as well.
        void *mapped_b = __cluster_map_shared_rank(b[stage], blockIdx.x);
        uint64_t a_descriptor = describe(a[stage], bug == WIDE_STRIDE ? 512 : 256);
        uint64_t b_descriptor = describe(mapped_b, bug == OWN_DESCRIPTORS ? threadIdx.x * 16 : 256);
        int accumulates = step > 0 || bug == STALE_TOTALS;
        asm volatile("{ .reg .pred add; setp.ne.u32 add, %6, 0;"
                     "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, add, 1, 1, 0, 0; }"
                     : "+f"(total[0]), "+f"(total[1]), "+f"(total[2]), "+f"(total[3])
                     : "l"(a_descriptor), "l"(b_descriptor), "r"(accumulates)); // @product
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");

        // One thread hands back the last step's stage for the whole warpgroup.
        if (bug != EARLY_RELEASE)
            asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory"); // @wait
        if (threadIdx.x == 0 && step > 0) // @release
            arrive(&empty[(step - 1) % STAGES]);
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(total[0]), "+f"(total[1]), "+f"(total[2]), "+f"(total[3]));

    int row = warp * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2; // @finished
    for (int i = 0; i < 4; i++)
        out[(blockIdx.x * ROWS + row + i / 2 * 8) * COLUMNS + column + i % 2] = total[i]; // @store
}

// This runs first, so that a breakpoint has `multiply` lowered before its launch.
__global__ void clear(float *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

Bug bug_named(const char *name) {
    const char *names[] = {"", "early_release", "wide_stride", "idle_warp", "small_block", "own_descriptors",
                           "stale_totals"};
    for (int bug = 0; bug < BUG_COUNT; bug++)
        if (!strcmp(name, names[bug]))
            return Bug(bug);
    return NONE;
}

int main(int count, char **arguments) {
    Bug bug = bug_named(count > 1 ? arguments[1] : "");
    float *out;
    cudaMallocManaged(&out, BLOCKS * ROWS * COLUMNS * sizeof(float));
    clear<<<BLOCKS, ROWS * COLUMNS>>>(out);
    multiply<<<BLOCKS, bug == SMALL_BLOCK ? 64 : CONSUMERS + 32, sizeof(Tile<COLUMNS>)>>>(out, bug);
    cudaError_t status = cudaDeviceSynchronize();

    int wrong = 0;
    for (int i = 0; i < BLOCKS * ROWS * COLUMNS; i++) {
        int expected = 0;
        for (int k = 0; k < STEPS * DEPTH; k++)
            expected += a_element(i / COLUMNS % ROWS, k) * b_element(i / COLUMNS / ROWS, i % COLUMNS, k);
        wrong += out[i] != expected;
    }
    printf("%s, %d wrong, first %g and %g\n", cudaGetErrorName(status), wrong, out[0], out[1]);
}
