// Unwritten values in asynchronous copies and tensor cores, and wgmma's registers in flight.
//
// The arguments are a kernel, and then what it is to do. A kernel that multiplies takes "a", "b" or "c", for the matrix
// that has a *hole*: one element that is never written. It stores "all" of the results, or "all_but" those that the
// hole spoils, or only "one" of those.
#include <cuda.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdint>
#include <cstdio>
#include <cstring>

constexpr int M = 64, N = 16, K = 16;
constexpr int HOLE_ROW = 9, HOLE_COLUMN = 11, HOLE_DEPTH = 13;

enum Kept { ALL, ALL_BUT, ONE };

// A and C are given by rows. B is given by columns, and also by rows as `b_rows`.
struct Job {
    half *a, *b, *b_rows;
    float *c, *out;
    char hole;
    Kept kept;
};

__device__ bool is_kept(const Job &job, int row, int column)
{
    if (job.kept == ONE)
        return row == HOLE_ROW && column == HOLE_COLUMN;

    bool is_spoilt = (job.hole == 'b' || row == HOLE_ROW) && (job.hole == 'a' || column == HOLE_COLUMN);
    return job.kept == ALL || !is_spoilt;
}

// A lane's accumulators are two adjacent columns in two rows, for every eight columns.
__device__ int index_of_sum(int nth)
{
    int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + nth / 2 % 2 * 8;
    int column = nth / 4 * 8 + threadIdx.x % 4 * 2 + nth % 2;
    return row * N + column;
}

__device__ void keep_sums(const Job &job, const float *sums)
{
    for (int i = 0; i < 8; i++) {
        float scaled = sums[i] * 2;
        int index = index_of_sum(i);
        if (is_kept(job, index / N, index % N))
            job.out[index] = scaled;
    }
}

__device__ uint32_t shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

// Whatever is not read becomes zero.
#define COPY_CHUNK(to, from, bytes) \
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(bytes) \
                 : "memory")

__device__ void finish_copies()
{
    asm volatile("cp.async.wait_all; fence.proxy.async;" ::: "memory");
    __syncthreads();
}

__device__ void start_barrier(uint64_t *barrier, int bytes)
{
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.mbarrier_init.release.cluster; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(barrier)), "r"(bytes)
                 : "memory");
}

__device__ void wait_for(uint64_t *barrier)
{
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 done, [%0], 0;"
                 "@!done bra again; }" ::"r"(shared_address(barrier))
                 : "memory");
}

__device__ void sync_cluster()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

#define FINISH_STORES() asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory")

// Products of one warp

__global__ void with_mma(Job job)
{
    __shared__ alignas(16) half a[16][K], b[K][N];
    int line = threadIdx.x % 16, start = threadIdx.x / 16 * 8;
    COPY_CHUNK(&a[line][start], &job.a[line * K + start], 16);
    COPY_CHUNK(&b[line][start], &job.b_rows[line * N + start], 16);
    finish_copies();

    uint32_t x[4], y[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "r"(shared_address(&a[line][start])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(y[0]), "=r"(y[1]), "=r"(y[2]), "=r"(y[3])
                 : "r"(shared_address(&b[line][start])));

    float d[8] = {};
    for (int i = 0; i < 2; i++)
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(d[4 * i]), "+f"(d[4 * i + 1]), "+f"(d[4 * i + 2]), "+f"(d[4 * i + 3])
                     : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[2 * i]), "r"(y[2 * i + 1])); // @with_mma
    keep_sums(job, d);
}

// A comes through shared memory by plain accesses, and all the results go there before some are kept.
__global__ void with_wmma(Job job)
{
    using namespace nvcuda::wmma;
    __shared__ alignas(32) half staged[16 * K];
    __shared__ alignas(32) float results[N][16];
    for (int i = threadIdx.x; i < 16 * K; i += 32)
        staged[i] = job.a[i];
    __syncthreads();

    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> d;
    load_matrix_sync(a, staged, K);
    load_matrix_sync(b, job.b_rows, N);
    load_matrix_sync(d, job.c, N, mem_row_major);
    mma_sync(d, a, b, d); // @with_wmma
    if (job.kept == ALL) {
        store_matrix_sync(job.out, d, N, mem_row_major);
        return;
    }

    store_matrix_sync(results[0], d, 16, mem_col_major);
    __syncthreads();
    for (int i = threadIdx.x; i < 16 * N; i += 32)
        if (is_kept(job, i / N, i % N))
            job.out[i] = results[i % N][i / N];
}

// The second half of each of B's columns is never written. That does no harm if A has zeros there.
__global__ void with_integers(Job job, bool has_bug)
{
    __shared__ uint32_t b[2][32];
    b[0][threadIdx.x] = threadIdx.x;
    uint32_t first = 0x01020304, second = has_bug && threadIdx.x == 6 ? 0x100 : 0;

    int d[4];
    volatile uint32_t *column = &b[0][threadIdx.x];
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
                 "{%0, %1, %2, %3}, {%4, %4, %5, %5}, {%6, %7}, {0, 0, 0, 0};"
                 : "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3])
                 : "r"(first), "r"(second), "r"(column[0]), "r"(column[32])); // @with_integers
    for (int i = 0; i < 4; i++)
        job.out[threadIdx.x * 4 + i] = d[i];
}

// Products of a warpgroup

// With no swizzle, a matrix has the first eight elements of every line, and then the other eight.
__device__ uint64_t describe(const void *tile, int lines)
{
    return (shared_address(tile) & 0x3ffff) >> 4 | lines << 16 | 8ull << 32;
}

#define SUMS(d) "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
#define WGMMA "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, "
#define MULTIPLY(d, a, b, adds) asm volatile(WGMMA "%8, %9, " #adds ", 1, 1, 0, 0;" : SUMS(d) : "l"(a), "l"(b))
#define MULTIPLY_REGISTERS(d, a, b) \
    asm volatile(WGMMA "{%8, %9, %10, %11}, %12, 1, 1, 1, 1;" \
                 : SUMS(d) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b))
#define FENCE(d) asm volatile("wgmma.fence.sync.aligned;" : SUMS(d)::"memory")
#define COMMIT() asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory")
#define WAIT(groups, d) asm volatile("wgmma.wait_group.sync.aligned " #groups ";" : SUMS(d)::"memory")
#define LOAD_A(to, a) \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" \
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) \
                 : "r"(shared_address(a[threadIdx.x % 32 / 16][threadIdx.x / 32 * 16 + threadIdx.x % 16])))

struct Tiles {
    half a[2][M][8], b[2][N][8];
};

__device__ void fetch(Tiles &tiles, const half *a, const half *b)
{
    int line = threadIdx.x / 2, part = threadIdx.x % 2;
    COPY_CHUNK(tiles.a[part][line], &a[line * K + part * 8], 16);
    if (line < N)
        COPY_CHUNK(tiles.b[part][line], &b[line * K + part * 8], 16);
    finish_copies();
}

// The accumulators start from C, which counts only with `adds`.
template <bool adds> __global__ void with_wgmma(Job job)
{
    __shared__ alignas(128) Tiles tiles;
    fetch(tiles, job.a, job.b);

    float d[8];
    for (int i = 0; i < 8; i++)
        d[i] = job.c[index_of_sum(i)];

    FENCE(d);
    if (adds)
        MULTIPLY(d, describe(tiles.a, M), describe(tiles.b, N), 1); // @with_wgmma
    else
        MULTIPLY(d, describe(tiles.a, M), describe(tiles.b, N), 0);
    COMMIT();
    WAIT(0, d);
    keep_sums(job, d);
}

// A is in registers, and B is transposed. The sums become pairs of halves, and stmatrix takes those to shared memory.
__global__ void with_registers(Job job)
{
    __shared__ alignas(128) Tiles tiles;
    __shared__ alignas(16) half results[M][N];
    fetch(tiles, job.a, job.b_rows);

    uint32_t x[4];
    float d[8] = {};
    LOAD_A(x, tiles.a);
    FENCE(d);
    MULTIPLY_REGISTERS(d, x, (shared_address(tiles.b) & 0x3ffff) >> 4 | 8 << 16 | 16ull << 32); // @with_registers
    COMMIT();
    WAIT(0, d);

    for (int i = 0; i < 4; i++)
        asm("cvt.rn.f16x2.f32 %0, %2, %1; add.f16x2 %0, %0, %0;" : "=r"(x[i]) : "f"(d[2 * i]), "f"(d[2 * i + 1]));
    half *line = &results[threadIdx.x / 32 * 16 + threadIdx.x % 16][threadIdx.x % 32 / 16 * 8];
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0, %1, %2, %3};"
                 ::"r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(shared_address(line)) : "memory");
    __syncthreads();

    for (int i = threadIdx.x; i < M * N; i += blockDim.x)
        if (is_kept(job, i / N, i % N))
            job.out[i] = results[i / N][i % N];
}

#define LOAD_BOX(to, map, column, barrier) \
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes " \
                 "[%0], [%1, {%2, 0}], [%3];" \
                 ::"r"(shared_address(to)), "l"(map), "r"(column), "r"(shared_address(barrier)) : "memory")

// Tensor copies bring A and B, and store the sums. The maps say how much of each there is.
__global__ void with_tensor_maps(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                                 const __grid_constant__ CUtensorMap out)
{
    __shared__ alignas(128) Tiles tiles;
    __shared__ alignas(128) float results[M][N];
    __shared__ uint64_t full;
    if (threadIdx.x == 0) {
        start_barrier(&full, sizeof tiles);
        for (int part = 0; part < 2; part++) {
            LOAD_BOX(tiles.a[part], &a, part * 8, &full);
            LOAD_BOX(tiles.b[part], &b, part * 8, &full);
        }
    }
    __syncthreads();
    wait_for(&full);

    float d[8] = {};
    FENCE(d);
    MULTIPLY(d, describe(tiles.a, M), describe(tiles.b, N), 0); // @with_tensor_maps
    COMMIT();
    WAIT(0, d);

    keep_sums({.out = results[0], .kept = ALL}, d);
    finish_copies();
    if (threadIdx.x == 0) {
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, 0}], [%1];" ::"l"(&out),
                     "r"(shared_address(results)) : "memory");
        FINISH_STORES();
    }
}

// Copies. With its bug, each kernel computes with the hole of C.

constexpr int HOLE = HOLE_ROW * N + HOLE_COLUMN;

// The hole is the last word of its chunk, and the repair is to have that filled with zeros.
__global__ void small_copy(Job job, bool has_bug)
{
    __shared__ alignas(16) float chunk[4];
    COPY_CHUNK(chunk, &job.c[HOLE - 3], has_bug ? 16 : 12);
    finish_copies();
    job.out[0] = chunk[2] + chunk[3]; // @small_copy
}

// Each block gets all of C from the first, and stores it elsewhere, where it still has its hole.
__global__ void __cluster_dims__(2, 1, 1) bulk_copies(Job job, bool has_bug)
{
    __shared__ alignas(16) float c[M * N];
    __shared__ uint64_t full;
    start_barrier(&full, sizeof c);
    sync_cluster();
    if (blockIdx.x == 0)
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                     "[%0], [%1], %2, [%3], 3;"
                     ::"r"(shared_address(c)), "l"(job.c), "n"(sizeof c), "r"(shared_address(&full)) : "memory");
    wait_for(&full);
    sync_cluster();

    if (blockIdx.x == 1) {
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                     ::"l"(job.out), "r"(shared_address(c)), "n"(sizeof c) : "memory");
        FINISH_STORES();
        job.out[0] += job.out[has_bug ? HOLE : HOLE - 1]; // @bulk_copies
    }
}

__global__ void __cluster_dims__(2, 1, 1) remote_store(Job job, bool has_bug)
{
    __shared__ alignas(8) float pair[2];
    __shared__ uint64_t full;
    start_barrier(&full, sizeof pair);
    sync_cluster();
    if (blockIdx.x == 0) {
        asm volatile("{ .reg .b32 to, barrier;"
                     "mapa.shared::cluster.u32 to, %0, 1; mapa.shared::cluster.u32 barrier, %1, 1;"
                     "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [to], {%2, %3}, [barrier]; }"
                     ::"r"(shared_address(pair)), "r"(shared_address(&full)), "f"(job.c[HOLE - 1]), "f"(job.c[HOLE])
                     : "memory");
    } else {
        wait_for(&full);
        job.out[0] = pair[has_bug] + 1; // @remote_store
    }
    sync_cluster();
}

// This one adds to the output, which nothing has written, and its repair adds to the first row of C.
__global__ void reduction(Job job, bool has_bug)
{
    __shared__ alignas(16) float row[N];
    for (float &each : row)
        each = 1;
    finish_copies();
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], %2;"
                 ::"l"(has_bug ? job.out : job.c), "r"(shared_address(row)), "n"(sizeof row) : "memory"); // @reduction
    FINISH_STORES();
}

// Registers in flight

enum Mistake { NONE, NO_WAIT, NO_COMMIT, SHORT_WAIT, CLEARED, NEW_A, NO_FIRST_FENCE, NO_SECOND_FENCE, MISTAKES };

const char *const mistake_names[] = {
    "none", "no_wait", "no_commit", "short_wait", "cleared", "new_a", "no_first_fence", "no_second_fence",
};

// As in attention, one product's sums are used while another is in flight, and those of that one are then scaled.
template <Mistake mistake> __global__ void in_flight(Job job, int rounds)
{
    __shared__ alignas(128) Tiles tiles;
    fetch(tiles, job.a, job.b);
    uint64_t a = describe(tiles.a, M), b = describe(tiles.b, N);
    uint32_t x[4];
    float scores[8] = {}, totals[8] = {}, largest = 0;

#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        LOAD_A(x, tiles.a); // @load_a
        if (mistake != NO_FIRST_FENCE)
            FENCE(scores);
        MULTIPLY(scores, a, b, 0); // @scores
        COMMIT();
        MULTIPLY_REGISTERS(totals, x, b); // @totals
        if (mistake != NO_COMMIT)
            COMMIT();

        if (mistake == SHORT_WAIT)
            WAIT(2, scores); // @short_wait
        else if (mistake == NO_COMMIT)
            WAIT(0, scores);
        else if (mistake != NO_WAIT)
            WAIT(1, scores);
        largest = fmaxf(largest, scores[3] + 1); // @read_scores
        if (mistake == NEW_A)
            continue;

        if (mistake == CLEARED)
            totals[2] = largest * largest; // @clear
        WAIT(0, totals); // @second_wait
        totals[1] *= largest; // @scale
        if (mistake == NO_SECOND_FENCE) {
            MULTIPLY(totals, a, b, 1); // @unfenced
            COMMIT();
            WAIT(0, totals);
        }
    }

    WAIT(0, totals);
    job.out[threadIdx.x] = totals[1] + totals[2] + largest;
}

// This one is correct, but nvcc gives `next` the registers of `x`.
__global__ void prefetch(Job job, int rounds)
{
    __shared__ alignas(128) Tiles tiles;
    fetch(tiles, job.a, job.b);
    uint32_t x[4], next[4];
    float totals[8] = {};
    LOAD_A(x, tiles.a);

#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        FENCE(totals);
        MULTIPLY_REGISTERS(totals, x, describe(tiles.b, N));
        COMMIT();
        LOAD_A(next, tiles.a);
        WAIT(0, totals);
        for (int i = 0; i < 4; i++)
            x[i] = next[i];
    }
    job.out[threadIdx.x] = totals[0];
}

template <int mistake = NONE> void launch_in_flight(Job job, const char *name)
{
    if (!strcmp(name, mistake_names[mistake]))
        in_flight<Mistake(mistake)><<<1, 128>>>(job, 2);
    if constexpr (mistake + 1 < MISTAKES)
        launch_in_flight<mistake + 1>(job, name);
}

// The host

// All the elements are zeros, but for the hole if there is one.
template <class T> T *allocate(int count, bool has_hole, int hole)
{
    T *matrix;
    cudaMalloc(&matrix, count * sizeof(T));
    cudaMemset(matrix, 0, (has_hole ? hole : count) * sizeof(T));
    if (has_hole)
        cudaMemset(matrix + hole + 1, 0, (count - hole - 1) * sizeof(T));
    return matrix;
}

// A row of the tensor has 16 elements in memory, of which `columns` count.
template <class T> CUtensorMap map_of(T *data, int rows, int columns, int box_rows, int box_columns)
{
    decltype(&cuTensorMapEncodeTiled) encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault);
    cuuint64_t shape[] = {cuuint64_t(columns), cuuint64_t(rows)}, pitch = 16 * sizeof(T);
    cuuint32_t box[] = {cuuint32_t(box_columns), cuuint32_t(box_rows)}, steps[] = {1, 1};

    CUtensorMap map;
    auto type = sizeof(T) == 2 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    encode(&map, type, 2, data, shape, &pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

// To leave a hole out, A's tensor ends just before it, and the output's just before the column that B's spoils.
void launch_with_tensor_maps(Job job)
{
    bool avoids = job.kept == ALL_BUT;
    with_tensor_maps<<<1, 128>>>(map_of(job.a, M, avoids && job.hole == 'a' ? HOLE_DEPTH : K, M, 8),
                                 map_of(job.b, N, K, N, 8),
                                 map_of(job.out, M, avoids && job.hole == 'b' ? HOLE_COLUMN : N, M, N));
}

int main(int count, char **arguments)
{
    auto is = [&](int index, const char *word) { return index < count && !strcmp(arguments[index], word); };
    bool has_bug = is(2, "bug");
    char hole = 0;
    if (has_bug || is(2, "repaired"))
        hole = 'c';
    else if (count > 3)
        hole = arguments[2][0];

    Job job = {
        .a = allocate<half>(M * K, hole == 'a', HOLE_ROW * K + HOLE_DEPTH),
        .b = allocate<half>(N * K, hole == 'b', HOLE_COLUMN * K + HOLE_DEPTH),
        .b_rows = allocate<half>(K * N, hole == 'b', HOLE_DEPTH * N + HOLE_COLUMN),
        .c = allocate<float>(M * N, hole == 'c', HOLE),
        .hole = hole,
    };
    if (is(3, "one"))
        job.kept = ONE;
    if (is(3, "all_but"))
        job.kept = ALL_BUT;
    cudaMalloc(&job.out, M * N * sizeof(float));

    if (is(1, "with_mma"))
        with_mma<<<1, 32>>>(job);
    if (is(1, "with_wmma"))
        with_wmma<<<1, 32>>>(job);
    if (is(1, "with_integers"))
        with_integers<<<1, 32>>>(job, has_bug);
    if (is(1, "with_wgmma"))
        with_wgmma<true><<<1, 128>>>(job);
    if (is(1, "without_adding"))
        with_wgmma<false><<<1, 128>>>(job);
    if (is(1, "with_registers"))
        with_registers<<<1, 128>>>(job);
    if (is(1, "with_tensor_maps"))
        launch_with_tensor_maps(job);
    if (is(1, "small_copy"))
        small_copy<<<1, 1>>>(job, has_bug);
    if (is(1, "bulk_copies"))
        bulk_copies<<<2, 1>>>(job, has_bug);
    if (is(1, "remote_store"))
        remote_store<<<2, 1>>>(job, has_bug);
    if (is(1, "reduction"))
        reduction<<<1, 1>>>(job, has_bug);
    if (is(1, "prefetch"))
        prefetch<<<1, 128>>>(job, 3);
    if (is(1, "in_flight"))
        launch_in_flight(job, arguments[2]);
    return cudaDeviceSynchronize();
}
