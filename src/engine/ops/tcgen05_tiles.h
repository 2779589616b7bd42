// Reads the matrices that tcgen05 finds in shared memory. shared_matrix.h explains their lines, chunks and swizzles.
#pragma once

#include "engine/ops/shared_matrix.h"
#include "engine/ops/tcgen05.h"

struct shared_tile {
    const char *name; // For messages.
    uint64_t descriptor;
    uint32_t lines, line_bytes;
    bool is_mn_major;
    uint32_t element_bytes; // It matters only if the tile is MN-major.
};

// Finds a tile in one block of the group. Gives false if the warp has stopped.
bool open_shared_tile(struct issuer issuer, const struct block *block, const struct shared_tile *tile,
                      struct shared_matrix *matrix);

// The generic address of the chunk that starts at this byte of a line.
uint64_t shared_tile_chunk(const struct shared_tile *tile, const struct shared_matrix *matrix, uint32_t line,
                           uint32_t byte);

// A chunk has one *piece* for each of the lines that it crosses.
static inline uint32_t shared_tile_piece_bytes(const struct shared_tile *tile)
{
    return tile->is_mn_major ? tile->element_bytes : CHUNK_BYTES;
}

// Reads a tile from one block of the group, and gives it line after line. `extent` is set if that block is the issuer's
// own. Gives false if the warp has stopped.
bool read_shared_tile(struct issuer issuer, const struct block *block, const struct shared_tile *tile, uint8_t *lines,
                      struct async_extent *extent);
