// The calls and launch attributes of CUDA 13.1 and 13.2, as their headers describe them. It checks itself.
// An older toolkit lacks them, so the driver's are looked up by name, and the constants are written out.
// nvcc: -lcuda
#include <cassert>
#include <cstdio>
#include <cstring>
#include <cuda.h>

#define OK(call) assert((call) == 0)

enum { PORTABLE_CLUSTER_MODE = 17, SHARED_MEMORY_MODE = 18 };
enum { REQUIRE_PORTABLE = 1, ALLOW_NON_PORTABLE = 2 };
enum { POOL_LOCATION_TYPE = 12 };

__global__ void mark_blocks(int *marks, int value)
{
    extern __shared__ int scratch[];
    scratch[0] = value;
    marks[blockIdx.x] = scratch[0];
}

static int *marks;

template <typename... Arguments> static CUresult call_by_name(const char *name, Arguments... arguments)
{
    void *function;
    OK(cuGetProcAddress(name, &function, 13020, 0, nullptr));
    return ((CUresult(*)(Arguments...))function)(arguments...);
}

static cudaError_t launch(int mode_id, int mode, unsigned cluster, size_t shared)
{
    cudaLaunchAttribute attributes[] = {{cudaLaunchAttributeID(mode_id)}, {cudaLaunchAttributeClusterDimension}};
    memcpy(&attributes[0].val, &mode, sizeof mode);
    attributes[1].val.clusterDim = {cluster, 1, 1};

    cudaLaunchConfig_t config = {16, 1, shared, 0, attributes, 2};
    return cudaLaunchKernelEx(&config, mark_blocks, marks, mode_id);
}

static void launch_modes()
{
    OK(launch(SHARED_MEMORY_MODE, ALLOW_NON_PORTABLE, 1, 64 << 10));
    OK(cudaDeviceSynchronize());
    assert(marks[15] == SHARED_MEMORY_MODE);
    OK(launch(PORTABLE_CLUSTER_MODE, ALLOW_NON_PORTABLE, 16, 4));
    OK(cudaDeviceSynchronize());
    assert(marks[15] == PORTABLE_CLUSTER_MODE);

    OK(cudaFuncSetAttribute(mark_blocks, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
    OK(cudaFuncSetAttribute(mark_blocks, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    assert(launch(SHARED_MEMORY_MODE, REQUIRE_PORTABLE, 1, 64 << 10) == cudaErrorInvalidValue);
    assert(launch(PORTABLE_CLUSTER_MODE, REQUIRE_PORTABLE, 16, 4) == cudaErrorInvalidClusterSize);
}

static void driver_calls()
{
    CUfunction function;
    size_t count;
    OK(cudaGetFuncBySymbol(&function, (void *)mark_blocks));
    OK(call_by_name("cuFuncGetParamCount", function, &count));
    assert(count == 2);

    int source = 5;
    CUmemcpyAttributes attributes = {CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL};
    OK(call_by_name("cuMemcpyWithAttributesAsync", marks, &source, sizeof source, &attributes, CU_STREAM_PER_THREAD));
    source = 6;
    OK(cudaDeviceSynchronize());
    assert(marks[0] == 5);

    CUmemoryPool pool;
    CUmemLocationType type;
    OK(cuDeviceGetDefaultMemPool(&pool, 0));
    OK(cuMemPoolGetAttribute(pool, CUmemPool_attribute(POOL_LOCATION_TYPE), &type));
    assert(type == CU_MEM_LOCATION_TYPE_DEVICE);
}

static void execution_contexts()
{
#if CUDART_VERSION >= 13010
    cudaDevResource all, of_stream;
    cudaDevResourceDesc_t share;
    cudaExecutionContext_t green;
    cudaStream_t stream;
    cudaEvent_t event;
    OK(cudaDeviceGetDevResource(0, &all, cudaDevResourceTypeSm));
    OK(cudaDevResourceGenerateDesc(&share, &all, 1));
    OK(cudaGreenCtxCreate(&green, share, 0, 0));
    OK(cudaExecutionCtxStreamCreate(&stream, green, 0, 0));
    OK(cudaStreamGetDevResource(stream, &of_stream, cudaDevResourceTypeSm));
    assert(of_stream.sm.smCount == all.sm.smCount);

    mark_blocks<<<1, 1, sizeof(int), stream>>>(marks, 7);
    OK(cudaEventCreate(&event));
    OK(cudaExecutionCtxRecordEvent(green, event));
    OK(cudaEventSynchronize(event));
    assert(marks[0] == 7);
    OK(cudaStreamDestroy(stream));
    OK(cudaExecutionCtxDestroy(green));
#endif
}

int main()
{
    OK(cudaMallocHost(&marks, 16 * sizeof *marks));
    launch_modes();
    driver_calls();
    execution_contexts();
    puts("passed");
}
