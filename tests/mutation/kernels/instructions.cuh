// Wrappers of the PTX instructions that several families of kernels use.
#pragma once
#include <cstdint>

#define INLINE __device__ __forceinline__
#define PTX(text, ...) asm volatile(text ";" ::__VA_ARGS__ : "memory")

INLINE uint32_t shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

// Flags

INLINE int load_acquire(const int *flag)
{
    int value;
    asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
    return value;
}

INLINE void store_release(int *flag, int value)
{
    PTX("st.release.gpu.b32 [%0], %1", "l"(flag), "r"(value));
}

// Mbarriers

INLINE void initialise(uint64_t *barrier, int arrivals)
{
    PTX("mbarrier.init.shared::cta.b64 [%0], %1", "r"(shared_address(barrier)), "r"(arrivals));
}

INLINE void arrive(uint64_t *barrier)
{
    PTX("mbarrier.arrive.shared::cta.b64 _, [%0]", "r"(shared_address(barrier)));
}

INLINE void arrive_expecting(uint64_t *barrier, int bytes)
{
    PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1", "r"(shared_address(barrier)), "r"(bytes));
}

// Phases count from zero. A wait for phase -1 of a new barrier ends at once.
INLINE void wait_for(uint64_t *barrier, int phase)
{
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                 "@!done bra again; }" ::"r"(shared_address(barrier)), "r"(phase & 1) : "memory");
}

// Copies

INLINE void copy_16_bytes(int *to, const int *from)
{
    PTX("cp.async.cg.shared.global [%0], [%1], 16", "r"(shared_address(to)), "l"(from));
}

INLINE void bulk_load(void *to, const void *from, int bytes, uint64_t *barrier)
{
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3]",
        "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(barrier)));
}

INLINE void bulk_store(void *to, const void *from, int bytes)
{
    PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2", "l"(to), "r"(shared_address(from)), "r"(bytes));
}

// Tensor cores

// A product takes two chunks of 16 bytes from each row of a factor. A tile has the first of every row, then the second.
constexpr int CHUNK = 4, DEPTH = 2 * CHUNK, COLUMNS = 8;

template <int ROWS> struct Factors {
    alignas(128) int a[ROWS * DEPTH];
    int b[COLUMNS * DEPTH];

    static constexpr int SIZE = (ROWS + COLUMNS) * DEPTH;

    // One element of the product of the factors that are nth in the input.
    static int product(int nth, int row, int column)
    {
        return sum(DEPTH, [=](int k) {
            int in_a = (k / CHUNK * ROWS + row) * CHUNK + k % CHUNK;
            int in_b = (k / CHUNK * COLUMNS + column) * CHUNK + k % CHUNK;
            return input(nth * SIZE + in_a) * input(nth * SIZE + ROWS * DEPTH + in_b);
        });
    }
};

INLINE uint64_t describe(const int *tile, int rows)
{
    uint64_t start = (shared_address(tile) & 0x3ffff) >> 4;
    uint64_t chunks_in_eight_rows = 8;
    return start | rows << 16 | chunks_in_eight_rows << 32;
}
