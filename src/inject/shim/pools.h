// CUDA's memory pools. Memory really goes back to warpstep as soon as it is freed, so a pool only keeps its settings,
// and counts what a GPU's pool would be holding. The caller holds the shim's lock while it uses a pool's members.
#pragma once

#include <stdbool.h>

#include "cuda/memory.h"
#include "cuda/status.h"
#include "protocol/launch.h"
#include "protocol/memory.h"

struct shim_pool {
    CUmemPoolProps properties;
    bool is_default;
    bool is_destroyed; // It lasts until the last of its memory has been freed.

    uint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1]; // By CUmemPool_attribute.
    uint8_t access[MOST_GPUS];                              // The CUmemAccess_flags of each GPU.
};

enum status pool_create(struct shim_pool **pool, CUmemPoolProps properties);
enum status pool_destroy(struct shim_pool *pool);
enum status pool_check(const struct shim_pool *pool);

// Each place has a default pool for each type of memory, and a current one, which is the default until it is set.
enum status pool_find_default(struct shim_pool **pool, CUmemLocation location, CUmemAllocationType type);
enum status pool_find_current(struct shim_pool **pool, CUmemLocation location, CUmemAllocationType type);
enum status pool_set_current(struct shim_pool *pool, CUmemLocation location, CUmemAllocationType type);

enum memory_kind pool_memory_kind(const struct shim_pool *pool);

// These count an allocation, and its end. The first fails if the pool would grow past its limit.
enum status pool_take(struct shim_pool *pool, uint64_t size);
void pool_give_back(struct shim_pool *pool, uint64_t size);

// Lets go of the unused memory beyond `kept` bytes.
void pool_trim(struct shim_pool *pool, uint64_t kept);

static inline CUmemLocation device_location(int device)
{
    return (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, device};
}

// The host has one NUMA node.
static inline bool location_is_host(CUmemLocation location)
{
    return location.type == CU_MEM_LOCATION_TYPE_HOST ||
           (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA && location.id == 0);
}

// Whether the location is a GPU that the process has.
bool location_is_device(CUmemLocation location);
