// The few uses of x86's own instructions that code outside the engine's handlers has. Plain x86-64 has them all.
#pragma once

#include <emmintrin.h>
#include <stdint.h>

// Tells the processor that this thread is spinning, so that it favours the other thread of the core.
static inline void cpu_pause(void)
{
    _mm_pause();
}

// A bit for each of 16 bytes, from the lowest, that is set where the two differ. Neither needs to be aligned.
static inline uint16_t differing_bytes_16(const void *a, const void *b)
{
    return (uint16_t)~_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(a), _mm_loadu_si128(b)));
}
