// Loops over the lanes of a row, written so that the compiler turns them into vector instructions. Only the files that
// are compiled once for each instruction set include this, and ROWS_TARGET names that set.
//
// Code in such a loop must compile without branches, so it often chooses with masks where other code would use `if`.
#pragma once

#include <immintrin.h>

#include "engine/simd/rows.h"

// Gives a table the name of its instruction set, as in row_handlers_avx2.
#define ROWS_PASTE(name, target) name##_##target
#define ROWS_EXPAND(name, target) ROWS_PASTE(name, target)
#define ROWS_NAME(name) ROWS_EXPAND(name, ROWS_TARGET)

#define UNROLLED _Pragma("GCC unroll 16")
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// Operands of one op are the same row or do not overlap, so the lanes are independent.
#ifdef __clang__
#define ALL_LANES(lane) \
    _Pragma("clang loop vectorize(assume_safety)") for (uint32_t lane = 0; (lane) < WARP_SIZE; (lane)++)
#else
#define ALL_LANES(lane) _Pragma("GCC ivdep") for (uint32_t lane = 0; (lane) < WARP_SIZE; (lane)++)
#endif

// For each lane, its bit in a mask of lanes.
#define LANE_BITS_4(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
#define LANE_BITS_16(n) LANE_BITS_4(n), LANE_BITS_4((n) + 4), LANE_BITS_4((n) + 8), LANE_BITS_4((n) + 12)
static const _Alignas(64) uint32_t lane_bit_32[WARP_SIZE] = {LANE_BITS_16(0), LANE_BITS_16(16)};
static const _Alignas(64) uint64_t lane_bit_64[WARP_SIZE] = {LANE_BITS_16(0), LANE_BITS_16(16)};

// `chosen` in the lanes of the mask, and `other` in the rest.
ALWAYS_INLINE uint32_t blend_32(uint32_t lanes, uint32_t lane, uint32_t chosen, uint32_t other)
{
    uint32_t rest = (lanes & lane_bit_32[lane]) == 0 ? UINT32_MAX : 0;
    return chosen ^ ((chosen ^ other) & rest);
}

ALWAYS_INLINE uint64_t blend_64(uint64_t lanes, uint32_t lane, uint64_t chosen, uint64_t other)
{
    uint64_t rest = (lanes & lane_bit_64[lane]) == 0 ? UINT64_MAX : 0;
    return chosen ^ ((chosen ^ other) & rest);
}

// The lanes whose top bit is set. Compilers do not find these instructions by themselves.
ALWAYS_INLINE uint32_t top_bits_32(const uint32_t *values)
{
#if defined(__AVX512F__)
    return _mm512_kunpackw(_mm512_movepi32_mask(_mm512_load_si512(values + 16)),
                           _mm512_movepi32_mask(_mm512_load_si512(values)));
#else
    uint32_t lanes = 0;
#if defined(__AVX2__)
    UNROLLED
    for (unsigned i = 0; i < WARP_SIZE; i += 8)
        lanes |= (uint32_t)_mm256_movemask_ps(_mm256_load_ps((const float *)values + i)) << i;
#else
    UNROLLED
    for (unsigned i = 0; i < WARP_SIZE; i += 4)
        lanes |= (uint32_t)_mm_movemask_ps(_mm_load_ps((const float *)values + i)) << i;
#endif
    return lanes;
#endif
}

ALWAYS_INLINE uint32_t top_bits_64(const uint64_t *values)
{
    uint32_t lanes = 0;
#if defined(__AVX512F__)
    UNROLLED
    for (unsigned i = 0; i < WARP_SIZE; i += 8)
        lanes |= (uint32_t)_mm512_movepi64_mask(_mm512_load_si512(values + i)) << i;
#elif defined(__AVX2__)
    UNROLLED
    for (unsigned i = 0; i < WARP_SIZE; i += 4)
        lanes |= (uint32_t)_mm256_movemask_pd(_mm256_load_pd((const double *)values + i)) << i;
#else
    UNROLLED
    for (unsigned i = 0; i < WARP_SIZE; i += 2)
        lanes |= (uint32_t)_mm_movemask_pd(_mm_load_pd((const double *)values + i)) << i;
#endif
    return lanes;
}

// The lanes for which an expression of `lane` holds.
#define LANES_WHERE(bits, test) \
    __extension__({ \
        _Alignas(64) uint##bits##_t holds_[WARP_SIZE]; \
        ALL_LANES(lane) \
            holds_[lane] = (test) ? ~(uint##bits##_t)0 : 0; \
        top_bits_##bits(holds_); \
    })

// The widest vector of the instruction set.
#if defined(__AVX512F__)
typedef __m512i vector_t;
#define HAS_BITS(vector) (_mm512_test_epi32_mask(vector, vector) != 0)
#elif defined(__AVX2__)
typedef __m256i vector_t;
#define HAS_BITS(vector) (!_mm256_testz_si256(vector, vector))
#else
typedef __m128i vector_t;
#define HAS_BITS(vector) (_mm_movemask_epi8(_mm_cmpeq_epi8(vector, _mm_setzero_si128())) != 0xffff)
#endif

ALWAYS_INLINE bool has_bits(const vector_t *vectors, size_t size)
{
    vector_t all = vectors[0];
    UNROLLED
    for (size_t i = 1; i < size / sizeof all; i++)
        all |= vectors[i];
    return HAS_BITS(all);
}

// Whether an expression of `lane` is other than zero in any lane.
#define ANY_LANE(bits, expression) \
    __extension__({ \
        _Alignas(64) uint##bits##_t values_[WARP_SIZE]; \
        ALL_LANES(lane) \
            values_[lane] = (expression); \
        has_bits((const vector_t *)values_, sizeof values_); \
    })

// Sets the given lanes of a row to an expression of `lane`.
#define WRITE_ROW(bits, to, lanes, expression) \
    do { \
        uint##bits##_t *to_ = (to); \
        uint32_t lanes_ = (lanes); \
        if (LIKELY(lanes_ == EVERY_LANE)) { \
            ALL_LANES(lane) \
                to_[lane] = (uint##bits##_t)(expression); \
        } else { \
            ALL_LANES(lane) \
                to_[lane] = blend_##bits(lanes_, lane, (uint##bits##_t)(expression), to_[lane]); \
        } \
    } while (0)
