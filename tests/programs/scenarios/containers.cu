// Host code that keeps its numbers in containers, and its device memory behind classes.
#include <array>
#include <cstdio>
#include <list>
#include <memory>
#include <stdexcept>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <vector>

struct View {
    int *start;
    int *get() const { return start; }
};

struct Buffer {
    int *start;
    int uses;
    int *data() { return uses++, start; }
    View view() const { return {start}; }
    int &at(int i) const { return start[i]; }
};

struct Pair {
    int key;
    float value;
};

struct alignas(16) Padded {
    float x, y, z;
};

struct Point {
    float x, y;
};

__device__ int table[4] = {10, 20, 30, 40};
__managed__ short level = 3;

__host__ __device__ int scale_once(int v)
{
    return 7 * v;                                   // @scale
}

__device__ __forceinline__ int scale_inlined(int v)
{
    return scale_once(v) + table[0] - 10;
}

__global__ void scale_all(int *out, Padded *padded, Pair *pairs)
{
    __shared__ int tile[4];
    int t = threadIdx.x;
    Point point = {1.0f + t, 2};
    tile[t] = t + 100;
    __syncthreads();
    out[t] = scale_inlined(t + 1) + level - 3;      // @store
    padded[t].x = pairs[t].value = point.x + point.y;
}

static int scale_on_host(int v)
{
    return scale_once(v) + 1;
}

int main()
{
    std::vector<float> floats{1, 2, 3, 4};
    std::vector<float> &same = floats;
    std::vector<Pair> pairs(4);
    std::vector<bool> flags(64);
    std::vector<std::vector<int>> nested(2, {5, 6});
    std::array<double, 3> doubles{0.5, 1.5, 2.5};
    std::list<int> linked{1, 2};
    thrust::host_vector<short> shorts(6, 9);
    thrust::device_vector<float> on_device(floats.begin(), floats.end());
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, (*rows)[3] = grid;
    Pair pair = {1, 2};

    Buffer buffer = {}, *none = nullptr;
    Padded *padded;
    Pair *device_pairs;
    char *name;
    cudaMalloc(&buffer.start, 4 * sizeof(int));
    cudaMalloc(&padded, 4 * sizeof *padded);
    cudaMalloc(&device_pairs, 4 * sizeof *device_pairs);
    cudaMalloc(&name, 8);
    cudaMemcpy(name, "kernel", 7, cudaMemcpyHostToDevice);
    int *d = buffer.start, *&alias = d, &second = d[1], i = 0;
    void *untyped = d;
    std::unique_ptr<int, decltype(&cudaFree)> owner(d, cudaFree);

    scale_all<<<1, 4>>>(d, padded, device_pairs);   // @launch
    cudaDeviceSynchronize();
    long sum = 1L << 40;                            // @done
    for (int lap = 0; lap < 4; lap++)
        sum += scale_on_host(lap);                  // @lap
    try {
        throw std::runtime_error("thrown");         // @throw
    } catch (const std::exception &) {
    }

    int result[4];
    cudaMemcpy(result, d, sizeof result, cudaMemcpyDeviceToHost);
    printf("result %d %d %d %d\n", result[0], result[1], result[2], result[3]);

    // gdb can call only the functions that the program uses.
    return !buffer.data() || !buffer.view().get() || &buffer.at(0) != &*owner || !owner.get() || !floats.data();
}
