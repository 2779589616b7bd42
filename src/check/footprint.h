// The bytes of global memory that a launch or a copy read and wrote, for races between streams and with the host.
#pragma once

#include "engine/memory_map.h"

enum touch_kind { TOUCH_READ, TOUCH_WRITE, TOUCH_REWRITE, TOUCH_ATOMIC }; // A rewrite leaves the value as it was.

// What one line did to one region.
struct touch {
    uint64_t start, size; // The region's.
    uint32_t serial, site;
    enum touch_kind kind;
    uint64_t low, high;
    uint64_t *bits; // One for each byte; null if there is no gap from `low` to `high`.
};

typedef VEC(struct touch) footprint;

// Null if the footprint has too many to take another.
struct touch *footprint_touch(footprint *touches, const struct region *region, uint32_t site, enum touch_kind kind);
void touch_add(struct touch *touch, uint64_t offset, uint64_t size);
void touch_add_all(struct touch *touch, const struct touch *other); // Of the same region.
bool touch_covers(const struct touch *touch, uint64_t low, uint64_t high);
// Whether the order of the two matters and, if so, at which address.
bool touches_clash(const struct touch *earlier, const struct touch *later, uint64_t *address);
void footprint_release(footprint *touches);
