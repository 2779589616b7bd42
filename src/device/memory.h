// A process's device memory, as regions in its memory map. Their bytes come from the pool, except for the mirrors of
// registered memory, the engine's heap and the remote regions of a real GPU.
//
// A freed region stays in the map for a while, so that a use after free can be named.
#pragma once

#include "engine/gpu.h"
#include "protocol/messages.h"

struct process;

// For a function that takes the number of a GPU as an int.
enum { EVERY_GPU = -1 };

// A region's flags hold the protocol's MEMORY_ flags below this bit, and the size class of its block from it up.
enum { SIZE_CLASS_SHIFT = 24 };

// Gives null if there is no room, or if what is to be imported is not valid.
struct region *memory_allocate(struct process *process, struct memory_info wanted, enum region_kind kind);
// Gives an unused range of device addresses, with a gap on each side and no memory behind it.
uint64_t memory_reserve_addresses(struct process *process, uint64_t size);
void memory_free(struct process *process, struct region *region);
// Frees all that the program allocated on a GPU. Variables are left, because they go with their modules.
void memory_free_all(struct process *process, int gpu);
// Brings back a graph's allocation that was freed, with its bytes as they were.
void memory_revive(struct process *process, uint64_t address);

// Gives the region that the request frees, or null if the program may not free that address in that way.
struct region *memory_find_to_free(struct process *process, struct memory_info request);
// Describes a region for the shim. A null region has the kind MEMORY_KIND_NONE.
struct memory_info memory_describe(const struct process *process, const struct region *region);

// These serve as a backend's hooks of the same names, for memory whose bytes the engine can reach.
bool memory_read(struct process *process, struct region *region, uint64_t address, void *bytes, size_t size);
bool memory_write(struct process *process, struct region *region, uint64_t address, const void *bytes, size_t size);
void memory_copy(struct process *process, struct device_copy copy);

// Whether the address is in the range that warpstep keeps for the device, allocated or not.
static inline bool is_device_address(uint64_t address)
{
    return address >= SHARED_WINDOW && address < HOST_VISIBLE_BASE + POOL_HALF;
}

// Whether host code uses this kind of memory at its device address. Registered memory is not, since it is mirrored.
static inline bool is_host_visible_kind(enum region_kind kind)
{
    return kind == REGION_MANAGED || kind == REGION_PINNED;
}

// Whether a side of a copy that lies in the region is the host's memory. With no region, it is the program's own.
static inline bool is_host_side(const struct region *region)
{
    return !region || region->kind == REGION_PINNED || region->kind == REGION_REGISTERED;
}

static inline bool region_is_on_gpu(const struct region *region, int gpu)
{
    return gpu == EVERY_GPU || region->device == gpu;
}
