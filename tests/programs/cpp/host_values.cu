// Library types in host frames. Each line that the program prints is an expression, " => ", and its value.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <cstdio>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <map>
#include <string>
#include <vector>

#define SHOW(expression) std::printf("%s => %g\n", #expression, double(expression))

using Matrix = cuda::std::mdspan<float, cuda::std::dextents<int, 2>>;

struct Plain {
    int count;
    std::string name;
};

struct Layer {
    std::string name;
    __half scale;
    cuda::std::span<int> sizes;
    std::vector<int> steps;
    const char *note;
};

namespace {

struct Hidden {
    __nv_bfloat16 bias;
};

}

__global__ void twice(Matrix matrix)
{
    matrix(threadIdx.y, threadIdx.x) *= 2; // @kernel
}

cuda::std::array<int, 3> make_triple(const Layer &layer, __half gain)
{
    return {layer.sizes[0], 8, 9}; // @callee
}

// This has a class with the name, the size and the members' names of one of main's.
template <typename Outer>
float weigh(const Outer &outer)
{
    struct Local {
        __half2 pair;
        float weight;
    } inner = {__floats2half2_rn(3, 4), 5};
    return outer.weight + inner.weight; // @namesake
}

int main()
{
    thrust::host_vector<float> on_host(6);
    for (int i = 0; i < 6; i++)
        on_host[i] = i + 0.5f;
    thrust::device_vector<float> on_device = on_host;
    thrust::device_ptr<float> pointer = on_device.data() + 1;
    Matrix matrix(pointer.get() - 1, 2, 3);
    Matrix mirror(on_host.data(), 2, 3);

    int numbers[4] = {7, 14, 21, 28};
    cuda::std::span<int> span(numbers, 4);
    cuda::std::span<int> &alias = span, *to_span = &span, *no_span = nullptr;
    cuda::std::tuple<int, float> tuple(3, 1.5f);
    cuda::std::optional<int> some = 5;

    __half half = 1.5f;
    __half halves[3] = {0.25f, 0.5f, 0.75f};
    std::vector<__half> weights = {__half(1.0f), __half(2.5f)};
    __half *on_device_halves;
    cudaMalloc(&on_device_halves, sizeof halves);
    cudaMemcpy(on_device_halves, halves, sizeof halves, cudaMemcpyHostToDevice);

    struct Local {
        float weight;
        __half2 pair;
    } local = {6, __floats2half2_rn(1, 2)};
    weigh(local);
    Hidden hidden = {3.0f};
    Layer layer = {"dense", 0.5f, span, {1, 2}, "first"};
    Plain plain = {2, "plain"};
    std::map<int, int> table = {{1, 2}};

    int total = 0;
    for (int i = 0; i < 4; i++)
        total += numbers[i]; // @loop

    cuda::std::array<int, 3> triple = make_triple(layer, half);
    SHOW(on_device[2] + on_host[1]);
    SHOW(mirror(1, 2) * mirror.extent(0));
    SHOW(span[span.size() - 1] + alias[0]);
    SHOW(to_span->size());
    SHOW(layer.sizes[1] + triple[2]);
    SHOW(*pointer + pointer[2]);
    SHOW(*some + cuda::std::get<0>(tuple));
    SHOW((float)half * 2);
    SHOW(float(half) + static_cast<int>(halves[2] + half));
    SHOW(weights[1] > halves[2]);
    SHOW(on_device.data().get() + 1 == pointer.get());
    SHOW(some && !no_span ? matrix.size() : 0);
    std::fflush(stdout);

    twice<<<1, dim3(3, 2)>>>(matrix); // @ready
    on_host = on_device;
    std::printf("result %g %g %d %g %g\n", on_host[0], on_host[5], numbers[1], float(half), float(weights[0]));
}
