// Both APIs: CUDA's memory pools, allocation in a stream, and the sharing of memory between processes.
#include <sys/mman.h>

#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/devices.h"
#include "inject/shim/handles.h"
#include "inject/shim/memory.h"
#include "inject/shim/stream_capture.h"
#include "inject/shim/threads.h"

// What the shim keeps in a CUipcMemHandle. All of the program's processes map the same file.
struct exported_memory {
    uint64_t offset, size;
};

BOTH_APIS(cudaIpcGetMemHandle, cuIpcGetMemHandle, (CUipcMemHandle * handle, void *pointer), (handle, pointer))
{
    struct memory_info memory = memory_expose(pointer);
    REQUIRE(handle && memory.kind == MEMORY_KIND_DEVICE, INVALID_VALUE);

    struct exported_memory exported = {memory.offset, memory.size};
    *handle = (CUipcMemHandle){0};
    memcpy(handle->reserved, &exported, sizeof exported);
    return SUCCESS;
}
DRIVER_ALIAS(cuMemPoolExportPointer, cuIpcGetMemHandle);

BOTH_APIS(cudaIpcOpenMemHandle, cuIpcOpenMemHandle, (void **result, CUipcMemHandle handle), (result, handle))
{
    struct exported_memory exported;
    memcpy(&exported, handle.reserved, sizeof exported);
    REQUIRE(result && exported.size, INVALID_VALUE);

    struct memory_info memory = {.size = exported.size, .offset = exported.offset, .flags = MEMORY_IMPORTED};
    CHECK(memory_request(memory, this_thread.device, &memory));
    *result = (void *)(uintptr_t)memory.address;
    return SUCCESS;
}
DRIVER_ALIAS(cuIpcOpenMemHandle_v2, cuIpcOpenMemHandle);

// A pool keeps only its settings, since memory goes back as soon as it is freed.
struct shim_pool {
    unsigned device;
    uint64_t settings[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD + 1]; // By attribute.
};

static struct shim_pool *new_pool(unsigned device)
{
    struct shim_pool *pool = handle_new(HANDLE_POOL, sizeof *pool);
    pool->device = device;
    pool->settings[CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES] = true;
    pool->settings[CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC] = true;
    pool->settings[CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES] = true;
    return pool;
}

BOTH_APIS(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, (struct shim_pool * *result, int device),
          (result, device))
{
    static struct shim_pool *pools[MOST_GPUS];
    REQUIRE(result && device_check(device) == SUCCESS, INVALID_VALUE);

    SHIM_LOCKED;
    if (!pools[device])
        pools[device] = new_pool((unsigned)device);
    *result = pools[device];
    return SUCCESS;
}
RUNTIME_ALIAS(cudaDeviceGetMemPool, cudaDeviceGetDefaultMemPool);
DRIVER_ALIAS(cuDeviceGetMemPool, cuDeviceGetDefaultMemPool);

BOTH_APIS(cudaMemPoolCreate, cuMemPoolCreate, (struct shim_pool * *result, const cudaMemPoolProps *properties),
          (result, properties))
{
    REQUIRE(result && properties && device_check(properties->location.id) == SUCCESS, INVALID_VALUE);
    REQUIRE(!(properties->handleTypes & ~CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR), NOT_SUPPORTED);
    *result = new_pool((unsigned)properties->location.id);
    return SUCCESS;
}

// An exported pointer says all that its importer needs, so a shared pool's file says nothing.
BOTH_APIS(cudaMemPoolExportToShareableHandle, cuMemPoolExportToShareableHandle,
          (int *file, struct shim_pool *pool, int type), (file, pool, type))
{
    REQUIRE(file && handle_is(HANDLE_POOL, pool) && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, INVALID_VALUE);
    *file = memfd_create("warpstep shared pool", 0);
    return *file >= 0 ? SUCCESS : OUT_OF_MEMORY;
}

BOTH_APIS(cudaMemPoolImportFromShareableHandle, cuMemPoolImportFromShareableHandle,
          (struct shim_pool * *result, void *file, int type), (result, file, type))
{
    REQUIRE(result && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, INVALID_VALUE);
    *result = new_pool(this_thread.device);
    return SUCCESS;
}

RUNTIME_ALIAS(cudaMemPoolExportPointer, cudaIpcGetMemHandle);

BOTH_APIS(cudaMemPoolImportPointer, cuMemPoolImportPointer,
          (void **result, struct shim_pool *pool, const CUmemPoolPtrExportData *handle), (result, pool, handle))
{
    REQUIRE(handle_is(HANDLE_POOL, pool) && handle, INVALID_VALUE);
    return do_cudaIpcOpenMemHandle(result, *handle);
}

BOTH_APIS(cudaMemPoolDestroy, cuMemPoolDestroy, (struct shim_pool * pool), (pool))
{
    REQUIRE(handle_is(HANDLE_POOL, pool), INVALID_VALUE);
    handle_free(pool);
    return SUCCESS;
}

static size_t setting_size(unsigned attribute)
{
    return attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(uint64_t) : sizeof(int);
}

BOTH_APIS(cudaMemPoolSetAttribute, cuMemPoolSetAttribute,
          (struct shim_pool * pool, unsigned attribute, const void *value), (pool, attribute, value))
{
    REQUIRE(handle_is(HANDLE_POOL, pool) && value, INVALID_VALUE);
    REQUIRE(attribute && attribute < COUNT_OF(pool->settings), INVALID_VALUE);
    memcpy(&pool->settings[attribute], value, setting_size(attribute));
    return SUCCESS;
}

BOTH_APIS(cudaMemPoolGetAttribute, cuMemPoolGetAttribute, (struct shim_pool * pool, unsigned attribute, void *value),
          (pool, attribute, value))
{
    REQUIRE(handle_is(HANDLE_POOL, pool) && value && attribute, INVALID_VALUE);
    if (attribute >= COUNT_OF(pool->settings))
        refuse("the attributes that report a memory pool's use are not supported by the virtual GPU");
    memcpy(value, &pool->settings[attribute], setting_size(attribute));
    return SUCCESS;
}

// A pool holds nothing to trim, and its memory is open to every device.
BOTH_APIS(cudaMemPoolTrimTo, cuMemPoolTrimTo, (struct shim_pool * pool), (pool))
{
    CHECK(captures_allow_unsafe_call());
    return handle_is(HANDLE_POOL, pool) ? SUCCESS : INVALID_VALUE;
}
RUNTIME_ALIAS(cudaMemPoolSetAccess, cudaMemPoolTrimTo);
DRIVER_ALIAS(cuMemPoolSetAccess, cuMemPoolTrimTo);

BOTH_APIS(cudaMemPoolGetAccess, cuMemPoolGetAccess, (int *access, struct shim_pool *pool), (access, pool))
{
    REQUIRE(access && handle_is(HANDLE_POOL, pool), INVALID_VALUE);
    *access = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    return SUCCESS;
}

RUNTIME(cudaMallocAsync, (void **result, size_t size, CUstream stream), (result, size, stream))
{
    return memory_allocate_in_stream(result, size, stream);
}

BOTH_APIS(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync,
          (void **result, size_t size, struct shim_pool *pool, CUstream stream), (result, size, pool, stream))
{
    REQUIRE(handle_is(HANDLE_POOL, pool), INVALID_VALUE);
    return memory_allocate_in_stream(result, size, stream);
}
DRIVER_ALIAS(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync);

RUNTIME(cudaFreeAsync, (void *pointer, CUstream stream), (pointer, stream))
{
    return memory_free_in_stream(pointer, stream);
}
