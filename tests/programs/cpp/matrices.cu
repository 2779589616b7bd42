// wmma fragments of every kind, and arrays of every type of number. The program prints each as "name :> numbers".
#include <cstdio>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <mma.h>

using namespace nvcuda::wmma;
namespace narrow = experimental::precision;

template <class T> __device__ T from_float(float value)
{
    return T(value);
}

// Fills a matrix, of which no two near elements are equal, and prints it row by row.
template <class T> __device__ void fill(T *matrix, int rows, int columns, bool by_columns)
{
    for (int i = 0; threadIdx.x == 0 && i < rows * columns; i++) {
        int place = by_columns ? i % columns * rows + i / columns : i;
        matrix[place] = from_float<T>(i % 127);
        printf("%s %g%s", i ? "" : "matrix :>", double(float(matrix[place])), i + 1 < rows * columns ? "" : "\n");
    }
    __syncwarp();
}

template <class Use, int m, int n, int k, class T, class Layout, class Stored = T> __device__ void factor(void *memory)
{
    const bool is_a = std::is_same_v<Use, matrix_a>, by_columns = std::is_same_v<Layout, col_major>;
    const int rows = is_a ? m : k, columns = is_a ? k : n;
    fill((Stored *)memory, rows, columns, by_columns);

    fragment<Use, m, n, k, T, Layout> part;
    load_matrix_sync(part, (Stored *)memory, by_columns ? rows : columns);
    __syncwarp(); // @factor
}

template <int m, int n, int k, class T> __device__ void sum(void *memory)
{
    fill((T *)memory, m, n, false);

    fragment<accumulator, m, n, k, T> part;
    load_matrix_sync(part, (T *)memory, n, mem_row_major);
    __syncwarp(); // @sum
}

// A line is a row of A or a column of B.
template <class Use, int k, class T, class Layout> __device__ void packed_factor(unsigned *words)
{
    const int bits = 128 / k, lines = 8;
    words[threadIdx.x] = (threadIdx.x + 1) * 2654435761u;
    __syncwarp();

    for (int i = 0; threadIdx.x == 0 && i < lines * k; i++) {
        int bit = (std::is_same_v<Use, matrix_a> ? i : i % lines * k + i / lines) * bits;
        int value = words[bit / 32] >> bit % 32 & ((1 << bits) - 1);
        if (std::is_same_v<T, narrow::s4> && value >= 8)
            value -= 16;
        printf("%s %d%s", i ? "" : "matrix :>", value, i + 1 < lines * k ? "" : "\n");
    }

    fragment<Use, 8, 8, k, T, Layout> part;
    load_matrix_sync(part, words, k);
    __syncwarp(); // @packed
}

template <int m, int n, int k> __device__ void shape(void *memory)
{
    factor<matrix_a, m, n, k, half, row_major>(memory);
    factor<matrix_b, m, n, k, half, row_major>(memory);
    factor<matrix_a, m, n, k, signed char, col_major>(memory);
    factor<matrix_b, m, n, k, unsigned char, col_major>(memory);
    sum<m, n, k, float>(memory);
    sum<m, n, k, half>(memory);
}

__global__ void fragments(void *memory)
{
    shape<16, 16, 16>(memory);
    shape<32, 8, 16>(memory);
    shape<8, 32, 16>(memory);
    factor<matrix_a, 32, 8, 16, __nv_bfloat16, col_major>(memory);
    factor<matrix_b, 32, 8, 16, __nv_bfloat16, col_major>(memory);
    factor<matrix_a, 16, 16, 8, precision::tf32, row_major, float>(memory);
    factor<matrix_b, 16, 16, 8, precision::tf32, row_major, float>(memory);
    factor<matrix_a, 8, 8, 4, double, row_major>(memory);
    factor<matrix_b, 8, 8, 4, double, col_major>(memory);
    sum<8, 8, 4, double>(memory);
    sum<8, 8, 32, int>(memory);
    packed_factor<matrix_a, 32, narrow::s4, row_major>((unsigned *)memory);
    packed_factor<matrix_b, 32, narrow::u4, col_major>((unsigned *)memory);
    packed_factor<matrix_b, 128, narrow::b1, col_major>((unsigned *)memory);

    fragment<accumulator, 16, 16, 16, float> last;
    fill_fragment(last, 1.5f);
    if (threadIdx.x == 3)
        printf("lane 3 has %g\n", last.x[0]); // @diverged
}

struct Arrays {
    short cube[2][3][4];
    bool flags[5];
    half halves[5];
    __nv_bfloat16 brains[5];
    __nv_fp8_e4m3 eights[5];
    float4 vectors[5];
    cuDoubleComplex complexes[5];
    unsigned long long wide[5];
};

__host__ __device__ void fill_arrays(Arrays &arrays)
{
    for (int i = 0; i < 24; i++)
        arrays.cube[i / 12][i / 4 % 3][i % 4] = i - 5;
    for (int i = 0; i < 5; i++) {
        float x = 1.1f * i - 2;
        arrays.flags[i] = i % 2;
        arrays.halves[i] = half(x);
        arrays.brains[i] = __nv_bfloat16(x);
        arrays.eights[i] = __nv_fp8_e4m3(x);
        arrays.vectors[i] = make_float4(x, i, 2, 3);
        arrays.complexes[i] = make_cuDoubleComplex(x, i);
        arrays.wide[i] = ~0ull - i;
    }
}

__global__ void use_arrays(Arrays *arrays, float *partly_written)
{
    fill_arrays(*arrays);
    partly_written[1] = 7;
    printf("filled\n"); // @arrays
}

int main()
{
    Arrays own;
    fill_arrays(own);
    for (int i = 0; i < 5; i++)
        printf("halves :> %.9g\nbrains :> %.9g\neights :> %.9g\nreals :> %.17g\n", float(own.halves[i]),
               float(own.brains[i]), float(own.eights[i]), own.complexes[i].x);
    fflush(stdout);

    void *memory;
    Arrays *arrays;
    float *floats;
    cudaMalloc(&memory, 4096);
    cudaMalloc(&arrays, sizeof(Arrays));
    cudaMalloc(&floats, 6 * sizeof(float));
    use_arrays<<<1, 1>>>(arrays, floats);
    cudaDeviceSynchronize();
    fragments<<<1, 32>>>(memory); // @host
    return cudaDeviceSynchronize();
}
