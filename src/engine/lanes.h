// Sets of a warp's lanes. A set is a 32-bit mask, with bit N for lane N.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { WARP_SIZE = 32 };
#define EVERY_LANE UINT32_MAX

// Visits the lanes of a set in ascending order. The set is read once, so the body may change it.
#define EACH_LANE(lane, lanes) \
    for (uint32_t left_##lane = (lanes), lane; left_##lane && ((lane) = (uint32_t)__builtin_ctz(left_##lane), true); \
         left_##lane &= left_##lane - 1)

// Compiles a function that loops over lanes, with all that it calls, once for each vector instruction set. It is off
// under the sanitizers, which would run their checks in the function that picks the version, before they have started.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
#define VECTORIZED
#else
#define VECTORIZED __attribute__((flatten, target_clones("avx512f", "avx2", "default")))
#endif

static inline uint32_t lane_bit(unsigned lane)
{
    return UINT32_C(1) << lane;
}

static inline bool has_lane(uint32_t lanes, unsigned lane)
{
    return lanes >> lane & 1;
}

// The set must not be empty.
static inline unsigned first_lane(uint32_t lanes)
{
    return (unsigned)__builtin_ctz(lanes);
}

// The set must not be empty.
static inline unsigned last_lane(uint32_t lanes)
{
    return WARP_SIZE - 1 - (unsigned)__builtin_clz(lanes);
}
