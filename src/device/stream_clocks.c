#include "device/stream_clocks.h"

static void cover_strands(stream_clock *clock, size_t count)
{
    while (clock->count < count)
        VEC_PUSH(*clock, 0);
}

void stream_clock_add(stream_clock *clock, struct stream_tick tick)
{
    cover_strands(clock, (size_t)tick.strand + 1);
    clock->items[tick.strand] = MAX(clock->items[tick.strand], tick.serial);
}

void stream_clock_join(stream_clock *clock, const stream_clock *other)
{
    cover_strands(clock, other->count);
    for (size_t i = 0; i < other->count; i++)
        clock->items[i] = MAX(clock->items[i], other->items[i]);
}

void stream_clock_set(stream_clock *clock, const stream_clock *other)
{
    clock->count = 0;
    stream_clock_join(clock, other);
}

void stream_clock_join_before(stream_clock *clock, const stream_clock *other, struct stream_tick tick)
{
    cover_strands(clock, other->count);
    for (size_t i = 0; i < other->count; i++) {
        uint64_t serial = i == tick.strand ? MIN(other->items[i], tick.serial - 1) : other->items[i];
        clock->items[i] = MAX(clock->items[i], serial);
    }
}
