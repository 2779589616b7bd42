// Kernels that multiply tiles of 128 rows with tcgen05. They follow the PTX ISA's canonical patterns.

constexpr int LANES = 128;
using Stage = Factors<LANES>;

INLINE void allocate(uint32_t *base)
{
    PTX("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32", "r"(shared_address(base)));
}

INLINE void deallocate(uint32_t base)
{
    PTX("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32", "r"(base));
}

INLINE void multiply(uint32_t total, const Stage &stage, int adds)
{
    const uint64_t version = 1ull << 46;
    const uint32_t signed_bytes_to_int = 2 << 4 | 1 << 7 | 1 << 10, shape = COLUMNS / 8 << 17 | LANES / 16 << 24;
    asm volatile("{ .reg .pred adds; setp.ne.u32 adds, %4, 0;"
                 "tcgen05.mma.cta_group::1.kind::i8 [%0], %1, %2, %3, adds; }"
                 ::"r"(total), "l"(describe(stage.a, LANES) | version), "l"(describe(stage.b, COLUMNS) | version),
                 "r"(signed_bytes_to_int | shape), "r"(adds) : "memory");
}

INLINE void commit(uint64_t *barrier)
{
    PTX("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0]", "r"(shared_address(barrier)));
}

INLINE uint32_t own_lanes(uint32_t base)
{
    return base + (threadIdx.x / WARP * WARP << 16);
}

INLINE int load_first_column(uint32_t base)
{
    int cell;
    asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1];" : "=r"(cell) : "r"(own_lanes(base)) : "memory");
    return cell;
}

// The threads write the factors and a bias, and one of them adds the product to that.
KERNEL biased_product(Input in, int *out)
{
    __shared__ Stage stage;
    __shared__ uint64_t done;
    __shared__ uint32_t allocated;
    int t = threadIdx.x;

    if (t < WARP)
        allocate(&allocated);
    __syncthreads();
    uint32_t base = allocated;

    if (t == 0)
        initialise(&done, 1);
    for (int i = t; i < Stage::SIZE; i += LANES)
        reinterpret_cast<int *>(&stage)[i] = in[i];
    PTX("fence.proxy.async");
    PTX("tcgen05.st.sync.aligned.32x32b.x8.b32 [%0], {%1, %1, %1, %1, %1, %1, %1, %1}", "r"(own_lanes(base)), "r"(t));
    PTX("tcgen05.wait::st.sync.aligned");
    PTX("tcgen05.fence::before_thread_sync");
    __syncthreads();

    if (t == 0) {
        PTX("tcgen05.fence::after_thread_sync");
        multiply(base, stage, true);
        commit(&done);
    }
    wait_for(&done, 0);
    PTX("tcgen05.fence::after_thread_sync");
    int cell = load_first_column(base);
    PTX("tcgen05.wait::ld.sync.aligned");
    __syncthreads();

    if (t < WARP)
        deallocate(base);
    out[t] = cell;
}

CASE(biased_product)
{
    biased_product<<<1, LANES>>>(m.in, m.out);
    return m.gives(LANES, [](int row) { return row + Stage::product(0, row, 0); });
}

// One thread loads factors, another multiplies them, and four warps read each product.
KERNEL three_roles(Input in, int *out)
{
    constexpr int LOADER = LANES, MULTIPLIER = LANES + WARP;
    __shared__ Stage stage;
    __shared__ uint64_t loaded, multiplied, read;
    __shared__ uint32_t allocated;
    int t = threadIdx.x;

    if (t < WARP)
        allocate(&allocated);
    if (t == LOADER) {
        initialise(&loaded, 1);
        initialise(&multiplied, 1);
        initialise(&read, LANES);
    }
    __syncthreads();
    uint32_t base = allocated;

    if (t == LOADER) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            arrive_expecting(&loaded, sizeof stage);
            bulk_load(&stage, in + round * Stage::SIZE, sizeof stage, &loaded);
            wait_for(&multiplied, round);
        }
    } else if (t == MULTIPLIER) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            wait_for(&read, round - 1);
            PTX("tcgen05.fence::after_thread_sync");
            wait_for(&loaded, round);
            multiply(base, stage, false);
            commit(&multiplied);
        }
    } else if (t < LANES) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            wait_for(&multiplied, round);
            PTX("tcgen05.fence::after_thread_sync");
            int cell = load_first_column(base);
            PTX("tcgen05.wait::ld.sync.aligned");
            PTX("tcgen05.fence::before_thread_sync");
            arrive(&read);
            out[round * LANES + t] = cell;
        }
    }

    __syncthreads();
    if (t < WARP)
        deallocate(base);
}

CASE(three_roles)
{
    three_roles<<<1, LANES + 2 * WARP>>>(m.in, m.out);
    return m.gives(ROUNDS * LANES, [](int i) { return Stage::product(i / LANES, i % LANES, 0); });
}
