// Where the tensor cores find a matrix in shared memory, given the 64-bit *descriptor* of wgmma or tcgen05.
//
// A matrix is read in *chunks* of 16 bytes. Its *lines* are the rows of A and the columns of B. If it is K-major, a
// chunk holds consecutive elements of one line. If it is MN-major, a chunk holds one element from each of some
// consecutive lines. A *swizzle* exchanges the chunks within every 32, 64 or 128 bytes, by the address bits above them.
#pragma once

#include "engine/warp_state.h"

enum { CHUNK_BYTES = 16 };

struct shared_matrix {
    uint32_t start;                // In bytes from `origin`.
    uint32_t leading_step, stride; // The descriptor's leading and stride dimension offsets, in bytes.
    uint32_t swizzle_bytes;        // 32, 64 or 128. Without a swizzle it is CHUNK_BYTES.
    uint32_t base_offset;          // How many times 128 bytes the swizzle's pattern starts after its boundary.
    uint64_t origin;               // The generic address of its variable, where every swizzle's pattern starts.
};

// Takes the fields that all descriptors have, and finds the variable that the matrix starts in. The bits that name the
// swizzle differ between GPUs, so the caller reads those. Gives false if the warp has stopped.
bool shared_matrix_open(struct warp *warp, const struct op *op, uint64_t descriptor, uint32_t swizzle_bytes,
                        struct shared_matrix *matrix);

// The generic address of what would lie at this offset from the matrix's start if there were no swizzle.
static inline uint64_t shared_matrix_address(const struct shared_matrix *matrix, uint32_t offset)
{
    enum { PATTERN_ROW_BYTES = 128 };
    uint32_t address = (matrix->start + offset) % DESCRIPTOR_RANGE;
    uint32_t exchange = (address / PATTERN_ROW_BYTES - matrix->base_offset) * CHUNK_BYTES & (matrix->swizzle_bytes - 1);
    return matrix->origin + (address ^ exchange);
}

// These give the offset of a chunk, for shared_matrix_address. Both lay a matrix out in groups of eight strips.
enum { STRIPS_PER_GROUP = 8 };

// A strip is as wide as the swizzle, and what lies beyond it goes on a leading step away.
static inline uint32_t offset_along_strips(const struct shared_matrix *matrix, uint32_t chunk)
{
    uint32_t bytes = chunk * CHUNK_BYTES;
    return (bytes >> __builtin_ctz(matrix->swizzle_bytes)) * matrix->leading_step +
           (bytes & (matrix->swizzle_bytes - 1));
}

// The chunk counts along the line.
static inline uint32_t k_major_offset(const struct shared_matrix *matrix, uint32_t line, uint32_t chunk)
{
    return line / STRIPS_PER_GROUP * matrix->stride + line % STRIPS_PER_GROUP * matrix->swizzle_bytes +
           offset_along_strips(matrix, chunk);
}

// The chunk counts across the lines, and k is the element's place in its line. Without a swizzle, the leading step and
// the stride exchange their meanings.
static inline uint32_t mn_major_offset(const struct shared_matrix *matrix, uint32_t chunk, uint32_t k)
{
    if (matrix->swizzle_bytes != CHUNK_BYTES)
        return k_major_offset(matrix, k, chunk);
    return chunk * matrix->stride + k / STRIPS_PER_GROUP * matrix->leading_step + k % STRIPS_PER_GROUP * CHUNK_BYTES;
}
