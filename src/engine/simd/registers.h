// Vector code that works on registers alone. memory.c includes it, and offers it in struct row_accesses.
#pragma once

#include "engine/simd/vector.h"

ALWAYS_INLINE void copy_row(void *to, const void *from, uint32_t lanes, bool wide)
{
    if (wide)
        WRITE_ROW(64, to, lanes, ((const uint64_t *)from)[lane]);
    else
        WRITE_ROW(32, to, lanes, ((const uint32_t *)from)[lane]);
}

static inline void copy_any_row(void *to, const void *from, enum width width, uint32_t lanes)
{
    if (width == WIDTH_PREDICATE)
        *(uint32_t *)to = (*(uint32_t *)to & ~lanes) | (*(const uint32_t *)from & lanes);
    else if (width == WIDTH_64)
        copy_row(to, from, lanes, true);
    else
        copy_row(to, from, lanes, false);
}

// A lane's limit holds the bound of its range in bits 0 to 4, and in bits 8 to 12 a mask of the bits that name its
// segment. A lane whose source is out of range reads itself. All four kinds are computed, and masks keep one.
static inline struct shuffled shuffle(enum shuffle_kind kind, const void *const *sources, uint32_t lanes,
                                      uint32_t *results, uint8_t *origins)
{
    const int32_t *values = sources[0];
    const int32_t *offsets = sources[1];
    const int32_t *limits = sources[2];
    int32_t up = kind == SHUFFLE_UP ? -1 : 0;
    int32_t down = kind == SHUFFLE_DOWN ? -1 : 0;
    int32_t flips = kind == SHUFFLE_BUTTERFLY ? -1 : 0;
    int32_t picks = kind == SHUFFLE_INDEX ? -1 : 0;

    int32_t from[WARP_SIZE];
    uint32_t valid = 0;
    ALL_LANES(lane) {
        int32_t own = (int32_t)lane;
        int32_t offset = offsets[lane] & 31;
        int32_t segment = limits[lane] >> 8 & 31;
        int32_t bound = (own & segment) | (limits[lane] & 31 & ~segment);

        int32_t wanted = (up & (own - offset)) | (down & (own + offset)) | (flips & (own ^ offset)) |
                         (picks & ((own & segment) | (offset & ~segment)));
        int32_t outside = ((up & (wanted - bound)) | (~up & (bound - wanted))) >> 31;
        from[lane] = (outside & own) | (~outside & wanted);
        valid |= lane_bit_32[lane] & ~(uint32_t)outside;
    }

    uint32_t absent = 0;
    ALL_LANES(lane) {
        uint32_t present = -(lanes >> from[lane] & 1);
        results[lane] = (uint32_t)values[from[lane]] & present;
        absent |= lane_bit_32[lane] & ~present;
    }
    ALL_LANES(lane)
        origins[lane] = (uint8_t)from[lane];
    return (struct shuffled){valid & lanes, absent & lanes};
}

static inline void pass_arguments(const struct warp *warp, const struct op *call, const struct place *parameters,
                                  uint8_t *frame)
{
    const struct call_site *site = call->call_site;
    for (uint32_t i = 0; i < site->argument_count; i++) {
        slot_t from = call->args[site->arguments[i].at];
        copy_row(frame + slot_offset(parameters[i].at), row(warp, from), EVERY_LANE, slot_width(from) == WIDTH_64);
    }
}

static inline uint32_t lanes_in_range(const uint32_t *values, const struct word_range *range)
{
    struct word_range own = *range;
    return LANES_WHERE(32, word_range_key(own, values[lane]) - own.low <= own.high - own.low);
}
