// Creates and finds pools, and keeps their counts.
#include "inject/shim/pools.h"

#include "base/memory.h"
#include "inject/shim/devices.h"
#include "inject/shim/handles.h"
#include "inject/shim/require.h"
#include "inject/shim/threads.h"

enum { POOL_GROWTH = 32 << 20 }; // A GPU's pool grows and shrinks by this many bytes at a time.

// The places are the GPUs, and then these.
enum { PLACE_HOST = MOST_GPUS, PLACE_NUMA_NODE, PLACE_ANYWHERE, PLACE_COUNT };

struct pool_place {
    struct shim_pool *default_pool;
    struct shim_pool *chosen_pool;
};

static struct pool_place pinned_places[PLACE_COUNT], managed_places[PLACE_COUNT];

bool location_is_device(CUmemLocation location)
{
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE && device_check(location.id) == SUCCESS;
}

// Gives null if no pool can be of that type and at that location.
static struct pool_place *find_place(CUmemLocation location, CUmemAllocationType type)
{
    bool is_managed = type == CU_MEM_ALLOCATION_TYPE_MANAGED;
    if (!is_managed && type != CU_MEM_ALLOCATION_TYPE_PINNED)
        return NULL;

    struct pool_place *places = is_managed ? managed_places : pinned_places;
    if (location_is_device(location))
        return &places[location.id];
    if (location_is_host(location))
        return &places[location.type == CU_MEM_LOCATION_TYPE_HOST ? PLACE_HOST : PLACE_NUMA_NODE];
    if (location.type == CU_MEM_LOCATION_TYPE_INVALID && is_managed)
        return &places[PLACE_ANYWHERE];
    return NULL;
}

static struct pool_place *place_of(const struct shim_pool *pool)
{
    return find_place(pool->properties.location, pool->properties.allocType);
}

enum memory_kind pool_memory_kind(const struct shim_pool *pool)
{
    if (pool->properties.allocType == CU_MEM_ALLOCATION_TYPE_MANAGED)
        return MEMORY_KIND_MANAGED;
    return location_is_host(pool->properties.location) ? MEMORY_KIND_PINNED : MEMORY_KIND_DEVICE;
}

enum status pool_create(struct shim_pool **result, CUmemPoolProps properties)
{
    REQUIRE(result && find_place(properties.location, properties.allocType), INVALID_VALUE);
    if (properties.allocType == CU_MEM_ALLOCATION_TYPE_MANAGED)
        REQUIRE(!properties.maxSize && !properties.handleTypes, INVALID_VALUE);
    REQUIRE(!(properties.handleTypes & ~CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR), NOT_SUPPORTED);

    struct shim_pool *pool = handle_new(HANDLE_POOL, sizeof *pool);
    pool->properties = properties;
    pool->properties.maxSize = align_up(properties.maxSize, POOL_GROWTH);
    pool->attributes[CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES] = true;
    pool->attributes[CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC] = true;
    pool->attributes[CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES] = true;
    if (pool_memory_kind(pool) == MEMORY_KIND_DEVICE)
        pool->access[properties.location.id] = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;

    *result = pool;
    return SUCCESS;
}

enum status pool_check(const struct shim_pool *pool)
{
    return handle_is(HANDLE_POOL, pool) && !pool->is_destroyed ? SUCCESS : INVALID_VALUE;
}

static void free_if_finished(struct shim_pool *pool)
{
    if (pool->is_destroyed && !pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT])
        handle_free(pool);
}

enum status pool_destroy(struct shim_pool *pool)
{
    SHIM_LOCKED;
    CHECK(pool_check(pool));
    REQUIRE(!pool->is_default, INVALID_VALUE);

    struct pool_place *place = place_of(pool);
    if (place->chosen_pool == pool)
        place->chosen_pool = NULL;

    pool->is_destroyed = true;
    free_if_finished(pool);
    return SUCCESS;
}

enum status pool_find_default(struct shim_pool **pool, CUmemLocation location, CUmemAllocationType type)
{
    SHIM_LOCKED;
    struct pool_place *place = find_place(location, type);
    REQUIRE(pool && place, INVALID_VALUE);

    if (!place->default_pool) {
        CHECK(pool_create(&place->default_pool, (CUmemPoolProps){.allocType = type, .location = location}));
        place->default_pool->is_default = true;
    }
    *pool = place->default_pool;
    return SUCCESS;
}

enum status pool_find_current(struct shim_pool **pool, CUmemLocation location, CUmemAllocationType type)
{
    SHIM_LOCKED;
    CHECK(pool_find_default(pool, location, type));
    if (place_of(*pool)->chosen_pool)
        *pool = place_of(*pool)->chosen_pool;
    return SUCCESS;
}

enum status pool_set_current(struct shim_pool *pool, CUmemLocation location, CUmemAllocationType type)
{
    SHIM_LOCKED;
    CHECK(pool_check(pool));
    REQUIRE(place_of(pool) == find_place(location, type), INVALID_VALUE);
    place_of(pool)->chosen_pool = pool;
    return SUCCESS;
}

enum status pool_take(struct shim_pool *pool, uint64_t size)
{
    uint64_t *counts = pool->attributes;
    uint64_t used = counts[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] + size;
    REQUIRE(!pool->properties.maxSize || used <= pool->properties.maxSize, OUT_OF_MEMORY);

    uint64_t reserved = MAX(counts[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT], align_up(used, POOL_GROWTH));
    counts[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] = used;
    counts[CU_MEMPOOL_ATTR_USED_MEM_HIGH] = MAX(counts[CU_MEMPOOL_ATTR_USED_MEM_HIGH], used);
    counts[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = reserved;
    counts[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] = MAX(counts[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH], reserved);
    return SUCCESS;
}

void pool_trim(struct shim_pool *pool, uint64_t kept)
{
    uint64_t *reserved = &pool->attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT];
    if (kept < *reserved)
        *reserved = align_up(MAX(kept, pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT]), POOL_GROWTH);
}

// A GPU's pool would shrink only when the host next waits.
void pool_give_back(struct shim_pool *pool, uint64_t size)
{
    pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] -= size;
    pool_trim(pool, pool->attributes[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD]);
    free_if_finished(pool);
}
