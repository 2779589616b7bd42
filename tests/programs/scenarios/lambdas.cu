// Host functions that hold device lambdas, or that are named like kernels.
// nvcc: --extended-lambda
#include <cstdio>

template <class F> __global__ void each(F f) {
    f(threadIdx.x);
}

namespace kernels {
__global__ void fill(int *p) {
    p[threadIdx.x] = 1;  // @kernel
}
}

void fill(int *p) {
    kernels::fill<<<1, 32>>>(p);  // @namesake
}

template <class T> void add(T *p, T n) {
    each<<<1, 32>>>([=] __device__(int i) {  // @template-launch
        p[i] += n;  // @template-body
    });
}

int main() {
    int *d;
    cudaMallocManaged(&d, 128);  // @before
    fill(d);
    each<<<1, 32>>>([=] __device__(int i) {  // @launch
        d[i] += i;  // @body
    });
    add(d, 100);  // @between
    auto twice = [=] __host__ __device__(int i) {
        d[i] *= 2;  // @both
    };
    each<<<1, 32>>>(twice);
    cudaDeviceSynchronize();
    twice(3);
    printf("%d\n", d[3]);  // @after
}
