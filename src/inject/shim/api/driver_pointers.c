// The driver API: what it says about a pointer.
#include "inject/shim/allocations.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/memory.h"

enum { ATTRIBUTE_COUNT = CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE + 1 };

// An attribute that the pointer lacks has no size.
struct pointer_fact {
    uint64_t value;
    size_t size;
};

#define INT_FACT(value) \
    { \
        (uint64_t)(value), sizeof(int) \
    }
#define WIDE_FACT(value) \
    { \
        (uint64_t)(value), sizeof(uint64_t) \
    }

static struct pointer_fact fact_of_ordinary_memory(CUpointer_attribute attribute, const void *pointer)
{
    const struct pointer_fact facts[ATTRIBUTE_COUNT] = {
        [CU_POINTER_ATTRIBUTE_CONTEXT] = WIDE_FACT(0),
        [CU_POINTER_ATTRIBUTE_MEMORY_TYPE] = INT_FACT(0),
        [CU_POINTER_ATTRIBUTE_DEVICE_POINTER] = WIDE_FACT(0),
        [CU_POINTER_ATTRIBUTE_HOST_POINTER] = WIDE_FACT(pointer),
        [CU_POINTER_ATTRIBUTE_SYNC_MEMOPS] = INT_FACT(false),
        [CU_POINTER_ATTRIBUTE_BUFFER_ID] = WIDE_FACT(0),
        [CU_POINTER_ATTRIBUTE_IS_MANAGED] = INT_FACT(false),
        [CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL] = INT_FACT(CU_DEVICE_INVALID),
        [CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE] = INT_FACT(false),
        [CU_POINTER_ATTRIBUTE_MAPPED] = INT_FACT(false),
        [CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES] = WIDE_FACT(0),
        [CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE] = INT_FACT(false),
        [CU_POINTER_ATTRIBUTE_ACCESS_FLAGS] = INT_FACT(CU_MEM_ACCESS_FLAGS_PROT_NONE),
        [CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE] = WIDE_FACT(0),
        [CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE] = INT_FACT(false),
    };
    return facts[attribute];
}

static CUmemAccess_flags access_to(struct memory_info memory, const struct allocation_notes *notes)
{
    if (notes->mapping.physical)
        return notes->mapping.access[this_thread.device];
    if (notes->pool)
        return notes->pool->access[this_thread.device];

    bool is_read_only = memory.kind == MEMORY_KIND_REGISTERED && memory.flags & CU_MEMHOSTREGISTER_READ_ONLY;
    return is_read_only ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
}

static bool is_on_host(struct memory_info memory)
{
    return memory.kind == MEMORY_KIND_PINNED || memory.kind == MEMORY_KIND_REGISTERED;
}

static bool has_host_pointer(struct memory_info memory)
{
    return is_on_host(memory) || memory.kind == MEMORY_KIND_MANAGED;
}

// Each allocation is a block and a mapping of its own. The memory of pools and mappings belongs to no context.
static struct pointer_fact fact_of_allocation(CUpointer_attribute attribute, const void *pointer,
                                              struct memory_info memory)
{
    SHIM_LOCKED;
    const struct allocation_notes *notes = allocation_notes_of(memory);
    const struct virtual_mapping *mapping = &notes->mapping;
    bool is_managed = memory.kind == MEMORY_KIND_MANAGED;
    bool has_context = !notes->pool && !mapping->physical;
    CUmemAllocationHandleType handle_types = notes->pool ? notes->pool->properties.handleTypes : mapping->handle_types;

    const struct pointer_fact facts[ATTRIBUTE_COUNT] = {
        [CU_POINTER_ATTRIBUTE_CONTEXT] = WIDE_FACT(has_context ? notes->context : NULL),
        [CU_POINTER_ATTRIBUTE_MEMORY_TYPE] = INT_FACT(is_on_host(memory) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE),
        [CU_POINTER_ATTRIBUTE_DEVICE_POINTER] = WIDE_FACT(pointer),
        [CU_POINTER_ATTRIBUTE_HOST_POINTER] = WIDE_FACT(has_host_pointer(memory) ? pointer : NULL),
        [CU_POINTER_ATTRIBUTE_SYNC_MEMOPS] = INT_FACT(is_managed || notes->has_synchronous_copies),
        [CU_POINTER_ATTRIBUTE_BUFFER_ID] = WIDE_FACT(notes->id),
        [CU_POINTER_ATTRIBUTE_IS_MANAGED] = INT_FACT(is_managed),
        [CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL] = INT_FACT(memory.device),
        [CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE] = INT_FACT(has_context && memory.kind == MEMORY_KIND_DEVICE),
        [CU_POINTER_ATTRIBUTE_RANGE_START_ADDR] =
            WIDE_FACT(mapping->physical ? mapping->reserved_start : memory.address),
        [CU_POINTER_ATTRIBUTE_RANGE_SIZE] = WIDE_FACT(mapping->physical ? mapping->reserved_size : memory.size),
        [CU_POINTER_ATTRIBUTE_MAPPED] = INT_FACT(true),
        [CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES] = WIDE_FACT(handle_types),
        [CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE] = INT_FACT(false),
        [CU_POINTER_ATTRIBUTE_ACCESS_FLAGS] = INT_FACT(access_to(memory, notes)),
        [CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE] = WIDE_FACT(notes->pool),
        [CU_POINTER_ATTRIBUTE_MAPPING_SIZE] = WIDE_FACT(memory.size),
        [CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR] = WIDE_FACT(memory.address),
        [CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID] = WIDE_FACT(notes->id),
        [CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE] = INT_FACT(false),
    };
    return facts[attribute];
}

static enum status give_fact(void *value, CUpointer_attribute attribute, const void *pointer, struct memory_info memory)
{
    REQUIRE(value && attribute > 0 && (unsigned)attribute < ATTRIBUTE_COUNT, INVALID_VALUE);
    if (attribute == CU_POINTER_ATTRIBUTE_P2P_TOKENS)
        refuse("a pointer's tokens for GPUDirect RDMA are not supported by the virtual GPU");

    struct pointer_fact fact = memory.kind == MEMORY_KIND_NONE ? fact_of_ordinary_memory(attribute, pointer)
                                                               : fact_of_allocation(attribute, pointer, memory);
    memcpy(value, &fact.value, fact.size);
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuPointerGetAttribute, (void *value, CUpointer_attribute attribute, const void *pointer),
                  (value, attribute, pointer))
{
    struct memory_info memory = memory_locate(pointer);
    REQUIRE(memory.kind != MEMORY_KIND_NONE, INVALID_VALUE);
    if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER)
        REQUIRE(has_host_pointer(memory), INVALID_VALUE);
    return give_fact(value, attribute, pointer, memory);
}

// Unlike the call for one attribute, this takes any pointer.
DRIVER_NO_CONTEXT(cuPointerGetAttributes,
                  (unsigned count, const CUpointer_attribute *attributes, void **values, const void *pointer),
                  (count, attributes, values, pointer))
{
    REQUIRE(count && attributes && values, INVALID_VALUE);
    struct memory_info memory = memory_locate(pointer);
    for (unsigned i = 0; i < count; i++)
        CHECK(give_fact(values[i], attributes[i], pointer, memory));
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuPointerSetAttribute, (const bool *value, CUpointer_attribute attribute, const void *pointer),
                  (value, attribute, pointer))
{
    struct memory_info memory = memory_locate(pointer);
    REQUIRE(value && memory.kind != MEMORY_KIND_NONE && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, INVALID_VALUE);

    SHIM_LOCKED;
    allocation_notes_of(memory)->has_synchronous_copies = *value;
    session()->has_synchronous_memory = true;
    return SUCCESS;
}
