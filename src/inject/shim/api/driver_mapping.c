// The driver API: virtual memory management. Physical memory is an ordinary allocation whose own address the program
// never learns, and a mapping is a second view of its bytes.
#include <sys/mman.h>
#include <unistd.h>

#include "inject/shim/calls.h"
#include "inject/shim/devices.h"
#include "inject/shim/handles.h"
#include "inject/shim/memory.h"
#include "inject/shim/threads.h"

// Sizes and addresses must be multiples of this.
enum { GRANULE = 2 << 20 };

struct physical_memory {
    struct memory_info memory;
    CUmemAllocationProp properties;
    unsigned references; // One for the handle, and one for each mapping.
    bool is_imported;    // Another process owns the memory.
};

struct virtual_mapping {
    uint64_t address, size;
    struct physical_memory *physical;
};

static VEC(struct virtual_mapping) mappings;

DRIVER_NO_CONTEXT(cuMemGetAllocationGranularity, (size_t * granule), (granule))
{
    REQUIRE(granule, INVALID_VALUE);
    *granule = GRANULE;
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuMemAddressReserve, (CUdeviceptr * address, size_t size, size_t alignment),
                  (address, size, alignment))
{
    struct memory_info range;
    bool is_power_of_two_or_zero = (alignment & (alignment - 1)) == 0;
    REQUIRE(address && size && size % GRANULE == 0 && size < POOL_HALF, INVALID_VALUE);
    REQUIRE(is_power_of_two_or_zero && alignment < POOL_HALF, INVALID_VALUE);

    CHECK(memory_request((struct memory_info){.size = size + alignment, .flags = MEMORY_ADDRESSES_ONLY}, 0, &range));
    *address = align_up(range.address, MAX(alignment, 1));
    return SUCCESS;
}

// There is nothing to do, since warpstep does not use an address again until it has used all.
DRIVER_NO_CONTEXT(cuMemAddressFree, (CUdeviceptr address), (address))
{
    return address >= DEVICE_BASE && address < HOST_VISIBLE_BASE ? SUCCESS : INVALID_VALUE;
}

static struct physical_memory *new_physical_handle(struct physical_memory contents)
{
    struct physical_memory *physical = handle_new(HANDLE_PHYSICAL, sizeof *physical);
    *physical = contents;
    physical->references = 1;
    return physical;
}

DRIVER_NO_CONTEXT(cuMemCreate, (struct physical_memory * *handle, size_t size, const CUmemAllocationProp *properties),
                  (handle, size, properties))
{
    struct memory_info memory;
    REQUIRE(handle && properties && size && size % GRANULE == 0, INVALID_VALUE);
    CHECK(device_check(properties->location.id));
    CHECK(memory_request((struct memory_info){.size = size}, (unsigned)properties->location.id, &memory));
    *handle = new_physical_handle((struct physical_memory){memory, *properties});
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuMemRelease, (struct physical_memory * physical), (physical))
{
    REQUIRE(handle_is(HANDLE_PHYSICAL, physical), INVALID_VALUE);
    unsigned references_left = __atomic_sub_fetch(&physical->references, 1, __ATOMIC_ACQ_REL);
    if (references_left)
        return SUCCESS;

    enum status status = SUCCESS;
    if (!physical->is_imported)
        status = memory_free((void *)(uintptr_t)physical->memory.address, KIND_BIT(MEMORY_KIND_DEVICE));
    handle_free(physical);
    return status;
}

DRIVER_NO_CONTEXT(cuMemMap, (CUdeviceptr address, size_t size, size_t offset, struct physical_memory *physical),
                  (address, size, offset, physical))
{
    REQUIRE(handle_is(HANDLE_PHYSICAL, physical) && !offset, INVALID_VALUE);
    REQUIRE(address && address % GRANULE == 0, INVALID_VALUE);
    REQUIRE(size && size % GRANULE == 0 && size <= physical->memory.size, INVALID_VALUE);

    struct memory_info view = {
        .address = address, .size = size, .offset = physical->memory.offset, .flags = MEMORY_IMPORTED};
    CHECK(memory_request(view, physical->memory.device, NULL));

    SHIM_LOCKED;
    __atomic_add_fetch(&physical->references, 1, __ATOMIC_RELAXED);
    VEC_PUSH(mappings, {address, size, physical});
    return SUCCESS;
}

static bool take_mapping(CUdeviceptr address, struct virtual_mapping *mapping)
{
    SHIM_LOCKED;
    for (size_t i = 0; i < mappings.count; i++) {
        if (mappings.items[i].address == address) {
            *mapping = mappings.items[i];
            VEC_REMOVE(mappings, i);
            return true;
        }
    }
    return false;
}

DRIVER_NO_CONTEXT(cuMemUnmap, (CUdeviceptr address, size_t size), (address, size))
{
    for (uint64_t end = address + size; address < end;) {
        struct virtual_mapping mapping;
        if (!take_mapping(address, &mapping))
            return INVALID_VALUE;
        CHECK(memory_free((void *)(uintptr_t)address, KIND_BIT(MEMORY_KIND_DEVICE)));
        CHECK(do_cuMemRelease(mapping.physical));
        address += mapping.size;
    }
    return SUCCESS;
}

// Every mapping is open to every virtual GPU.
DRIVER_NO_CONTEXT(cuMemSetAccess, (const void *address), (address))
{
    return memory_locate(address).flags & MEMORY_IMPORTED ? SUCCESS : INVALID_VALUE;
}

DRIVER_NO_CONTEXT(cuMemGetAllocationPropertiesFromHandle,
                  (CUmemAllocationProp * properties, const struct physical_memory *physical), (properties, physical))
{
    REQUIRE(properties && handle_is(HANDLE_PHYSICAL, physical), INVALID_VALUE);
    *properties = physical->properties;
    return SUCCESS;
}

// The file that is passed between processes says where in the shared pool the memory is.
DRIVER_NO_CONTEXT(cuMemExportToShareableHandle, (int *file, const struct physical_memory *physical, int type),
                  (file, physical, type))
{
    REQUIRE(file && handle_is(HANDLE_PHYSICAL, physical) && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
            INVALID_VALUE);
    *file = memfd_create("warpstep shared memory", 0);
    ssize_t written = write(*file, physical, sizeof *physical);
    return written == sizeof *physical ? SUCCESS : OUT_OF_MEMORY;
}

DRIVER_NO_CONTEXT(cuMemImportFromShareableHandle, (struct physical_memory * *handle, uintptr_t file, int type),
                  (handle, file, type))
{
    REQUIRE(handle && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, INVALID_VALUE);
    struct physical_memory physical;
    if (pread((int)file, &physical, sizeof physical, 0) != sizeof physical)
        return INVALID_VALUE;

    physical.is_imported = true;
    *handle = new_physical_handle(physical);
    return SUCCESS;
}
