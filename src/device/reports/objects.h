// Says which of the user's objects an address is in or near: an allocation, a variable or the kernel's parameters.
#pragma once

#include "device/reports/draft.h"
#include "engine/memory_map.h"

enum object_kind { OBJECT_NONE, OBJECT_REGION, OBJECT_SHARED, OBJECT_STACK, OBJECT_PARAMETERS };

struct memory_object {
    enum object_kind kind;
    uint64_t start, size;
    const char *name;            // It may be mangled. It is null for an allocation and for dynamic shared memory.
    const struct region *region; // Set only for OBJECT_REGION.

    // Set if the object is a pool or a region that the program has made within `region`.
    const struct annotated_range *range;
};

// Gives the object that an address is in or nearest to. Only a draft with a stopped thread finds any but regions.
struct memory_object object_near(const struct draft *draft, uint64_t address);
// Gives the object that an access was meant for. `base` is the pointer that its address came from, or zero.
struct memory_object object_meant(const struct draft *draft, uint64_t address, uint64_t base);
struct memory_object object_of_region(const struct region *region);
struct memory_object object_of_range(const struct annotated_range *range, const struct region *allocation);
bool object_is_freed(struct memory_object object);
// Gives the name that the user calls a named object by.
const char *object_source_name(const struct draft *draft, struct memory_object object);

// As in "1024 bytes allocated at a.cu:8".
void add_object(struct draft *draft, struct memory_object object);
// As in "4 bytes into 1024 bytes allocated at a.cu:8".
void add_position(struct draft *draft, struct memory_object object, uint64_t address, uint64_t size);
// Says where a bad address points, and gives the kind of finding that makes it. The object may be OBJECT_NONE.
enum finding_kind add_bad_address(struct draft *draft, struct memory_object object, uint64_t address, uint64_t size);
