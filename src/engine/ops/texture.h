// What textures and surfaces share. Both are reached through a handle, which indexes the GPU's `textures`.
#pragma once

#include "base/texture.h"
#include "engine/lowering/decoder.h"

enum geometry { GEOMETRY_1D, GEOMETRY_2D, GEOMETRY_3D, GEOMETRY_A1D, GEOMETRY_A2D, GEOMETRY_CUBE, GEOMETRY_ACUBE };
enum { AXES = 3 };

static inline bool is_layered(enum geometry geometry)
{
    return geometry == GEOMETRY_A1D || geometry == GEOMETRY_A2D || geometry == GEOMETRY_ACUBE;
}

static inline bool is_cube(enum geometry geometry)
{
    return geometry == GEOMETRY_CUBE || geometry == GEOMETRY_ACUBE;
}

// It does not count the layer.
static inline unsigned coordinate_count(enum geometry geometry)
{
    static const uint8_t counts[] = {[GEOMETRY_1D] = 1,  [GEOMETRY_2D] = 2,   [GEOMETRY_3D] = 3,   [GEOMETRY_A1D] = 1,
                                     [GEOMETRY_A2D] = 2, [GEOMETRY_CUBE] = 3, [GEOMETRY_ACUBE] = 3};
    return counts[geometry];
}

// The sources of every read or write. Those that a geometry lacks are zero. What else an op needs comes after them.
enum { SOURCE_HANDLE, SOURCE_LAYER, SOURCE_COORDINATES, SOURCE_REST = SOURCE_COORDINATES + AXES };

// One lane's use of an object.
struct texture_lookup {
    struct warp *warp;
    const struct op *op;
    unsigned lane;
    const struct texture *texture;
    const slot_t *sources;

    // The rest is only for sampling.
    const uint8_t *texels; // Those of the first level, if they may be read with no further check.
    unsigned dimensions;
    uint32_t layer;
    float coordinates[AXES];
    bool failed; // A read has stopped the warp.
};

// If the handle is bad, stops the warp and gives false.
bool begin_lookup(struct warp *warp, const struct op *op, unsigned lane, struct texture_lookup *lookup);

static inline uint64_t lookup_source(const struct texture_lookup *lookup, unsigned index)
{
    return lane_get(lookup->warp, lookup->sources[index], lookup->lane);
}

static inline uint32_t level_extent(const struct texture_level *level, unsigned axis)
{
    if (axis == 0)
        return level->width;
    return axis == 1 ? level->height : level->depth;
}

static inline uint64_t line_address(const struct texture_level *level, uint64_t y, uint64_t z)
{
    return level->address + (z * level->height + y) * level->pitch;
}

// Takes the geometry, and adds the sources before SOURCE_REST from an operand [handle, {coordinates}].
void add_object_and_place(struct decoder *decoder, const struct ptx_operand *address, enum ptx_type type);
