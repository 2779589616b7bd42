// Both APIs: CUDA's memory pools, and allocation in a stream.
#include "cuda/later.h"
#include "inject/shim/calls.h"
#include "inject/shim/devices.h"
#include "inject/shim/memory.h"
#include "inject/shim/peer_access.h"
#include "inject/shim/stream_capture.h"

BOTH_APIS(cudaMemPoolCreate, cuMemPoolCreate, (struct shim_pool * *pool, const CUmemPoolProps *properties),
          (pool, properties))
{
    REQUIRE(properties, INVALID_VALUE);
    return pool_create(pool, *properties);
}

BOTH_APIS(cudaMemPoolDestroy, cuMemPoolDestroy, (struct shim_pool * pool), (pool))
{
    return pool_destroy(pool);
}

BOTH_APIS(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, (struct shim_pool * *pool, int device),
          (pool, device))
{
    CHECK(device_check(device));
    return pool_find_default(pool, device_location(device), CU_MEM_ALLOCATION_TYPE_PINNED);
}

BOTH_APIS(cudaDeviceGetMemPool, cuDeviceGetMemPool, (struct shim_pool * *pool, int device), (pool, device))
{
    CHECK(device_check(device));
    return pool_find_current(pool, device_location(device), CU_MEM_ALLOCATION_TYPE_PINNED);
}

BOTH_APIS(cudaDeviceSetMemPool, cuDeviceSetMemPool, (int device, struct shim_pool *pool), (device, pool))
{
    CHECK(device_check(device));
    return pool_set_current(pool, device_location(device), CU_MEM_ALLOCATION_TYPE_PINNED);
}

BOTH_APIS(cudaMemGetDefaultMemPool, cuMemGetDefaultMemPool,
          (struct shim_pool * *pool, const CUmemLocation *location, CUmemAllocationType type), (pool, location, type))
{
    REQUIRE(location, INVALID_VALUE);
    return pool_find_default(pool, *location, type);
}

BOTH_APIS(cudaMemGetMemPool, cuMemGetMemPool,
          (struct shim_pool * *pool, const CUmemLocation *location, CUmemAllocationType type), (pool, location, type))
{
    REQUIRE(location, INVALID_VALUE);
    return pool_find_current(pool, *location, type);
}

BOTH_APIS(cudaMemSetMemPool, cuMemSetMemPool,
          (const CUmemLocation *location, CUmemAllocationType type, struct shim_pool *pool), (location, type, pool))
{
    REQUIRE(location, INVALID_VALUE);
    return pool_set_current(pool, *location, type);
}

static size_t attribute_size(unsigned attribute)
{
    return attribute >= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(uint64_t) : sizeof(int);
}

BOTH_APIS(cudaMemPoolSetAttribute, cuMemPoolSetAttribute,
          (struct shim_pool * pool, unsigned attribute, const void *value), (pool, attribute, value))
{
    SHIM_LOCKED;
    CHECK(pool_check(pool));
    REQUIRE(value && attribute, INVALID_VALUE);
    if (attribute <= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        memcpy(&pool->attributes[attribute], value, attribute_size(attribute));
        return SUCCESS;
    }

    // Setting a highest count to zero brings it down to the present count, which is the attribute before it.
    REQUIRE(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH || attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH,
            INVALID_VALUE);
    REQUIRE(*(const uint64_t *)value == 0, INVALID_VALUE);
    pool->attributes[attribute] = pool->attributes[attribute - 1];
    return SUCCESS;
}

static enum status get_property(const CUmemPoolProps *properties, unsigned attribute, void *value)
{
    switch (attribute) {
    case CU_MEMPOOL_ATTR_ALLOCATION_TYPE:
        return store_result(value, (int)properties->allocType);
    case CU_MEMPOOL_ATTR_EXPORT_HANDLE_TYPES:
        return store_result(value, (int)properties->handleTypes);
    case CU_MEMPOOL_ATTR_LOCATION_ID:
        return store_result(value, properties->location.id);
    case CU_MEMPOOL_ATTR_LOCATION_TYPE:
        return store_result(value, (int)properties->location.type);
    case CU_MEMPOOL_ATTR_MAX_POOL_SIZE:
        *(uint64_t *)value = properties->maxSize;
        return SUCCESS;
    case CU_MEMPOOL_ATTR_HW_DECOMPRESS_ENABLED:
        return store_result(value, false);
    default:
        return INVALID_VALUE;
    }
}

BOTH_APIS(cudaMemPoolGetAttribute, cuMemPoolGetAttribute, (struct shim_pool * pool, unsigned attribute, void *value),
          (pool, attribute, value))
{
    SHIM_LOCKED;
    CHECK(pool_check(pool));
    REQUIRE(value && attribute, INVALID_VALUE);
    if (attribute >= COUNT_OF(pool->attributes))
        return get_property(&pool->properties, attribute, value);

    memcpy(value, &pool->attributes[attribute], attribute_size(attribute));
    return SUCCESS;
}

BOTH_APIS(cudaMemPoolTrimTo, cuMemPoolTrimTo, (struct shim_pool * pool, size_t kept), (pool, kept))
{
    CHECK(captures_allow_unsafe_call());
    SHIM_LOCKED;
    CHECK(pool_check(pool));
    pool_trim(pool, kept);
    return SUCCESS;
}

// Only the checks heed this, since a kernel can reach all memory. A GPU cannot be shut out of its own pool.
BOTH_APIS(cudaMemPoolSetAccess, cuMemPoolSetAccess,
          (struct shim_pool * pool, const CUmemAccessDesc *changes, size_t count), (pool, changes, count))
{
    SHIM_LOCKED;
    CHECK(pool_check(pool));
    REQUIRE(changes || !count, INVALID_VALUE);

    for (const CUmemAccessDesc *change = changes; change < changes + count; change++) {
        REQUIRE(location_is_device(change->location) && change->flags <= CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                INVALID_VALUE);
        bool is_owner =
            pool_memory_kind(pool) == MEMORY_KIND_DEVICE && change->location.id == pool->properties.location.id;
        REQUIRE(!is_owner || change->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE, INVALID_DEVICE);
        pool->access[change->location.id] = (uint8_t)change->flags;
        access_note_pool_change(pool);
    }
    return SUCCESS;
}

BOTH_APIS(cudaMemPoolGetAccess, cuMemPoolGetAccess,
          (int *access, struct shim_pool *pool, const CUmemLocation *location), (access, pool, location))
{
    SHIM_LOCKED;
    CHECK(pool_check(pool));
    REQUIRE(location, INVALID_VALUE);
    if (location_is_device(*location))
        return store_result(access, pool->access[location->id]);

    REQUIRE(location_is_host(*location), INVALID_VALUE);
    bool is_open = pool_memory_kind(pool) == MEMORY_KIND_PINNED;
    return store_result(access, is_open ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

RUNTIME(cudaMallocAsync, (void **result, size_t size, CUstream stream), (result, size, stream))
{
    return memory_allocate_in_stream(result, size, NULL, stream);
}

BOTH_APIS(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync,
          (void **result, size_t size, struct shim_pool *pool, CUstream stream), (result, size, pool, stream))
{
    CHECK(pool_check(pool));
    return memory_allocate_in_stream(result, size, pool, stream);
}
DRIVER_ALIAS(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync);

RUNTIME(cudaFreeAsync, (void *pointer, CUstream stream), (pointer, stream))
{
    return memory_free_in_stream(pointer, stream);
}
