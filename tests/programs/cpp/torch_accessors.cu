// PyTorch's accessors over managed memory. They need only its headers.
#include <ATen/core/TensorAccessor.h>

#include "expected.h"

using Packed = at::PackedTensorAccessor32<float, 2, at::RestrictPtrTraits>;
using Cube = at::PackedTensorAccessor64<float, 3>;

__global__ void show(Packed transposed, Cube cube, float *cells)
{
    cells[0] = 0; // @kernel
}

int main()
{
    float *cells;
    cudaMallocManaged(&cells, 12 * sizeof *cells);
    for (int i = 0; i < 12; i++)
        cells[i] = i * 1.5f;

    const int32_t sizes[] = {4, 3}, strides[] = {1, 4};
    const int64_t cube_sizes[] = {2, 2, 3}, cube_strides[] = {6, 3, 1};
    Packed transposed(cells, sizes, strides);
    Cube cube(cells, cube_sizes, cube_strides);
    show<<<1, 1>>>(transposed, cube, cells); // @launch
    cudaDeviceSynchronize();

    // A packed accessor can be subscripted only in device code.
    at::TensorAccessor<float, 2, at::DefaultPtrTraits, int32_t> same(cells, sizes, strides);
    at::TensorAccessor<float, 3> same_cube(cells, cube_sizes, cube_strides);
    EXPECT_AS(transposed, matrix_of("accessor", 4, 3, [&](int i, int j) { return same[i][j]; }));
    EXPECT_AS(transposed[2][1], same[2][1]);
    EXPECT_AS(cube[1], matrix_of("accessor", 2, 3, [&](int i, int j) { return same_cube[1][i][j]; }));
    EXPECT_AS(cube[1][0][2], same_cube[1][0][2]);
    EXPECT(transposed.size(0) * cube.stride(1));
}
