// The cuBLAS calls that run without a GPU, on small whole numbers so that every result is exact.
// nvcc: -lcublas
#include <cstdio>
#include <cublas_v2.h>
#include <cuda_fp16.h>

template <class T> static T *numbers(int seed)
{
    T host[64], *device;
    for (int i = 0; i < 64; i++)
        host[i] = T(float((i * seed) % 7 - 3));
    cudaMalloc(&device, sizeof host);
    cublasSetVector(64, sizeof(T), host, 1, device, 1);
    return device;
}

template <class T> static void show(const char *name, cublasStatus_t status, const T *device)
{
    T host[24];
    cublasGetVector(24, sizeof(T), device, 1, host, 1);
    printf("%s %d:", name, status);
    for (T value : host)
        printf(" %g", double(float(value)) + 0.0);
    puts("");
}

int main()
{
    const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
    cublasHandle_t blas;
    cublasCreate(&blas);
    cublasSetMathMode(blas, CUBLAS_DEFAULT_MATH);
    float *a = numbers<float>(2), *b = numbers<float>(3), *c = numbers<float>(5), two = 2, one = 1, result;
    double *x = numbers<double>(2), *y = numbers<double>(3), *z = numbers<double>(4), three = 3;
    half *p = numbers<half>(2), *q = numbers<half>(5), *r = numbers<half>(3);
    show("sgemm", cublasSgemm(blas, N, T, 3, 4, 5, &two, a, 4, b, 6, &one, c, 5), c);
    show("batched", cublasDgemmStridedBatched(blas, T, N, 2, 3, 4, &three, x, 4, 9, y, 5, 16, &three, z, 3, 10, 2), z);
    show("gemmEx", cublasGemmEx(blas, N, N, 4, 4, 4, &two, p, CUDA_R_16F, 4, q, CUDA_R_16F, 4, &one, r, CUDA_R_16F, 6,
                                CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT), r);
    show("gemv", cublasSgemv(blas, T, 3, 5, &two, a, 4, b, 2, &one, c, 3), c);
    show("axpy", cublasDaxpy(blas, 9, &three, x, 2, z, -1), z);
    show("scal", cublasSscal(blas, 7, &two, c, 3), c);
    cublasSdot(blas, 20, a, 1, b, 2, &result);
    printf("dot %g\n", result);
    show("geam", cublasSgeam(blas, T, N, 3, 4, &two, a, 5, &one, b, 3, c, 4), c);
    float *matrices[] = {a, a + 5, b + 1, b, c, c + 12}, **batch;
    cudaMalloc(&batch, sizeof matrices);
    cudaMemcpy(batch, matrices, sizeof matrices, cudaMemcpyHostToDevice);
    show("pointers", cublasSgemmBatched(blas, N, N, 3, 3, 2, &two, batch, 3, batch + 2, 2, &one, batch + 4, 3, 2), c);
    int largest;
    cublasSasum(blas, 20, a, 2, &result);
    cublasIsamax(blas, 12, c, 2, &largest);
    printf("asum %g amax %d\n", result, largest);
    cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
    show("nrm2", cublasDnrm2(blas, 4, x, 7, z), z);
    show("dotEx", cublasDotEx(blas, 9, p, CUDA_R_16F, 2, q, CUDA_R_16F, -1, r, CUDA_R_16F, CUDA_R_32F), r);
    cublasDestroy(blas);
}
