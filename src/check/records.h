// An *access record* is one thread's access to memory, packed into 64 bits: who made it, when, at which line and of
// what kind. Zero is no record. This file also has the rules that need nothing more than two records and a viewpoint.
#pragma once

#include "base/memory.h"
#include "engine/in_flight.h"

typedef uint64_t access_record;

// The reads come first. A *strong* access is one through which threads may communicate, as the PTX memory model has it.
enum record_kind {
    RECORD_READ,
    RECORD_VOLATILE_READ, // It is of shared memory, where lanes use volatile accesses in place of __syncwarp.
    RECORD_STRONG_READ,
    RECORD_WRITE,
    RECORD_VOLATILE_WRITE,
    RECORD_STRONG_WRITE,
    RECORD_TOLERANT_WRITE, // Plain reads may overlap it: a compare-and-swap, or a value that several threads wrote.
    RECORD_BLOCK_ATOMIC,   // It reaches beyond its block, but is strong only among the threads of that block.
    RECORD_KIND_COUNT
};

// From the low bits up: the kind, whether the whole warp made it, whether it went through the async proxy, the site,
// the clock, the lane, the warp, and whether it is asynchronous. An asynchronous record (milestones.h) has a serial
// number and a queue in place of the clock.
enum {
    RECORD_WHOLE_WARP = RECORD_KIND_COUNT,
    RECORD_ASYNC_PROXY = RECORD_WHOLE_WARP << 1,
    RECORD_SITE_SHIFT = 5,
    RECORD_CLOCK_SHIFT = 20,
    RECORD_SERIAL_BITS = 15,
    RECORD_LANE_SHIFT = 38,
    RECORD_WARP_SHIFT = 43,
    RECORD_ASYNC_SHIFT = 63,

    RECORD_SITES = 1 << (RECORD_CLOCK_SHIFT - RECORD_SITE_SHIFT),
    LAST_CLOCK = (1 << (RECORD_LANE_SHIFT - RECORD_CLOCK_SHIFT)) - 1,
    LAST_SERIAL = (1 << RECORD_SERIAL_BITS) - 1,
    RECORD_WARPS = 1 << (RECORD_ASYNC_SHIFT - RECORD_WARP_SHIFT), // Warps are numbered through the launch, modulo this.
};

static_assert(QUEUE_COUNT << RECORD_SERIAL_BITS <= LAST_CLOCK, "a queue and a serial number must fit in a clock");

// Gives lane 0's record. A site that does not fit becomes the unknown one.
static inline access_record record_make(uint32_t warp, uint32_t clock, uint32_t site, enum record_kind kind)
{
    uint64_t kept_site = site < RECORD_SITES ? site : 0;
    return (uint64_t)warp << RECORD_WARP_SHIFT | (uint64_t)clock << RECORD_CLOCK_SHIFT |
           kept_site << RECORD_SITE_SHIFT | kind;
}

// Turns lane 0's record into another lane's.
static inline access_record record_for_lane(access_record record, uint64_t lane)
{
    return record | lane << RECORD_LANE_SHIFT;
}

static inline enum record_kind record_kind(access_record record)
{
    return (enum record_kind)(record % RECORD_KIND_COUNT);
}

static inline uint32_t record_site(access_record record)
{
    return (record >> RECORD_SITE_SHIFT) % RECORD_SITES;
}

static inline uint32_t record_clock(access_record record)
{
    return record >> RECORD_CLOCK_SHIFT & LAST_CLOCK;
}

static inline unsigned record_lane(access_record record)
{
    return (record >> RECORD_LANE_SHIFT) % WARP_SIZE;
}

static inline uint32_t record_warp(access_record record)
{
    return (record >> RECORD_WARP_SHIFT) % RECORD_WARPS;
}

static inline access_record record_with_kind(access_record record, enum record_kind kind)
{
    return record - record_kind(record) + kind;
}

static inline access_record record_with_clock(access_record record, uint32_t clock)
{
    return (record & ~((uint64_t)LAST_CLOCK << RECORD_CLOCK_SHIFT)) | (uint64_t)clock << RECORD_CLOCK_SHIFT;
}

static inline bool record_is_write(access_record record)
{
    return record_kind(record) >= RECORD_WRITE;
}

static inline bool record_is_async(access_record record)
{
    return record >> RECORD_ASYNC_SHIFT;
}

static inline access_record record_make_async(access_record record, enum async_queue queue, uint32_t serial)
{
    return record_with_clock(record, queue << RECORD_SERIAL_BITS | serial) | UINT64_C(1) << RECORD_ASYNC_SHIFT;
}

// Turns an asynchronous record back into an ordinary one.
static inline access_record record_make_settled(access_record record, uint32_t clock)
{
    return record_with_clock(record, clock) & ~(UINT64_C(1) << RECORD_ASYNC_SHIFT);
}

static inline enum async_queue record_queue(access_record record)
{
    return (enum async_queue)(record_clock(record) >> RECORD_SERIAL_BITS);
}

static inline uint32_t record_serial(access_record record)
{
    return record_clock(record) & LAST_SERIAL;
}

// Whether a warp is one of `count` from `first` on. The range may wrap round.
static inline bool warp_is_among(uint32_t warp, uint32_t first, uint32_t count)
{
    return (warp - first) % RECORD_WARPS < count;
}

// A *viewpoint* is the small part of a warp's clocks that is enough to order most accesses before the warp's next one.
// It lacks what the warp has learnt through flags, and meetings of only some of its lanes.
struct viewpoint {
    uint32_t warp;
    uint32_t first_of_block, block_warps; // The warps of its block.
    uint32_t floor;                       // The clock of its block's last barrier.
    uint32_t met_by_all;                  // The clock at which all of its lanes last met.
};

static inline bool record_is_by_block(access_record record, const struct viewpoint *viewpoint)
{
    return warp_is_among(record_warp(record), viewpoint->first_of_block, viewpoint->block_warps);
}

static inline bool record_precedes_barrier(access_record old, const struct viewpoint *viewpoint)
{
    return record_is_by_block(old, viewpoint) && record_clock(old) < viewpoint->floor && !record_is_async(old);
}

// Whether the viewpoint alone shows that `old` happens before a lane's new access, which is `own`.
static inline bool viewpoint_orders(const struct viewpoint *viewpoint, access_record old, access_record own,
                                    unsigned lane)
{
    if (record_precedes_barrier(old, viewpoint))
        return true;
    if (record_warp(old) != viewpoint->warp || record_is_async(old))
        return false;
    return record_lane(old) == lane || record_clock(old) < viewpoint->met_by_all || (old | own) & RECORD_WHOLE_WARP;
}

// Whether two accesses of the same bytes are a race if nothing orders them. The viewpoint is that of `own`.
static inline bool records_conflict(access_record old, access_record own, const struct viewpoint *viewpoint)
{
    enum record_kind lower = MIN(record_kind(old), record_kind(own));
    enum record_kind higher = MAX(record_kind(old), record_kind(own));

    bool both_read = higher < RECORD_WRITE;
    if (both_read)
        return false;
    if (lower == RECORD_WRITE || higher == RECORD_WRITE)
        return true;
    if (lower == RECORD_READ)
        return higher != RECORD_TOLERANT_WRITE;

    // Neither is plain. Volatile accesses race only within a warp, whose lanes count on running in step.
    if (higher == RECORD_VOLATILE_WRITE)
        return lower != RECORD_STRONG_READ && record_warp(old) == viewpoint->warp;

    return higher == RECORD_BLOCK_ATOMIC && !record_is_by_block(old, viewpoint);
}
