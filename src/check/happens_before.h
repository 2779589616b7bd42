// A *happens-before set* names the accesses that are known to have happened before some point. It does the job of a
// vector clock, which would need an entry for every warp of the launch, with a short list of ranges of warps.
//
// To stay short it may claim too many accesses. That can hide a race, but it never invents one.
#pragma once

#include "check/records.h"

// All the accesses that `count` warps, from `first` on, made before `clock`.
struct warp_span {
    uint32_t first, count, clock;
};

enum { MOST_SPANS = 32 };

// The spans are in the order of their first warps. A zeroed set is empty.
typedef VEC(struct warp_span) happens_before_set;

void happens_before_add(happens_before_set *set, struct warp_span span);
void happens_before_add_all(happens_before_set *set, const happens_before_set *more);
happens_before_set happens_before_copy(const happens_before_set *set);

static inline bool happens_before_includes(const happens_before_set *set, access_record record)
{
    VEC_EACH(span, *set)
        if (record_is_by_warps(record, span->first, span->count) && record_clock(record) < span->clock)
            return true;
    return false;
}
