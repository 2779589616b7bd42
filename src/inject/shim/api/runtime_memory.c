// The runtime API: allocations, and what it says about pointers and symbols.
#include "inject/shim/calls.h"
#include "inject/shim/memory.h"
#include "inject/shim/modules.h"

RUNTIME(cudaMalloc, (void **result, size_t size), (result, size))
{
    return memory_allocate(result, size, MEMORY_KIND_DEVICE, 0);
}

RUNTIME(cudaMallocManaged, (void **result, size_t size, unsigned flags), (result, size, flags))
{
    REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, INVALID_VALUE);
    return memory_allocate(result, size, MEMORY_KIND_MANAGED, 0);
}

RUNTIME(cudaHostAlloc, (void **result, size_t size, unsigned flags), (result, size, flags))
{
    REQUIRE(flags <= ALL_PINNED_FLAGS, INVALID_VALUE);
    return memory_allocate(result, size, MEMORY_KIND_PINNED, flags);
}

RUNTIME(cudaMallocHost, (void **result, size_t size), (result, size))
{
    return memory_allocate(result, size, MEMORY_KIND_PINNED, 0);
}

RUNTIME(cudaMallocPitch, (void **result, size_t *pitch, size_t width, size_t height), (result, pitch, width, height))
{
    return memory_allocate_pitched(result, pitch, width, height);
}

RUNTIME(cudaMalloc3D, (cudaPitchedPtr * result, cudaExtent extent), (result, extent))
{
    REQUIRE(result, INVALID_VALUE);
    *result = (cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return memory_allocate_pitched(&result->ptr, &result->pitch, extent.width, extent.height * extent.depth);
}

RUNTIME(cudaFree, (void *pointer), (pointer))
{
    return memory_free_on_device(pointer);
}
RUNTIME_ALIAS(cudaIpcCloseMemHandle, cudaFree);

RUNTIME(cudaFreeHost, (void *pointer), (pointer))
{
    return memory_free(pointer, KIND_BIT(MEMORY_KIND_PINNED));
}

RUNTIME(cudaHostRegister, (void *pointer, size_t size, unsigned flags), (pointer, size, flags))
{
    return memory_register(pointer, size, flags);
}

RUNTIME(cudaHostUnregister, (void *pointer), (pointer))
{
    return memory_unregister(pointer);
}

RUNTIME(cudaHostGetDevicePointer, (void **result, void *host, unsigned flags), (result, host, flags))
{
    return memory_device_pointer(result, host, flags);
}

BOTH_APIS(cudaHostGetFlags, cuMemHostGetFlags, (unsigned *flags, void *host), (flags, host))
{
    REQUIRE(flags, INVALID_VALUE);
    *flags = memory_locate(host).flags | CU_MEMHOSTALLOC_DEVICEMAP;

    void *on_device;
    return memory_device_pointer(&on_device, host, 0); // It fails unless the memory is pinned or registered.
}

RUNTIME(cudaMemGetInfo, (size_t * free_bytes, size_t *total), (free_bytes, total))
{
    return memory_usage(free_bytes, total);
}

RUNTIME(cudaPointerGetAttributes, (cudaPointerAttributes * result, const void *pointer), (result, pointer))
{
    REQUIRE(result, INVALID_VALUE);
    struct memory_info memory = memory_locate(pointer);
    *result = (cudaPointerAttributes){.device = (int)memory.device, .devicePointer = pointer, .hostPointer = pointer};

    switch (memory.kind) {
    case MEMORY_KIND_NONE:
        result->type = cudaMemoryTypeUnregistered;
        result->device = cudaInvalidDeviceId;
        result->devicePointer = NULL;
        break;
    case MEMORY_KIND_MANAGED:
        result->type = cudaMemoryTypeManaged;
        break;
    case MEMORY_KIND_PINNED:
    case MEMORY_KIND_REGISTERED:
        result->type = cudaMemoryTypeHost;
        break;
    default:
        result->type = cudaMemoryTypeDevice;
        result->hostPointer = NULL;
        break;
    }
    return SUCCESS;
}

RUNTIME(cudaGetSymbolAddress, (void **address, const void *symbol), (address, symbol))
{
    struct memory_info memory;
    REQUIRE(address, INVALID_VALUE);
    CHECK(symbol_memory(symbol, &memory));
    *address = (void *)(uintptr_t)memory.address;
    return SUCCESS;
}

RUNTIME(cudaGetSymbolSize, (size_t * size, const void *symbol), (size, symbol))
{
    struct memory_info memory;
    REQUIRE(size, INVALID_VALUE);
    CHECK(symbol_memory(symbol, &memory));
    *size = memory.size;
    return SUCCESS;
}
