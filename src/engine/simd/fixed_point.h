// Converts a row of floats to fixed point, for texture coordinates. It needs only what every x86-64 has.
#pragma once

#include <emmintrin.h>

#include "engine/op.h"

// Sets each lane's result to floor(value * scale + bias), computed in double precision. Where that is negative, too
// large or not a number, the result is some negative number. In C the last two would be undefined.
static inline void row_to_fixed_point(int32_t *restrict results, const uint32_t *restrict float_row, double scale,
                                      double bias)
{
    for (unsigned lane = 0; lane < WARP_SIZE; lane += 2) {
        __m128 pair = _mm_castsi128_ps(_mm_loadl_epi64((const __m128i *)(float_row + lane)));
        __m128d scaled = _mm_cvtps_pd(pair) * scale + bias;

        // A number out of range converts to the least integer. One just below zero would convert to zero.
        __m128d minus_one_if_negative = _mm_and_pd(_mm_cmplt_pd(scaled, _mm_setzero_pd()), _mm_set1_pd(-1));
        __m128i fixed = _mm_cvttpd_epi32(scaled) | _mm_cvttpd_epi32(minus_one_if_negative);
        _mm_storel_epi64((__m128i *)(results + lane), fixed);
    }
}
