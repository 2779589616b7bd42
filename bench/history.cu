// Runs whose history is costly in different ways. The argument names one. Each ends with a launch of `finish`.
#include <cstdio>
#include <cstring>
#include <numeric>
#include <vector>

constexpr int LAUNCHES = 10000, THREADS = 256, SIDE = 256;
constexpr size_t MEBIBYTE = 1 << 20;

// Each launch depends on the one before, so none can be left out when they are run again.
__global__ void advance(uint4 *to, const uint4 *from, int stride)
{
    int i = (blockIdx.x * THREADS + threadIdx.x) * stride;
    uint4 old = from[i];
    to[i] = make_uint4(old.y + i, old.z * 3, old.w + 1, old.x * 5);
}

__global__ void multiply(float *c, const float *a, const float *b)
{
    int row = blockIdx.x, column = threadIdx.x;
    float sum = 0;
    for (int k = 0; k < SIDE; k++)
        sum += a[row * SIDE + k] * b[k * SIDE + column];
    c[row * SIDE + column] = sum;
}

__global__ void count_up(float *values)
{
    values[blockIdx.x * SIDE + threadIdx.x] = (blockIdx.x + threadIdx.x) % 7;
}

__global__ void finish(const float *result)
{
    printf("%g\n", result[0]);
}

template <typename Element> Element *allocate(size_t bytes)
{
    Element *memory;
    cudaMalloc(&memory, bytes);
    cudaMemset(memory, 0, bytes);
    return memory;
}

void *run_chain(int blocks, int stride)
{
    size_t bytes = sizeof(uint4) * blocks * THREADS * stride;
    uint4 *buffers[] = {allocate<uint4>(bytes), allocate<uint4>(bytes)};
    for (int launch = 1; launch < LAUNCHES; launch++)
        advance<<<blocks, THREADS>>>(buffers[launch % 2], buffers[1 - launch % 2], stride);
    return buffers[0];
}

// New input goes to the GPU for each launch, and the whole result comes back.
void *run_copies()
{
    constexpr size_t BYTES = 4 * MEBIBYTE;
    constexpr int BATCHES = 100;
    std::vector<unsigned> input(BYTES / sizeof(unsigned) + BATCHES), result(input.size());
    std::iota(input.begin(), input.end(), 0);

    uint4 *in = allocate<uint4>(BYTES), *out = allocate<uint4>(BYTES);
    for (int batch = 0; batch < BATCHES; batch++) {
        cudaMemcpy(in, &input[batch], BYTES, cudaMemcpyHostToDevice);
        advance<<<64, THREADS>>>(out, in, 16);
        cudaMemcpy(result.data(), out, BYTES, cudaMemcpyDeviceToHost);
    }
    return out;
}

// The host changes a little of a large managed buffer between launches, and nothing tells warpstep where.
void *run_managed()
{
    uint4 *in, *out;
    cudaMallocManaged(&in, 16 * MEBIBYTE);
    cudaMallocManaged(&out, 16 * MEBIBYTE);
    memset(in, 1, 16 * MEBIBYTE);
    memset(out, 1, 16 * MEBIBYTE);
    for (int launch = 0; launch < 2000; launch++) {
        in[launch].x = out[launch].y;
        advance<<<16, THREADS>>>(out, in, 1);
        cudaDeviceSynchronize();
    }
    return out;
}

void *run_product()
{
    constexpr size_t BYTES = SIDE * SIDE * sizeof(float);
    float *a = allocate<float>(BYTES), *b = allocate<float>(BYTES), *c = allocate<float>(BYTES);
    count_up<<<SIDE, SIDE>>>(a);
    count_up<<<SIDE, SIDE>>>(b);
    multiply<<<SIDE, SIDE>>>(c, a, b);
    return c;
}

void *run(const char *name)
{
    if (!strcmp(name, "small"))
        return run_chain(1, 1);
    if (!strcmp(name, "large"))
        return run_chain(32, 1);
    if (!strcmp(name, "scattered"))
        return run_chain(1, 1024 / sizeof(uint4));
    if (!strcmp(name, "copies"))
        return run_copies();
    if (!strcmp(name, "managed"))
        return run_managed();
    return run_product();
}

int main(int, char **arguments)
{
    finish<<<1, 1>>>((float *)run(arguments[1]));
    return cudaDeviceSynchronize();
}
