// Kernels on GPU 0 that use the memory of GPU 1. Usage: peers NAME [fixed].
// nvcc: -lcuda
#include <cuda.h>
#include <map>
#include <string>

constexpr size_t MAPPING_BYTES = 2 << 20;

bool fixed;

__global__ void store(int *values)
{
    values[threadIdx.x] = 1;                                            // @store
}

int *allocate_on_peer()
{
    int *values;
    cudaSetDevice(1);
    cudaMalloc(&values, 128);
    cudaSetDevice(0);
    return values;
}

int *never_enabled()
{
    if (fixed)
        cudaDeviceEnablePeerAccess(1, 0);
    return allocate_on_peer();
}

int *wrong_way()
{
    int *values = allocate_on_peer();
    cudaSetDevice(fixed ? 0 : 1);
    cudaDeviceEnablePeerAccess(fixed ? 1 : 0, 0);
    cudaSetDevice(0);
    return values;
}

int *disabled()
{
    CUcontext peer;
    int *values = allocate_on_peer();
    cuDevicePrimaryCtxRetain(&peer, 1);
    cuCtxEnablePeerAccess(peer, 0);
    if (!fixed)
        cuCtxDisablePeerAccess(peer);
    return values;
}

int *after_reset()
{
    int *values = allocate_on_peer();
    cudaDeviceEnablePeerAccess(1, 0);
    cudaDeviceReset();
    if (fixed)
        cudaDeviceEnablePeerAccess(1, 0);
    return values;
}

// Peer access does not open a pool.
int *pool()
{
    int *values;
    cudaMemPool_t pool;
    cudaDeviceGetDefaultMemPool(&pool, 1);
    cudaMallocFromPoolAsync(&values, 128, pool, 0);

    cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
    if (fixed)
        cudaMemPoolSetAccess(pool, &access, 1);
    else
        cudaDeviceEnablePeerAccess(1, 0);
    return values;
}

int *map_memory(int owner, CUmemAccess_flags flags)
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, owner};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr address;
    cuMemCreate(&memory, MAPPING_BYTES, &properties, 0);
    cuMemAddressReserve(&address, MAPPING_BYTES, 0, 0, 0);
    cuMemMap(address, MAPPING_BYTES, 0, memory, 0);

    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, fixed ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : flags};
    if (access.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE)
        cuMemSetAccess(address, MAPPING_BYTES, &access, 1);
    return (int *)address;
}

int *read_only_mapping()
{
    return map_memory(1, CU_MEM_ACCESS_FLAGS_PROT_READ);
}

int *own_mapping()
{
    return map_memory(0, CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

// There is no bug here. Every GPU may use managed and pinned memory, and a copy needs no access.
int *open_to_all()
{
    int *managed, *pinned, *on_peer = allocate_on_peer();
    cudaSetDevice(1);
    cudaMallocManaged(&managed, 128);
    cudaMallocHost(&pinned, 128);
    cudaSetDevice(0);
    store<<<1, 32>>>(managed);
    cudaMemcpy(on_peer, managed, 128, cudaMemcpyDefault);
    return pinned;
}

#define CASE(name) {#name, name}

int main(int count, char **arguments)
{
    const std::map<std::string, int *(*)()> cases = {CASE(never_enabled), CASE(wrong_way), CASE(disabled),
                                                     CASE(after_reset), CASE(pool), CASE(read_only_mapping),
                                                     CASE(own_mapping), CASE(open_to_all)};
    fixed = count > 2;
    cudaSetDevice(0);
    store<<<1, 32>>>(cases.at(arguments[1])());
    return cudaDeviceSynchronize() != cudaSuccess;
}
