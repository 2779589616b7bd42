// The driver API: allocations.
#include "inject/shim/calls.h"
#include "inject/shim/memory.h"

DRIVER(cuMemAlloc_v2, (void **result, size_t size), (result, size))
{
    REQUIRE(size, INVALID_VALUE);
    return memory_allocate(result, size, MEMORY_KIND_DEVICE, 0);
}

DRIVER(cuMemAllocPitch_v2, (void **result, size_t *pitch, size_t width, size_t height, unsigned access_size),
       (result, pitch, width, height, access_size))
{
    REQUIRE(access_size == 4 || access_size == 8 || access_size == 16, INVALID_VALUE);
    return memory_allocate_pitched(result, pitch, width, height);
}

DRIVER(cuMemAllocManaged, (void **result, size_t size, unsigned flags), (result, size, flags))
{
    REQUIRE(size && (flags == cudaMemAttachGlobal || flags == cudaMemAttachHost), INVALID_VALUE);
    return memory_allocate(result, size, MEMORY_KIND_MANAGED, 0);
}

DRIVER(cuMemHostAlloc, (void **result, size_t size, unsigned flags), (result, size, flags))
{
    REQUIRE(flags <= ALL_PINNED_FLAGS, INVALID_VALUE);
    return memory_allocate(result, size, MEMORY_KIND_PINNED, flags);
}

DRIVER(cuMemAllocHost_v2, (void **result, size_t size), (result, size))
{
    return memory_allocate(result, size, MEMORY_KIND_PINNED, 0);
}

DRIVER(cuMemAllocAsync, (void **result, size_t size, CUstream stream), (result, size, stream))
{
    return memory_allocate_in_stream(result, size, NULL, stream);
}
DRIVER_ALIAS(cuMemAllocAsync_ptsz, cuMemAllocAsync);

DRIVER(cuMemFree_v2, (void *pointer), (pointer))
{
    return memory_free_on_device(pointer);
}
DRIVER_ALIAS(cuIpcCloseMemHandle, cuMemFree_v2);

DRIVER(cuMemFreeHost, (void *pointer), (pointer))
{
    return memory_free(pointer, KIND_BIT(MEMORY_KIND_PINNED));
}

DRIVER(cuMemFreeAsync, (void *pointer, CUstream stream), (pointer, stream))
{
    return memory_free_in_stream(pointer, stream);
}
DRIVER_ALIAS(cuMemFreeAsync_ptsz, cuMemFreeAsync);

DRIVER(cuMemHostRegister_v2, (void *pointer, size_t size, unsigned flags), (pointer, size, flags))
{
    return memory_register(pointer, size, flags);
}
DRIVER_ALIAS(cuMemHostRegister, cuMemHostRegister_v2);

DRIVER(cuMemHostUnregister, (void *pointer), (pointer))
{
    return memory_unregister(pointer);
}

DRIVER(cuMemHostGetDevicePointer_v2, (void **result, void *host, unsigned flags), (result, host, flags))
{
    return memory_device_pointer(result, host, flags);
}

DRIVER(cuMemGetInfo_v2, (size_t * free_bytes, size_t *total), (free_bytes, total))
{
    return memory_usage(free_bytes, total);
}

DRIVER(cuMemGetAddressRange_v2, (CUdeviceptr * start, size_t *size, const void *pointer), (start, size, pointer))
{
    struct memory_info memory = memory_locate(pointer);
    REQUIRE(memory.kind != MEMORY_KIND_NONE, NOT_FOUND);
    if (start)
        *start = memory.address;
    if (size)
        *size = memory.size;
    return SUCCESS;
}
