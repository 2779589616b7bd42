// Keeps the trees of ranges, their two indices and their spans in step.
#include "engine/annotations.h"

enum { MOST_SPANS_PASSED = 64 }; // How many unused spans the search for a neighbouring region goes past.

struct annotated_range *range_hold(struct annotated_range *range)
{
    if (range)
        range->holders++;
    return range;
}

void range_let_go(struct annotated_range *range)
{
    if (!range)
        return;

    range->holders--;
    if (range->holders == 0)
        free(range);
}

// The trees and the indices

static struct annotated_range **list_of_siblings(struct annotation_map *map, const struct annotated_range *range)
{
    return range->parent ? &range->parent->first_child : &map->top.first_child;
}

static void link_range(struct annotation_map *map, struct annotated_range *range)
{
    struct annotated_range **first = list_of_siblings(map, range);
    range->next_sibling = *first;
    if (*first)
        (*first)->previous_sibling = range;
    *first = range;

    if (range->kind == RANGE_REGION) {
        range->hidden = number_map_get(&map->regions, range->start);
        number_map_put(&map->regions, range->start, range);
        return;
    }

    // A pool's handle is its address, unless another has that already.
    range->handle = range->start;
    while (number_map_get(&map->pools, range->handle))
        range->handle++;
    number_map_put(&map->pools, range->handle, range);
}

static void remove_from_regions(struct annotation_map *map, const struct annotated_range *region)
{
    struct annotated_range *later = number_map_get(&map->regions, region->start);
    if (later != region) {
        while (later->hidden != region)
            later = later->hidden;
        later->hidden = region->hidden;
    } else if (region->hidden) {
        number_map_put(&map->regions, region->start, region->hidden);
    } else {
        number_map_remove(&map->regions, region->start);
    }
}

static void unlink_range(struct annotation_map *map, struct annotated_range *range)
{
    if (range->kind == RANGE_REGION)
        remove_from_regions(map, range);
    else
        number_map_remove(&map->pools, range->handle);

    if (range->previous_sibling)
        range->previous_sibling->next_sibling = range->next_sibling;
    else
        *list_of_siblings(map, range) = range->next_sibling;
    if (range->next_sibling)
        range->next_sibling->previous_sibling = range->previous_sibling;

    range->parent = NULL;
    range->previous_sibling = NULL;
    range->next_sibling = NULL;
    range->hidden = NULL;
}

// Changes

// Gives `heir` the spans from `start` on that belong to the range, or to released ones within it. With no heir they are
// erased. Other spans are there only if the program's regions overlap, and are left.
static void hand_over(struct annotation_map *map, const struct annotated_range *range, uint64_t start,
                      struct annotated_range *heir)
{
    uint64_t end = range_end(range);
    for (const struct span *span; (span = spans_first_in(&map->spans, start, end));) {
        struct span part = {MAX(span->start, start), MIN(span->end, end), heir, map->now};
        start = part.end;
        if (span->range != range && !span->range->is_released)
            continue;

        if (heir)
            spans_put(&map->spans, part);
        else
            spans_erase(&map->spans, part.start, part.end);
    }
}

struct annotated_range *annotations_add(struct annotation_map *map, struct annotated_range range)
{
    struct annotated_range *added = NEW(struct annotated_range);
    *added = range;
    map->serial++;
    added->serial = map->serial;

    link_range(map, range_hold(added));
    spans_put(&map->spans, (struct span){added->start, range_end(added), added, map->now});
    return added;
}

void annotations_empty(struct annotation_map *map, struct annotated_range *range, const uint64_t *origin)
{
    while (range->first_child)
        annotations_release(map, range->first_child, origin);
}

void annotations_release(struct annotation_map *map, struct annotated_range *range, const uint64_t *origin)
{
    annotations_empty(map, range, origin);

    bool keeps_spans = range_is_suballocation(range) || range->ends_allocation;
    hand_over(map, range, range->start, keeps_spans ? range : range->parent);

    unlink_range(map, range);
    range->is_released = true;
    range->end = origin;
    range_let_go(range);
}

void annotations_resize(struct annotation_map *map, struct annotated_range *region, uint64_t size)
{
    if (size < region->size)
        hand_over(map, region, region->start + size, region->parent);
    else
        spans_put(&map->spans, (struct span){range_end(region), region->start + size, region, map->now});
    region->size = size;
}

static void forget_tree(struct annotation_map *map, struct annotated_range *root)
{
    uint64_t start = root->start;
    uint64_t end = range_end(root);
    annotations_release(map, root, NULL);
    spans_erase(&map->spans, start, end);
}

void annotations_forget(struct annotation_map *map, uint64_t start, uint64_t size)
{
    spans_erase(&map->written, start, start + size);
    if (!spans_first_in(&map->spans, start, start + size))
        return;

    for (struct annotated_range *root = map->top.first_child, *next; root; root = next) {
        next = root->next_sibling;
        if (root->start < start + size && range_end(root) > start)
            forget_tree(map, root);
    }
    spans_erase(&map->spans, start, start + size);
}

void annotations_deinit(struct annotation_map *map)
{
    annotations_empty(map, &map->top, NULL);
    spans_erase(&map->spans, 0, UINT64_MAX);
    spans_erase(&map->written, 0, UINT64_MAX);
    number_map_release(&map->pools);
    number_map_release(&map->regions);
    name_map_release(&map->names);
    arena_release(&map->name_text);
}

const char *annotations_keep_name(struct annotation_map *map, const char *name, size_t length)
{
    char *kept = name_map_get(&map->names, name, length);
    if (!kept) {
        kept = arena_string(&map->name_text, name, length);
        name_map_put(&map->names, kept, length, kept);
    }
    return kept;
}

// Searches

struct annotated_range *annotations_find(const struct annotation_map *map, uint64_t address)
{
    const struct span *span = spans_find(&map->spans, address);
    return span ? span->range : NULL;
}

// Gives the first span on one side of a pool's unused one that is not unused itself, or null.
static const struct span *find_neighbour(const struct annotation_map *map, const struct span *span, bool looks_below)
{
    const struct annotated_range *pool = span->range;
    for (unsigned i = 0; span && i < MOST_SPANS_PASSED; i++) {
        uint64_t address = looks_below ? span->start - 1 : span->end;
        span = spans_find(&map->spans, address);

        // Each tensor has a pool of its own, and the next tensor may lie just beyond.
        bool is_among_tensors = pool->tensor_noun && span && span->range->tensor_noun;
        if (address - pool->start >= pool->size && !is_among_tensors)
            return NULL;
        if (span && span->range != pool)
            return span;
    }
    return NULL;
}

const struct annotated_range *annotations_nearest(const struct annotation_map *map, uint64_t address)
{
    const struct span *span = spans_find(&map->spans, address);
    if (!span || span->range->kind != RANGE_POOL)
        return span ? span->range : NULL;

    const struct span *below = find_neighbour(map, span, true);
    const struct span *above = find_neighbour(map, span, false);
    if (below && (!above || address - below->end <= above->start - address))
        return below->range;
    return above ? above->range : span->range;
}

struct annotated_range *annotations_find_other(const struct annotation_map *map, uint64_t start, uint64_t end,
                                               const struct annotated_range *allowed)
{
    for (const struct span *span; (span = spans_first_in(&map->spans, start, end)); start = span->end)
        if (span->range != allowed && !span->range->is_released)
            return span->range;
    return NULL;
}
