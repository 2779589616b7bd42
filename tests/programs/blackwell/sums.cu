// Each block adds the same small product to its tensor memory three times. An argument picks a mistake to make.
#include <cuda/ptx>

#include <cstdint>
#include <cstdio>
#include <cstring>

namespace ptx = cuda::ptx;

enum Mistake {
    NONE, LEAK, UNALLOCATED, OTHER_LANES, ODD_COUNT, AFTER_PERMIT, FREED_TWICE, NO_ROOM, ONE_THREAD, TOO_WIDE,
    BAD_SHAPE, HOPPER_DESCRIPTOR, ABSOLUTE_ADDRESS, OVERRUN, SHIFT,
};

const char *const mistakes[] = {
    "none", "leak", "unallocated", "other_lanes", "odd_count", "after_permit", "freed_twice", "no_room", "one_thread",
    "too_wide", "bad_shape", "hopper_descriptor", "absolute_address", "overrun", "shift",
};

constexpr int M = 128, N = 8, K = 8, LAPS = 3, BLOCKS = 12;

// The tile is K-major with no swizzle: it has the first four elements of every line, and then the other four.
__device__ uint64_t describe(const void *tile, int lines, Mistake mistake)
{
    uint64_t version = mistake == HOPPER_DESCRIPTOR ? 0 : 1;
    uint64_t mode = mistake == ABSOLUTE_ADDRESS;
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | lines << 16 | 8ull << 32 | version << 46 | mode << 52;
}

__device__ uint32_t describeProduct(Mistake mistake)
{
    uint32_t m = mistake == BAD_SHAPE ? 96 : M;
    uint32_t n = N;
    if (mistake == TOO_WIDE)
        n = 64;
    if (mistake == OVERRUN)
        n = 16;
    return 1 << 4 | 2 << 7 | 2 << 10 | n / 8 << 17 | m / 16 << 24;
}

__global__ void sum(float *out, Mistake mistake)
{
    __shared__ alignas(128) float a[2][M][K / 2], b[2][N][K / 2];
    __shared__ uint64_t done;
    __shared__ uint32_t base;
    int t = threadIdx.x;
    if (mistake == ONE_THREAD && t)
        return;

    if (t < 32) {
        if (mistake == AFTER_PERMIT)
            ptx::tcgen05_relinquish_alloc_permit(ptx::cta_group_1);
        ptx::tcgen05_alloc(ptx::cta_group_1, &base, mistake == ODD_COUNT ? 48 : 32); // @allocate
        if (mistake == NO_ROOM)
            ptx::tcgen05_alloc(ptx::cta_group_1, &base, 512); // @no_room
    }
    if (t == 0)
        ptx::mbarrier_init(&done, 1);

    for (int k = 0; k < K; k++) {
        a[k / 4][t][k % 4] = t + blockIdx.x;
        if (t < N)
            b[k / 4][t][k % 4] = t;
    }
    ptx::fence_proxy_async();
    __syncthreads();

    // The first thread leaves its warp here, and nothing but tcgen05.ld itself brings them together again.
    if (t == 0) {
        uint64_t aTile = describe(a, M, mistake), bTile = describe(b, N, mistake);
        uint32_t product = describeProduct(mistake);
        for (int lap = 0; lap < LAPS; lap++)
            ptx::tcgen05_mma(ptx::kind_tf32, ptx::cta_group_1, base, aTile, bTile, product, lap > 0); // @multiply
        if (mistake == SHIFT)
            ptx::tcgen05_shift_down(ptx::cta_group_1, base); // @shift
        ptx::tcgen05_commit(ptx::cta_group_1, &done); // @commit
    }
    while (!ptx::mbarrier_try_wait_parity(&done, 0))
        continue;

    uint32_t lane = mistake == OTHER_LANES ? 64 : t / 32 * 32;
    uint32_t column = mistake == UNALLOCATED ? 28 : 0;
    uint32_t sums[N];
    ptx::tcgen05_fence_after_thread_sync();
    ptx::tcgen05_ld_32x32b(sums, base + (lane << 16) + column); // @load
    ptx::tcgen05_wait_ld();
    memcpy(&out[(blockIdx.x * M + t) * N], sums, sizeof sums);

    __syncthreads();
    if (t < (mistake == FREED_TWICE ? 64 : 32) && mistake != LEAK)
        ptx::tcgen05_dealloc(ptx::cta_group_1, base, 32); // @free
} // @end

int main(int count, char **arguments)
{
    Mistake mistake = NONE;
    while (count > 1 && strcmp(mistakes[mistake], arguments[1]))
        mistake = Mistake(mistake + 1);

    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    printf("compute capability %d.%d\n", properties.major, properties.minor);

    float *out;
    cudaMallocManaged(&out, BLOCKS * M * N * sizeof(float));
    sum<<<BLOCKS, M>>>(out, mistake);
    cudaError_t status = cudaDeviceSynchronize();

    int wrong = 0;
    for (int i = 0; status == cudaSuccess && i < BLOCKS * M * N; i++)
        wrong += out[i] != LAPS * K * (i / N % M + i / N / M) * (i % N);
    printf("%s, %d wrong\n", cudaGetErrorName(status), wrong);
    cudaFree(out);
    return status != cudaSuccess || wrong;
}
