// Contexts, pools and advice on two GPUs. With an argument, it lists the visible GPUs instead.
// nvcc: -lcuda
#include <cassert>
#include <cstdio>
#include <cuda.h>

#define OK(call) assert((call) == 0)

static int list_gpus()
{
    int count;
    if (cudaError_t status = cudaGetDeviceCount(&count)) {
        void *memory;
        assert(cudaMalloc(&memory, 4) == status && cudaGetLastError() == status && cudaGetLastError() == status);
        assert(cuInit(0) == CUresult(status) && cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED);
        puts(cudaGetErrorName(status));
        return 0;
    }

    for (int device = 0; device < count; device++) {
        cudaDeviceProp properties;
        char bus[32];
        int found;
        OK(cudaGetDeviceProperties(&properties, device));
        OK(cudaDeviceGetPCIBusId(bus, sizeof bus, device));
        OK(cudaDeviceGetByPCIBusId(&found, bus));
        assert(found == device);

        for (unsigned char byte : properties.uuid.bytes)
            printf("%02x", byte);
        puts("");
    }
    assert(cudaSetDevice(count) == cudaErrorInvalidDevice);
    return 0;
}

static void both_apis_share_the_current_context()
{
    CUcontext first, second, current;
    int device;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&first, 0));
    OK(cuDevicePrimaryCtxRetain(&second, 1));

    OK(cuCtxSetCurrent(first));
    OK(cudaSetDevice(1));
    OK(cuCtxGetCurrent(&current));
    assert(current == second);

    OK(cuCtxPushCurrent(first));
    OK(cudaGetDevice(&device));
    assert(device == 0);
    OK(cuCtxPopCurrent(&current));
    OK(cudaGetDevice(&device));
    assert(device == 1);
}

static int device_of(const void *pointer)
{
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.device;
}

static void memory_comes_from_the_gpu_of_its_stream_or_pool()
{
    cudaStream_t stream;
    cudaMemPool_t pool;
    void *from_stream, *from_pool;
    OK(cudaSetDevice(1));
    OK(cudaStreamCreate(&stream));
    OK(cudaSetDevice(0));

    OK(cudaMallocAsync(&from_stream, 4, stream));
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(cudaMallocFromPoolAsync(&from_pool, 4, pool, stream));
    assert(device_of(from_stream) == 1 && device_of(from_pool) == 0);
    OK(cudaFreeAsync(from_stream, stream));
    OK(cudaFreeAsync(from_pool, stream));
}

static int range_attribute(cudaMemRangeAttribute attribute, const char *start, size_t size)
{
    int value;
    OK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, start, size));
    return value;
}

static void a_range_has_what_all_its_pages_have()
{
    constexpr size_t HALF = 2 << 20;
    char *managed;
    cudaStream_t stream;
    OK(cudaMallocManaged(&managed, 2 * HALF));
    OK(cudaStreamCreate(&stream));

    OK(cudaMemAdvise(managed, HALF, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeHost}));
    assert(range_attribute(cudaMemRangeAttributeReadMostly, managed, HALF) == 1);
    assert(range_attribute(cudaMemRangeAttributeReadMostly, managed, 2 * HALF) == 0);

    void *starts[] = {managed, managed + HALF};
    size_t sizes[] = {HALF, HALF}, firsts[] = {0, 1};
    cudaMemLocation locations[] = {{cudaMemLocationTypeDevice, 0}, {cudaMemLocationTypeDevice, 1}};
    OK(cudaMemPrefetchBatchAsync(starts, sizes, 2, locations, firsts, 2, 0, stream));
    assert(range_attribute(cudaMemRangeAttributeLastPrefetchLocation, managed + HALF, HALF) == 1);
    assert(range_attribute(cudaMemRangeAttributeLastPrefetchLocation, managed, 2 * HALF) == cudaInvalidDeviceId);
}

int main(int count, char **)
{
    if (count > 1)
        return list_gpus();

    both_apis_share_the_current_context();
    memory_comes_from_the_gpu_of_its_stream_or_pool();
    a_range_has_what_all_its_pages_have();
    puts("passed");
}
