// A million cells with two NaNs, which a device function in another file writes.
#include "field.cuh"

constexpr int size = 1024;

__global__ void paint(float *field)
{
    int row = blockIdx.x, column = threadIdx.x;
    bool is_bad = (row == 1000 && column == 333) || (row == 1020 && column == 901);
    store(field + row * size, column, is_bad ? nanf("") : row + column);
    __syncthreads();
    if (row == size - 1 && column == 0)
        field[row * size] += 1;                 // @last
}

int main()
{
    float *field;
    cudaMalloc(&field, size * size * sizeof *field);
    paint<<<size, size>>>(field);
    return cudaDeviceSynchronize();
}
