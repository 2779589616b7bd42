// Kernels that hand data over through flags, counters and locks, with fences or with releases and acquires.
#include <cuda/atomic>

KERNEL last_block(Input in, int *partial, int *finished, int *out)
{
    __shared__ bool is_last;
    int t = threadIdx.x;

    partial[blockIdx.x * THREADS + t] = in[blockIdx.x * THREADS + t];
    __syncthreads();
    if (t == 0) {
        __threadfence();
        int before = atomicAdd(finished, 1);
        __threadfence();
        is_last = before == BLOCKS - 1;
    }
    __syncthreads();

    if (is_last) {
        int total = 0;
        for (int block = 0; block < BLOCKS; block++)
            total += partial[block * THREADS + t];
        out[t] = total;
    }
}

inline int column_sum(int column)
{
    return sum(BLOCKS, [=](int block) { return input(block * THREADS + column); });
}

CASE(last_block)
{
    last_block<<<BLOCKS, THREADS>>>(m.in, m.scratch, m.flags, m.out);
    return m.gives(THREADS, column_sum);
}

KERNEL last_arrival(Input in, int *partial, int *finished, int *out)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> counter(*finished);

    partial[blockIdx.x] = in[blockIdx.x];
    if (counter.fetch_add(1, cuda::memory_order_acq_rel) == BLOCKS - 1)
        *out = partial[0] + partial[1] + partial[2] + partial[3];
}

CASE(last_arrival)
{
    last_arrival<<<BLOCKS, 1>>>(m.in, m.scratch, m.flags, m.out);
    return m.gives(1, [](int) { return sum(BLOCKS, input); });
}

// One thread takes the lock for its whole block.
KERNEL spin_lock(Input in, int *lock, int *out)
{
    int t = threadIdx.x;

    if (t == 0) {
        while (atomicCAS(lock, 0, 1) != 0)
            continue;
        __threadfence();
    }
    __syncthreads();
    out[t] += in[blockIdx.x * THREADS + t];
    __syncthreads();
    if (t == 0) {
        __threadfence();
        atomicExch(lock, 0);
    }
}

CASE(spin_lock)
{
    spin_lock<<<BLOCKS, THREADS>>>(m.in, m.flags, m.out);
    return m.gives(THREADS, column_sum);
}

KERNEL ticket_lock(Input in, int *tickets, int *serving, int *out)
{
    if (threadIdx.x % WARP != 0)
        return;

    int ticket = atomicAdd(tickets, 1);
    while (load_acquire(serving) != ticket)
        continue;
    *out += in[ticket];
    store_release(serving, ticket + 1);
}

CASE(ticket_lock)
{
    ticket_lock<<<BLOCKS, THREADS>>>(m.in, m.scratch, m.flags, m.out);
    return m.gives(1, [](int) { return sum(BLOCKS * THREADS / WARP, input); });
}

// Two warps take turns to add to one word of shared memory.
KERNEL turns_in_block(Input in, int *out)
{
    __shared__ int total, turn;
    cuda::atomic_ref<int, cuda::thread_scope_block> flag(turn);

    if (threadIdx.x == 0)
        total = turn = 0;
    __syncthreads();
    if (threadIdx.x % WARP != 0)
        return;

#pragma unroll 1
    for (int own = threadIdx.x / WARP; own < 2 * ROUNDS; own += 2) {
        while (flag.load(cuda::memory_order_acquire) != own)
            continue;
        out[own] = total += in[own];
        flag.store(own + 1, cuda::memory_order_release);
    }
}

CASE(turns_in_block)
{
    turns_in_block<<<1, 2 * WARP>>>(m.in, m.out);
    return m.gives(2 * ROUNDS, [](int i) { return sum(i + 1, input); });
}

// Two blocks do the same in global memory, in the older style.
KERNEL volatile_turns(Input in, int *total, volatile int *turn, int *out)
{
#pragma unroll 1
    for (int own = blockIdx.x; own < 2 * ROUNDS; own += 2) {
        while (*turn != own)
            continue;
        __threadfence();
        out[own] = *total += in[own];
        __threadfence();
        *turn = own + 1;
    }
}

CASE(volatile_turns)
{
    volatile_turns<<<2, 1>>>(m.in, m.scratch, m.flags, m.out);
    return m.gives(2 * ROUNDS, [](int i) { return sum(i + 1, input); });
}

// A scan with decoupled look-back. A block publishes its own sum, and then the sum of all up to it.
KERNEL look_back(Input in, int *own_sums, int *prefixes, int *states, int *out)
{
    enum { NOTHING, OWN_SUM, PREFIX };
    int block = BLOCKS - 1 - blockIdx.x; // The blocks that start first must wait.
    int own = in[block];

    own_sums[block] = own;
    store_release(&states[block], OWN_SUM);

    int before = 0;
#pragma unroll 1
    for (int other = block - 1; other >= 0; other--) {
        int state;
        do
            state = load_acquire(&states[other]);
        while (state == NOTHING);

        if (state == PREFIX) {
            before += prefixes[other];
            break;
        }
        before += own_sums[other];
    }

    out[block] = prefixes[block] = before + own;
    store_release(&states[block], PREFIX);
}

CASE(look_back)
{
    look_back<<<BLOCKS, 1>>>(m.in, m.scratch, m.scratch + BLOCKS, m.flags, m.out);
    return m.gives(BLOCKS, [](int i) { return sum(i + 1, input); });
}
