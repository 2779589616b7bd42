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

// The bits that say when a warp made an access, for programmatic dependent launch. See dependents.h.
enum touch_phase { PHASE_AFTER_WAIT = 1, PHASE_AFTER_TRIGGER = 2, PHASE_AFTER_FENCE = 4 };

// What one line did to one region.
struct touch {
    uint64_t start, size; // These and `serial` are copied from the region, which may be freed before the touch is.
    uint32_t serial;
    uint32_t site;
    enum touch_kind kind;
    unsigned phase;     // enum touch_phase
    bool only_polls;    // It is of the atomic kind, but none of its accesses writes.
    uint64_t low, high; // The offsets that bound the bytes that it touched. `high` is just past the last.
    uint64_t *bits;     // A bit for each byte of the region. It is null while there is no gap from `low` to `high`.
};

typedef VEC(struct touch) footprint;

// What else a launch did that orders its accesses with those of other work.
struct launch_conduct {
    bool releases;              // It hands data over through flags of its own, perhaps only to its own blocks.
    bool waits_before_trigger;  // So its dependents start only once its primaries have ended.
    bool fences_before_trigger; // So its dependents see what it wrote before the fence.
    bool fences_again;          // A later fence may cover what it wrote after that.
};

// Finds or adds a touch. Gives null if the footprint has too many to take another.
struct touch *footprint_touch_in_phase(footprint *touches, const struct region *region, uint32_t site,
                                       enum touch_kind kind, unsigned phase);
// This is for work that is not a launch.
static inline struct touch *footprint_touch(footprint *touches, const struct region *region, uint32_t site,
                                            enum touch_kind kind)
{
    return footprint_touch_in_phase(touches, region, site, kind, 0);
}

// Whether it may have turned a touch away.
bool footprint_is_full(const footprint *touches);
// Adds the other footprint's touches, and releases it.
void footprint_absorb(footprint *touches, footprint *other);
void footprint_release(footprint *touches);

static inline bool touch_writes(const struct touch *touch)
{
    return touch->kind != TOUCH_READ && !touch->only_polls;
}

void touch_add(struct touch *touch, uint64_t offset, uint64_t size);

// The other touch must be of the same region.
void touch_add_all(struct touch *touch, const struct touch *other);

// Whether it is of the same line, region, kind and phase as the other, and has all the other's bytes.
bool touch_repeats(const struct touch *touch, const struct touch *other);

// Whether the two have a byte in common and, if so, the first.
bool touches_overlap(const struct touch *one, const struct touch *other, uint64_t *address);
// Whether the order of the two matters and, if so, at which address.
bool touches_clash(const struct touch *earlier, const struct touch *later, uint64_t *address);
