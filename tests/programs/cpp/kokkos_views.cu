// Kokkos's Views over managed memory. A packaged Kokkos has no CUDA backend, so the kernel can hold a View but has none
// of its functions.
#include <Kokkos_Core.hpp>

#include "expected.h"

template <class Data, class Layout>
using Unmanaged = Kokkos::View<Data, Layout, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

using Left = Unmanaged<double **, Kokkos::LayoutLeft>;
using Right = Unmanaged<double *[4], Kokkos::LayoutRight>;
using Strided = Unmanaged<double *, Kokkos::LayoutStride>;

__global__ void show(Left left, Left corner, Right right, Strided row, double *cells)
{
    cells[0] = 0; // @kernel
}

int main()
{
    Kokkos::ScopeGuard kokkos;
    double *cells;
    cudaMallocManaged(&cells, 12 * sizeof *cells);
    for (int i = 0; i < 12; i++)
        cells[i] = i * 1.5;

    Left left(cells, 3, 4);
    Left corner = Kokkos::subview(left, Kokkos::make_pair(1, 3), Kokkos::make_pair(1, 4));
    Right right(cells, 3);
    Strided row = Kokkos::subview(left, 1, Kokkos::ALL());
    show<<<1, 1>>>(left, corner, right, row, cells); // @launch
    cudaDeviceSynchronize();

    EXPECT_AS(left, matrix_of("View", left.extent(0), left.extent(1), left));
    EXPECT_AS(corner, matrix_of("View", corner.extent(0), corner.extent(1), corner));
    EXPECT_AS(right, matrix_of("View", right.extent(0), right.extent(1), right));
    EXPECT_AS(row, "View of 4 = " + list_of(row.extent(0), row));
    EXPECT(left(2, 1) + right(2, 1) + corner(1, 2) + row(3));
    EXPECT(right.extent(1) * corner.stride(1));
    EXPECT(left.size());
}
