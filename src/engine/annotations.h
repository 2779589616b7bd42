// The pools and regions that the program's own allocators have made of its memory: see protocol/annotations.h. They lie
// over the memory map, and change nothing about how a kernel runs. Only the checks and the reports read them.
//
// Ranges form trees: a pool holds regions, and a region may hold pools. The spans say which is innermost at each
// address. A released region keeps its spans until they are used again, so that a use after free can be named.
//
// Nothing here changes while a launch runs, so the engine's threads read it without a lock.
#pragma once

#include "base/map.h"
#include "engine/spans.h"

enum range_kind { RANGE_POOL, RANGE_LAYOUT, RANGE_REGION };

struct annotated_range {
    enum range_kind kind;
    uint64_t start, size;
    uint64_t handle;              // A region has its pool's, or zero.
    const char *name;             // May be null.
    const uint64_t *origin, *end; // Host return addresses at the registration and at the release; may be null.
    const char *tensor_noun;      // "tensor" or "array" for a Python library's tensor and its block. Otherwise null.
    bool is_released;
    bool ends_allocation; // It is a pool whose memory may not be used once it is released.

    // These are null once it is released.
    struct annotated_range *parent, *first_child, *previous_sibling, *next_sibling;
    struct annotated_range *hidden; // An earlier region that has the same start.

    uint64_t serial; // Counts the ranges that the map has been given.
    size_t holders;  // Its spans, and itself until it is released.
};

// A zeroed one is empty.
struct annotation_map {
    struct span_map spans;
    struct annotated_range top; // Its children are the ranges that have no parent.
    struct number_map pools;    // By handle.
    struct number_map regions;  // By start.
    struct span_map written;    // What the program has said counts as written, in memory that has no lasting shadow.
    struct name_map names;
    struct arena name_text;
    uint64_t serial;
    uint64_t now; // The serial of the last work that has been submitted. Changes are dated with it.
};

void annotations_deinit(struct annotation_map *map);

// Adds a range, over whatever is there. It must lie within its parent, which may be null.
struct annotated_range *annotations_add(struct annotation_map *map, struct annotated_range range);
// These release all that is within the range too. `origin` may be null.
void annotations_release(struct annotation_map *map, struct annotated_range *range, const uint64_t *origin);
void annotations_empty(struct annotation_map *map, struct annotated_range *range, const uint64_t *origin);
// The region must stay within its parent, and its children within it.
void annotations_resize(struct annotation_map *map, struct annotated_range *region, uint64_t size);
// Leaves no trace of the ranges that have a byte in this one.
void annotations_forget(struct annotation_map *map, uint64_t start, uint64_t size);

// Gives a copy of a name that lasts as long as the map, and that equal names share.
const char *annotations_keep_name(struct annotation_map *map, const char *name, size_t length);

// These give null if there is none.

// The innermost range at the address, which may have been released.
struct annotated_range *annotations_find(const struct annotation_map *map, uint64_t address);
// The same, but in a pool's unused space it is the closest of the pool's regions, if it has any.
const struct annotated_range *annotations_nearest(const struct annotation_map *map, uint64_t address);
// A live range other than `allowed` that is innermost somewhere from `start` up to `end`.
struct annotated_range *annotations_find_other(const struct annotation_map *map, uint64_t start, uint64_t end,
                                               const struct annotated_range *allowed);

// Both accept null.
struct annotated_range *range_hold(struct annotated_range *range);
void range_let_go(struct annotated_range *range);

static inline uint64_t range_end(const struct annotated_range *range)
{
    return range->start + range->size;
}

// Whether memory may be used where this range, which may be null, is the innermost.
static inline bool range_is_usable(const struct annotated_range *range)
{
    return !range || (range->kind != RANGE_POOL && !range->is_released);
}

// Whether it is a live region that an allocator has handed out, as against one that only labels memory.
static inline bool range_is_suballocation(const struct annotated_range *range)
{
    return range && range->kind == RANGE_REGION && range->parent && range->parent->kind == RANGE_POOL;
}
