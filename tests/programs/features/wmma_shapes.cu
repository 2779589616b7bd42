// wmma in each shape, type and layout, on values whose sums round.
#include <cstdio>
#include <mma.h>

using namespace nvcuda::wmma;
constexpr int STRIDE = 32, COUNT = STRIDE * STRIDE;

template <int M, int N, int K, class In, class Stored, class Out, class LayoutA, class LayoutB>
__global__ void product(const Stored *in, Out *out, layout_t layout)
{
    fragment<matrix_a, M, N, K, In, LayoutA> a;
    fragment<matrix_b, M, N, K, In, LayoutB> b;
    fragment<accumulator, M, N, K, Out> c;
    load_matrix_sync(a, in, STRIDE);
    load_matrix_sync(b, in + COUNT, STRIDE);
    load_matrix_sync(c, out, STRIDE, mem_row_major);
    mma_sync(c, a, b, c);
    for (int i = 0; i < c.num_elements; i++)
        c.x[i] = c.x[i] + c.x[i];
    store_matrix_sync(out + COUNT, c, STRIDE, layout);
}

template <int M, int N, int K, class In, class Out, class Stored = In> static void check(const char *name, float scale)
{
    Stored *in;
    Out *out;
    cudaMallocManaged(&in, 2 * COUNT * sizeof *in);
    cudaMallocManaged(&out, 2 * COUNT * sizeof *out);
    printf("%s %dx%dx%d:", name, M, N, K);
    for (int turned = 0; turned < 2; turned++) {
        for (int i = 0; i < 2 * COUNT; i++)
            in[i] = Stored((i * 37 % 101) * scale), out[i] = Out((i * 11 % 23 - 9) * scale);
        if (turned)
            product<M, N, K, In, Stored, Out, col_major, row_major><<<1, 32>>>(in, out, mem_col_major);
        else
            product<M, N, K, In, Stored, Out, row_major, col_major><<<1, 32>>>(in, out, mem_row_major);
        cudaDeviceSynchronize();
        unsigned sum = 0;
        for (size_t i = 0; i < COUNT * sizeof *out; i++)
            sum = sum * 31 + ((const unsigned char *)(out + COUNT))[i];
        printf(" %08x", sum);
    }
    printf(" %s\n", cudaGetErrorName(cudaGetLastError()));
}

int main()
{
    check<16, 16, 16, half, float>("half", 0.013f);
    check<32, 8, 16, half, half>("half to half", 0.013f);
    check<8, 32, 16, __nv_bfloat16, float>("bfloat16", 0.013f);
    check<16, 16, 8, precision::tf32, float, float>("tf32", 0.013f);
    check<8, 8, 4, double, double>("double", 0.013f);
    check<16, 16, 16, signed char, int>("char", -1);
    check<32, 8, 16, unsigned char, int>("unsigned char", 2);
}
