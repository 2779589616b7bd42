// Adds spans to a happens-before set, and joins them to keep it short.
#include "check/happens_before.h"

static uint32_t end_of(struct warp_span span)
{
    return span.first + span.count;
}

static bool has_all(uint32_t bits, uint32_t wanted)
{
    return (bits & wanted) == wanted;
}

static uint32_t any_holders(struct warp_span span)
{
    return span.holders == EACH_ITS_OWN ? span.lanes : span.holders;
}

static bool are_each_their_own(struct warp_span a, struct warp_span b)
{
    return a.holders == EACH_ITS_OWN && b.holders == EACH_ITS_OWN;
}

static bool covers(struct warp_span outer, struct warp_span inner)
{
    if (outer.clock < inner.clock || inner.first < outer.first || end_of(inner) > end_of(outer))
        return false;
    if (!has_all(outer.lanes, inner.lanes) || !has_all(outer.ordering, inner.ordering))
        return false;
    return has_all(outer.holders, any_holders(inner)) || are_each_their_own(outer, inner);
}

// The least span that covers both.
static struct warp_span joined(struct warp_span a, struct warp_span b)
{
    uint32_t first = MIN(a.first, b.first);
    return (struct warp_span){
        .first = first,
        .count = MAX(end_of(a), end_of(b)) - first,
        .lanes = a.lanes | b.lanes,
        .clock = MAX(a.clock, b.clock),
        .ordering = a.ordering | b.ordering,
        .holders = are_each_their_own(a, b) ? EACH_ITS_OWN : any_holders(a) | any_holders(b),
    };
}

// Whether the join of two spans claims nothing that neither does. They may then differ in only one respect.
static bool join_exactly(struct warp_span a, struct warp_span b)
{
    bool touch = a.first <= end_of(b) && b.first <= end_of(a);
    if (a.clock != b.clock || !touch || (a.holders == EACH_ITS_OWN) != (b.holders == EACH_ITS_OWN))
        return false;

    bool differ_in_warps = a.first != b.first || a.count != b.count;
    return differ_in_warps + (a.lanes != b.lanes) + (a.ordering != b.ordering) + (a.holders != b.holders) <= 1;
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

// Drops the spans that a new one covers or can take in, and gives the new one as it then is.
static struct warp_span absorb(happens_before_set *set, struct warp_span span)
{
    size_t kept = 0;

    VEC_EACH(old, *set) {
        if (covers(span, *old))
            continue;

        if (join_exactly(span, *old)) {
            span = joined(span, *old);
        } else {
            set->items[kept] = *old;
            kept++;
        }
    }
    set->count = kept;
    return span;
}

void happens_before_add(happens_before_set *set, struct warp_span span)
{
    if (!span.clock || !span.lanes || !span.ordering || is_covered(set, span))
        return;

    span = absorb(set, span);
    size_t index = COUNT_BEFORE(i, set->count, set->items[i].first <= span.first);
    VEC_INSERT(*set, index, span);

    if (set->count > MOST_SPANS)
        join_closest(set);
}

static struct warp_span after_passage(struct warp_span span, struct span_passage passage)
{
    if (span.holders == EACH_ITS_OWN) {
        span.lanes &= passage.from;
        span.holders = span.lanes;
    }

    // The lanes of a warp share their knowledge of progress, since they can pass it on in so many ways.
    span.ordering &= span.holders & passage.from ? passage.keeps : passage.keeps & ORDERS_PROGRESS;
    if (span.ordering & ORDERS_WRITES)
        span.ordering |= passage.gains;
    span.holders = passage.to;
    return span;
}

// Two sets mostly have the same spans, so each is first looked for among those with the same first warp and the one
// before them. `next` is where the search for the last one began.
static bool is_covered_nearby(const happens_before_set *set, size_t *next, struct warp_span span)
{
    while (*next < set->count && set->items[*next].first < span.first)
        ++*next;

    for (size_t i = *next ? *next - 1 : 0; i < set->count && set->items[i].first <= span.first; i++)
        if (covers(set->items[i], span))
            return true;
    return false;
}

void happens_before_pass(happens_before_set *set, const happens_before_set *more, struct span_passage passage)
{
    size_t next = 0;
    VEC_EACH(given, *more) {
        struct warp_span span = after_passage(*given, passage);
        if (!is_covered_nearby(set, &next, span))
            happens_before_add(set, span);
    }
}

void happens_before_share(happens_before_set *set, uint32_t lanes)
{
    happens_before_set parts = {0};
    VEC_EACH(span, *set) {
        if (span->holders & lanes)
            span->holders |= lanes;
        else if (span->holders == EACH_ITS_OWN)
            VEC_PUSH(parts, *span);
    }

    happens_before_pass(set, &parts, (struct span_passage){lanes, lanes, ORDERS_ALL});
    VEC_FREE(parts);
}
