// Lines that only call inlined functions. Each comment is a mark, and test_places.py says how often the line runs.
#include <cstdio>

__device__ __forceinline__ int square(int x) {
    return x * x + 3;  // @square
}

__device__ __forceinline__ int twice(int x) {
    return square(square(x));  // @twice
}

__device__ __forceinline__ void put(int *p, int v) {
    if (v & 1)  // @put
        p[32] = v;
    else
        atomicAdd(p + 64, v);
    for (int j = 0; j < v % 3 + 2; j++)
        atomicAdd(p + 96, j);
}

__device__ __forceinline__ void forward(int *p, int v) {
    put(p, v);  // @forward
}

__device__ __forceinline__ void meet() {
    __syncthreads();
}

__device__ __forceinline__ void meet_through_another() {
    meet();  // @meet
}

__device__ __forceinline__ void store(volatile int *p, int v) {
    *p = v;
}

__device__ __forceinline__ void store_through_another(int *p, int v) {
    store(p, v);
}

__global__ void calls(int *p, int laps) {
    int v = p[threadIdx.x];  // @load
    int s = twice(v);  // @computes
    forward(p + threadIdx.x, s);  // @branches
    meet_through_another();  // @bare
    for (int i = 0; i < laps; i++) {
        s = twice(s);  // @lap-computes
        forward(p + threadIdx.x, s & 255);  // @lap-branches
    }
#pragma unroll
    for (int i = 0; i < 3; i++) {
        store_through_another(p + 128 + threadIdx.x, s);  // @unrolled-first
        store_through_another(p + 160 + threadIdx.x, i);  // @unrolled-second
    }
    for (int i = 0; i < laps; i++) {
        s = square(s);  // @partly-unrolled-computes
        meet();  // @partly-unrolled-meets
    }
    p[threadIdx.x] = s;
}

int main() {
    int *p;
    cudaMalloc(&p, 1024);
    cudaMemset(p, 0, 1024);
    calls<<<1, 32>>>(p, 7);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
