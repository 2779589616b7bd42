// Kernels whose lanes share memory under __syncwarp().

KERNEL warp_rotate(Input in, int *out)
{
    __shared__ int slots[WARP];
    int lane = threadIdx.x, own = in[lane];

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        slots[lane] = own;
        __syncwarp();
        own = slots[(lane + 1) % WARP];
        __syncwarp();
    }
    out[lane] = own;
}

CASE(warp_rotate)
{
    warp_rotate<<<1, WARP>>>(m.in, m.out);
    return m.gives(WARP, [](int i) { return input((i + ROUNDS) % WARP); });
}

KERNEL warp_tree_sum(Input in, int *out)
{
    __shared__ int partial[WARP];
    int lane = threadIdx.x;

    partial[lane] = in[lane];
#pragma unroll 1
    for (int half = WARP / 2; half > 0; half /= 2) {
        __syncwarp();
        if (lane < half)
            partial[lane] += partial[lane + half];
    }
    if (lane == 0)
        *out = partial[0];
}

CASE(warp_tree_sum)
{
    warp_tree_sum<<<1, WARP>>>(m.in, m.out);
    return m.gives(1, [](int) { return sum(WARP, input); });
}

// The even lanes rotate their values among themselves, and so do the odd ones.
KERNEL partial_masks(Input in, int *out)
{
    __shared__ int slots[WARP];
    int lane = threadIdx.x, own = in[lane];
    unsigned alike = 0x55555555u << lane % 2;

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        slots[lane] = own;
        __syncwarp(alike);
        own = slots[(lane + 2) % WARP];
        __syncwarp(alike);
    }
    out[lane] = own;
}

CASE(partial_masks)
{
    partial_masks<<<1, WARP>>>(m.in, m.out);
    return m.gives(WARP, [](int i) { return input((i + 2 * ROUNDS) % WARP); });
}

// Packs the odd values of each row together. The ballot orders no memory, so both barriers are needed.
KERNEL warp_compact(Input in, int *out)
{
    __shared__ int packed[WARP];
    int lane = threadIdx.x, total = 0;

#pragma unroll 1
    for (int row = 0; row < ROUNDS; row++) {
        int own = in[row * WARP + lane];
        unsigned odd = __ballot_sync(ALL_LANES, own % 2);
        if (own % 2)
            packed[__popc(odd >> lane) - 1] = own;
        __syncwarp();
        if (lane < __popc(odd))
            total += packed[lane];
        __syncwarp();
    }
    total = __reduce_add_sync(ALL_LANES, total);
    out[lane] = total;
}

CASE(warp_compact)
{
    warp_compact<<<1, WARP>>>(m.in, m.out);
    return m.gives(WARP, [](int) { return sum(ROUNDS * WARP, [](int i) { return input(i) % 2 * input(i); }); });
}

// Each lane writes a row of four 8 by 8 matrices, and ldmatrix deals their words out.
KERNEL staged_fragments(Input in, int *out)
{
    __shared__ int4 rows[WARP];
    int lane = threadIdx.x;

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        int a, b, c, d;
        rows[lane] = __ldg(reinterpret_cast<const int4 *>(in) + round * WARP + lane);
        __syncwarp();
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(shared_address(&rows[WARP - 1 - lane])) : "memory");
        __syncwarp();
        out[round * WARP + lane] = a + b + c + d;
    }
}

CASE(staged_fragments)
{
    staged_fragments<<<1, WARP>>>(m.in, m.out);
    return m.gives(ROUNDS * WARP, [](int i) {
        return sum(4, [=](int matrix) {
            int row = WARP - 1 - (matrix * 8 + i % WARP / 4);
            return input((i / WARP * WARP + row) * 4 + i % 4);
        });
    });
}
