// A *footprint* is the bytes of global memory that a launch or a copy read and wrote. The device compares footprints to
// find races between streams and with the host.
#pragma once

#include "engine/memory_map.h"

enum touch_kind {
    TOUCH_READ,
    TOUCH_WRITE,
    TOUCH_REWRITE, // A write that leaves the value as it was.
    TOUCH_ATOMIC,
};

// What one line did to one region.
struct touch {
    uint64_t start, size; // These and `serial` are copied from the region, which may be freed before the touch is.
    uint32_t serial;
    uint32_t site;
    enum touch_kind kind;
    uint64_t low, high; // The offsets that bound the bytes that it touched. `high` is just past the last.
    uint64_t *bits;     // A bit for each byte of the region. It is null while there is no gap from `low` to `high`.
};

typedef VEC(struct touch) footprint;

// Finds or adds a touch. Gives null if the footprint has too many to take another.
struct touch *footprint_touch(footprint *touches, const struct region *region, uint32_t site, enum touch_kind kind);
void footprint_release(footprint *touches);

void touch_add(struct touch *touch, uint64_t offset, uint64_t size);

// The other touch must be of the same region.
void touch_add_all(struct touch *touch, const struct touch *other);

// Whether it has every byte from `low` up to `high`.
bool touch_covers(const struct touch *touch, uint64_t low, uint64_t high);

// Whether the order of the two matters and, if so, at which address.
bool touches_clash(const struct touch *earlier, const struct touch *later, uint64_t *address);
