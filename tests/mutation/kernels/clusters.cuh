// Kernels in which the two blocks of a cluster use each other's shared memory.
#include <cooperative_groups.h>

#define PAIR_KERNEL KERNEL __cluster_dims__(2)

INLINE uint32_t in_other_block(const void *pointer)
{
    uint32_t address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(pointer)), "r"(blockIdx.x ^ 1));
    return address;
}

INLINE void wait_in_cluster(uint64_t *barrier, int phase)
{
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%0], %1;"
                 "@!done bra again; }" ::"r"(shared_address(barrier)), "r"(phase & 1) : "memory");
}

inline int from_other_block(int i)
{
    return input(i ^ THREADS);
}

// The second barrier keeps a block from ending while the other reads its memory.
PAIR_KERNEL read_neighbour(Input in, int *out)
{
    __shared__ int tile[THREADS];
    cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;

    tile[t] = in[i];
    cluster.sync();
    out[i] = cluster.map_shared_rank(tile, blockIdx.x ^ 1)[t];
    cluster.sync();
}

CASE(read_neighbour)
{
    read_neighbour<<<2, THREADS>>>(m.in, m.out);
    return m.gives(2 * THREADS, from_other_block);
}

// The first barrier of all also says that the other block has started.
PAIR_KERNEL write_neighbour(Input in, int *out)
{
    __shared__ int inbox[THREADS];
    int t = threadIdx.x;

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        int i = (2 * round + blockIdx.x) * THREADS + t;
        PTX("barrier.cluster.arrive");
        int own = in[i];
        PTX("barrier.cluster.wait");
        PTX("st.shared::cluster.b32 [%0], %1", "r"(in_other_block(&inbox[t])), "r"(own));
        PTX("barrier.cluster.arrive");
        PTX("barrier.cluster.wait");
        out[i] = inbox[t];
    }
}

CASE(write_neighbour)
{
    write_neighbour<<<2, THREADS>>>(m.in, m.out);
    return m.gives(ROUNDS * 2 * THREADS, from_other_block);
}

// The flag is in global memory, and its fences have the cluster's scope.
PAIR_KERNEL turns_in_cluster(Input in, int *total, int *turn, int *out)
{
#pragma unroll 1
    for (int own = blockIdx.x; own < 2 * ROUNDS; own += 2) {
        int seen;
        do
            asm volatile("ld.relaxed.cluster.b32 %0, [%1];" : "=r"(seen) : "l"(turn) : "memory");
        while (seen != own);
        PTX("fence.acq_rel.cluster");
        out[own] = *total += in[own];
        PTX("fence.acq_rel.cluster");
        PTX("st.relaxed.cluster.b32 [%0], %1", "l"(turn), "r"(own + 1));
    }
}

CASE(turns_in_cluster)
{
    turns_in_cluster<<<2, 1>>>(m.in, m.scratch, m.flags, m.out);
    return m.gives(2 * ROUNDS, [](int i) { return sum(i + 1, input); });
}

// A block does not end before its own inbox is full, so nothing is sent to one that has ended.
PAIR_KERNEL remote_arrival(Input in, int *out)
{
    __shared__ int inbox[THREADS];
    __shared__ uint64_t full;
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;

    if (t == 0)
        initialise(&full, THREADS);
    cooperative_groups::this_cluster().sync();

    PTX("st.shared::cluster.b32 [%0], %1", "r"(in_other_block(&inbox[t])), "r"(in[i]));
    PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0]", "r"(in_other_block(&full)));
    wait_in_cluster(&full, 0);
    out[i] = inbox[t];
}

CASE(remote_arrival)
{
    remote_arrival<<<2, THREADS>>>(m.in, m.out);
    return m.gives(2 * THREADS, from_other_block);
}

PAIR_KERNEL store_async(Input in, int *out)
{
    __shared__ int inbox[THREADS];
    __shared__ uint64_t full;
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;

    if (t == 0) {
        initialise(&full, 1);
        PTX("fence.mbarrier_init.release.cluster");
    }
    PTX("barrier.cluster.arrive.relaxed");
    PTX("barrier.cluster.wait");

    if (t == 0)
        arrive_expecting(&full, sizeof inbox);
    PTX("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2]",
        "r"(in_other_block(&inbox[t])), "r"(in[i]), "r"(in_other_block(&full)));
    wait_in_cluster(&full, 0);
    out[i] = inbox[t];
}

CASE(store_async)
{
    store_async<<<2, THREADS>>>(m.in, m.out);
    return m.gives(2 * THREADS, from_other_block);
}

// The first block loads each tile for both.
PAIR_KERNEL multicast(Input in, int *out)
{
    __shared__ alignas(128) int tile[THREADS];
    __shared__ uint64_t full;
    cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    const uint16_t both_blocks = 3;
    int t = threadIdx.x, total = 0;

    if (t == 0)
        initialise(&full, 1);
    cluster.sync();

#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        if (t == 0)
            arrive_expecting(&full, sizeof tile);
        if (t == 0 && blockIdx.x == 0)
            PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                " [%0], [%1], %2, [%3], %4", "r"(shared_address(tile)), "l"(in + round * THREADS), "n"(sizeof tile),
                "r"(shared_address(&full)), "h"(both_blocks));
        wait_in_cluster(&full, round);
        total += tile[t];
        PTX("fence.proxy.async");
        cluster.sync();
    }
    out[blockIdx.x * THREADS + t] = total;
}

CASE(multicast)
{
    multicast<<<2, THREADS>>>(m.in, m.out);
    return m.gives(2 * THREADS, [](int i) {
        return sum(ROUNDS, [=](int round) { return input(round * THREADS + i % THREADS); });
    });
}
