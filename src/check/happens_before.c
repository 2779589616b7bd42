// Adds spans to a happens-before set, and joins them to keep it short.
#include "check/happens_before.h"

static uint32_t end_of(struct warp_span span)
{
    return span.first + span.count;
}

static bool covers(struct warp_span outer, struct warp_span inner)
{
    return outer.clock >= inner.clock && inner.first >= outer.first && end_of(inner) <= end_of(outer);
}

// The least span that covers both. `low` must not start after `high`.
static struct warp_span joined(struct warp_span low, struct warp_span high)
{
    return (struct warp_span){
        .first = low.first,
        .count = MAX(end_of(low), end_of(high)) - low.first,
        .clock = MAX(low.clock, high.clock),
    };
}

// How many warps lie between a span and the next. It is negative if they overlap.
static int64_t gap_after(const happens_before_set *set, size_t index)
{
    return (int64_t)set->items[index + 1].first - end_of(set->items[index]);
}

// This is the only step that makes a set claim more than was added to it.
static void join_closest(happens_before_set *set)
{
    size_t closest = 0;
    for (size_t i = 1; i + 1 < set->count; i++)
        if (gap_after(set, i) < gap_after(set, closest))
            closest = i;

    set->items[closest] = joined(set->items[closest], set->items[closest + 1]);
    VEC_REMOVE(*set, closest + 1);
}

static bool is_covered(const happens_before_set *set, struct warp_span span)
{
    VEC_EACH(old, *set)
        if (covers(*old, span))
            return true;
    return false;
}

// Drops the spans that a new one covers, and gives the index at which the new one belongs.
static size_t make_room_for(happens_before_set *set, struct warp_span span)
{
    size_t kept = 0;
    size_t index = 0;

    VEC_EACH(old, *set) {
        if (covers(span, *old))
            continue;
        if (old->first <= span.first)
            index++;
        set->items[kept] = *old;
        kept++;
    }
    set->count = kept;
    return index;
}

void happens_before_add(happens_before_set *set, struct warp_span span)
{
    if (is_covered(set, span))
        return;

    size_t index = make_room_for(set, span);
    struct warp_span *before = index ? &set->items[index - 1] : NULL;
    bool continues_before = before && before->clock == span.clock && end_of(*before) >= span.first;
    if (continues_before)
        *before = joined(*before, span);
    else
        VEC_INSERT(*set, index, span);

    if (set->count > MOST_SPANS)
        join_closest(set);
}

void happens_before_add_all(happens_before_set *set, const happens_before_set *more)
{
    VEC_EACH(span, *more)
        happens_before_add(set, *span);
}

happens_before_set happens_before_copy(const happens_before_set *set)
{
    happens_before_set copy = {0};
    VEC_EACH(span, *set)
        VEC_PUSH(copy, *span);
    return copy;
}
