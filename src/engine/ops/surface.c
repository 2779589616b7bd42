// suld and sust.
#include "engine/ops/surface.h"

#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/texture.h"

enum out_of_range { RANGE_TRAP, RANGE_CLAMP, RANGE_ZERO };

// A surface's x coordinate counts bytes. Gives false if the place is outside and is not to be clamped.
static bool surface_address(const struct texture_lookup *lookup, uint32_t size, uint64_t *address)
{
    const struct texture *texture = lookup->texture;
    const struct texture_level *level = texture->levels;
    int64_t line_bytes = (int64_t)level->width * texture->channels * texture->channel_bytes;
    const int64_t last[AXES] = {line_bytes - size, level->height - 1, level->depth - 1};

    int64_t at[AXES];
    bool is_inside = true;
    for (unsigned axis = 0; axis < AXES; axis++) {
        bool is_layer = axis == 2 && is_layered(lookup->op->geometry);
        int64_t wanted = (int32_t)lookup_source(lookup, is_layer ? SOURCE_LAYER : SOURCE_COORDINATES + axis);
        at[axis] = MAX(MIN(wanted, last[axis]), 0);
        is_inside &= at[axis] == wanted;
    }

    *address = line_address(level, (uint64_t)at[1], (uint64_t)at[2]) + (uint64_t)at[0];
    return is_inside || lookup->op->out_of_range == RANGE_CLAMP;
}

// Finds the bytes of the lanes that access the surface, and sets `inside` to those. Gives false if the warp has
// stopped.
static bool find_surface_bytes(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t size, uint32_t *inside,
                               struct lane_bytes *bytes)
{
    uint64_t addresses[WARP_SIZE];
    *inside = 0;
    EACH_LANE(lane, lanes) {
        struct texture_lookup lookup;
        if (!begin_lookup(warp, op, lane, &lookup))
            return false;

        if (surface_address(&lookup, size, &addresses[lane])) {
            *inside |= lane_bit(lane);
        } else if (op->out_of_range == RANGE_TRAP) {
            warp_fail(warp, op, lane, FAULT_ILLEGAL, "a surface access at byte %d of row %d is outside the surface",
                      (int)lookup_source(&lookup, SOURCE_COORDINATES),
                      (int)lookup_source(&lookup, SOURCE_COORDINATES + 1));
            return false;
        }
    }
    return access_lanes(warp, op, *inside, addresses, size, op->memory_mode, bytes);
}

static const struct op *load_surface(struct warp *warp, const struct op *op, uint32_t lanes)
{
    size_t element = ptx_type_bits(op->type) / 8;
    uint32_t inside;
    struct lane_bytes bytes;
    if (!find_surface_bytes(warp, op, lanes, (uint32_t)(element * op->result_count), &inside, &bytes))
        return LEAVE;

    EACH_LANE(lane, lanes) {
        for (size_t i = 0; i < op->result_count; i++) {
            uint64_t value = 0;
            if (has_lane(inside, lane))
                memcpy(&value, bytes.at[lane] + i * element, element);
            lane_set(warp, op->args[i], lane, value);
        }
    }
    return op + 1;
}

static const struct op *store_surface(struct warp *warp, const struct op *op, uint32_t lanes)
{
    size_t element = ptx_type_bits(op->type) / 8;
    size_t count = op->arg_count - (size_t)SOURCE_REST;
    uint32_t inside;
    struct lane_bytes bytes;
    if (!find_surface_bytes(warp, op, lanes, (uint32_t)(element * count), &inside, &bytes))
        return LEAVE;

    EACH_LANE(lane, inside) {
        for (size_t i = 0; i < count; i++) {
            uint64_t value = lane_get(warp, op->args[SOURCE_REST + i], lane);
            memcpy(bytes.at[lane] + i * element, &value, element);
        }
    }
    return op + 1;
}

void decode_surface(struct decoder *decoder, int stores)
{
    take(decoder, "b");
    take(decoder, "ca|cg|cs|cv|wb|wt");
    unsigned count = take_vector(decoder);
    enum ptx_type type = take_type(decoder);
    decoder->op.type = type;
    if (ptx_type_bits(type) < 8 || ptx_type_bits(type) * count > 128)
        refuse(decoder, "an access of its size is not modelled");

    int lenience = take_any(decoder, "clamp|zero");
    decoder->op.out_of_range = lenience < 0 ? RANGE_TRAP : RANGE_CLAMP + (uint32_t)lenience;
    take(decoder, "trap");

    if (stores) {
        decoder->op.memory_mode = MEMORY_GLOBAL | MEMORY_WRITE;
        add_object_and_place(decoder, operand_at(decoder, 0), PTX_S32);
        add_sources(decoder, operand_at(decoder, 1), count, type);
        emit(decoder, OP_STORE_SURFACE, store_surface);
    } else {
        decoder->op.memory_mode = MEMORY_GLOBAL | MEMORY_READ;
        add_results(decoder, operand_at(decoder, 0), count, type);
        add_object_and_place(decoder, operand_at(decoder, 1), PTX_S32);
        emit(decoder, OP_LOAD_SURFACE, load_surface);
    }
}
