// Handlers that work on whole rows with vector instructions. rows_arithmetic.c and rows_memory.c are compiled once
// for each instruction set, and the best that the processor has is picked at run time. WARPSTEP_SIMD names another.
#pragma once

#include "engine/warp.h"

struct row_handler {
    const char *spellings; // Separated by spaces.
    handler_fn *handler;
    unsigned source_count;
};

enum shuffle_kind { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };

struct shuffled {
    uint32_t valid, absent; // The lanes whose source is in range, and those whose source takes no part.
};

// Single words are indexed by the address's width and then by whether the word has 64 bits.
struct row_accesses {
    handler_fn *load[3][2], *store[3][2];
    handler_fn *load_other, *store_other; // Narrow or vector.
    handler_fn *load_frame[2], *store_frame[2], *load_parameter[2];
    handler_fn *add_shared;
    void (*copy)(void *to, const void *from, enum width width, uint32_t lanes);
    // The sources are the rows of shfl's values, offsets and limits.
    struct shuffled (*shuffle)(enum shuffle_kind kind, const void *const *sources, uint32_t lanes, uint32_t *results,
                               uint8_t *origins);
};

// The handler for a lane-by-lane instruction, or null.
handler_fn *rows_find(const char *opcode, unsigned source_count);
const struct row_accesses *rows_accesses(void);

#ifdef ROWS_TARGET
#define ROWS_PASTE(name, target) name##_##target
#define ROWS_EXPAND(name, target) ROWS_PASTE(name, target)
#define ROWS_NAME(name) ROWS_EXPAND(name, ROWS_TARGET)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// Operands of one op are the same row or do not overlap, so the lanes are independent.
#ifdef __clang__
#define ALL_LANES(lane) \
    _Pragma("clang loop vectorize(assume_safety)") for (uint32_t lane = 0; (lane) < WARP_SIZE; (lane)++)
#else
#define ALL_LANES(lane) _Pragma("GCC ivdep") for (uint32_t lane = 0; (lane) < WARP_SIZE; (lane)++)
#endif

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
#endif
