// Kernels that order plain accesses with mbarriers.

// One warp fills a ring of two stages, and another empties it.
KERNEL ring(Input in, int *out)
{
    __shared__ int stages[2][WARP];
    __shared__ uint64_t full[2], empty[2];
    int t = threadIdx.x, lane = t % WARP;

    if (t < 2) {
        initialise(&full[t], WARP);
        initialise(&empty[t], WARP);
    }
    __syncthreads();

    if (t < WARP) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            wait_for(&empty[round % 2], round / 2 - 1);
            stages[round % 2][lane] = in[round * WARP + lane];
            arrive(&full[round % 2]);
        }
    } else {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            wait_for(&full[round % 2], round / 2);
            out[round * WARP + lane] = stages[round % 2][lane];
            arrive(&empty[round % 2]);
        }
    }
}

CASE(ring)
{
    ring<<<1, 2 * WARP>>>(m.in, m.out);
    return m.gives(ROUNDS * WARP, input);
}

// One lane arrives for its warp. At the end, the barrier's memory is put to another use.
KERNEL elected_arrival(Input in, int *out)
{
    __shared__ int slots[THREADS];
    __shared__ uint64_t word;
    int t = threadIdx.x;

    if (t == 0)
        initialise(&word, THREADS / WARP);
    __syncthreads();

    slots[t] = in[t];
    __syncwarp();
    if (t % WARP == 0)
        arrive(&word);
    wait_for(&word, 0);
    int opposite = slots[THREADS - 1 - t];

    __syncthreads();
    if (t == 0) {
        PTX("mbarrier.inval.shared::cta.b64 [%0]", "r"(shared_address(&word)));
        word = opposite;
    }
    __syncthreads();
    out[t] = opposite + word;
}

CASE(elected_arrival)
{
    elected_arrival<<<1, THREADS>>>(m.in, m.out);
    return m.gives(THREADS, [](int t) { return input(THREADS - 1 - t) + input(THREADS - 1); });
}

// The producer never waits for its copies: they arrive on the barrier themselves.
KERNEL copies_arrive(Input in, int *out)
{
    __shared__ alignas(16) int stage[WARP * CHUNK];
    __shared__ uint64_t full, empty;
    int t = threadIdx.x, lane = t % WARP;

    if (t == 0) {
        initialise(&full, WARP);
        initialise(&empty, WARP);
    }
    __syncthreads();

    if (t < WARP) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            copy_16_bytes(&stage[lane * CHUNK], in + (round * WARP + lane) * CHUNK);
            PTX("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0]", "r"(shared_address(&full)));
            wait_for(&empty, round);
        }
    } else {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            wait_for(&full, round);
            out[round * WARP + lane] = stage[lane * CHUNK];
            arrive(&empty);
        }
    }
}

CASE(copies_arrive)
{
    copies_arrive<<<1, 2 * WARP>>>(m.in, m.out);
    return m.gives(ROUNDS * WARP, [](int i) { return input(i * CHUNK); });
}
