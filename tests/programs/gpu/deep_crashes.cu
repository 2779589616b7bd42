// Kernels that fault on a GPU inside calls, or in many threads. The argument chooses which.
#include <cassert>
#include <cstdio>
#include <string>

struct Table {
    const float *values;
    int count;
};

__device__ __forceinline__ float fetch(const float *from, int at)
{
    return from[at]; // @load
}

__device__ __noinline__ float inner(Table table, int at)
{
    assert(at >= 0); // @assert
    return fetch(table.values, at) * 2; // @inlined
}

__device__ __noinline__ float outer(Table table, int at)
{
    return inner(table, at) + table.count; // @middle
}

// Thread (5,2) of block (1,1) looks up `odd`, and the others their own element.
__global__ void gather(Table table, float *out, int odd, float scale)
{
    __shared__ int seen[64];
    int own = threadIdx.y * 16 + threadIdx.x;
    seen[own] = 1000 + own;
    scale += 1;
    __syncthreads();

    bool is_odd = blockIdx.x == 1 && blockIdx.y == 1 && own == 37;
    float value = outer(table, is_odd ? odd : own); // @call
    __syncthreads(); // @barrier
    out[own] = value * scale + seen[63 - own];
}

__device__ __noinline__ int descend(int depth)
{
    volatile int kept[8];
    kept[depth % 8] = depth;
    return depth < 0 ? 0 : descend(depth + 1) + kept[0]; // @recursion
}

__global__ void recurse(int *out)
{
    *out = descend(0);
}

__global__ void read_all(const float *in, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = in[i] + 1; // @every
}

int main(int count, char **words)
{
    std::string mode = words[1];
    float values[64], *table, *out;
    for (int i = 0; i < 64; i++)
        values[i] = i + 0.5f;
    cudaMalloc(&table, sizeof values);
    cudaMalloc(&out, 1 << 20);
    cudaMemcpy(table, values, sizeof values, cudaMemcpyHostToDevice);
    printf("table %p, out %p\n", table, out);
    fflush(stdout);

    if (mode == "load" || mode == "assert")
        gather<<<dim3(2, 2), dim3(16, 4)>>>({table, 64}, out, mode == "load" ? 1 << 30 : -1, 1.5f); // @launch
    else if (mode == "recursion")
        recurse<<<1, 1>>>((int *)out);
    else
        read_all<<<mode == "many" ? 1024 : 3, 256>>>(nullptr, out, 1 << 18);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize())); // @wait
}
