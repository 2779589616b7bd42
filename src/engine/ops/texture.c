// The texture family: decodes tex, tld4 and the queries, and finds the object behind a handle.
#include "engine/ops/texture.h"

#include "engine/launch_state.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/families.h"
#include "engine/ops/sampling.h"
#include "engine/ops/surface.h"
#include "engine/warp_run.h"

// What a query asks for, after the extent along each axis.
enum { LEVEL_COUNT = AXES };

bool begin_lookup(struct warp *warp, const struct op *op, unsigned lane, struct texture_lookup *lookup)
{
    const struct gpu *gpu = warp->runner->launch->gpu;
    *lookup = (struct texture_lookup){.warp = warp, .op = op, .lane = lane, .sources = op->args + op->result_count};
    uint64_t handle = lookup_source(lookup, SOURCE_HANDLE);
    lookup->texture = handle < gpu->textures.count ? gpu->textures.items[handle] : NULL;
    lookup->dimensions = coordinate_count(op->geometry);
    if (lookup->texture)
        return true;

    warp_fail(warp, op, lane, FAULT_ILLEGAL, "%#lx is not a texture or surface object, or it has been destroyed",
              handle);
    return false;
}

// Adds a source for each axis, from the vector's elements that start at `first`. The vector may have spare ones.
static void add_coordinates(struct decoder *decoder, const struct ptx_operand *vector, unsigned first,
                            enum ptx_type type)
{
    unsigned count = coordinate_count(decoder->op.geometry);
    for (unsigned index = first; index < first + count; index++)
        add_source(decoder, element_at(decoder, vector, MAX(vector->part_count, index + 1), index), type);
    for (unsigned axis = count; axis < AXES; axis++)
        add_constant(decoder, 0);
}

void add_object_and_place(struct decoder *decoder, const struct ptx_operand *address, enum ptx_type type)
{
    int geometry = take_any(decoder, "1d|2d|3d|a1d|a2d|cube|acube");
    if (geometry < 0 || address->kind != PTX_OPERAND_ADDRESS || address->part_count != 2) {
        refuse(decoder, "this geometry, or a separate sampler, is not modelled");
        return;
    }

    const struct ptx_operand *place = &address->parts[1];
    decoder->op.geometry = (uint8_t)geometry;
    add_source(decoder, &address->parts[0], PTX_U64);
    if (is_layered(geometry))
        add_source(decoder, element_at(decoder, place, MAX(place->part_count, 2), 0), PTX_U32);
    else
        add_constant(decoder, 0);
    add_coordinates(decoder, place, is_layered(geometry) ? 1 : 0, type);
}

static void decode_sample(struct decoder *decoder, int gathers)
{
    decoder->op.sampling = take_or_first(decoder, "base|level|grad");
    if (gathers) {
        decoder->op.sampling = SAMPLE_GATHER;
        decoder->op.channel = take_or_first(decoder, "r|g|b|a");
    }
    take(decoder, "v4");
    decoder->op.type = take_type(decoder);
    decoder->op.source_type = take_type(decoder);

    const struct ptx_operand *results = operand_at(decoder, 0);
    if (results->kind == PTX_OPERAND_PAIR) {
        add_results(decoder, &results->parts[0], CHANNELS, PTX_B32);
        add_result(decoder, &results->parts[1], PTX_PRED);
    } else {
        add_results(decoder, results, CHANNELS, PTX_B32);
    }

    add_object_and_place(decoder, operand_at(decoder, 1), decoder->op.source_type);
    if (decoder->op.sampling == SAMPLE_LEVEL) {
        add_source(decoder, operand_at(decoder, 2), decoder->op.source_type);
    } else if (decoder->op.sampling == SAMPLE_GRADIENT) {
        add_coordinates(decoder, operand_at(decoder, 2), 0, PTX_F32);
        add_coordinates(decoder, operand_at(decoder, 3), 0, PTX_F32);
    }
    emit(decoder, OP_SAMPLE_TEXTURE, run_sample);
}

static const struct op *run_query(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes) {
        struct texture_lookup lookup;
        if (!begin_lookup(warp, op, lane, &lookup))
            return LEAVE;

        const struct texture *texture = lookup.texture;
        uint32_t answer =
            op->property < LEVEL_COUNT ? level_extent(texture->levels, op->property) : texture->level_count;
        lane_set(warp, op->arg[0], lane, answer);
    }
    return op + 1;
}

static void decode_query(struct decoder *decoder, int unused)
{
    const struct ptx_operand *object = operand_at(decoder, 1);
    decoder->op.property = (uint32_t)take_any(decoder, "width|height|depth|num_mipmap_levels");
    enum ptx_type type = take_type(decoder);
    add_result(decoder, operand_at(decoder, 0), type);
    add_source(decoder, object->kind == PTX_OPERAND_ADDRESS && object->part_count ? object->parts : object, PTX_U64);
    emit(decoder, OP_QUERY_TEXTURE, run_query);
}

#define SURFACE_ACCESS "b 1d|2d|3d|a1d|a2d trap|clamp|zero v2|v4? b8|" BIT_TYPES
#define SAMPLE "base|level|grad? v4 u32|s32|f16|f32 "

static const struct decoder_row rows[] = {
    {PTX_TEX, decode_sample, false, SAMPLE "1d|2d|3d|a1d|a2d s32|f32, " SAMPLE "cube|acube f32"},
    {PTX_TLD4, decode_sample, true, "r|g|b|a 2d|a2d|cube|acube v4 u32|s32|f32 f32"},
    {PTX_TXQ, decode_query, .forms = "width|height|depth|num_mipmap_levels b32"},
    {PTX_SULD, decode_surface, false, "ca|cg|cs|cv? " SURFACE_ACCESS},
    {PTX_SUST, decode_surface, true, "wb|cg|cs|wt? " SURFACE_ACCESS},
    {PTX_SUQ, decode_query, .forms = "width|height|depth b32"},
};

FAMILY(texture_family, "Textures and surfaces", rows);
