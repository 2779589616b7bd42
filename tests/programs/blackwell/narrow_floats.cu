// The toolkit's conversions of narrow floats are instructions on Blackwell, and ordinary code on the host.
#include <cstdio>
#include <cstring>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

enum { COUNT = 1 << 16, RESULTS = 12 };

template <class T> __host__ __device__ unsigned bits_of(T value)
{
    unsigned bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

// The first float takes every sign and exponent, and every tie. The second lies just past one of those.
__host__ __device__ void convert(unsigned i, unsigned *results)
{
    unsigned words[2] = {i << 16, (i * 40503 % COUNT) << 16 | 1};
    float2 pair;
    memcpy(&pair, words, sizeof pair);
    __nv_bfloat162_raw halves;
    halves.x = i;
    halves.y = i * 40503;

    results[0] = __nv_cvt_float2_to_fp4x2(pair, __NV_E2M1, cudaRoundNearest);
    results[1] = __nv_cvt_float2_to_fp6x2(pair, __NV_E2M3, cudaRoundNearest);
    results[2] = __nv_cvt_float2_to_fp6x2(pair, __NV_E3M2, cudaRoundNearest);
    results[3] = __nv_cvt_float2_to_e8m0x2(pair, __NV_SATFINITE, cudaRoundZero);
    results[4] = __nv_cvt_float2_to_e8m0x2(pair, __NV_SATFINITE, cudaRoundPosInf);
    results[5] = __nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, cudaRoundZero);
    results[6] = __nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, cudaRoundPosInf);
    results[7] = __nv_cvt_bfloat162raw_to_e8m0x2(halves, __NV_SATFINITE, cudaRoundPosInf);
    results[8] = bits_of(__nv_cvt_fp4x2_to_halfraw2(i & 0xff, __NV_E2M1));
    results[9] = bits_of(__nv_cvt_fp6x2_to_halfraw2(i & 0x3f3f, __NV_E2M3));
    results[10] = bits_of(__nv_cvt_fp6x2_to_halfraw2(i & 0x3f3f, __NV_E3M2));
    results[11] = bits_of(__nv_cvt_e8m0x2_to_bf162raw(i));
}

__global__ void convert_all(unsigned *results)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    convert(i, results + i * RESULTS);
}

int main()
{
    unsigned *results;
    cudaMallocManaged(&results, COUNT * RESULTS * sizeof *results);
    convert_all<<<COUNT / 256, 256>>>(results);
    cudaDeviceSynchronize();

    int wrong = 0;
    for (unsigned i = 0; i < COUNT; i++) {
        unsigned expected[RESULTS];
        convert(i, expected);
        for (int j = 0; j < RESULTS; j++)
            if (results[i * RESULTS + j] != expected[j] && wrong++ < 10)
                printf("conversion %d of %#x gives %#x, and not %#x\n", j, i, results[i * RESULTS + j], expected[j]);
    }
    printf("%d wrong\n", wrong);
}
