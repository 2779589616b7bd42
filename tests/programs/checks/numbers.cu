// Operations that make a NaN or an infinity, and ldmatrix's spare addresses. The first argument picks a kernel, and
// with a second one the kernel is repaired.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cmath>
#include <cstring>

struct Numbers {
    float masked, zero, minus_one, large;
    double tiny;
    half2 pair;
    alignas(32) half sums[16 * 16];
};

// A row of attention's scores is all masked, so its largest is -inf too.
__global__ void softmax(Numbers *n, bool fixed)
{
    float largest = fmaxf(n->masked, fixed ? n->zero : n->masked);
    n->large = expf(n->masked - largest); // @softmax
}

__global__ void quotient(Numbers *n, bool fixed)
{
    n->tiny = 0.1 / (fixed ? 1 : n->tiny); // @quotient
}

__global__ void logarithm(Numbers *n, bool fixed)
{
    n->large = logf(fixed ? n->large : n->minus_one); // @logarithm
}

__global__ void narrowing(Numbers *n, bool fixed)
{
    n->sums[0] = __float2half(fixed ? n->minus_one : n->large); // @narrowing
}

// The pair's lower half is infinite already, which must not hide what becomes of the upper.
__global__ void pair_of_halves(Numbers *n, bool fixed)
{
    half2 sum = __hadd2(n->pair, fixed ? half2(1, 1) : n->pair); // @pair_of_halves
    n->pair = sum;
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
__global__ void brain_float(Numbers *n, bool fixed)
{
    nv_bfloat16 product = __hmul(nv_bfloat16(fixed ? n->large : n->masked), nv_bfloat16(n->zero)); // @brain_float
    n->large = product;
}
#else
__global__ void brain_float(Numbers *, bool) {}
#endif

// Sixteen products of 100 and 100 are too much for a half.
__global__ void product(Numbers *n, bool fixed)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, half> d;
    fill_fragment(a, half(fixed ? 1 : 100));
    fill_fragment(b, half(100));
    fill_fragment(d, half(0));
    mma_sync(d, a, b, d); // @product
    store_matrix_sync(n->sums, d, 16, mem_row_major);
}

// Only the first 16 lanes give rows. The others' addresses are `beyond` words past theirs.
__global__ void spare_addresses(Numbers *n, int beyond)
{
    __shared__ alignas(16) unsigned tile[64];
    int lane = threadIdx.x;
    tile[lane] = tile[lane + 32] = lane;
    __syncwarp();

    unsigned first, second, address = __cvta_generic_to_shared(tile + lane % 16 * 4 + lane / 16 * beyond);
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(first), "=r"(second) : "r"(address)); // @spare
    n->sums[lane] = first + second;
}

int main(int count, char **arguments)
{
    Numbers *n;
    cudaMallocManaged(&n, sizeof *n);
    *n = {-INFINITY, 0, -1, 70000, 1e-310, half2(INFINITY, 40000)};

    auto is = [&](const char *name) { return !strcmp(arguments[1], name); };
    bool fixed = count > 2;
    if (is("softmax"))
        softmax<<<1, 1>>>(n, fixed);
    if (is("quotient"))
        quotient<<<1, 1>>>(n, fixed);
    if (is("logarithm"))
        logarithm<<<1, 1>>>(n, fixed);
    if (is("narrowing"))
        narrowing<<<1, 1>>>(n, fixed);
    if (is("pair_of_halves"))
        pair_of_halves<<<1, 1>>>(n, fixed);
    if (is("brain_float"))
        brain_float<<<1, 1>>>(n, fixed);
    if (is("product"))
        product<<<1, 32>>>(n, fixed);
    if (is("misaligned"))
        spare_addresses<<<1, 32>>>(n, fixed ? 0 : 1);
    if (is("out-of-bounds"))
        spare_addresses<<<1, 32>>>(n, fixed ? 0 : 64);
    return cudaDeviceSynchronize();
}
