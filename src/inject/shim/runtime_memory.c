// The runtime API: allocations, pools, copies and fills.
#include <sys/mman.h>

#include "inject/shim/runtime.h"

enum { FREED_BY_CUDAFREE = 1 << MEMORY_KIND_DEVICE | 1 << MEMORY_KIND_MANAGED };

RUNTIME(cudaMalloc, (void **result, size_t size), (result, size))
{
    return memory_allocate(result, size, MEMORY_KIND_DEVICE, 0);
}

RUNTIME(cudaMallocManaged, (void **result, size_t size, unsigned flags), (result, size, flags))
{
    REQUIRE(flags == 1 || flags == 2, INVALID_VALUE);
    return memory_allocate(result, size, MEMORY_KIND_MANAGED, 0);
}

RUNTIME(cudaHostAlloc, (void **result, size_t size, unsigned flags), (result, size, flags))
{
    REQUIRE(flags < 8, INVALID_VALUE);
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

RUNTIME(cudaMalloc3D, (struct pitched_pointer * result, struct extent extent), (result, extent))
{
    REQUIRE(result, INVALID_VALUE);
    *result = (struct pitched_pointer){.width = extent.width, .height = extent.height};
    return memory_allocate_pitched(&result->pointer, &result->pitch, extent.width, extent.height * extent.depth);
}

RUNTIME(cudaFree, (void *pointer), (pointer))
{
    return memory_free(pointer, FREED_BY_CUDAFREE);
}

RUNTIME(cudaFreeHost, (void *pointer), (pointer))
{
    return memory_free(pointer, 1 << MEMORY_KIND_PINNED);
}

RUNTIME(cudaHostRegister, (void *pointer, size_t size, unsigned flags), (pointer, size, flags))
{
    return memory_register(pointer, size, flags);
}

RUNTIME(cudaHostUnregister, (void *pointer), (pointer))
{
    return memory_unregister(pointer);
}

RUNTIME(cudaHostGetDevicePointer, (void **result, void *host), (result, host))
{
    return memory_device_pointer(result, host);
}

BOTH_APIS(cudaHostGetFlags, cuMemHostGetFlags, (unsigned *flags, void *host), (flags, host))
{
    enum { MAPPED = 2 };
    REQUIRE(flags, INVALID_VALUE);
    *flags = memory_locate(host).flags | MAPPED;
    return memory_device_pointer(&host, host);
}

RUNTIME(cudaMemGetInfo, (size_t * free_bytes, size_t *total), (free_bytes, total))
{
    return memory_usage(free_bytes, total);
}

struct pointer_attributes {
    enum { UNREGISTERED, ON_HOST, ON_DEVICE, MANAGED } type;
    int device;
    const void *device_pointer, *host_pointer;
};

RUNTIME(cudaPointerGetAttributes, (struct pointer_attributes * result, const void *pointer), (result, pointer))
{
    enum { NO_DEVICE = -2 };
    REQUIRE(result, INVALID_VALUE);
    struct memory_info memory = memory_locate(pointer);
    if (memory.kind == MEMORY_KIND_NONE)
        *result = (struct pointer_attributes){UNREGISTERED, NO_DEVICE, NULL, pointer};
    else if (memory.kind == MEMORY_KIND_DEVICE || memory.kind >= MEMORY_KIND_ARRAY)
        *result = (struct pointer_attributes){ON_DEVICE, (int)memory.device, pointer, NULL};
    else
        *result = (struct pointer_attributes){memory.kind == MEMORY_KIND_MANAGED ? MANAGED : ON_HOST,
                                              (int)memory.device, pointer, pointer};
    return SUCCESS;
}

// Managed memory has one home here, so advice about it has only to be valid.
BOTH_APIS(cudaMemPrefetchAsync, cuMemPrefetchAsync, (const void *pointer, size_t size), (pointer, size))
{
    struct memory_info memory = memory_locate(pointer);
    REQUIRE(memory.kind == MEMORY_KIND_MANAGED && size && size <= memory.size - ((uintptr_t)pointer - memory.address),
            INVALID_VALUE);
    return session()->sticky_status;
}
ALIAS(cudaMemPrefetchAsync_v2, cudaMemPrefetchAsync);
ALIAS(cudaMemAdvise, cudaMemPrefetchAsync);
ALIAS(cudaMemAdvise_v2, cudaMemPrefetchAsync);
DRIVER_ALIAS(cuMemPrefetchAsync_ptsz, cuMemPrefetchAsync);
DRIVER_ALIAS(cuMemPrefetchAsync_v2, cuMemPrefetchAsync);
DRIVER_ALIAS(cuMemPrefetchAsync_v2_ptsz, cuMemPrefetchAsync);
DRIVER_ALIAS(cuMemAdvise, cuMemPrefetchAsync);
DRIVER_ALIAS(cuMemAdvise_v2, cuMemPrefetchAsync);

BOTH_APIS(cudaIpcGetMemHandle, cuIpcGetMemHandle, (struct shared_handle * handle, void *pointer), (handle, pointer))
{
    struct memory_info memory = memory_expose(pointer);
    REQUIRE(handle && memory.kind == MEMORY_KIND_DEVICE, INVALID_VALUE);
    *handle = (struct shared_handle){{memory.offset, memory.size}};
    return SUCCESS;
}
DRIVER_ALIAS(cuMemPoolExportPointer, cuIpcGetMemHandle);

BOTH_APIS(cudaIpcOpenMemHandle, cuIpcOpenMemHandle, (void **result, struct shared_handle handle), (result, handle))
{
    struct reply reply;
    struct memory_info memory = {.size = handle.words[1], .offset = handle.words[0], .flags = MEMORY_IMPORTED};
    REQUIRE(result && memory.size, INVALID_VALUE);
    CHECK(exchange(&(struct request){.kind = REQUEST_ALLOCATE, .device = this_thread.device, .memory = memory}, NULL,
                   &reply, NULL));
    *result = (void *)(uintptr_t)reply.memory.address;
    return SUCCESS;
}
ALIAS(cudaIpcCloseMemHandle, cudaFree);
DRIVER_ALIAS(cuIpcOpenMemHandle_v2, cuIpcOpenMemHandle);

// A pool keeps only its settings: memory goes back as soon as it is freed.
enum { POOL_SETTINGS = 4 };

struct pool {
    unsigned device;
    uint64_t settings[POOL_SETTINGS + 1];
};

static struct pool *new_pool(unsigned device)
{
    struct pool *pool = handle_new(HANDLE_POOL, sizeof *pool);
    *pool = (struct pool){device, {0, 1, 1, 1, 0}};
    return pool;
}

BOTH_APIS(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, (struct pool * *result, int device), (result, device))
{
    static struct pool *pools[MOST_GPUS];
    REQUIRE(result && device_check(device) == SUCCESS, INVALID_VALUE);
    LOCKED;
    *result = pools[device] = pools[device] ? pools[device] : new_pool((unsigned)device);
    return SUCCESS;
}
ALIAS(cudaDeviceGetMemPool, cudaDeviceGetDefaultMemPool);
DRIVER_ALIAS(cuDeviceGetMemPool, cuDeviceGetDefaultMemPool);

BOTH_APIS(cudaMemPoolCreate, cuMemPoolCreate, (struct pool * *result, const struct pool_properties *properties),
          (result, properties))
{
    REQUIRE(result && properties && device_check(properties->device) == SUCCESS, INVALID_VALUE);
    REQUIRE(!(properties->handle_types & ~SHARED_BY_DESCRIPTOR), NOT_SUPPORTED);
    *result = new_pool((unsigned)properties->device);
    return SUCCESS;
}

// An exported pointer says all that its importer needs, so a shared pool's file says nothing.
BOTH_APIS(cudaMemPoolExportToShareableHandle, cuMemPoolExportToShareableHandle,
          (int *file, struct pool *pool, int type), (file, pool, type))
{
    REQUIRE(file && handle_is(HANDLE_POOL, pool) && type == SHARED_BY_DESCRIPTOR, INVALID_VALUE);
    *file = memfd_create("warpstep shared pool", 0);
    return *file >= 0 ? SUCCESS : OUT_OF_MEMORY;
}

BOTH_APIS(cudaMemPoolImportFromShareableHandle, cuMemPoolImportFromShareableHandle,
          (struct pool * *result, void *file, int type), (result, file, type))
{
    REQUIRE(result && type == SHARED_BY_DESCRIPTOR, INVALID_VALUE);
    *result = new_pool(this_thread.device);
    return SUCCESS;
}

ALIAS(cudaMemPoolExportPointer, cudaIpcGetMemHandle);

BOTH_APIS(cudaMemPoolImportPointer, cuMemPoolImportPointer,
          (void **result, struct pool *pool, const struct shared_handle *handle), (result, pool, handle))
{
    return handle_is(HANDLE_POOL, pool) && handle ? do_cudaIpcOpenMemHandle(result, *handle) : INVALID_VALUE;
}

BOTH_APIS(cudaMemPoolDestroy, cuMemPoolDestroy, (struct pool * pool), (pool))
{
    REQUIRE(handle_is(HANDLE_POOL, pool), INVALID_VALUE);
    handle_free(pool);
    return SUCCESS;
}

BOTH_APIS(cudaMemPoolSetAttribute, cuMemPoolSetAttribute, (struct pool * pool, unsigned attribute, const void *value),
          (pool, attribute, value))
{
    REQUIRE(handle_is(HANDLE_POOL, pool) && value && attribute - 1 < POOL_SETTINGS, INVALID_VALUE);
    memcpy(&pool->settings[attribute], value, attribute == POOL_SETTINGS ? sizeof(uint64_t) : sizeof(int));
    return SUCCESS;
}

BOTH_APIS(cudaMemPoolGetAttribute, cuMemPoolGetAttribute, (struct pool * pool, unsigned attribute, void *value),
          (pool, attribute, value))
{
    REQUIRE(handle_is(HANDLE_POOL, pool) && value && attribute, INVALID_VALUE);
    if (attribute > POOL_SETTINGS)
        refuse("the attributes that report a memory pool's use are not supported by the virtual GPU");
    memcpy(value, &pool->settings[attribute], attribute == POOL_SETTINGS ? sizeof(uint64_t) : sizeof(int));
    return SUCCESS;
}

BOTH_APIS(cudaMemPoolTrimTo, cuMemPoolTrimTo, (struct pool * pool), (pool))
{
    return handle_is(HANDLE_POOL, pool) ? SUCCESS : INVALID_VALUE;
}
ALIAS(cudaMemPoolSetAccess, cudaMemPoolTrimTo);
DRIVER_ALIAS(cuMemPoolSetAccess, cuMemPoolTrimTo);

BOTH_APIS(cudaMemPoolGetAccess, cuMemPoolGetAccess, (int *access, struct pool *pool), (access, pool))
{
    enum { READ_AND_WRITE = 3 };
    REQUIRE(access && handle_is(HANDLE_POOL, pool), INVALID_VALUE);
    *access = READ_AND_WRITE;
    return SUCCESS;
}

RUNTIME(cudaMallocAsync, (void **result, size_t size, void *stream), (result, size, stream))
{
    return memory_allocate_in_stream(result, size, stream);
}

BOTH_APIS(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync,
          (void **result, size_t size, struct pool *pool, void *stream), (result, size, pool, stream))
{
    REQUIRE(handle_is(HANDLE_POOL, pool), INVALID_VALUE);
    return memory_allocate_in_stream(result, size, stream);
}
DRIVER_ALIAS(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync);

RUNTIME(cudaFreeAsync, (void *pointer, void *stream), (pointer, stream))
{
    return memory_free_in_stream(pointer, stream);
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

TRANSFER(cudaMemcpy, (void *to, const void *from, size_t size, int direction), (to, from, size, direction))
{
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

TRANSFER(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size),
         (to, to_device, from, from_device, size))
{
    CHECK(device_check(to_device));
    CHECK(device_check(from_device));
    return copy_memory(flat_copy(to, from, size), DEVICE_TO_DEVICE, stream, waiting);
}

TRANSFER(cudaMemcpy2D,
         (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, int direction),
         (to, to_pitch, from, from_pitch, width, height, direction))
{
    return copy_memory(
        (struct copy_request){{(uintptr_t)to, to_pitch}, {(uintptr_t)from, from_pitch}, width, height, 1}, direction,
        stream, waiting);
}

enum status symbol_range(const void *symbol, size_t size, size_t offset, void **address)
{
    struct memory_info memory;
    CHECK(symbol_memory(symbol, &memory));
    REQUIRE(offset <= memory.size && size <= memory.size - offset, INVALID_VALUE);
    *address = (void *)(uintptr_t)(memory.address + offset);
    return SUCCESS;
}

TRANSFER(cudaMemcpyToSymbol, (const void *symbol, const void *from, size_t size, size_t offset, int direction),
         (symbol, from, size, offset, direction))
{
    void *to;
    CHECK(symbol_range(symbol, size, offset, &to));
    REQUIRE(direction != HOST_TO_HOST && direction != DEVICE_TO_HOST, INVALID_DIRECTION);
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

TRANSFER(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t size, size_t offset, int direction),
         (to, symbol, size, offset, direction))
{
    void *from;
    CHECK(symbol_range(symbol, size, offset, &from));
    REQUIRE(direction != HOST_TO_HOST && direction != HOST_TO_DEVICE, INVALID_DIRECTION);
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

static enum status volume_side(const struct volume *volume, const struct copy_request *copy, struct copy_side *side)
{
    struct extent at = volume->position;
    const struct pitched_pointer *memory = &volume->memory;
    REQUIRE(!volume->array != !memory->pointer, INVALID_VALUE);
    if (volume->array) {
        at.width *= volume->array->texel_size;
        return array_side(volume->array, at, copy, side);
    }
    *side = (struct copy_side){(uintptr_t)memory->pointer + (at.depth * memory->height + at.height) * memory->pitch +
                                   at.width,
                               memory->pitch, memory->pitch * memory->height};
    return SUCCESS;
}

enum status read_volume_copy(const struct volume_copy *parameters, struct copy_request *copy)
{
    REQUIRE(parameters, INVALID_VALUE);
    const struct array *array = parameters->to.array ? parameters->to.array : parameters->from.array;
    REQUIRE(!array || handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
    struct extent size = parameters->extent;
    *copy = (struct copy_request){
        .width = size.width * (array ? array->texel_size : 1), .height = size.height, .depth = size.depth};
    CHECK(volume_side(&parameters->to, copy, &copy->to));
    CHECK(volume_side(&parameters->from, copy, &copy->from));
    return direct_copy(copy, parameters->direction);
}

TRANSFER(cudaMemcpy3D, (const struct volume_copy *parameters), (parameters))
{
    struct copy_request copy;
    CHECK(read_volume_copy(parameters, &copy));
    return copy_memory(copy, EITHER_WAY, stream, waiting);
}

struct peer_copy {
    struct peer {
        struct volume volume;
        int device;
    } from, to;
    struct extent extent;
};

TRANSFER(cudaMemcpy3DPeer, (const struct peer_copy *copy), (copy))
{
    REQUIRE(copy, INVALID_VALUE);
    CHECK(device_check(copy->from.device));
    CHECK(device_check(copy->to.device));
    return transfer_cudaMemcpy3D(
        &(struct volume_copy){copy->from.volume, copy->to.volume, copy->extent, DEVICE_TO_DEVICE}, stream, waiting);
}

// A fill of device memory never holds the host.
TRANSFER(cudaMemset, (void *to, int value, size_t size), (to, value, size))
{
    return fill_memory((struct fill_request){(uintptr_t)to, size, size, 1, (uint32_t)value, 1}, stream);
}

TRANSFER(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
         (to, pitch, value, width, height))
{
    return fill_memory((struct fill_request){(uintptr_t)to, pitch, width, height, (uint32_t)value, 1}, stream);
}

TRANSFER(cudaMemset3D, (struct pitched_pointer to, int value, struct extent size), (to, value, size))
{
    for (size_t z = 0; z < size.depth; z++)
        CHECK(fill_memory((struct fill_request){(uintptr_t)to.pointer + z * to.pitch * to.height, to.pitch, size.width,
                                                size.height, (uint32_t)value, 1},
                          stream));
    return SUCCESS;
}
