// cuBLAS calls among kernels and host code. With an argument, the case of that name has its bug.
// nvcc: -lcublas
#include <cstdio>
#include <cstring>
#include <cublas_v2.h>

const int SIDE = 32, COUNT = SIDE * SIDE;
const float one = 1, zero = 0;

__global__ void fill(float *values) { values[threadIdx.x] = 1; }

__global__ void count_positive(const float *values, int *count)
{
    if (values[threadIdx.x] > 0) // @counts
        atomicAdd(count, 1);
}

int main(int argument_count, char **arguments)
{
    auto has_bug = [&](const char *name) { return argument_count > 1 && !strcmp(arguments[1], name); };
    cublasHandle_t blas;
    cudaStream_t library_stream, other_stream;
    float *a, *c, *managed;
    int *count;
    cublasCreate(&blas);
    cudaStreamCreate(&library_stream);
    cudaStreamCreate(&other_stream);
    cublasSetStream(blas, library_stream);
    cudaMalloc(&a, COUNT * sizeof *a);
    cudaMalloc(&c, COUNT * sizeof *c);
    cudaMallocManaged(&managed, COUNT * sizeof *managed);
    cudaMallocManaged(&count, sizeof *count);
    *count = 0;

    fill<<<1, COUNT, 0, other_stream>>>(a);
    if (!has_bug("early_call"))
        cudaStreamSynchronize(other_stream);
    const float *beta = has_bug("unwritten_sum") ? &one : &zero;
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, a, SIDE, a, SIDE, beta, c, SIDE); // @multiplies

    if (!has_bug("early_kernel"))
        cudaStreamSynchronize(library_stream);
    count_positive<<<1, COUNT, 0, other_stream>>>(c, count);
    cudaDeviceSynchronize();

    cublasScopy(blas, COUNT + has_bug("too_long"), c, 1, managed, 1); // @copies
    if (!has_bug("early_host"))
        cudaStreamSynchronize(library_stream);
    printf("%g %d\n", managed[0], *count);

    // Destroying a handle waits for the GPU.
    cublasScopy(blas, COUNT, c, 1, a, 1);
    cublasDestroy(blas);
    fill<<<1, COUNT, 0, other_stream>>>(a);

    for (void *allocation : {(void *)a, (void *)c, (void *)managed, (void *)count})
        cudaFree(allocation);
}
