// What the shim notes about each allocation, beyond what warpstep knows: only things that the program can ask about
// later. The caller of these functions holds the shim's lock for as long as it uses the notes.
#pragma once

#include "cuda/memory.h"
#include "protocol/launch.h"
#include "protocol/memory.h"

// What cuMemMap made.
struct virtual_mapping {
    struct physical_memory *physical; // It is null if the allocation is no such mapping.
    CUmemAllocationHandleType handle_types;
    uint64_t reserved_start, reserved_size; // The range of addresses that it lies in.
    uint8_t access[MOST_GPUS];              // The CUmemAccess_flags of each GPU.
};

struct allocation_notes {
    uint64_t id; // No other allocation of the process has had it.
    uint64_t size;
    unsigned device;
    struct shim_context *context; // The one that was current when it was made, or null.
    struct shim_pool *pool;       // The one that it came from, or null.
    struct virtual_mapping mapping;
    struct page_advice *pages; // Managed memory has these on the heap, once it has been given advice.
    bool has_synchronous_copies;
};

// Starts the notes of a new allocation, in place of any that were left at its address.
struct allocation_notes *allocation_begin(struct memory_info memory);

// Gives null unless an allocation that has notes starts at the address.
struct allocation_notes *allocation_find(uint64_t address);

// Starts the notes if there are none, as for a module's variable.
struct allocation_notes *allocation_notes_of(struct memory_info memory);

// These also give the memory back to its pool.
void allocation_forget(uint64_t address);
void allocations_forget_device(unsigned device);
