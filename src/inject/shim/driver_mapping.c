// The driver API: virtual memory management. Physical memory is an ordinary allocation whose own address the program
// never learns, and a mapping is a second view of its bytes.
#include <sys/mman.h>
#include <unistd.h>

#include "inject/shim/driver.h"

enum { GRANULE = 2 << 20 };

struct allocation_properties {
    int type, handle_types, location_type, device;
    uint64_t rest[2];
};

struct physical {
    struct memory_info memory;
    struct allocation_properties properties;
    unsigned references; // The handle and its mappings.
    bool imported;
};

struct mapping {
    uint64_t address, size;
    struct physical *physical;
};

static VEC(struct mapping) mappings;

static enum status allocate_as(struct memory_info wanted, unsigned device, struct memory_info *result)
{
    struct reply reply;
    CHECK(
        exchange(&(struct request){.kind = REQUEST_ALLOCATE, .device = device, .memory = wanted}, NULL, &reply, NULL));
    *result = reply.memory;
    return SUCCESS;
}

DRIVER_ANYWHERE(cuMemGetAllocationGranularity, (size_t * granule), (granule))
{
    REQUIRE(granule, INVALID_VALUE);
    *granule = GRANULE;
    return SUCCESS;
}

DRIVER_ANYWHERE(cuMemAddressReserve, (uint64_t * address, size_t size, size_t alignment), (address, size, alignment))
{
    struct memory_info range;
    REQUIRE(address && size && size % GRANULE == 0 && !(alignment & (alignment - 1)) && size < POOL_HALF &&
                alignment < POOL_HALF,
            INVALID_VALUE);
    CHECK(allocate_as((struct memory_info){.size = size + alignment, .flags = MEMORY_ADDRESSES_ONLY}, 0, &range));
    *address = align_up(range.address, MAX(alignment, 1));
    return SUCCESS;
}

// Addresses are not used again until all have been.
DRIVER_ANYWHERE(cuMemAddressFree, (uint64_t address), (address))
{
    return address >= DEVICE_BASE && address < HOST_VISIBLE_BASE ? SUCCESS : INVALID_VALUE;
}

static struct physical *keep(struct physical physical)
{
    physical.references = 1;
    return memcpy(handle_new(HANDLE_PHYSICAL, sizeof physical), &physical, sizeof physical);
}

DRIVER_ANYWHERE(cuMemCreate, (struct physical * *handle, size_t size, const struct allocation_properties *properties),
                (handle, size, properties))
{
    struct memory_info memory;
    REQUIRE(handle && properties && size && size % GRANULE == 0, INVALID_VALUE);
    CHECK(device_check(properties->device));
    CHECK(allocate_as((struct memory_info){.size = size}, (unsigned)properties->device, &memory));
    *handle = keep((struct physical){memory, *properties});
    return SUCCESS;
}

DRIVER_ANYWHERE(cuMemRelease, (struct physical * physical), (physical))
{
    REQUIRE(handle_is(HANDLE_PHYSICAL, physical), INVALID_VALUE);
    if (__atomic_sub_fetch(&physical->references, 1, __ATOMIC_ACQ_REL))
        return SUCCESS;
    enum status status = physical->imported
                             ? SUCCESS
                             : memory_free((void *)(uintptr_t)physical->memory.address, 1 << MEMORY_KIND_DEVICE);
    handle_free(physical);
    return status;
}

DRIVER_ANYWHERE(cuMemMap, (uint64_t address, size_t size, size_t offset, struct physical *physical),
                (address, size, offset, physical))
{
    REQUIRE(handle_is(HANDLE_PHYSICAL, physical) && address && size && !offset && size <= physical->memory.size &&
                (address | size) % GRANULE == 0,
            INVALID_VALUE);
    struct memory_info view = {
        .address = address, .size = size, .offset = physical->memory.offset, .flags = MEMORY_IMPORTED};
    CHECK(allocate_as(view, physical->memory.device, &view));
    LOCKED;
    __atomic_add_fetch(&physical->references, 1, __ATOMIC_RELAXED);
    VEC_PUSH(mappings, {address, size, physical});
    return SUCCESS;
}

static bool take_mapping(uint64_t address, struct mapping *mapping)
{
    LOCKED;
    for (size_t i = 0; i < mappings.count; i++) {
        if (mappings.items[i].address == address) {
            *mapping = mappings.items[i];
            VEC_REMOVE(mappings, i);
            return true;
        }
    }
    return false;
}

DRIVER_ANYWHERE(cuMemUnmap, (uint64_t address, size_t size), (address, size))
{
    for (uint64_t end = address + size; address < end;) {
        struct mapping mapping;
        REQUIRE(take_mapping(address, &mapping), INVALID_VALUE);
        CHECK(memory_free((void *)(uintptr_t)address, 1 << MEMORY_KIND_DEVICE));
        CHECK(do_cuMemRelease(mapping.physical));
        address += mapping.size;
    }
    return SUCCESS;
}

// Every mapping is open to every virtual GPU.
DRIVER_ANYWHERE(cuMemSetAccess, (const void *address), (address))
{
    return memory_locate(address).flags & MEMORY_IMPORTED ? SUCCESS : INVALID_VALUE;
}

DRIVER_ANYWHERE(cuMemGetAllocationPropertiesFromHandle,
                (struct allocation_properties * properties, const struct physical *physical), (properties, physical))
{
    REQUIRE(properties && handle_is(HANDLE_PHYSICAL, physical), INVALID_VALUE);
    *properties = physical->properties;
    return SUCCESS;
}

// The file that is passed between processes says where in the shared pool the memory is.
DRIVER_ANYWHERE(cuMemExportToShareableHandle, (int *file, const struct physical *physical, int type),
                (file, physical, type))
{
    REQUIRE(file && handle_is(HANDLE_PHYSICAL, physical) && type == SHARED_BY_DESCRIPTOR, INVALID_VALUE);
    *file = memfd_create("warpstep shared memory", 0);
    return write(*file, physical, sizeof *physical) == sizeof *physical ? SUCCESS : OUT_OF_MEMORY;
}

DRIVER_ANYWHERE(cuMemImportFromShareableHandle, (struct physical * *handle, uintptr_t file, int type),
                (handle, file, type))
{
    struct physical physical;
    REQUIRE(handle && type == SHARED_BY_DESCRIPTOR &&
                pread((int)file, &physical, sizeof physical, 0) == sizeof physical,
            INVALID_VALUE);
    physical.imported = true;
    *handle = keep(physical);
    return SUCCESS;
}
