// Pipelines of cp.async, by hand and through libcu++. Each thread copies 16 bytes of a tile.
#include <cuda/barrier>
#include <cuda/pipeline>

constexpr int TILE_WORDS = THREADS * CHUNK, TILES = 6;

// The word that a thread reads is one that the other warp copied.
__host__ INLINE int mirrored(int t)
{
    return TILE_WORDS - 1 - t * CHUNK;
}

inline int mirrored_sum(int t)
{
    return sum(TILES, [=](int tile) { return input(tile * TILE_WORDS + mirrored(t)); });
}

// A thread reads only what it copied itself, so it needs no barrier.
KERNEL private_prefetch(Input in, int *out)
{
    __shared__ alignas(16) int stages[2][TILE_WORDS];
    int own = threadIdx.x * CHUNK, total = 0;

    copy_16_bytes(&stages[0][own], in + own);
    PTX("cp.async.commit_group");
#pragma unroll 1
    for (int tile = 0; tile < TILES; tile++) {
        if (tile + 1 < TILES)
            copy_16_bytes(&stages[(tile + 1) % 2][own], in + (tile + 1) * TILE_WORDS + own);
        PTX("cp.async.commit_group");
        PTX("cp.async.wait_group 1");
        total += stages[tile % 2][own];
    }
    out[threadIdx.x] = total;
}

CASE(private_prefetch)
{
    private_prefetch<<<1, THREADS>>>(m.in, m.out);
    return m.gives(THREADS, [](int t) {
        return sum(TILES, [=](int tile) { return input(tile * TILE_WORDS + t * CHUNK); });
    });
}

// The one barrier both publishes this round's tile and frees the last round's stage.
KERNEL three_stages(Input in, int *out)
{
    constexpr int STAGES = 3;
    __shared__ alignas(16) int stages[STAGES][TILE_WORDS];
    int t = threadIdx.x, own = t * CHUNK, total = 0;

#pragma unroll 1
    for (int tile = 0; tile < STAGES - 1; tile++) {
        copy_16_bytes(&stages[tile][own], in + tile * TILE_WORDS + own);
        PTX("cp.async.commit_group");
    }

#pragma unroll 1
    for (int tile = 0; tile < TILES; tile++) {
        int ahead = tile + STAGES - 1;
        PTX("cp.async.wait_group 1");
        __syncthreads();
        if (ahead < TILES)
            copy_16_bytes(&stages[ahead % STAGES][own], in + ahead * TILE_WORDS + own);
        PTX("cp.async.commit_group");
        total += stages[tile % STAGES][mirrored(t)];
    }
    out[t] = total;
}

CASE(three_stages)
{
    three_stages<<<1, THREADS>>>(m.in, m.out);
    return m.gives(THREADS, mirrored_sum);
}

KERNEL library_pipeline(Input in, int *out)
{
    __shared__ alignas(16) int stage[TILE_WORDS];
    cuda::pipeline<cuda::thread_scope_thread> pipeline = cuda::make_pipeline();
    int t = threadIdx.x, own = t * CHUNK, total = 0;

#pragma unroll 1
    for (int tile = 0; tile < TILES; tile++) {
        pipeline.producer_acquire();
        cuda::memcpy_async(&stage[own], in + tile * TILE_WORDS + own, cuda::aligned_size_t<16>(16), pipeline);
        pipeline.producer_commit();
        cuda::pipeline_consumer_wait_prior<0>(pipeline);
        __syncthreads();
        total += stage[mirrored(t)];
        pipeline.consumer_release();
        __syncthreads();
    }
    out[t] = total;
}

CASE(library_pipeline)
{
    library_pipeline<<<1, THREADS>>>(m.in, m.out);
    return m.gives(THREADS, mirrored_sum);
}

// With an alignment of 4 bytes libcu++ uses cp.async, and not a bulk copy.
KERNEL library_barrier(Input in, int *out)
{
    __shared__ int stage[TILE_WORDS];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    int t = threadIdx.x, own = mirrored(THREADS - 1 - t), total = 0;

    if (t == 0)
        init(&barrier, THREADS);
    __syncthreads();

#pragma unroll 1
    for (int tile = 0; tile < TILES; tile++) {
        cuda::memcpy_async(&stage[own], in + tile * TILE_WORDS + own, cuda::aligned_size_t<4>(4), barrier);
        barrier.arrive_and_wait();
        total += stage[mirrored(t)];
        __syncthreads();
    }
    out[t] = total;
}

CASE(library_barrier)
{
    library_barrier<<<1, THREADS>>>(m.in, m.out);
    return m.gives(THREADS, mirrored_sum);
}
