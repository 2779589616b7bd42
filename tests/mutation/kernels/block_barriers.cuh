// Kernels that share memory within a block, under __syncthreads() and named barriers.

constexpr int TILE = 8, SIDE = 2 * TILE;

KERNEL transpose(Input in, int *out)
{
    __shared__ int tile[TILE][TILE + 1];
    int x = threadIdx.x, y = threadIdx.y, top = blockIdx.x * TILE;

#pragma unroll 1
    for (int left = 0; left < SIDE; left += TILE) {
        tile[y][x] = in[(top + y) * SIDE + left + x];
        __syncthreads();
        out[(left + y) * SIDE + top + x] = tile[x][y];
        __syncthreads();
    }
}

CASE(transpose)
{
    transpose<<<SIDE / TILE, dim3(TILE, TILE)>>>(m.in, m.out);
    return m.gives(SIDE * SIDE, [](int i) { return input(i % SIDE * SIDE + i / SIDE); });
}

KERNEL tiled_square(Input in, int *out)
{
    __shared__ int a[TILE][TILE], b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    int total = 0;
#pragma unroll 1
    for (int start = 0; start < SIDE; start += TILE) {
        a[y][x] = in[row * SIDE + start + x];
        b[y][x] = in[(start + y) * SIDE + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            total += a[y][k] * b[k][x];
        __syncthreads();
    }
    out[row * SIDE + column] = total;
}

CASE(tiled_square)
{
    tiled_square<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE)>>>(m.in, m.out);
    return m.gives(SIDE * SIDE, [](int i) {
        return sum(SIDE, [=](int k) { return input(i / SIDE * SIDE + k) * input(k * SIDE + i % SIDE); });
    });
}

KERNEL tree_sum(Input in, int *out)
{
    __shared__ int partial[2 * THREADS];
    int t = threadIdx.x;

    partial[t] = in[t];
    __syncthreads();
#pragma unroll 1
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        if (t < half)
            partial[t] += partial[t + half];
        __syncthreads();
    }
    out[t] = partial[0];
}

CASE(tree_sum)
{
    tree_sum<<<1, 2 * THREADS>>>(m.in, m.out);
    return m.gives(2 * THREADS, [](int) { return sum(2 * THREADS, input); });
}

// Takes its row's sum from each element, as a normalisation does.
KERNEL centre_rows(Input in, int *out)
{
    __shared__ int of_warp[THREADS / WARP];
    int t = threadIdx.x;

#pragma unroll 1
    for (int row = 0; row < ROUNDS; row++) {
        int own = in[row * THREADS + t], total = own;
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            total += __shfl_down_sync(ALL_LANES, total, distance);

        if (t % WARP == 0)
            of_warp[t / WARP] = total;
        __syncthreads();
        out[row * THREADS + t] = own - of_warp[0] - of_warp[1];
        __syncthreads();
    }
}

CASE(centre_rows)
{
    centre_rows<<<1, THREADS>>>(m.in, m.out);
    return m.gives(ROUNDS * THREADS, [](int i) {
        return input(i) - sum(THREADS, [=](int t) { return input(i / THREADS * THREADS + t); });
    });
}

KERNEL scan_in_place(Input in, int *out)
{
    __shared__ int sums[THREADS];
    int t = threadIdx.x, own = in[t];

#pragma unroll 1
    for (int distance = 1; distance < THREADS; distance *= 2) {
        sums[t] = own;
        __syncthreads();
        if (t >= distance)
            own += sums[t - distance];
        __syncthreads();
    }
    out[t] = own;
}

CASE(scan_in_place)
{
    scan_in_place<<<1, THREADS>>>(m.in, m.out);
    return m.gives(THREADS, [](int i) { return sum(i + 1, input); });
}

constexpr int BINS = 16;

KERNEL histogram(Input in, int *out)
{
    __shared__ int bins[BINS];
    int t = threadIdx.x;

    if (t < BINS)
        bins[t] = 0;
    __syncthreads();
    atomicAdd(&bins[in[blockIdx.x * THREADS + t] % BINS], 1);
    __syncthreads();
    if (t < BINS)
        atomicAdd(&out[t], bins[t]);
}

CASE(histogram)
{
    histogram<<<BLOCKS, THREADS>>>(m.in, m.out);
    return m.gives(BINS, [](int bin) { return sum(BLOCKS * THREADS, [=](int i) { return input(i) % BINS == bin; }); });
}

// The two halves of a buffer in global memory take turns, so one barrier a round is enough.
KERNEL rotate_in_global(Input in, int *buffer, int *out)
{
    int t = threadIdx.x, own = in[t];

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        int *half = buffer + round % 2 * THREADS;
        half[t] = own;
        __syncthreads();
        own = half[(t + 1) % THREADS];
    }
    out[t] = own;
}

CASE(rotate_in_global)
{
    rotate_in_global<<<1, THREADS>>>(m.in, m.scratch, m.out);
    return m.gives(THREADS, [](int i) { return input((i + ROUNDS) % THREADS); });
}

// One warp fills a buffer and another empties it. Barrier 1 says that it is full, and barrier 2 that it is empty.
KERNEL named_barriers(Input in, int *out)
{
    __shared__ int buffer[WARP];
    int lane = threadIdx.x % WARP;

    if (threadIdx.x < WARP) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            buffer[lane] = in[round * WARP + lane];
            PTX("bar.arrive 1, 64");
            PTX("bar.sync 2, 64");
        }
    } else {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; round++) {
            PTX("bar.sync 1, 64");
            out[round * WARP + lane] = buffer[lane];
            PTX("bar.arrive 2, 64");
        }
    }
}

CASE(named_barriers)
{
    named_barriers<<<1, 2 * WARP>>>(m.in, m.out);
    return m.gives(ROUNDS * WARP, input);
}
