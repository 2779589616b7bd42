// The driver API: allocations, and what it says about pointers.
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/memory.h"

DRIVER(cuMemAlloc_v2, (void **result, size_t size), (result, size))
{
    REQUIRE(size, INVALID_VALUE);
    return memory_allocate(result, size, MEMORY_KIND_DEVICE, 0);
}

DRIVER(cuMemAllocPitch_v2, (void **result, size_t *pitch, size_t width, size_t height), (result, pitch, width, height))
{
    return memory_allocate_pitched(result, pitch, width, height);
}

DRIVER(cuMemAllocManaged, (void **result, size_t size), (result, size))
{
    REQUIRE(size, INVALID_VALUE);
    return memory_allocate(result, size, MEMORY_KIND_MANAGED, 0);
}

DRIVER(cuMemHostAlloc, (void **result, size_t size, unsigned flags), (result, size, flags))
{
    return memory_allocate(result, size, MEMORY_KIND_PINNED, flags & ALL_PINNED_FLAGS);
}

DRIVER(cuMemAllocHost_v2, (void **result, size_t size), (result, size))
{
    return memory_allocate(result, size, MEMORY_KIND_PINNED, 0);
}

DRIVER(cuMemAllocAsync, (void **result, size_t size, CUstream stream), (result, size, stream))
{
    return memory_allocate_in_stream(result, size, stream);
}
DRIVER_ALIAS(cuMemAllocAsync_ptsz, cuMemAllocAsync);

DRIVER(cuMemFree_v2, (void *pointer), (pointer))
{
    return memory_free(pointer, DEVICE_OR_MANAGED);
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

DRIVER(cuMemHostGetDevicePointer_v2, (void **result, void *host), (result, host))
{
    return memory_device_pointer(result, host);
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

DRIVER_NO_CONTEXT(cuPointerGetAttribute, (void *value, CUpointer_attribute attribute, const void *pointer),
                  (value, attribute, pointer))
{
    struct memory_info memory = memory_locate(pointer);
    REQUIRE(value && memory.kind != MEMORY_KIND_NONE, INVALID_VALUE);
    bool is_on_host = memory.kind == MEMORY_KIND_PINNED || memory.kind == MEMORY_KIND_REGISTERED;
    bool is_managed = memory.kind == MEMORY_KIND_MANAGED;

    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return store_result(value, is_on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return store_result(value, is_managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return store_result(value, (int)memory.device);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(const void **)value = pointer;
        return SUCCESS;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        REQUIRE(is_on_host || is_managed, INVALID_VALUE);
        *(const void **)value = pointer;
        return SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)value = memory.address;
        return SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = memory.size;
        return SUCCESS;
    default:
        refuse("cuPointerGetAttribute with the attribute %d is not supported by the virtual GPU", attribute);
    }
}
