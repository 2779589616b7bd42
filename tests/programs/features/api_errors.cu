// The error that each misuse of the runtime API gives.
#include <cstdio>
#include <cstdlib>

#define SHOW(...) (printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName((__VA_ARGS__))), cudaGetLastError())
#define LAUNCH(...) ((__VA_ARGS__), printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))

__device__ int table[4];
int not_a_symbol;

__global__ void empty() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void write(int *p) { *p = 1; }

// Needs so many registers that a block of 1024 threads does not fit.
__global__ void hungry(float *p)
{
#define TEN(n) float a##n = p[n], b##n = p[n + 16], c##n = p[n + 32], d##n = p[n + 48], e##n = p[n + 64], \
                     f##n = p[n + 80], g##n = p[n + 96], h##n = p[n + 112], i##n = p[n + 128], j##n = p[n + 144];
#define USE(n) p[n] = a##n * b##n + c##n * d##n + e##n * f##n + g##n * h##n + i##n * j##n + p[200];
    TEN(0) TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9)
    __syncthreads();
    USE(0) USE(1) USE(2) USE(3) USE(4) USE(5) USE(6) USE(7) USE(8) USE(9)
}

int main()
{
    int host[64] = {}, number, *device, *other;
    float milliseconds;
    void *pointer;
    cudaStream_t stream, second;
    cudaEvent_t never, timed, untimed;
    cudaGraph_t graph;
    cudaMalloc(&device, sizeof host);
    cudaStreamCreate(&stream);
    cudaStreamCreate(&second);
    cudaEventCreate(&never);
    cudaEventCreate(&timed);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);

    SHOW(cudaSetDevice(-1));
    SHOW(cudaSetDevice(99));
    SHOW(cudaDeviceGetAttribute(&number, cudaDeviceAttr(9999), 0));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaMalloc(&other, size_t(1) << 50));
    SHOW(cudaMalloc(&other, 0));
    SHOW(cudaMalloc(nullptr, 4));
    SHOW(cudaMallocManaged(&other, 4, 0));
    SHOW(cudaFree(nullptr));
    SHOW(cudaFree(host));
    SHOW(cudaFree(device + 1));
    SHOW(cudaFreeHost(device));
    SHOW((cudaMalloc(&other, 4), cudaFree(other), cudaFree(other)));
    SHOW(cudaMemcpy(device, host, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(device + 1, host, sizeof host, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyKind(9)));
    SHOW(cudaMemcpy2D(device, 4, host, 16, 8, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset(device, 0, sizeof host + 1));
    SHOW(cudaMemcpyToSymbol(table, host, sizeof table + 4));
    SHOW(cudaMemcpyToSymbol(not_a_symbol, host, 4));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaHostGetDevicePointer(&pointer, host, 0));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaHostRegister(host, sizeof host, 0));
    SHOW(cudaHostRegister(host, sizeof host, 0));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaStreamCreateWithFlags(&second, 8));
    SHOW(cudaEventCreateWithFlags(&timed, cudaEventInterprocess));
    SHOW(cudaEventQuery(never));
    SHOW(cudaEventSynchronize(never));
    SHOW((cudaEventRecord(timed), cudaEventRecord(untimed), cudaDeviceSynchronize()));
    SHOW(cudaEventElapsedTime(&milliseconds, never, timed));
    SHOW(cudaEventElapsedTime(&milliseconds, timed, untimed));
    SHOW(cudaFuncSetAttribute(empty, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    SHOW(cudaLaunchKernel((void *)&not_a_symbol, 1, 1, nullptr));
    SHOW(cudaLaunchCooperativeKernel((void *)empty, 1 << 20, 1024, nullptr));

    LAUNCH(empty<<<0, 1>>>());
    LAUNCH(empty<<<1, 0>>>());
    LAUNCH(empty<<<1, 1025>>>());
    LAUNCH(empty<<<1, dim3(1, 1, 65)>>>());
    LAUNCH(empty<<<dim3(1, 65536), 1>>>());
    LAUNCH(empty<<<1, 1, 49153>>>());
    LAUNCH(empty<<<1, 1, 49152>>>());
    LAUNCH(bounded<<<1, 65>>>());
    LAUNCH(hungry<<<1, 1024>>>(nullptr));

    SHOW(cudaStreamEndCapture(stream, &graph));
    SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamSynchronize(stream));
    LAUNCH(empty<<<1, 1, 0, stream>>>());
    SHOW(cudaStreamEndCapture(stream, &graph));
    SHOW((cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaMemset(device, 0, 4)));
    SHOW(cudaStreamEndCapture(stream, &graph));

    write<<<1, 1>>>(nullptr);
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&other, 4));
    SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaGetDeviceCount(&number));
    LAUNCH(empty<<<1, 1>>>());
}
