// tensormap.replace and tensormap.cp_fenceproxy. The engine keeps no copies of maps, so their fences have nothing to
// do.
#include "engine/ops/tensormap.h"

#include "cuda/tensor_map.h"
#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/addresses.h"

// The `operation` of a replacement, in the order that emit_replacement lists them.
enum replaced_field {
    FIELD_ADDRESS,
    FIELD_RANK,
    FIELD_BOX,
    FIELD_SIZE,
    FIELD_STRIDE,
    FIELD_STEP,
    FIELD_TYPE,
    FIELD_INTERLEAVE,
    FIELD_SWIZZLE,
    FIELD_ATOMICITY,
    FIELD_FILL,
};

enum { REPLACE_MAP, REPLACE_DIMENSION, REPLACE_VALUE };
enum { COPY_MAP_TO, COPY_MAP_FROM };

// Before this version of PTX, ptxas took a stride in units of 16 bytes, and programs made up for that.
enum { FIRST_VERSION_WITH_BYTE_STRIDES = 85 };

// PTX numbers three of the types in another order than the driver does.
static CUtensorMapDataType type_numbered(uint64_t number)
{
    static const CUtensorMapDataType reordered[] = {CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ,
                                                    CU_TENSOR_MAP_DATA_TYPE_FLOAT64, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16};

    uint64_t index = number - CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    return index < COUNT_OF(reordered) ? reordered[index] : (CUtensorMapDataType)number;
}

static void replace_field(struct tensor_map *map, enum replaced_field field, unsigned dimension, uint64_t value)
{
    switch (field) {
    case FIELD_ADDRESS:
        map->address = value;
        break;
    case FIELD_RANK:
        map->rank = (unsigned)value + 1;
        break;
    case FIELD_BOX:
        map->box[dimension] = (uint32_t)value;
        break;
    case FIELD_SIZE:
        map->sizes[dimension] = value;
        break;
    case FIELD_STRIDE:
        map->strides[dimension] = value;
        break;
    case FIELD_STEP:
        map->steps[dimension] = (uint32_t)value;
        break;
    case FIELD_TYPE:
        map->type = type_numbered(value);
        break;
    case FIELD_INTERLEAVE:
        map->interleave = (CUtensorMapInterleave)value;
        break;
    case FIELD_SWIZZLE:
        map->swizzle = (CUtensorMapSwizzle)value;
        break;
    case FIELD_ATOMICITY:
        map->atomicity = (unsigned)value;
        break;
    case FIELD_FILL:
        map->fills_with_nan = value;
        break;
    }
}

// Only the words that change are written, so that threads can replace different fields of one map.
static bool write_changes(struct warp *warp, const struct op *op, unsigned lane, const CUtensorMap *old,
                          CUtensorMap *changed)
{
    uint64_t address = lane_get(warp, op->arg[REPLACE_MAP], lane);
    for (size_t at = 0; at < sizeof *old; at += sizeof(uint32_t)) {
        uint8_t *word = (uint8_t *)changed + at;
        if (memcmp(word, (const uint8_t *)old + at, sizeof(uint32_t)) != 0 &&
            !access_copy(warp, op, lane, address + at, word, sizeof(uint32_t), op->memory_mode | MEMORY_WRITE))
            return false;
    }
    return true;
}

static const struct op *replace_in_map(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes) {
        CUtensorMap old;
        uint64_t address = lane_get(warp, op->arg[REPLACE_MAP], lane);
        if (!access_copy(warp, op, lane, address, &old, sizeof old, op->memory_mode | MEMORY_READ))
            return LEAVE;

        struct tensor_map map = tensor_map_decode(&old);
        unsigned dimension = (unsigned)lane_get(warp, op->arg[REPLACE_DIMENSION], lane);
        replace_field(&map, op->operation, dimension, lane_get(warp, op->arg[REPLACE_VALUE], lane));

        CUtensorMap changed = old;
        tensor_map_encode(&map, &changed);
        if (!write_changes(warp, op, lane, &old, &changed))
            return LEAVE;
    }
    return op + 1;
}

// The whole warp makes one copy.
static const struct op *publish_map(struct warp *warp, const struct op *op, uint32_t lanes)
{
    CUtensorMap map;
    unsigned lane = first_lane(lanes);
    uint64_t from = lane_get(warp, op->arg[COPY_MAP_FROM], lane);
    uint64_t to = lane_get(warp, op->arg[COPY_MAP_TO], lane);

    if (!access_copy(warp, op, lane, from, &map, sizeof map, MEMORY_SHARED | MEMORY_OPAQUE | MEMORY_READ) ||
        !access_copy(warp, op, lane, to, &map, sizeof map, MEMORY_GLOBAL | MEMORY_OPAQUE | MEMORY_WRITE))
        return LEAVE;
    return op + 1;
}

// For the fields whose value must be a constant, this is one more than the greatest that is modelled.
static const uint8_t value_counts[FIELD_FILL + 1] = {
    [FIELD_TYPE] = CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B + 1,
    [FIELD_INTERLEAVE] = CU_TENSOR_MAP_INTERLEAVE_32B + 1,
    [FIELD_SWIZZLE] = CU_TENSOR_MAP_SWIZZLE_128B + 1,
    [FIELD_ATOMICITY] = CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B - CU_TENSOR_MAP_SWIZZLE_128B + 1,
    [FIELD_FILL] = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA + 1,
};

static void add_dimension(struct decoder *decoder, enum replaced_field field)
{
    const struct ptx_operand *dimension = operand_at(decoder, 1);
    unsigned count = field == FIELD_STRIDE ? TENSOR_MOST_DIMENSIONS - 1 : TENSOR_MOST_DIMENSIONS;
    if (!is_constant_below(dimension, count))
        refuse(decoder, "its dimension must be a constant from 0 to %u", count - 1);
    add_constant(decoder, (uint32_t)dimension->value);
}

static void add_value(struct decoder *decoder, enum replaced_field field, const struct ptx_operand *operand)
{
    if (value_counts[field] && !is_constant_below(operand, value_counts[field]))
        refuse(decoder, "only the constants from 0 to %u are modelled as its value", value_counts[field] - 1U);

    value_id value = source_value(decoder, operand, take_type(decoder));
    unsigned version = decoder->lowering->function->source->module->version;
    if (field == FIELD_STRIDE && version < FIRST_VERSION_WITH_BYTE_STRIDES) {
        value_id factors[] = {value, lowering_constant(decoder->lowering, WIDTH_64, TENSOR_CHUNK_BYTES)};
        value = emit_helper(decoder, "mul.lo.u64", WIDTH_64, factors, COUNT_OF(factors));
    }
    add_source_value(decoder, value);
}

static void emit_replacement(struct decoder *decoder)
{
    int field = take_any(decoder, "global_address|rank|box_dim|global_dim|global_stride|element_stride|elemtype|"
                                  "interleave_layout|swizzle_mode|swizzle_atomicity|fill_mode");
    if (field < 0) {
        refuse(decoder, "its field is not modelled");
        return;
    }

    enum ptx_space space;
    take_all(decoder, "tile|b1024");
    decoder->op.operation = (uint8_t)field;
    decoder->op.memory_mode = (take_space(decoder, &space) & ~(uint32_t)MEMORY_LOCAL) | MEMORY_OPAQUE;
    add_generic_address(decoder, operand_at(decoder, 0), space);

    bool has_dimension = field >= FIELD_BOX && field <= FIELD_STEP;
    if (has_dimension)
        add_dimension(decoder, field);
    else
        add_constant(decoder, 0);

    add_value(decoder, field, operand_at(decoder, has_dimension ? 2 : 1));
    emit(decoder, OP_CHANGE_TENSOR_MAP, replace_in_map);
}

void decode_tensormap(struct decoder *decoder, int unused)
{
    if (take(decoder, "replace")) {
        emit_replacement(decoder);
        return;
    }

    take_all(decoder, "cp_fenceproxy|global|shared::cta|tensormap::generic|release|sync|aligned");
    take(decoder, "cta|cluster|gpu|sys");
    add_generic_address(decoder, operand_at(decoder, 0), PTX_GLOBAL);
    add_generic_address(decoder, operand_at(decoder, 1), PTX_SHARED);
    if (operand_at(decoder, 2)->value != sizeof(CUtensorMap))
        refuse(decoder, "it must copy 128 bytes");
    emit(decoder, OP_CHANGE_TENSOR_MAP, publish_map);
}
