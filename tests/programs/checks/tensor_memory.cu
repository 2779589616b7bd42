// Unwritten values in Blackwell's tensor memory. The first argument says what is left unwritten, and with a second one
// the kernel stores only the sums that do not depend on it.
#include <cuda/ptx>

#include <cstdint>
#include <cstring>

namespace ptx = cuda::ptx;

constexpr int M = 128, N = 8, K = 8, A_COLUMN = 16;
constexpr int HOLE_ROW = 70, HOLE_COLUMN = 5, HOLE_DEPTH = 6;

// The hole is in A or B, and A gets to the product directly, by tcgen05.cp or by tcgen05.st. Or else the product adds
// to sums that have just been allocated.
enum Hole { A, COPIED_A, STORED_A, B, SUMS };

const char *const holes[] = {"a", "copied_a", "stored_a", "b", "sums"};

// The tile is K-major with no swizzle: it has the first four elements of every line, and then the other four.
__device__ uint64_t describe(const void *tile, int lines)
{
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | lines << 16 | 8ull << 32 | 1ull << 46;
}

__device__ void sync_block()
{
    ptx::fence_proxy_async();
    ptx::tcgen05_fence_before_thread_sync();
    __syncthreads();
    ptx::tcgen05_fence_after_thread_sync();
}

__global__ void multiply(float *out, Hole hole, bool fixed)
{
    __shared__ alignas(128) uint32_t a[2][M][K / 2], b[2][N][K / 2];
    __shared__ uint64_t done;
    __shared__ uint32_t base;
    int t = threadIdx.x;
    if (t < 32)
        ptx::tcgen05_alloc(ptx::cta_group_1, &base, 32);
    if (t == 0)
        ptx::mbarrier_init(&done, 1);

    for (int k = 0; k < K; k++) {
        if (hole >= B || t != HOLE_ROW || k != HOLE_DEPTH)
            a[k / 4][t][k % 4] = 0;
        if (t < N && (hole != B || t != HOLE_COLUMN || k != HOLE_DEPTH))
            b[k / 4][t][k % 4] = 0;
    }
    sync_block();

    uint32_t own = base + (t / 32 * 32 << 16), row[K];
    if (hole == STORED_A) {
        for (int k = 0; k < K; k++)
            row[k] = a[k / 4][t][k % 4];
        ptx::tcgen05_st_32x32b(own + A_COLUMN, row);
        ptx::tcgen05_wait_st();
    }
    sync_block();

    if (t == 0) {
        uint32_t product = 1 << 4 | 2 << 7 | 2 << 10 | N / 8 << 17 | M / 16 << 24;
        uint32_t copy = base + A_COLUMN;
        uint64_t left = describe(a, M), right = describe(b, N);
        bool adds = hole == SUMS && !fixed;

        if (hole == COPIED_A)
            ptx::tcgen05_cp_128x256b(ptx::cta_group_1, copy, left);
        if (hole == COPIED_A || hole == STORED_A)
            ptx::tcgen05_mma_tmem_a(ptx::kind_tf32, ptx::cta_group_1, base, copy, right, product, adds); // @copied
        else
            ptx::tcgen05_mma(ptx::kind_tf32, ptx::cta_group_1, base, left, right, product, adds); // @direct
        ptx::tcgen05_commit(ptx::cta_group_1, &done);
    }
    while (!ptx::mbarrier_try_wait_parity(&done, 0))
        continue;

    // Whatever reads the registers waits for them, so tcgen05.wait::ld is needed only before the columns are freed.
    ptx::tcgen05_fence_after_thread_sync();
    ptx::tcgen05_ld_32x32b(row, own);
    for (int column = 0; column < N; column++) {
        bool is_spoilt = hole == B ? column == HOLE_COLUMN : t == HOLE_ROW;
        if (is_spoilt != fixed)
            out[t * N + column] = __uint_as_float(row[column]) + 1;
    }

    ptx::tcgen05_wait_ld();
    sync_block();
    if (t < 32)
        ptx::tcgen05_dealloc(ptx::cta_group_1, base, 32);
}

int main(int count, char **arguments)
{
    Hole hole = A;
    while (strcmp(holes[hole], arguments[1]))
        hole = Hole(hole + 1);

    float *out;
    cudaMalloc(&out, M * N * sizeof(float));
    multiply<<<1, M>>>(out, hole, count > 2);
    return cudaDeviceSynchronize();
}
