// A product by cuBLAS, whose kernels have no PTX, between two kernels of the program's own.
// nvcc: -lcublas
#include <cublas_v2.h>

const int N = 256;

__global__ void fill(float *a)
{
    a[blockIdx.x * N + threadIdx.x] = 2; // @fill
}

__global__ void use(const float *a, float *c)
{
    c[0] += a[0]; // @use
}

int main()
{
    float *a, *c, one = 1, zero = 0;
    cudaMalloc(&a, N * N * sizeof(float));
    cudaMalloc(&c, N * N * sizeof(float));
    cublasHandle_t handle;
    cublasCreate(&handle);

    fill<<<N, N>>>(a);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, a, N, a, N, &zero, c, N); // @product
    use<<<1, 1>>>(a, c);
    use<<<1, 1>>>(a, c);
    return cudaDeviceSynchronize();
}
