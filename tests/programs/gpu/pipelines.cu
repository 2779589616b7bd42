// Kernels with clusters, bulk copies and tensor maps. They add to their results, so a block that runs twice shows.
//
// The argument names a job. Those that begin with "bad_" each have one bad address, and "stuck" never ends.
// It needs -arch=sm_90a.
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

constexpr int THREADS = 64, BLOCKS = 24, COUNT = BLOCKS * THREADS, ROW_BYTES = THREADS * sizeof(int);
constexpr int FAULTY_BLOCK = 15;
enum Bug { NO_BUG, BAD_LOAD, BAD_COPY, BAD_PEER, STUCK };

__device__ __forceinline__ uint32_t shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

__device__ __forceinline__ void expect_bytes(uint64_t *barrier, int bytes)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)), "r"(bytes)
                 : "memory");
}

__device__ __forceinline__ void wait_for(uint64_t *barrier)
{
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], 0; @!done bra again; }"
                 ::"r"(shared_address(barrier)) : "memory");
}

__device__ __forceinline__ void sync_cluster()
{
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
}

// Lets a copy read what the block's threads have written to shared memory.
__device__ __forceinline__ void publish_row()
{
    asm volatile("fence.proxy.async; bar.sync 1, %0;" ::"n"(THREADS) : "memory");
}

__device__ __forceinline__ void finish_stores()
{
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// A cluster's first block sends its row to all four. Each block then adds in something of its neighbour's.
__global__ void __cluster_dims__(2, 2, 1) share(const int *input, int *totals, Bug bug)
{
    __shared__ alignas(16) int row[THREADS], own[THREADS], sums[THREADS];
    __shared__ uint64_t arrived;
    int block = blockIdx.y * gridDim.x + blockIdx.x;
    int rank = __clusterRelativeBlockRank();
    int t = threadIdx.x;
    bug = block / 2 == FAULTY_BLOCK / 2 ? bug : NO_BUG;

    own[t] = block * t;
    if (t == 0)
        expect_bytes(&arrived, bug == STUCK ? 2 * ROW_BYTES : ROW_BYTES);
    sync_cluster();

    const int *source = input + (bug == BAD_COPY ? COUNT - 4 : block * THREADS);
    if (rank == 0 && t == 0)
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                     " [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(row)), "l"(source), "n"(ROW_BYTES),
                     "r"(shared_address(&arrived)), "h"(uint16_t(0xf)) : "memory");  // @copy
    wait_for(&arrived);

    const int *neighbour = (const int *)__cluster_map_shared_rank(own, bug == BAD_PEER ? 5 : rank ^ 3);
    int theirs = neighbour[t];                                    // @peer
    int extra = input[bug == BAD_LOAD && t >= 32 ? COUNT + t : 1];  // @load
    sums[t] = row[t] + theirs + extra;                            // @sum
    publish_row();

    if (t == 0) {
        asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], %2;"
                     ::"l"(totals + block * THREADS), "r"(shared_address(sums)), "n"(ROW_BYTES) : "memory");
        finish_stores();
    }
    sync_cluster();
}

__device__ int has_finished[BLOCKS];

// The two blocks of a cluster swap rows by remote stores. Each then waits for the block two before it, and adds to what
// that one left.
__global__ void __cluster_dims__(2, 1, 1) relay(int *totals)
{
    __shared__ int row[THREADS];
    __shared__ uint64_t arrived;
    int block = blockIdx.x;
    int t = threadIdx.x;
    if (t == 0)
        expect_bytes(&arrived, ROW_BYTES);
    sync_cluster();

    asm volatile("{ .reg .b32 to, barrier; mapa.shared::cluster.u32 to, %0, %3; mapa.shared::cluster.u32 barrier, %2, %3;"
                 " st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.s32 [to], %1, [barrier]; }"
                 ::"r"(shared_address(&row[t])), "r"(block + t), "r"(shared_address(&arrived)),
                 "r"(__clusterRelativeBlockRank() ^ 1) : "memory");
    wait_for(&arrived);

    volatile int *flags = has_finished;
    while (t == 0 && block >= 2 && !flags[block - 2]) {}
    __threadfence();
    publish_row();

    int earlier = block >= 2 ? ((volatile int *)totals)[(block - 2) * THREADS + t] : 0;
    totals[block * THREADS + t] += earlier + row[t];  // @relay
    __threadfence();
    sync_cluster();
    flags[block] = 1;
}

__device__ __forceinline__ void add_row(const CUtensorMap *map, int number, const int *row)
{
    asm volatile("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.tile.bulk_group [%0, {%1, %2}], [%3];"
                 ::"l"(map), "r"(0), "r"(number), "r"(shared_address(row)) : "memory");  // @add
    finish_stores();
}

__device__ __forceinline__ void load_row(int *row, const CUtensorMap *map, int number, uint64_t *barrier)
{
    expect_bytes(barrier, ROW_BYTES);
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(shared_address(row)), "l"(map), "r"(0), "r"(number), "r"(shared_address(barrier)) : "memory");
}

// Each block makes a map of its own row of the totals, adds to the row through that, and reads it back through the map
// of all the totals, which is in global memory.
__global__ void redirect(const CUtensorMap *all, CUtensorMap *made)
{
    __shared__ alignas(128) CUtensorMap draft;
    __shared__ alignas(128) int row[THREADS], result[THREADS];
    __shared__ uint64_t arrived;
    CUtensorMap *mine = &made[blockIdx.x];
    int t = threadIdx.x;

    if (t == 0) {
        draft = *all;
        uint64_t start = draft.opaque[0] + blockIdx.x * ROW_BYTES;
        asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
                     ::"r"(shared_address(&draft)), "l"(start) : "memory");
    }
    row[t] = 1000 * blockIdx.x + t;
    publish_row();
    if (t < 32)
        asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
                     " [%0], [%1], 128;" ::"l"(mine), "r"(shared_address(&draft)) : "memory");
    __syncthreads();

    if (t == 0) {
        asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(mine) : "memory");
        add_row(mine, 0, row);
        load_row(result, all, blockIdx.x, &arrived);
    }
    __syncthreads();
    wait_for(&arrived);

    int total = result[t];
    row[t] = total % 7;  // @read_back
    publish_row();
    if (t == 0)
        add_row(all, blockIdx.x, row);
}

CUtensorMap map_of_rows(int *rows, int count)
{
    decltype(&cuTensorMapEncodeTiled) encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault);

    cuuint64_t shape[] = {THREADS, cuuint64_t(count)}, pitch = ROW_BYTES;
    cuuint32_t box[] = {THREADS, 1}, steps[] = {1, 1};
    CUtensorMap map;
    encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, rows, shape, &pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
           CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

template <class T> T *upload(const std::vector<T> &host)
{
    T *device;
    cudaMalloc(&device, host.size() * sizeof(T));
    cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

Bug bug_of(const std::string &job)
{
    const char *jobs[] = {"share", "bad_load", "bad_copy", "bad_peer", "stuck"};
    for (int bug = NO_BUG; bug <= STUCK; bug++)
        if (job == jobs[bug])
            return Bug(bug);
    return NO_BUG;
}

// The launch has the attribute of a dependent one.
void launch_share(const int *input, int *totals, Bug bug)
{
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {dim3(6, BLOCKS / 6), dim3(THREADS), 0, nullptr, &overlap, 1};
    cudaLaunchKernelEx(&config, share, input, totals, bug);
}

// With a bad map, the tensor starts two rows into its allocation, and so ends two rows past it.
void launch_redirect(int *totals, bool has_bad_map)
{
    CUtensorMap all = map_of_rows(totals + (has_bad_map ? 2 * THREADS : 0), BLOCKS);
    redirect<<<BLOCKS, THREADS>>>(upload(std::vector<CUtensorMap>{all}), upload(std::vector<CUtensorMap>(BLOCKS)));
}

int main(int, char **arguments)
{
    std::string job = arguments[1];
    std::vector<int> numbers(COUNT);
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i;

    int *totals = upload(numbers);
    if (job == "redirect" || job == "bad_map")
        launch_redirect(totals, job == "bad_map");
    else if (job == "relay")
        relay<<<BLOCKS, THREADS>>>(totals);
    else
        launch_share(upload(numbers), totals, bug_of(job));

    cudaError_t status = cudaMemcpy(numbers.data(), totals, COUNT * sizeof(int), cudaMemcpyDeviceToHost);
    long sum = 0;
    for (int number : numbers)
        sum += number;
    printf("%s: sum %ld\n", cudaGetErrorName(status), sum);
}
