// Prints the text, the size and the value of many expressions, so that a test can paste each into the debugger.
// With -DBARE none of them is compiled, and the debugger must do without the module's own code.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <float.h>

#include <climits>
#include <cstdint>
#include <cstdio>
#include <cuda/std/bit>
#include <cuda/std/cmath>
#include <cuda/std/limits>

namespace cg = cooperative_groups;

template <class T> __device__ void show(const char *kind, const char *text, T value)
{
    if constexpr (cuda::std::is_unsigned_v<T>)
        printf("%s|%d|%llu|%s\n", kind, (int)sizeof value, (unsigned long long)value, text);
    else if constexpr (cuda::std::is_integral_v<T>)
        printf("%s|%d|%lld|%s\n", kind, (int)sizeof value, (long long)value, text);
    else if constexpr (sizeof value == sizeof(double))
        printf("%s|8|%.17e|%s\n", kind, value, text);
    else
        printf("%s|%d|%.17e|%s\n", kind, (int)sizeof value, (float)value, text);
}

#ifdef BARE
#define SHOW(kind, text, ...)
#else
#define SHOW(kind, text, ...) show(kind, text, __VA_ARGS__)
#endif

// A GPU and the host give the same bits for EXACT, and nearly the same for NEAR. OWN needs the module's code.
#define EXACT(...) SHOW("exact", #__VA_ARGS__, __VA_ARGS__)
#define NEAR(...) SHOW("near", #__VA_ARGS__, __VA_ARGS__)
#define OWN(...) SHOW("own", #__VA_ARGS__, __VA_ARGS__)
#define SPECIAL(name) SHOW("exact", "%" #name, [] { \
        unsigned value; \
        asm volatile("mov.u32 %0, %%" #name ";" : "=r"(value)); \
        return value; \
    }())

template <int Factor, class T> __device__ T times(T value)
{
    return Factor * value;
}

struct Triple {
    int items[3];

    template <int Index> __device__ int get() const { return items[Index]; }
    __device__ static int count() { return 3; }
    __device__ operator float() const { return items[0] + 0.5f; }
    __device__ const Triple *operator->() const { return this; }
};

using Three = Triple;

__device__ Triple counting_from(int first)
{
    return {{first, first + 1, first + 2}};
}

// Its copy constructor makes the compiler pass and return it by way of an address.
struct Counted {
    int value;

    __device__ Counted(int value) : value(value) {}
    __device__ Counted(const Counted &other) : value(other.value) {}
    __device__ Counted plus(Counted other, const Counted *more) const { return value + other.value + more->value; }
};

__device__ void maths(float x, float y, double d, int i, unsigned u)
{
    printf("part maths\n"); // @maths
    EXACT(min(i, 3)); EXACT(max(x, y)); EXACT(max(i, u)); EXACT(min(x, d)); EXACT(::max(i, 2)); EXACT(umin(u, 7));
    EXACT(fminf(x, NAN)); EXACT(fmaxf(x, y)); EXACT(fmax(d, 2.0)); EXACT(abs(i)); EXACT(fabsf(y)); EXACT(std::abs(y));
    EXACT(sqrtf(x)); EXACT(sqrt(d)); EXACT(sqrt(x)); EXACT(std::sqrt(x)); EXACT(cuda::std::sqrt(d)); EXACT(sqrtf(u));
    EXACT(floorf(y)); EXACT(ceilf(y)); EXACT(truncf(y)); EXACT(roundf(y)); EXACT(rintf(y)); EXACT(lrintf(y));
    EXACT(fmaf(x, y, x)); EXACT(fma(d, d, d)); EXACT(fmodf(y, x)); EXACT(copysignf(x, y)); EXACT(ldexpf(x, i));
    EXACT(isnan(x)); EXACT(isinf(x / 0)); EXACT(signbit(y)); EXACT(__saturatef(x)); EXACT(__frcp_rn(x));
    EXACT(__fadd_rn(x, y)); EXACT(__fmul_rn(x, y)); EXACT(__fdiv_rn(x, y)); EXACT(__dmul_rn(d, d));
    EXACT(__fmaf_rn(x, x, y)); EXACT(__fsqrt_rn(x));
    NEAR(expf(y)); NEAR(exp(y)); NEAR(exp(d)); NEAR(logf(x)); NEAR(log2f(x)); NEAR(exp2f(y)); NEAR(log1pf(x));
    NEAR(powf(x, y)); NEAR(pow(x, 3)); NEAR(pow(d, x)); NEAR(tanhf(y)); NEAR(std::tanh(x)); NEAR(coshf(x));
    NEAR(rsqrtf(x)); NEAR(sinf(x)); NEAR(cosf(y)); NEAR(atan2f(y, x)); NEAR(erff(x)); NEAR(normcdff(x));
    NEAR(__expf(y)); NEAR(__logf(x)); NEAR(__powf(x, y)); NEAR(__fdividef(x, y)); NEAR(__sinf(x));
    NEAR(0.5f * x * (1.0f + tanhf(sqrtf(2.0f / M_PI) * x)));
    OWN(sinpif(x)); OWN(erfinv(d)); OWN(__fadd_rz(x, 1e-7f)); OWN(__ddiv_ru(d, 3)); OWN(norm3df(x, y, x));
    OWN(__uint2float_rz(u)); OWN(__vadd4(u, i)); OWN(__double2hiint(d)); OWN(ilogbf(y)); OWN(__float2ll_rn(y));
    EXACT(-FLT_MAX); EXACT(INT_MIN); EXACT(-INFINITY); EXACT(cuda::std::numeric_limits<float>::lowest());
    EXACT(cuda::std::numeric_limits<short>::min());
}

__device__ void intrinsics(float x, float y, double d, int i, unsigned u, const float *data)
{
    printf("part intrinsics\n"); // @intrinsics
    EXACT(__popc(u)); EXACT(__popc(i)); EXACT(__popcll(i)); EXACT(__clz(u >> 9)); EXACT(__clzll(u)); EXACT(__ffs(u));
    EXACT(__brev(u)); EXACT(__brevll(u)); EXACT(__umulhi(u, u)); EXACT(__mulhi(i, u)); EXACT(__umul64hi(i, u));
    EXACT(__mul24(i, u)); EXACT(__sad(i, 9, 1)); EXACT(__byte_perm(u, i, 0x7351)); EXACT(__funnelshift_l(u, i, 37));
    EXACT(__funnelshift_r(u, i, 5)); EXACT(__ldg(data + 1)); EXACT(__ldcs(&data[2]));
    EXACT(i > 0 ? sqrtf(data[1 << 28]) : x); EXACT(i < 0 || sqrtf(data[1 << 28]));
    EXACT(__float_as_uint(y)); EXACT(__float_as_int(y)); EXACT(__uint_as_float(u)); EXACT(__double_as_longlong(d));
    EXACT(__float_as_uint(x * y)); EXACT(__float2int_rn(y)); EXACT(__float2int_rd(y)); EXACT(__float2uint_ru(x));
    EXACT(__int2float_rn(i)); EXACT(__double2float_rn(d)); EXACT(make_float4(x, y, i, 4).z);
    EXACT(make_int2(i, 2).x);
}

__device__ void halves(float x, __half h, __half2 pair, __nv_bfloat16 b, unsigned u)
{
    printf("part halves\n"); // @halves
    EXACT(__half2float(h)); EXACT(__float2half(x)); EXACT(__float2bfloat16(x)); EXACT(__bfloat162float(b));
    EXACT(__low2float(pair)); EXACT(__high2float(pair)); EXACT(__half22float2(pair).y); EXACT(__half_as_ushort(h));
    EXACT(__floats2half2_rn(x, 2).x); EXACT(__high2float(__floats2bfloat162_rn(1, x))); EXACT(h * h); EXACT(b + b * b);
    EXACT(__hadd(h, h)); EXACT(__hmul2(pair, pair).y); EXACT(__hfma(h, h, h)); EXACT(__hmax(b, b)); NEAR(hexp(h));
    EXACT(-h); EXACT(half(x)); EXACT(float(h)); EXACT((float)b); EXACT(static_cast<__half>(x)); EXACT(__half2int_rz(h));
}

// Taking an address puts a variable in memory, so with -DBARE these are in registers.
__device__ void reinterpreting(float x, double d, int i, unsigned u, unsigned long long wide)
{
    printf("part reinterpreting\n"); // @reinterpreting
    EXACT(*(float *)&u); EXACT(*(unsigned *)&x); EXACT(((__half2 *)&u)->y); EXACT((*(__half2 *)&u).x);
    EXACT(((unsigned short *)&u)[1]); EXACT(((unsigned char *)&u)[i + 7]); EXACT(((float *)&wide)[1]);
    EXACT(*((int *)&d + 1)); EXACT(reinterpret_cast<float &>(u)); EXACT(reinterpret_cast<const int2 *>(&d)->y);
    EXACT(reinterpret_cast<short(&)[4]>(wide)[3]);
    EXACT(__builtin_bit_cast(int, x)); EXACT(__low2float(*reinterpret_cast<__nv_bfloat162 *>(&u)));
#if __CUDACC_VER_MAJOR__ >= 13
    EXACT(cuda::std::bit_cast<float>(u));
#endif
}

__device__ void grammar(float x, int i, unsigned u, Three triple, Counted counted)
{
    printf("part grammar\n"); // @grammar
    EXACT(static_cast<int>(x)); EXACT(unsigned(i)); EXACT(int{}); EXACT(float{3}); EXACT(double()); EXACT(size_t(i));
    EXACT(float2{x, 2}.y); EXACT(dim3(4, 2).z); EXACT(alignof(float4)); EXACT(alignof(Triple)); EXACT((i, x));
    EXACT(decltype(x)(i)); EXACT(sizeof(decltype(i + 1.0))); EXACT(1'000'000 + 0xff'ff); EXACT(1ull << 40); EXACT(2.f);
    EXACT(0x1p-3f); EXACT(1e+2); EXACT(0b1010'1010u); EXACT(i < 0 and not(u == 0) or x > 9); EXACT(compl i bitand 6);
    EXACT("text"[2]); EXACT((i < 0 ? make_int2(1, 2) : make_int2(3, 4)).y);
    OWN(times<8>(x)); OWN(times<2 * 4>(i)); OWN(times<3, int>(i)); OWN(triple.get<1>()); OWN(triple.template get<2>());
    OWN(triple.count()); OWN(Triple::count()); OWN(Three::count()); OWN(float(triple)); OWN(triple->items[1]);
    OWN(counting_from(i).items[2]); OWN(counted.plus(counted, &counted).value); EXACT((&counted)->value);
}

__device__ void registers()
{
    printf("part registers\n"); // @registers
    SPECIAL(laneid); SPECIAL(warpid); SPECIAL(smid); SPECIAL(tid.y); SPECIAL(ntid.x); SPECIAL(ctaid.x);
    SPECIAL(lanemask_lt); SPECIAL(lanemask_ge); SPECIAL(dynamic_smem_size); SPECIAL(cluster_ctarank);
    SPECIAL(clusterid.x); SPECIAL(cluster_nctaid.x); EXACT(warpSize);
}

__device__ bool is_chosen()
{
    return blockIdx.x == 3 && blockIdx.y == 1 && threadIdx.x == 13 && threadIdx.y == 5;
}

__device__ void groups()
{
    cg::grid_group grid = cg::this_grid();
    cg::cluster_group cluster = cg::this_cluster();
    cg::thread_block block = cg::this_thread_block();
    auto large = cg::tiled_partition<64>(block);
    cg::thread_block_tile<64> plain_large = large;
    auto tile = cg::tiled_partition<8>(block);
    cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    auto quad = cg::tiled_partition<4>(warp);
    cg::thread_group some = cg::tiled_partition(block, 16);
    cg::thread_group whole = block;
    if (threadIdx.x % 3 != 1)
        return;

    cg::coalesced_group active = cg::coalesced_threads();
    if (!is_chosen()) // @all active
        return;

    printf("part groups\n"); // @groups
    EXACT(block.thread_rank()); EXACT(block.size()); EXACT(block.group_index().y); EXACT(block.thread_index().x);
    EXACT(block.dim_threads().y); EXACT(grid.thread_rank()); EXACT(grid.num_threads()); EXACT(grid.block_rank());
    EXACT(grid.num_blocks()); EXACT(grid.thread_index().y); EXACT(grid.cluster_rank()); EXACT(grid.dim_clusters().x);
    EXACT(cluster.thread_rank()); EXACT(cluster.block_rank()); EXACT(cluster.num_blocks()); EXACT(cluster.size());
    EXACT(cluster.thread_index().x); EXACT(tile.thread_rank()); EXACT(tile.size()); EXACT(tile.meta_group_rank());
    EXACT(tile.meta_group_size()); EXACT(warp.meta_group_rank()); EXACT(warp.meta_group_size());
    EXACT(quad.meta_group_rank()); EXACT(quad.meta_group_size()); EXACT(large.thread_rank());
    EXACT(large.meta_group_rank()); EXACT(plain_large.meta_group_size()); EXACT(some.thread_rank()); EXACT(some.size());
    EXACT(whole.thread_rank()); EXACT(active.thread_rank()); EXACT(active.size()); EXACT(cg::group_size(tile));
    EXACT(cg::this_thread_block().thread_rank()); EXACT(cg::tiled_partition<16>(block).meta_group_rank());
}

__global__ void __cluster_dims__(2) pasted(const float *data, double d, int i, unsigned u)
{
    groups();
    if (!is_chosen())
        return;

    float x = data[0], y = data[1];
    unsigned bits = u + 1;
    unsigned long long wide = (unsigned long long)bits << 31; // @wide
    maths(x, y, d, i, u);
    intrinsics(x, y, d, i, u, data);
    halves(x, __half(y / 3), __half2(__half(x), __half(y)), __nv_bfloat16(x), u);
    reinterpreting(x, d, i, bits, wide); // @calls
    grammar(x, i, u, {{7, 8, 9}}, 11);
    registers();
}

int main()
{
    const float numbers[] = {1.37f, -2.5f, 0.25f};
    float *data;
    cudaMalloc(&data, sizeof numbers);
    cudaMemcpy(data, numbers, sizeof numbers, cudaMemcpyHostToDevice); // @upload

    pasted<<<dim3(4, 2), dim3(16, 8), 48>>>(data, 0.7, -5, 0xc0213c40);
    return cudaDeviceSynchronize();
}
