// A *happens-before set* names the accesses that are known to have happened before some point. It does the job of a
// vector clock, which would need an entry for every thread of the launch, with a short list of ranges of warps.
//
// To stay short it may claim too many accesses. That can hide a race, but it never invents one.
#pragma once

#include "check/records.h"

// Not all synchronisation orders everything. These say what a piece of knowledge is good for.
enum order_strength {
    // The threads have come that far. This is enough to pass on that an asynchronous operation has finished.
    ORDERS_PROGRESS = 1 << 0,
    ORDERS_READS = 1 << 1,
    ORDERS_WRITES = 1 << 2,
    // A proxy fence has made the writes visible to bulk copies and tensor-core products too.
    ORDERS_SHARED_FOR_ASYNC = 1 << 3,
    ORDERS_GLOBAL_FOR_ASYNC = 1 << 4,
    // The knowledge came through an mbarrier or a flag, after which the reader may make the proxy fence.
    ORDERS_BY_HAND_OVER = 1 << 5,

    ORDERS_MEMORY = ORDERS_PROGRESS | ORDERS_READS | ORDERS_WRITES,
    ORDERS_FOR_ASYNC = ORDERS_SHARED_FOR_ASYNC | ORDERS_GLOBAL_FOR_ASYNC,
    ORDERS_ALL = ORDERS_MEMORY | ORDERS_FOR_ASYNC | ORDERS_BY_HAND_OVER,
};

// A point in the run of some lanes of one warp.
struct moment {
    uint32_t warp, lanes, clock;
};

static inline struct moment moment_of(access_record record)
{
    uint32_t lanes = record & RECORD_WHOLE_WARP ? EVERY_LANE : lane_bit(record_lane(record));
    return (struct moment){record_warp(record), lanes, record_clock(record)};
}

// All that `lanes` of `count` warps, from `first` on, did before `clock`.
struct warp_span {
    uint32_t first, count, lanes, clock;
    uint32_t ordering; // enum order_strength
    uint32_t holders;  // In a warp's own set, the lanes that know this. Elsewhere it is every lane.
};

// Lanes that fence together learn nothing of each other. As a span's holders, this says that each knows only its part.
enum { EACH_ITS_OWN = 0 };

enum { MOST_SPANS = 64 };

// The spans are in the order of their first warps. A zeroed set is empty.
typedef VEC(struct warp_span) happens_before_set;

// How knowledge changes on its way from one set to another.
struct span_passage {
    uint32_t from, to;     // The lanes that give it, and those that then hold it.
    uint32_t keeps, gains; // enum order_strength
};

#define UNCHANGED_PASSAGE ((struct span_passage){.from = EVERY_LANE, .to = EVERY_LANE, .keeps = ORDERS_ALL})

void happens_before_add(happens_before_set *set, struct warp_span span);
// The two sets must be different ones.
void happens_before_pass(happens_before_set *set, const happens_before_set *more, struct span_passage passage);
// Whatever any of the lanes holds, all of them now do.
void happens_before_share(happens_before_set *set, uint32_t lanes);

static inline bool span_has_warp(const struct warp_span *span, uint32_t warp)
{
    return warp_is_among(warp, span->first, span->count);
}

// Gives the lanes that know a moment to have passed, in a way that is good for `need`.
static inline uint32_t happens_before_holders(const happens_before_set *set, struct moment moment,
                                              enum order_strength need)
{
    uint32_t holders = 0;
    VEC_EACH(span, *set)
        if (span_has_warp(span, moment.warp) && moment.clock < span->clock && span->lanes & moment.lanes &&
            span->ordering & need)
            holders |= span->holders == EACH_ITS_OWN ? span->lanes & moment.lanes : span->holders;
    return holders;
}
