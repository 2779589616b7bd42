// Neighbouring lanes mostly read neighbouring words, as the rows of a tile do. Loading those whole and permuting them
// takes a fraction of a gather's time.
#pragma once

#include "engine/simd/vector.h"

// gather_part reads GATHER_LANES words at the given offsets from `bytes`, all of whose `size` bytes may be read.
#if defined(__AVX512F__)
enum { GATHER_LANES = 16 };

ALWAYS_INLINE void gather_part(uint32_t *to, const uint8_t *bytes, const uint32_t *offsets, uint32_t size)
{
    enum { REACH = 128 };
    __m512i wanted = _mm512_load_si512(offsets);
    uint32_t start = MIN((uint32_t)_mm512_cvtsi512_si32(wanted), (size - REACH) & ~3U);
    __m512i within = _mm512_sub_epi32(wanted, _mm512_set1_epi32((int)start));
    if (size >= REACH && !_mm512_cmpge_epu32_mask(within, _mm512_set1_epi32(REACH)))
        _mm512_storeu_si512(to,
                            _mm512_permutex2var_epi32(_mm512_loadu_si512(bytes + start), _mm512_srli_epi32(within, 2),
                                                      _mm512_loadu_si512(bytes + start + REACH / 2)));
    else
        _mm512_storeu_si512(to, _mm512_i32gather_epi32(wanted, bytes, 1));
}
#elif defined(__AVX2__)
enum { GATHER_LANES = 8 };

ALWAYS_INLINE void gather_part(uint32_t *to, const uint8_t *bytes, const uint32_t *offsets, uint32_t size)
{
    enum { REACH = 32 };
    __m256i wanted = _mm256_load_si256((const void *)offsets);
    uint32_t start = MIN((uint32_t)_mm256_cvtsi256_si32(wanted), (size - REACH) & ~3U);
    __m256i within = _mm256_sub_epi32(wanted, _mm256_set1_epi32((int)start));
    if (size >= REACH && _mm256_testz_si256(within, _mm256_set1_epi32(-REACH)))
        _mm256_storeu_si256((void *)to, _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const void *)(bytes + start)),
                                                                    _mm256_srli_epi32(within, 2)));
    else
        _mm256_storeu_si256((void *)to, _mm256_i32gather_epi32((const int *)bytes, wanted, 1));
}
#else
enum { GATHER_LANES = 4 };

ALWAYS_INLINE void gather_part(uint32_t *to, const uint8_t *bytes, const uint32_t *offsets, uint32_t size)
{
    for (unsigned lane = 0; lane < GATHER_LANES; lane++)
        to[lane] = *(const uint32_t *)(bytes + offsets[lane]);
}
#endif
