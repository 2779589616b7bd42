// Kernels in which a warpgroup multiplies tiles of 64 rows with wgmma.

constexpr int WARPGROUP = 4 * WARP, ROWS = 64;
using Stage = Factors<ROWS>;

#define ACCUMULATORS(d) "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w)
#define WGMMA(text, d) asm volatile("wgmma." text ";" : ACCUMULATORS(d)::"memory")

INLINE void multiply(int4 &total, const Stage &stage)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%0, %1, %2, %3}, %4, %5, 1;"
                 : ACCUMULATORS(total) : "l"(describe(stage.a, ROWS)), "l"(describe(stage.b, COLUMNS)) : "memory");
}

// The output has each thread's four accumulators in turn.
inline int accumulated(int i)
{
    int t = i / 4, row = t / WARP * 16 + t % WARP / 4 + i % 4 / 2 * 8, column = t % 4 * 2 + i % 2;
    return sum(ROUNDS, [=](int round) { return Stage::product(round, row, column); });
}

KERNEL stored_factors(Input in, int4 *out)
{
    __shared__ Stage stage;
    int t = threadIdx.x;
    int4 total = {};

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = t; i < Stage::SIZE; i += WARPGROUP)
            reinterpret_cast<int *>(&stage)[i] = in[round * Stage::SIZE + i];
        PTX("fence.proxy.async");
        __syncthreads();
        WGMMA("fence.sync.aligned", total);
        multiply(total, stage);
        WGMMA("commit_group.sync.aligned", total);
        WGMMA("wait_group.sync.aligned 0", total);
        __syncthreads();
    }
    out[t] = total;
}

CASE(stored_factors)
{
    stored_factors<<<1, WARPGROUP>>>(m.in, reinterpret_cast<int4 *>(m.out));
    return m.gives(ROWS * COLUMNS, accumulated);
}

// One thread feeds a ring. The warpgroup keeps one product in flight, and hands back the stage of the one before.
KERNEL specialised_warps(Input in, int4 *out)
{
    __shared__ Stage stages[2];
    __shared__ uint64_t full[2], empty[2];
    int t = threadIdx.x;

    if (t < 2) {
        initialise(&full[t], 1);
        initialise(&empty[t], WARPGROUP);
    }
    __syncthreads();

    if (t == WARPGROUP) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            wait_for(&empty[round % 2], round / 2 - 1);
            arrive_expecting(&full[round % 2], sizeof(Stage));
            bulk_load(&stages[round % 2], in + round * Stage::SIZE, sizeof(Stage), &full[round % 2]);
        }
    } else if (t < WARPGROUP) {
        int4 total = {};
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            wait_for(&full[round % 2], round / 2);
            WGMMA("fence.sync.aligned", total);
            multiply(total, stages[round % 2]);
            WGMMA("commit_group.sync.aligned", total);
            WGMMA("wait_group.sync.aligned 1", total);
            if (round > 0)
                arrive(&empty[(round - 1) % 2]);
        }
        WGMMA("wait_group.sync.aligned 0", total);
        out[t] = total;
    }
}

CASE(specialised_warps)
{
    specialised_warps<<<1, WARPGROUP + WARP>>>(m.in, reinterpret_cast<int4 *>(m.out));
    return m.gives(ROWS * COLUMNS, accumulated);
}
