// Values of many types, for a script to read. With an argument, it overruns an array or never ends.
#include <cuda/std/array>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <cstring>
#include <vector>

typedef float real;

struct Particle {
    int id;
    real mass;
};

__device__ float halve(float x)
{
    float half = x / 2; // @halve
    return half;
}

__global__ void mix(float *out, const long long *wide, const __half *halves, const __nv_bfloat16 *brains, int count)
{
    __shared__ int tile[4][8];
    int t = threadIdx.x;
    tile[t / 8][t % 8] = t * t + blockIdx.x; // @tile
    __syncthreads();

    real tenth = 0.1f * t;
    unsigned long long most = ~0ull - t;
    bool is_odd = t % 2;
    Particle particle = {t, tenth};
    cuda::std::array<short, 3> triple = {(short)t, -2, 3};
    float halved = halve(tenth); // @call
    out[blockIdx.x * 32 + t + count] = halved + is_odd + (most & 1) + particle.mass + triple[t % 3]; // @store
}

template <typename T> T *on_device(const std::vector<T> &values)
{
    T *copy;
    cudaMalloc(&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    while (!strcmp(mode, "spin"))
        continue;

    std::vector<long long> wide(1 << 18);
    for (size_t i = 0; i < wide.size(); i++)
        wide[i] = (1ll << 62) + i;
    std::vector<__half> halves;
    std::vector<__nv_bfloat16> brains;
    for (int i = 0; i < 6; i++) {
        halves.push_back(__float2half(i * 0.1f));
        brains.push_back(__float2bfloat16_rz(i * 0.1f));
    }

    float *out;
    cudaMalloc(&out, 64 * sizeof(float));
    real scale = 0.1f;
    int shift = strcmp(mode, "overrun") ? 0 : 1;
    mix<<<2, 32>>>(out, on_device(wide), on_device(halves), on_device(brains), shift); // @launch
    cudaDeviceSynchronize();
    printf("done é %g\n", scale);
    return 7;
}
