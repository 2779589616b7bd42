// Copies and fills. Whichever side can reach all the memory of a transfer carries it out: warpstep if that lies in the
// pool, and the shim if some of it is the program's own.
#pragma once

#include <assert.h>
#include <stdint.h>
#include <string.h>

struct copy_side {
    uint64_t address;
    uint64_t pitch;          // The bytes from one row to the next.
    uint64_t slice_pitch;    // The bytes from one plane to the next.
    uint32_t must_be_device; // The call's direction says that this side is device memory.
};

struct copy_request {
    struct copy_side to, from;
    uint64_t width; // In bytes.
    uint64_t height, depth;
    uint32_t peer_gpus; // The set of GPUs that a Peer call has named.
};
static_assert(sizeof(struct copy_request) == 96, "raise PROTOCOL_VERSION");

struct fill_request {
    uint64_t address;
    uint64_t pitch;
    uint64_t width; // In elements.
    uint64_t height;
    uint32_t value;
    uint32_t element_size; // 1, 2 or 4 bytes.
};
static_assert(sizeof(struct fill_request) == 40, "raise PROTOCOL_VERSION");

enum word_test {
    WORD_HAS_REACHED, // The word less the value is not negative, so a counter may wrap around.
    WORD_EQUALS,      // The word is the value.
    WORD_SHARES_ONE,  // Some bit is set in both.
    WORD_SHARES_ZERO, // Some bit is clear in both.
};

// A word of memory that a stream writes or waits for.
struct word_request {
    uint64_t address;
    uint64_t value;
    uint32_t size; // 4 or 8 bytes.
    uint32_t test; // An enum word_test. Only a wait has one.
};
static_assert(sizeof(struct word_request) == 24, "raise PROTOCOL_VERSION");

// `to` and `from` are where the caller has the two sides mapped.
static inline void transfer_copy(const struct copy_request *copy, uint8_t *to, const uint8_t *from)
{
    for (uint64_t z = 0; z < copy->depth; z++)
        for (uint64_t y = 0; y < copy->height; y++)
            memmove(to + z * copy->to.slice_pitch + y * copy->to.pitch,
                    from + z * copy->from.slice_pitch + y * copy->from.pitch, copy->width);
}

static inline void transfer_fill(const struct fill_request *fill, uint8_t *to)
{
    for (uint64_t y = 0; y < fill->height; y++) {
        uint8_t *row = to + y * fill->pitch;
        if (fill->element_size == 1) {
            memset(row, (int)fill->value, fill->width);
        } else if (fill->element_size > 1) {
            for (uint64_t x = 0; x < fill->width; x++)
                memcpy(row + x * fill->element_size, &fill->value, fill->element_size);
        }
    }
}
