// The device's address space: which object owns an address, and where its bytes are. Any layout is accepted.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "engine/annotations.h"
#include "engine/permissions.h"
#include "protocol/memory.h"

// Generic addresses of what is not in the map. Each window is 4 GiB, and no host mapping is normally near them.
#define SHARED_WINDOW UINT64_C(0x110000000000)
#define LOCAL_WINDOW UINT64_C(0x120000000000)
#define PARAMETER_WINDOW UINT64_C(0x130000000000)
#define CODE_WINDOW UINT64_C(0x140000000000)
#define HEAP_BASE UINT64_C(0x180000000000)
#define HEAP_END UINT64_C(0x200000000000)

static inline bool in_window(uint64_t address, uint64_t window)
{
    return address >> 32 == window >> 32;
}

enum region_kind {
    REGION_DEVICE,
    REGION_MANAGED,
    REGION_PINNED,
    REGION_REGISTERED,
    REGION_ARRAY,
    REGION_VARIABLE,
    REGION_CONSTANT,
    REGION_HEAP,
};

struct region {
    uint64_t start, size;
    uint8_t *bytes;   // Congruent to `start` modulo 64, with every 64-byte line it touches readable.
    uint8_t *defined; // Its *shadow*, with a byte for each byte that says whether it has been written. May be null.
    enum region_kind kind;
    bool freed;

    bool is_remote;    // It is on a real GPU, so its bytes are here only as far as they have been fetched.
    struct view *view; // The device's record of which bytes of a remote region are here.

    bool is_observed; // The GPU's `note_use` hook must hear of each part of it that a launch uses.

    uint8_t device;
    struct access_limits limits;  // Only the checkers heed them.
    uint32_t serial;              // Counts the regions that the map has been given.
    unsigned flags;               // Only the allocator gives these a meaning.
    const char *name;             // Set for a variable.
    const char *label;            // What the program's annotations call it, or null.
    const uint64_t *origin, *end; // Host return addresses at the allocation and at the release; may be null.
};

// Safe for concurrent use. Freed regions stay for a while, so that a use after free can be named.
struct memory_map {
    pthread_rwlock_t lock;
    VEC(struct region *) regions; // Sorted by address.
    size_t freed_count;
    uint32_t serial;
    _Atomic uint64_t generation; // Changes when a region stops being valid.

    // The lock does not cover these, which change only between runs of a launch.
    struct annotation_map annotations;
    struct permissions permissions;
};

void memory_map_init(struct memory_map *map);
void memory_map_deinit(struct memory_map *map);

// The region must overlap no live one.
struct region *memory_map_add(struct memory_map *map, struct region region);
void memory_map_set_freed(struct memory_map *map, struct region *region, bool freed);

// Drops old freed regions. No launch may be under way.
void memory_map_prune(struct memory_map *map);

// The live region that holds the address, or null.
struct region *memory_map_find(struct memory_map *map, uint64_t address);

// The region, live or freed, that holds the address or lies closest to it; null if the map is empty.
struct region *memory_map_nearest(struct memory_map *map, uint64_t address);

// Whether any live region shares a byte with the range.
bool memory_map_overlaps(struct memory_map *map, uint64_t start, uint64_t size);

// Gives the region a shadow in which nothing is written, or takes its shadow away so that all of it counts as written.
void region_track(struct region *region, bool tracked);

static inline bool region_holds(const struct region *region, uint64_t address, uint64_t size)
{
    return size <= region->size && address - region->start <= region->size - size;
}

// How far an address is from the region. It is zero inside it, and just past its end.
static inline uint64_t region_distance(const struct region *region, uint64_t address)
{
    if (address < region->start)
        return region->start - address;

    uint64_t end = region->start + region->size;
    return address > end ? address - end : 0;
}

// Regions fall into 64 *classes*, so that one word can stand for a set of them. Such a set may seem to hold too many.
static inline uint64_t region_class(const struct region *region)
{
    return UINT64_C(1) << region->serial % 64;
}
