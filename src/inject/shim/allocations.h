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

    // These are for peer_access.c.
    bool has_limited_access; // It is device memory, and the checks want to know which GPUs may use it.
    bool is_closed_to_some;  // That is what warpstep was last told.
};

// Starts the notes of a new allocation, in place of any that were left at its address.
struct allocation_notes *allocation_begin(struct memory_info memory);

// Gives null unless an allocation that has notes starts at the address.
struct allocation_notes *allocation_find(uint64_t address);

// Starts the notes if there are none, as for a module's variable.
struct allocation_notes *allocation_notes_of(struct memory_info memory);

// The visitor must not start or forget any notes.
void allocations_visit(void (*visit)(uint64_t address, struct allocation_notes *notes, const void *context),
                       const void *context);

// These also give the memory back to its pool.
void allocation_forget(uint64_t address);
void allocations_forget_device(unsigned device);
