// The types of libcu++ and Thrust, in the same function on both sides.
#include <cuda/atomic>
#include <cuda/std/array>
#include <cuda/std/atomic>
#include <cuda/std/complex>
#include <cuda/std/mdspan>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/utility>
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include "expected.h"

namespace lib = cuda::std;

enum { COUNT = 24 };

using Shape = lib::dextents<int, 2>;

struct Nothing {
};

template <bool prints> __host__ __device__ void examine(float *data, int lane)
{
    lib::span<float> span(data + 1, 4);
    lib::span<float, 3> fixed_span(data + 2, 3);
    lib::array<int, 3> array{7, 8, lane};
    lib::tuple<int, Nothing, float> tuple(1, Nothing{}, 2.5f);
    lib::pair<int, double> pair(3, 4.5);
    lib::optional<int> present(4), missing;
    lib::complex<float> complex(1, -2);
    thrust::complex<double> thrust_complex(0.5, 3);
    cuda::atomic<int> atomic(5);
    lib::atomic<short> small_atomic(-3);
    cuda::atomic_ref<float, cuda::thread_scope_block> reference(data[3]);

    lib::mdspan<float, Shape> rows(data, 2, 3);
    lib::mdspan<float, lib::extents<size_t, 2, lib::dynamic_extent>, lib::layout_left> columns(data, 3);
    lib::mdspan<float, lib::extents<int, 3, 2>> fixed(data);
    lib::layout_stride::mapping<Shape> mapping(Shape(2, 2), lib::array<int, 2>{2, 7});
    lib::mdspan<float, Shape, lib::layout_stride> strided(data, mapping);

    data[COUNT - 1] = 0; // @examined

#ifndef __CUDA_ARCH__
    if constexpr (prints) {
        EXPECT_AS(span, "span of 4 = " + list_of(span.size(), [&](size_t i) { return span[i]; }));
        EXPECT_AS(fixed_span, "span of 3 = " + list_of(fixed_span.size(), [&](size_t i) { return fixed_span[i]; }));
        EXPECT(span[2] + fixed_span[0]);
        EXPECT(span.size() + fixed_span.size_bytes());
        EXPECT(span.back());

        EXPECT_AS(array, list_of(array.size(), [&](size_t i) { return array[i]; }));
        EXPECT(array[1] * array.size());
        EXPECT_AS(tuple, "(" + text_of(lib::get<0>(tuple)) + ", <empty>, " + text_of(lib::get<2>(tuple)) + ")");
        EXPECT(cuda::std::get<2>(tuple));
        EXPECT_AS(pair, "{first = " + text_of(pair.first) + ", second = " + text_of(pair.second) + "}");
        EXPECT(cuda::std::get<1>(pair));

        EXPECT_AS(present, "optional(" + text_of(*present) + ")");
        EXPECT_AS(missing, "nullopt");
        EXPECT(*present + missing.value_or(9));
        EXPECT(missing.has_value());
        EXPECT(!missing);
        EXPECT(present ? 1 : 2);

        EXPECT_AS(complex, "(" + text_of(complex.real()) + ", " + text_of(complex.imag()) + ")");
        EXPECT(thrust_complex.imag());
        EXPECT_AS(atomic, atomic.load());
        EXPECT_AS(small_atomic, small_atomic.load());
        EXPECT_AS(reference, reference.load());
        EXPECT(atomic + 1);

        EXPECT_AS(rows, matrix_of("mdspan", 2, 3, rows));
        EXPECT_AS(columns, matrix_of("mdspan", 2, 3, columns));
        EXPECT_AS(fixed, matrix_of("mdspan", 3, 2, fixed));
        EXPECT_AS(strided, matrix_of("mdspan", 2, 2, strided));
        EXPECT(rows(1, 2) - columns(1, 2));
        EXPECT(columns.extent(1) * strided.stride(1));
        EXPECT(fixed.size());
    }
#endif
}

__global__ void show(thrust::device_ptr<float> pointer)
{
    examine<false>(pointer.get(), threadIdx.x); // @kernel
}

int main()
{
    thrust::host_vector<float> on_host(COUNT);
    for (int i = 0; i < COUNT - 1; i++)
        on_host[i] = i * i + 0.5f;
    thrust::device_vector<float> on_device = on_host;
    thrust::device_ptr<float> pointer = on_device.data();

    show<<<1, 4>>>(pointer); // @launch
    cudaDeviceSynchronize();
    examine<true>(on_host.data(), 0);

    printf("In main:\n");
    EXPECT_AS(on_host, "vector of 24 = " + list_of(COUNT, [&](size_t i) { return on_host[i]; }));
    EXPECT_AS(on_device, "vector of 24 = " + list_of(COUNT, [&](size_t i) { return float(on_device[i]); }));
    EXPECT(on_device.size());
    EXPECT(on_device[2] + on_host[3]);

    printf("In both:\n");
    EXPECT(pointer[2]);
    EXPECT(*(pointer + 3));
}
