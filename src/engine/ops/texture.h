// What textures and surfaces share.
#pragma once

#include "engine/access.h"
#include "engine/decoder.h"

enum geometry { GEOMETRY_1D, GEOMETRY_2D, GEOMETRY_3D, GEOMETRY_A1D, GEOMETRY_A2D, GEOMETRY_CUBE, GEOMETRY_ACUBE };

static inline bool is_layered(enum geometry geometry)
{
    return geometry == GEOMETRY_A1D || geometry == GEOMETRY_A2D || geometry == GEOMETRY_ACUBE;
}

// One lane's use of an object. The sources are its handle, the layer, three coordinates, and then the op's own.
struct lookup {
    struct warp *warp;
    const struct op *op;
    unsigned lane;
    const struct texture *texture;
    const uint8_t *texels; // Of the first level, if they may be read with no further check.
    const slot_t *sources;
    unsigned dimensions;
    uint32_t layer;
    float coordinates[3];
    bool failed;
};

enum { SOURCE_HANDLE, SOURCE_LAYER, SOURCE_COORDINATES, SOURCE_REST = SOURCE_COORDINATES + 3 };

static inline uint64_t source(const struct lookup *lookup, unsigned index)
{
    return lane_get(lookup->warp, lookup->sources[index], lookup->lane);
}

static inline uint64_t line_address(const struct texture_level *level, uint64_t y, uint64_t z)
{
    return level->address + (z * level->height + y) * level->pitch;
}

// If the handle is bad, stops the warp and gives false.
bool begin_lookup(struct warp *warp, const struct op *op, unsigned lane, struct lookup *lookup);
// Takes the geometry, and adds the sources up to SOURCE_REST.
void add_object_and_place(struct decoder *decoder, const struct ptx_operand *address, enum ptx_type type);
void decode_surface(struct decoder *decoder, int stores);
