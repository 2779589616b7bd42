// What the two families of video instructions share.
#pragma once

#include "engine/lowering/modifiers.h"

#define VIDEO_TYPE "u32|s32 "
#define VIDEO_COMPARISONS "eq|ne|lt|le|gt|ge"

enum video_comparison { VIDEO_EQ, VIDEO_NE, VIDEO_LT, VIDEO_LE, VIDEO_GT, VIDEO_GE };

static inline uint8_t take_video_comparison(struct decoder *decoder)
{
    return take_or_first(decoder, VIDEO_COMPARISONS);
}

static inline bool video_compare(enum video_comparison comparison, int64_t a, int64_t b)
{
    const bool results[] = {[VIDEO_EQ] = a == b, [VIDEO_NE] = a != b,  [VIDEO_LT] = (a < b),
                            [VIDEO_LE] = a <= b, [VIDEO_GT] = (a > b), [VIDEO_GE] = a >= b};
    return results[comparison];
}
