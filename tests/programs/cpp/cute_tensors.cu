// CuTe's and CUTLASS's types. The program prints each value with CuTe's own print(), as "expression => value".
#include <cute/tensor.hpp>
#include <cutlass/array.h>
#include <cutlass/complex.h>
#include <cutlass/gemm_coord.h>
#include <cutlass/numeric_types.h>

using namespace cute;

#define SHOW(...) (printf("%s => ", #__VA_ARGS__), print(__VA_ARGS__), printf("\n"))
#define SHOW_NUMBER(...) printf("%s ~> %.9g\n", #__VA_ARGS__, double(__VA_ARGS__))

// Prints the elements of a tensor of rank 2, row by row.
template <class Tensor> __device__ void show_elements(const char *name, Tensor const &tensor)
{
    printf("%s :>", name);
    for (int row = 0; row < size<0>(tensor); row++)
        for (int column = 0; column < size<1>(tensor); column++)
            printf(" %.9g", double(float(typename Tensor::value_type(tensor(row, column)))));
    printf("\n");
}

template <class Tile> __global__ void layouts(float *data, int rows, Tile tile)
{
    auto five = Int<5>{};
    auto nested = make_shape(make_shape(Int<2>{}, rows), Int<4>{}, make_shape(2, Int<1>{}));
    auto layout = make_layout(nested);
    auto swizzled = composition(Swizzle<2, 0, 2>{}, Layout<Shape<_4, _4>, Stride<_4, _1>>{});
    Tensor whole = make_tensor(make_gmem_ptr(data), layout);
    Tensor matrix = make_tensor(make_gmem_ptr(data), make_shape(rows, Int<8>{}), make_stride(Int<8>{}, Int<1>{}));
    Tensor column = matrix(_, 2);
    Tensor places = make_identity_tensor(make_shape(rows, Int<8>{}));
    Tensor registers = make_tensor<float>(Shape<_2, _3>{});

    for (int i = 0; i < size(registers); i++) {
        registers(i) = matrix(threadIdx.x, i) + five; // @fill
    }
    matrix(threadIdx.x, 7) = registers(1, 2); // @store
    __syncthreads();
    if (threadIdx.x != 1)
        return;

    SHOW(five), SHOW(nested), SHOW(layout), SHOW(swizzled), SHOW(tile);
    SHOW(whole), SHOW(matrix), SHOW(column), SHOW(places), SHOW(registers);
    SHOW(size(whole)), SHOW(size<0>(whole)), SHOW(size<0, 0>(whole)), SHOW(size(registers)), SHOW(whole.size());
    SHOW(rank(whole)), SHOW(depth(layout)), SHOW(cosize(layout)), SHOW(cosize(swizzled));
    SHOW(shape(whole)), SHOW(stride<0>(layout)), SHOW(get<2>(nested)), SHOW(get<0, 1>(nested));
    SHOW(whole.layout()), SHOW(whole.data()), SHOW(layout.stride()), SHOW(get<0>(layout));
    SHOW(layout(17)), SHOW(layout(5, 2, 1)), SHOW(layout(make_coord(1, 2), 3, 0)), SHOW(swizzled(3, 1));
    SHOW(places(2, 5)), SHOW(get<1>(places(7))), SHOW(matrix(1, _)), SHOW(whole(_, 1, _));
    SHOW_NUMBER(five + rows), SHOW_NUMBER(whole(17)), SHOW_NUMBER(whole[17]), SHOW_NUMBER(whole(5, 2, 1));
    SHOW_NUMBER(column(2)), SHOW_NUMBER(registers(1, 2)), SHOW_NUMBER(matrix(_, 3)(2)), SHOW_NUMBER(whole.data()[9]);
    SHOW_NUMBER(matrix(make_coord(1, 4))), SHOW_NUMBER(elem_less(places(2, 5), shape(matrix)));
    show_elements("matrix", matrix);
    show_elements("registers", registers);
    printf("\n"); // @layouts
}

// The first tile is laid out as in CuTe's sgemm_sm80 tutorial. The second swizzles its addresses, as Hopper's do.
__global__ void tiles(const half_t *data)
{
    auto atom = composition(Swizzle<3, 3, 3>{}, Layout<Shape<_8, Shape<_8, _8>>, Stride<_8, Stride<_1, _64>>>{});
    auto layout = tile_to_shape(atom, Shape<_16, _64, _2>{});
    __shared__ alignas(1024) half_t memory[4096];

    // This offset is no multiple of the swizzle's period, so the pointer's own bits matter.
    auto start = make_smem_ptr(memory + 2048 + 64, Swizzle<3, 4, 3>{});
    Tensor gA = make_tensor(make_gmem_ptr(data), Shape<_16, _64>{}, LayoutRight{});
    Tensor sA = make_tensor(make_smem_ptr(memory), layout);
    Tensor sB = make_tensor(start, Shape<_16, _64>{}, LayoutRight{});

    for (int i = 0; i < size(gA); i++) {
        sA(i) = gA(i);
        sB(i) = gA(i);
    }
    SHOW(layout), SHOW(gA), SHOW(sA), SHOW(sB), SHOW(start);
    SHOW_NUMBER(sA(9, 33, 0)), SHOW_NUMBER(sB(9, 33));
    show_elements("gA", gA);
    printf("\n"); // @tiles
}

__global__ void numbers(float x)
{
    half_t half(x);
    bfloat16_t brain(x);
    tfloat32_t tensor_float(x);
    float_e4m3_t e4m3(x);
    float_e5m2_t e5m2(x);
    cutlass::float_e2m1_t e2m1(x);
    cutlass::float_e2m3_t e2m3(x / 16);
    cutlass::float_e3m2_t e3m2(x);
    cutlass::float_ue8m0_t scale(-x);
    int4b_t nibble{int(x)};
    cutlass::complex<float> complex_number(x, 2);
    cutlass::gemm::GemmCoord problem(4, 5, int(-x));

    cutlass::Array<float, 3> floats;
    cutlass::AlignedArray<half_t, 4> halves;
    cutlass::Array<int4b_t, 10> nibbles;
    array_aligned<bfloat16_t, 4> brains;
    Tensor packed = make_tensor<cutlass::float_e3m2_t>(Shape<_2, _4>{});
    for (int i = 0; i < 10; i++) {
        floats[i % 3] = x * i;
        halves[i % 4] = half_t(x * i);
        nibbles[i] = int4b_t(i - 5);
        brains[i % 4] = bfloat16_t(x * i);
        packed(i % 8) = cutlass::float_e3m2_t(x + i);
    }

    SHOW_NUMBER(float(half)), SHOW_NUMBER(float(brain)), SHOW_NUMBER(float(tensor_float)), SHOW_NUMBER(float(e4m3));
    SHOW_NUMBER(float(e5m2)), SHOW_NUMBER(float(e2m1)), SHOW_NUMBER(float(e2m3)), SHOW_NUMBER(float(e3m2));
    SHOW_NUMBER(float(scale)), SHOW_NUMBER(int(nibble)), SHOW_NUMBER(float(half * half)), SHOW_NUMBER(problem.k());
    SHOW_NUMBER(complex_number.real()), SHOW_NUMBER(floats[2]), SHOW_NUMBER(float(halves[3]));
    SHOW_NUMBER(int(nibbles[9])), SHOW_NUMBER(int(nibbles[1])), SHOW_NUMBER(float(brains[1]));
    show_elements("packed", packed);
    printf("\n"); // @numbers
}

int main()
{
    const int count = 1024;
    float *floats;
    half_t *halves;
    cudaMallocManaged(&floats, count * sizeof(float));
    cudaMallocManaged(&halves, count * sizeof(half_t));
    for (int i = 0; i < count; i++) {
        floats[i] = i + 0.5f;
        halves[i] = half_t(i);
    }

    layouts<<<1, 3>>>(floats, 3, make_layout(Shape<_8, Shape<_2, _4>>{}));
    tiles<<<1, 1>>>(halves);
    numbers<<<1, 1>>>(-2.7183f);
    return cudaDeviceSynchronize();
}
