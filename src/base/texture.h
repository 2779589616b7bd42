// What a texture or surface object tells the engine. The texels lie in ordinary device memory.
#pragma once

#include "base/memory.h"

enum texel_kind { TEXEL_SIGNED, TEXEL_UNSIGNED, TEXEL_FLOAT };
enum texture_addressing { TEXTURE_WRAP, TEXTURE_CLAMP, TEXTURE_MIRROR, TEXTURE_BORDER };
enum { MOST_MIP_LEVELS = 17 };

struct texture_level {
    uint64_t address, pitch;
    uint32_t width, height, depth; // Each is at least 1. Layers and cube faces count as depth.
};

struct texture {
    struct texture_level levels[MOST_MIP_LEVELS];
    unsigned level_count;
    enum texel_kind kind;
    unsigned channels, channel_bytes;
    enum texture_addressing addressing[3];
    bool is_buffer, linear_filter, linear_mip_filter, normalized_coordinates, normalized_reads;
    float border[4], level_bias, lowest_level, highest_level;
};
