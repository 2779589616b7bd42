// Vector clocks for the order between pieces of work.
//
// A *strand* is a sequence of work in which each piece ends after the one before it: a stream, or a path through a
// graph. A *tick* is a strand and the serial of some work in it. A clock holds, for each strand, the latest tick that
// is certain to have ended. A zeroed clock is empty.
#pragma once

#include "base/memory.h"

struct stream_tick {
    uint32_t strand;
    uint64_t serial;
};

// The serials, by strand.
typedef VEC(uint64_t) stream_clock;

static inline bool stream_clock_includes(const stream_clock *clock, struct stream_tick tick)
{
    return tick.strand < clock->count && clock->items[tick.strand] >= tick.serial;
}

void stream_clock_add(stream_clock *clock, struct stream_tick tick);
void stream_clock_join(stream_clock *clock, const stream_clock *other);
// Makes it the same as another clock.
void stream_clock_set(stream_clock *clock, const stream_clock *other);
// Joins what the other clock has, except for the tick itself and any later one in its strand.
void stream_clock_join_before(stream_clock *clock, const stream_clock *other, struct stream_tick tick);
