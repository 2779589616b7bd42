// Loads and stores through surface objects.
#include "engine/ops/texture.h"

enum out_of_range { RANGE_TRAP, RANGE_CLAMP, RANGE_ZERO };

// A surface's x coordinate counts bytes. Gives false if the place is outside and is not to be clamped.
static bool surface_address(const struct lookup *lookup, uint32_t size, uint64_t *address)
{
    const struct texture *texture = lookup->texture;
    const struct texture_level *level = texture->levels;
    int64_t last[3] = {(int64_t)level->width * texture->channels * texture->channel_bytes - size, level->height - 1,
                       level->depth - 1},
            at[3];
    bool inside = true;
    for (unsigned axis = 0; axis < 3; axis++) {
        int64_t wanted = (int32_t)source(
            lookup, axis == 2 && is_layered(lookup->op->variant) ? SOURCE_LAYER : SOURCE_COORDINATES + axis);
        at[axis] = MAX(MIN(wanted, last[axis]), 0);
        inside &= at[axis] == wanted;
    }
    *address = line_address(level, (uint64_t)at[1], (uint64_t)at[2]) + (uint64_t)at[0];
    return inside || lookup->op->immediate == RANGE_CLAMP;
}

static const struct op *run_surface(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const slot_t *values = op->result_count ? op->args : op->args + SOURCE_REST;
    size_t element = ptx_type_bits(op->type) / 8,
           count = op->result_count ? op->result_count : op->arg_count - (size_t)SOURCE_REST;
    uint64_t addresses[WARP_SIZE];
    uint32_t inside = 0, size = (uint32_t)(element * count);
    EACH_LANE(lane, lanes) {
        struct lookup lookup;
        if (!begin_lookup(warp, op, lane, &lookup))
            return LEAVE;
        if (surface_address(&lookup, size, &addresses[lane]))
            inside |= 1U << lane;
        else if (op->immediate == RANGE_TRAP)
            return warp_fail(warp, op, lane, FAULT_ILLEGAL,
                             "a surface access at byte %d of row %d is outside the surface",
                             (int)source(&lookup, SOURCE_COORDINATES), (int)source(&lookup, SOURCE_COORDINATES + 1));
    }
    struct lane_bytes bytes;
    if (!access_lanes(warp, op, inside, addresses, size, op->mode, &bytes))
        return LEAVE;
    EACH_LANE(lane, lanes)
        for (size_t i = 0; i < count; i++) {
            uint64_t value = op->result_count ? 0 : lane_get(warp, values[i], lane);
            if (inside >> lane & 1 && op->result_count)
                memcpy(&value, bytes.at[lane] + i * element, element);
            else if (inside >> lane & 1)
                memcpy(bytes.at[lane] + i * element, &value, element);
            if (op->result_count)
                lane_set(warp, values[i], lane, value);
        }
    return op + 1;
}

void decode_surface(struct decoder *decoder, int stores)
{
    take(decoder, "b");
    take(decoder, "ca|cg|cs|cv|wb|wt");
    unsigned count = take_vector(decoder);
    enum ptx_type type = decoder->op.type = take_type(decoder);
    decoder->op.immediate = take_any(decoder, "clamp|zero") + 1;
    take(decoder, "trap");
    decoder->op.mode = MEMORY_GLOBAL | (stores ? MEMORY_WRITE : MEMORY_READ);
    if (ptx_type_bits(type) < 8 || ptx_type_bits(type) * count > 128)
        refuse(decoder, "an access of its size is not modelled");
    for (unsigned i = 0; i < count && !stores; i++)
        add_result(decoder, element_at(decoder, operand_at(decoder, 0), count, i), type);
    add_object_and_place(decoder, operand_at(decoder, !stores), PTX_S32);
    for (unsigned i = 0; i < count && stores; i++)
        add_source(decoder, element_at(decoder, operand_at(decoder, 1), count, i), type);
    emit(decoder, stores ? OP_STORE_SURFACE : OP_LOAD_SURFACE, run_surface);
}
