// Checks each shape of tcgen05.ld, tcgen05.st and tcgen05.cp against plain 32x32b moves. Then it checks what pairs of
// blocks use to work together, that no warp misses a phase, and a kernel that asks for other blocks' work.
#include <cuda/ptx>

#include <cstdint>
#include <cstdio>
#include <cstring>

namespace ptx = cuda::ptx;

constexpr int LANES = 128, COLUMNS = 32, REGISTERS = 8, SECOND_HALF = 16;
__managed__ int checked, wrong;

__device__ void expect(const char *what, uint32_t got, uint32_t wanted)
{
    atomicAdd(&checked, 1);
    if (got != wanted && atomicAdd(&wrong, 1) < 10)
        printf("%s: thread %d has 0x%x and not 0x%x\n", what, threadIdx.x, got, wanted);
}

// Both halves of a cell tell where it is.
__device__ uint32_t label(int lane, int column)
{
    return (lane << 8 | (column + 1)) * 0x10001 + 0x80000000;
}

__device__ uint32_t ownLanes(uint32_t base)
{
    return base + (threadIdx.x / 32 * 32 << 16);
}

__device__ void fill(uint32_t base, bool withLabels)
{
    uint32_t cells[COLUMNS];
    for (int column = 0; column < COLUMNS; column++)
        cells[column] = withLabels ? label(threadIdx.x, column) : 0;
    ptx::tcgen05_st_32x32b(ownLanes(base), cells);
    ptx::tcgen05_wait_st();
}

// A layout as CuTe writes it: what each bit of a thread's index, and of a register's, adds to the lane and the column.
struct Step {
    int lane, column;
};

struct Shape {
    const char *name;
    Step thread[5], nth[3];
    int firstLane;
};

__device__ Step placeOf(const Shape &shape, int nth, bool packs)
{
    Step place{int(threadIdx.x / 32 * 32) + shape.firstLane, 0};
    auto add = [&](Step step) {
        place.lane += step.lane;
        place.column += packs && step.column != SECOND_HALF ? 2 * step.column : step.column;
    };

    for (int bit = 0; bit < 5; bit++)
        if (threadIdx.x >> bit & 1)
            add(shape.thread[bit]);
    for (int bit = 0; bit < 3; bit++)
        if (nth >> bit & 1)
            add(shape.nth[bit]);
    return place;
}

// Loads the labels in a shape. Then it stores them in that shape over zeros, where they must come back to their places.
template <class Load, class Store>
__device__ void checkShape(const Shape &shape, bool packs, uint32_t base, Load load, Store store)
{
    uint32_t address = ownLanes(base) + (shape.firstLane << 16);
    uint32_t values[REGISTERS], cells[COLUMNS];
    fill(base, true);
    load(values, address);
    ptx::tcgen05_wait_ld();

    for (int nth = 0; nth < REGISTERS; nth++) {
        Step place = placeOf(shape, nth, packs);
        uint32_t first = label(place.lane, place.column);
        expect(shape.name, values[nth], packs ? (first & 0xffff) | label(place.lane, place.column + 1) << 16 : first);
    }

    fill(base, false);
    store(values, address);
    ptx::tcgen05_wait_st();
    ptx::tcgen05_ld_32x32b(cells, ownLanes(base));
    ptx::tcgen05_wait_ld();

    int stored = 0;
    uint32_t mask = packs ? 0xffff : 0xffffffff;
    for (int column = 0; column < COLUMNS; column++)
        stored += (cells[column] & mask) == (label(threadIdx.x, column) & mask);
    expect(shape.name, __reduce_add_sync(~0u, stored), 32 * REGISTERS << packs);
}

#define CHECK_SHAPE(shape, layout, ...) \
    checkShape(layout, false, base, \
               [](auto &values, uint32_t at) { ptx::tcgen05_ld_##shape(values, at __VA_ARGS__); }, \
               [](auto &values, uint32_t at) { ptx::tcgen05_st_##shape(at __VA_ARGS__, values); }); \
    checkShape(layout, true, base, \
               [](auto &values, uint32_t at) { ptx::tcgen05_ld_##shape##_pack_16b(values, at __VA_ARGS__); }, \
               [](auto &values, uint32_t at) { ptx::tcgen05_st_##shape##_unpack_16b(at __VA_ARGS__, values); })

__device__ const Shape shapes[] = {
    {"32x32b", {{1, 0}, {2, 0}, {4, 0}, {8, 0}, {16, 0}}, {{0, 1}, {0, 2}, {0, 4}}, 0},
    {"16x32bx2", {{1, 0}, {2, 0}, {4, 0}, {8, 0}, {0, SECOND_HALF}}, {{0, 1}, {0, 2}, {0, 4}}, 16},
    {"16x64b", {{8, 0}, {0, 1}, {1, 0}, {2, 0}, {4, 0}}, {{0, 2}, {0, 4}, {0, 8}}, 0},
    {"16x128b", {{0, 1}, {0, 2}, {1, 0}, {2, 0}, {4, 0}}, {{8, 0}, {0, 4}, {0, 8}}, 16},
    {"16x256b", {{0, 2}, {0, 4}, {1, 0}, {2, 0}, {4, 0}}, {{0, 1}, {8, 0}, {0, 8}}, 0},
};

__device__ void waitFor(uint64_t *barrier, int phase)
{
    while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, barrier, phase))
        continue;
}

// The tile has each row's first chunk, and then each row's second. `row` is the one that this thread's lane must get.
template <class Copy>
__device__ void checkCopy(const char *name, uint32_t base, uint64_t *done, int phase, int row, int columns, Copy copy)
{
    fill(base, false);
    __syncthreads();
    if (threadIdx.x == 0) {
        copy();
        ptx::tcgen05_commit(ptx::cta_group_1, done);
    }
    waitFor(done, phase % 2);

    // As in DeepGEMM, the address leaves out which warp's lanes are meant.
    uint32_t cells[COLUMNS];
    ptx::tcgen05_ld_32x32b(cells, base);
    ptx::tcgen05_wait_ld();
    for (int column = 0; column < COLUMNS; column++)
        expect(name, cells[column], column < columns ? label(row, column) : 0);
}

__global__ void move()
{
    __shared__ alignas(128) uint32_t tile[2][LANES][4];
    __shared__ uint64_t done;
    __shared__ uint32_t bases[2];
    if (threadIdx.x < 32) {
        ptx::tcgen05_alloc(ptx::cta_group_1, &bases[0], 64);
        ptx::tcgen05_alloc(ptx::cta_group_1, &bases[1], COLUMNS);
        ptx::tcgen05_relinquish_alloc_permit(ptx::cta_group_1);
    }
    if (threadIdx.x == 0)
        ptx::mbarrier_init(&done, 1);
    for (int column = 0; column < 8; column++)
        tile[column / 4][threadIdx.x][column % 4] = label(threadIdx.x, column);
    ptx::fence_proxy_async();
    __syncthreads();

    uint32_t base = bases[1];
    CHECK_SHAPE(32x32b, shapes[0]);
    CHECK_SHAPE(16x32bx2, shapes[1], , ptx::n32_t<SECOND_HALF>{});
    CHECK_SHAPE(16x64b, shapes[2]);
    CHECK_SHAPE(16x128b, shapes[3]);
    CHECK_SHAPE(16x256b, shapes[4]);

    int lane = threadIdx.x;
    auto one = ptx::cta_group_1;
    uint64_t source = (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | LANES << 16 | 8ull << 32 | 1ull << 46;
    checkCopy("128x256b", base, &done, 0, lane, 8, [=] { ptx::tcgen05_cp_128x256b(one, base, source); });
    checkCopy("128x128b", base, &done, 1, lane, 4, [=] { ptx::tcgen05_cp_128x128b(one, base, source); });
    checkCopy("02_13", base, &done, 2, lane % 64, 4, [=] { ptx::tcgen05_cp_64x128b_warpx2_02_13(one, base, source); });
    checkCopy("01_23", base, &done, 3, lane / 64 * 32 + lane % 32, 4,
              [=] { ptx::tcgen05_cp_64x128b_warpx2_01_23(one, base, source); });
    checkCopy("warpx4", base, &done, 4, lane % 32, 4, [=] { ptx::tcgen05_cp_32x128b_warpx4(one, base, source); });

    __syncthreads();
    if (threadIdx.x < 32) {
        ptx::tcgen05_dealloc(ptx::cta_group_1, bases[1], COLUMNS);
        ptx::tcgen05_dealloc(ptx::cta_group_1, bases[0], 64);
    }
}

__device__ void syncCluster()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__shared__ uint64_t commonBarrier;

// Each block arrives at three barriers of its pair's even block, which it names as CuTe does.
__global__ void __cluster_dims__(4) meetInPairs()
{
    __shared__ uint64_t ownBarrier;
    __shared__ uint32_t base;
    extern __shared__ uint64_t dynamicBarrier[];
    uint64_t *barriers[] = {&ownBarrier, &commonBarrier, dynamicBarrier};

    ptx::tcgen05_alloc(ptx::cta_group_2, &base, 512);
    if (threadIdx.x < 3)
        ptx::mbarrier_init(barriers[threadIdx.x], 2);
    syncCluster();

    if (threadIdx.x < 3) {
        uint32_t inEvenBlock = __cvta_generic_to_shared(barriers[threadIdx.x]) & 0xfeffffff;
        asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(inEvenBlock) : "memory");
    }
    syncCluster();

    if (threadIdx.x < 3)
        expect("pairs", ptx::mbarrier_test_wait_parity(barriers[threadIdx.x], 0), blockIdx.x % 2 == 0);
    ptx::tcgen05_dealloc(ptx::cta_group_2, base, 512);
}

// On a GPU, the even block would arrive at the odd one's barrier.
__global__ void __cluster_dims__(2) nameOddBlock(bool flips)
{
    __shared__ uint64_t barrier;
    ptx::mbarrier_init(&barrier, 1);
    syncCluster();

    uint32_t address = __cvta_generic_to_shared(&barrier);
    if (blockIdx.x == 0) {
        address = flips ? address ^ 1 << 24 : address | 1 << 24; // @odd_block
        asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(address) : "memory");
    }
    syncCluster();
}

// Nothing holds the first warp back. As in CuTe's tutorials, the others keep up only because a commit takes time.
__global__ void followPhases()
{
    constexpr int LAPS = 6;
    __shared__ uint64_t done;
    if (threadIdx.x == 0)
        ptx::mbarrier_init(&done, 1);
    __syncthreads();

    for (int lap = 0; lap < LAPS; lap++) {
        if (threadIdx.x == 0)
            ptx::tcgen05_commit(ptx::cta_group_1, &done);
        waitFor(&done, lap % 2);
    }
}

// Each cluster does its own tile, and then those of the clusters that it manages to cancel.
__global__ void __cluster_dims__(2) takeOverWork(int *visits)
{
    __shared__ uint4 answer;
    __shared__ uint64_t answered;
    ptx::mbarrier_init(&answered, 1);

    int rank = blockIdx.x % 2;
    for (int tile = blockIdx.x, phase = 0;; phase ^= 1) {
        visits[tile]++;
        ptx::mbarrier_arrive_expect_tx(ptx::sem_relaxed, ptx::scope_cluster, ptx::space_shared, &answered,
                                       sizeof answer);
        syncCluster();
        if (rank == 0)
            ptx::clusterlaunchcontrol_try_cancel_multicast(&answer, &answered);
        waitFor(&answered, phase);

        if (!ptx::clusterlaunchcontrol_query_cancel_is_canceled(answer))
            break;
        tile = ptx::clusterlaunchcontrol_query_cancel_get_first_ctaid_x<int>(answer) + rank;
        ptx::fence_proxy_async();
    }
    syncCluster();
}

constexpr int TILES = 6;
__managed__ int visits[TILES];

int main(int count, char **arguments)
{
    if (count > 1) {
        nameOddBlock<<<2, 1>>>(!strcmp(arguments[1], "flip"));
        return cudaDeviceSynchronize() != cudaSuccess;
    }

    move<<<1, LANES>>>();
    meetInPairs<<<8, 32, sizeof(uint64_t)>>>();
    followPhases<<<1, LANES>>>();
    takeOverWork<<<TILES, 1>>>(visits);
    cudaError_t status = cudaDeviceSynchronize();

    for (int count : visits)
        wrong += count != 1;
    printf("%s: %d of %d values are wrong\n", cudaGetErrorName(status), wrong, checked);
    return status != cudaSuccess || wrong;
}
