// Walks the box of a tensor copy, as a Hopper GPU does.
#include "engine/ops/tensor_box.h"

#include <stdio.h>

enum { LARGEST_BOX_BYTES = 256 * 1024 }; // No GPU has as much shared memory.
enum { SWIZZLE_LINE_BYTES = 128 };       // A swizzle goes by which line of this size a chunk is in.
enum { ATOMS_OF_32_BYTES = 1, ATOMS_OF_64_BYTES = 3 };

#define LARGEST_DIMENSION (UINT64_C(1) << 31)

// A place in the tensor, which may be outside it.
struct tensor_point {
    int64_t at[TENSOR_MOST_DIMENSIONS];
};

// In an interleaved tensor, dimension 0 counts slices of 16 or 32 bytes, whatever the type. Each is a row of its own.
static unsigned unit_bits(const struct tensor_map *map)
{
    return map->interleave ? TENSOR_CHUNK_BITS * map->interleave : tensor_map_element_bits(map);
}

static uint32_t row_bytes(const struct tensor_map *map)
{
    return map->interleave ? unit_bits(map) / 8 : map->box[0] * unit_bits(map) / 8;
}

// A row that is narrower than its swizzle is followed by a gap.
static uint32_t row_pitch(const struct tensor_map *map)
{
    return map->swizzle && !map->interleave ? tensor_map_swizzle_bytes(map) : row_bytes(map);
}

// How many rows a tile has along a dimension. An interleaved tile takes only one slice of the channels.
static uint32_t rows_along(const struct tensor_map *map, unsigned dimension)
{
    unsigned channel_dimension = map->interleave ? map->rank - 2 : 0;
    if (dimension == channel_dimension)
        return 1;
    return (map->box[dimension] + map->steps[dimension] - 1) / map->steps[dimension];
}

static uint64_t row_count(const struct tensor_map *map, enum tensor_mode mode)
{
    if (mode == TENSOR_IM2COL)
        return map->pixels;
    if (mode == TENSOR_FOUR_ROWS)
        return GATHERED_ROWS;

    uint64_t count = 1;
    for (unsigned i = 0; i < map->rank; i++)
        count *= rows_along(map, i);
    return count;
}

// One past the last pixel that an im2col copy starts from, along one of the image's dimensions.
static int64_t end_of_image(const struct tensor_map *map, unsigned corner)
{
    return (int64_t)map->sizes[tensor_map_width_dimension(map) + corner] + map->upper_corner[corner];
}

#define ILLEGAL_IF(condition, ...) \
    do { \
        if (condition) { \
            snprintf(why, why_size, __VA_ARGS__); \
            return true; \
        } \
    } while (0)

static bool mismatches_map(const struct tensor_map *map, const struct tensor_request *request, char *why,
                           size_t why_size)
{
    bool is_im2col = request->mode == TENSOR_IM2COL;
    ILLEGAL_IF(request->rank != map->rank, "it is .%ud, but its map has rank %u", request->rank, map->rank);
    ILLEGAL_IF(is_im2col && !map->is_im2col, "it is im2col, but its map is tiled");
    ILLEGAL_IF(!is_im2col && map->is_im2col, "it is tiled, but its map is im2col");
    ILLEGAL_IF(request->mode == TENSOR_FOUR_ROWS && map->box[1] != 1,
               "to move four rows, its map's box must have 1 row, and not %u", map->box[1]);

    for (unsigned i = 0; i < map->rank; i++)
        ILLEGAL_IF(map->sizes[i] > LARGEST_DIMENSION, "dimension %u of its tensor is empty, or longer than 2^31", i);

    uint64_t bytes = row_count(map, request->mode) * row_pitch(map);
    ILLEGAL_IF(bytes > LARGEST_BOX_BYTES, "its box of %lu bytes is larger than shared memory", bytes);
    return false;
}

static bool leaves_image(const struct tensor_map *map, const struct tensor_request *request, char *why, size_t why_size)
{
    for (unsigned i = 0; i < tensor_map_corner_count(map); i++) {
        unsigned dimension = tensor_map_width_dimension(map) + i;
        int32_t start = request->coordinates[dimension];
        ILLEGAL_IF(start < map->lower_corner[i] || start >= end_of_image(map, i),
                   "coordinate %u is %d, but its map's corners allow only %d to %ld", dimension, start,
                   map->lower_corner[i], end_of_image(map, i) - 1);
        ILLEGAL_IF(request->offsets[i] >> tensor_map_corner_bits(map),
                   "im2col offset %u is %u, which needs over %u bits", i, request->offsets[i],
                   tensor_map_corner_bits(map));
        ILLEGAL_IF(request->stores && (map->lower_corner[i] < 0 || map->upper_corner[i] > 0),
                   "it stores, but its map's corners reach outside dimension %u of the tensor", dimension);
    }
    return false;
}

bool tensor_request_is_illegal(const struct tensor_map *map, const struct tensor_request *request, char *why,
                               size_t why_size)
{
    if (mismatches_map(map, request, why, why_size))
        return true;

    int32_t column = request->coordinates[0];
    unsigned units_in_chunk = MAX(TENSOR_CHUNK_BITS / unit_bits(map), 1U);
    ILLEGAL_IF(column % (int32_t)units_in_chunk, "coordinate 0 is %d, but must be a multiple of %u, which is 16 bytes",
               column, units_in_chunk);

    for (unsigned i = 0; request->stores && i < TENSOR_MOST_DIMENSIONS; i++)
        ILLEGAL_IF(request->coordinates[i] < 0, "coordinate %u is %d, but only a load may start before the tensor", i,
                   request->coordinates[i]);
    return leaves_image(map, request, why, why_size);
}

static void add_row(struct tensor_box *box, const struct tensor_map *map, const struct tensor_point *point)
{
    int64_t start = point->at[0] * unit_bits(map) / 8;
    int64_t tensor_end = (int64_t)(map->sizes[0] * unit_bits(map) / 8);
    struct tensor_row row = {
        .address = map->address + (uint64_t)start,
        .first = (uint32_t)MIN(MAX(-start, 0), (int64_t)box->row_bytes),
        .end = (uint32_t)MIN(MAX(tensor_end - start, 0), (int64_t)box->row_bytes),
    };

    for (unsigned i = 1; i < map->rank; i++) {
        row.address += (uint64_t)point->at[i] * map->strides[i - 1];
        if ((uint64_t)point->at[i] >= map->sizes[i])
            row.first = row.end = 0;
    }
    VEC_PUSH(box->rows, row);
}

// Where the walk along a tile's dimension ends, it starts again and the next dimension takes a step.
static void step_through_tile(const struct tensor_map *map, const struct tensor_point *start,
                              struct tensor_point *point)
{
    for (unsigned i = 0; i < map->rank; i++) {
        point->at[i] += map->steps[i];
        if (point->at[i] < start->at[i] + (int64_t)rows_along(map, i) * map->steps[i])
            return;
        point->at[i] = start->at[i];
    }
}

// The same for an im2col walk, which starts again at the lower corner, and goes on into the next image.
static void step_through_images(const struct tensor_map *map, const struct tensor_request *request,
                                struct tensor_point *point)
{
    for (unsigned i = 0; i < tensor_map_corner_count(map); i++) {
        unsigned dimension = tensor_map_width_dimension(map) + i;
        point->at[dimension] += map->steps[dimension];
        if (point->at[dimension] < end_of_image(map, i) + request->offsets[i])
            return;
        point->at[dimension] = map->lower_corner[i] + request->offsets[i];
    }
    point->at[map->rank - 1] += map->steps[map->rank - 1];
}

void tensor_box_find(struct tensor_box *box, const struct tensor_map *map, const struct tensor_request *request)
{
    box->rows.count = 0;
    box->row_bytes = row_bytes(map);
    box->pitch = row_pitch(map);

    struct tensor_point start;
    for (unsigned i = 0; i < TENSOR_MOST_DIMENSIONS; i++)
        start.at[i] = request->coordinates[i];
    for (unsigned i = 0; i < tensor_map_corner_count(map); i++)
        start.at[tensor_map_width_dimension(map) + i] += request->offsets[i];

    struct tensor_point point = start;
    uint64_t count = row_count(map, request->mode);
    for (uint64_t i = 0; i < count; i++) {
        if (request->mode == TENSOR_FOUR_ROWS)
            point.at[1] = request->coordinates[1 + i];
        add_row(box, map, &point);

        if (request->mode == TENSOR_TILED)
            step_through_tile(map, &start, &point);
        else if (request->mode == TENSOR_IM2COL)
            step_through_images(map, request, &point);
    }
}

uint64_t tensor_swizzled_address(const struct tensor_map *map, uint64_t address)
{
    uint64_t atom = TENSOR_CHUNK_BYTES;
    if (map->atomicity == ATOMS_OF_32_BYTES)
        atom = 32;
    else if (map->atomicity == ATOMS_OF_64_BYTES)
        atom = 64;

    uint64_t line = address / SWIZZLE_LINE_BYTES;
    return address ^ (line * atom & (tensor_map_swizzle_bytes(map) - 1));
}
