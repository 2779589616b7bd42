// Keeps the spans in libc's balanced tree, where two that overlap compare as equal.
#include "engine/spans.h"

#include <search.h>

#include "base/assert.h"
#include "engine/annotations.h"

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    if (a->end <= b->start)
        return -1;
    return a->start >= b->end;
}

static struct span *find_any_in(const struct span_map *map, uint64_t start, uint64_t end)
{
    if (start >= end)
        return NULL;

    struct span *const *node = tfind(&(struct span){start, end}, &map->root, compare_spans);
    return node ? *node : NULL;
}

struct span *spans_find(const struct span_map *map, uint64_t address)
{
    return find_any_in(map, address, address + 1);
}

struct span *spans_first_in(const struct span_map *map, uint64_t start, uint64_t end)
{
    struct span *first = start < end ? spans_find(map, start) : NULL;
    if (first)
        return first;

    for (struct span *lower = find_any_in(map, start, end); lower; lower = find_any_in(map, start, lower->start))
        first = lower;
    return first;
}

// The span must overlap no other, and the caller has held its range for it.
static void insert(struct span_map *map, struct span span)
{
    struct span *added = NEW(struct span);
    *added = span;
    void *node = tsearch(added, &map->root, compare_spans);
    ASSERT(node);
}

void spans_erase(struct span_map *map, uint64_t start, uint64_t end)
{
    for (struct span *span = find_any_in(map, start, end); span; span = find_any_in(map, start, end)) {
        struct span old = *span;
        if (old.start < start) {
            span->end = start;
        } else if (old.end > end) {
            span->start = end;
        } else {
            tdelete(span, &map->root, compare_spans);
            range_let_go(span->range);
            free(span);
        }

        if (old.start < start && old.end > end)
            insert(map, (struct span){end, old.end, range_hold(old.range), old.since});
    }
}

void spans_put(struct span_map *map, struct span span)
{
    if (span.start >= span.end)
        return;

    // The range is held first, since its only holders may be the spans that are about to go.
    range_hold(span.range);
    spans_erase(map, span.start, span.end);
    insert(map, span);
}
