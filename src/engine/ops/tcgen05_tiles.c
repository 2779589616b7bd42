// Checks tcgen05's descriptor of a matrix in shared memory, and gathers the matrix's lines.
#include "engine/ops/tcgen05_tiles.h"

#include "engine/access.h"
#include "engine/shared_ranks.h"

enum { VERSION_SHIFT = 46, VERSION_BITS = 3, BLACKWELL_VERSION = 1, ABSOLUTE_MODE_BIT = 52, SWIZZLE_SHIFT = 61 };

// The *coarse* swizzle exchanges pieces of 32 bytes within 128, and its groups have four strips.
enum { COARSE_SWIZZLE = 1, COARSE_PIECE_BYTES = 32, COARSE_STRIP_BYTES = 128, COARSE_STRIPS = 4 };

// The bytes that each code's swizzle spans. The codes that PTX does not define have zero.
static const uint32_t swizzle_bytes_of_code[] = {CHUNK_BYTES, COARSE_STRIP_BYTES, 128, 0, 64, 0, 32, 0};

static uint32_t swizzle_code(const struct shared_tile *tile)
{
    return (uint32_t)(tile->descriptor >> SWIZZLE_SHIFT);
}

bool open_shared_tile(struct issuer issuer, const struct block *block, const struct shared_tile *tile,
                      struct shared_matrix *matrix)
{
    uint32_t swizzle_bytes = swizzle_bytes_of_code[swizzle_code(tile)];
    bool is_coarse = swizzle_code(tile) == COARSE_SWIZZLE;
    if (!swizzle_bytes)
        return misused(issuer, "has the invalid swizzle %u in the descriptor of %s", swizzle_code(tile), tile->name);
    if (low_bits(tile->descriptor >> VERSION_SHIFT, VERSION_BITS) != BLACKWELL_VERSION)
        return misused(issuer, "needs bits 46 to 48 to be 1 in the descriptor of %s, which is 0x%016lx", tile->name,
                       tile->descriptor);
    if (tile->descriptor >> ABSOLUTE_MODE_BIT & 1)
        return not_modelled(issuer, "has an absolute leading address (bit 52) in the descriptor of %s", tile->name);

    if (is_coarse && !tile->is_mn_major)
        return not_modelled(issuer, "has the swizzle of 32-byte atoms for %s, which is K-major", tile->name);
    if (tile->is_mn_major && is_coarse != (tile->element_bytes == sizeof(float)))
        return misused(issuer, "transposes %s, so it must use the swizzle of 32-byte atoms for tf32 and no other type",
                       tile->name);

    if (!shared_matrix_open(issuer.warp, issuer.op, tile->descriptor, swizzle_bytes, matrix))
        return false;
    if (is_coarse && matrix->base_offset)
        return not_modelled(issuer, "has a base offset with the swizzle of 32-byte atoms for %s", tile->name);

    if (block != issuer.warp->block)
        matrix->origin = shared_address_in_block(matrix->origin, block->rank);
    return true;
}

static uint64_t coarse_address(const struct shared_matrix *matrix, uint32_t chunk, uint32_t k)
{
    uint32_t across = chunk * CHUNK_BYTES;
    uint32_t offset = across / COARSE_STRIP_BYTES * matrix->leading_step + k / COARSE_STRIPS * matrix->stride +
                      k % COARSE_STRIPS * COARSE_STRIP_BYTES + across % COARSE_STRIP_BYTES;

    uint32_t address = (matrix->start + offset) % DESCRIPTOR_RANGE;
    uint32_t exchange = address / COARSE_STRIP_BYTES % COARSE_STRIPS * COARSE_PIECE_BYTES;
    return matrix->origin + (address ^ exchange);
}

uint64_t shared_tile_chunk(const struct shared_tile *tile, const struct shared_matrix *matrix, uint32_t line,
                           uint32_t byte)
{
    if (!tile->is_mn_major)
        return shared_matrix_address(matrix, k_major_offset(matrix, line, byte / CHUNK_BYTES));

    uint32_t chunk = line * tile->element_bytes / CHUNK_BYTES;
    uint32_t k = byte / tile->element_bytes;
    if (swizzle_code(tile) == COARSE_SWIZZLE)
        return coarse_address(matrix, chunk, k);
    return shared_matrix_address(matrix, mn_major_offset(matrix, chunk, k));
}

bool read_shared_tile(struct issuer issuer, const struct block *block, const struct shared_tile *tile, uint8_t *lines,
                      struct async_extent *extent)
{
    struct shared_matrix matrix = {0};
    if (!open_shared_tile(issuer, block, tile, &matrix))
        return false;

    size_t piece_bytes = shared_tile_piece_bytes(tile);
    size_t pieces = CHUNK_BYTES / piece_bytes;
    struct async_extent read = {0};

    for (size_t line = 0; line < tile->lines; line += pieces) {
        for (size_t byte = 0; byte < tile->line_bytes; byte += piece_bytes) {
            uint8_t chunk[CHUNK_BYTES];
            uint64_t address = shared_tile_chunk(tile, &matrix, (uint32_t)line, (uint32_t)byte);
            if (!access_copy(issuer.warp, issuer.op, issuer.lane, address, chunk, sizeof chunk,
                             MEMORY_SHARED | MEMORY_READ))
                return false;

            for (size_t i = 0; i < pieces; i++)
                memcpy(lines + (line + i) * tile->line_bytes + byte, chunk + i * piece_bytes, piece_bytes);
            extent_add(&read, address, CHUNK_BYTES);
        }
    }

    if (block == issuer.warp->block)
        *extent = read;
    return true;
}
