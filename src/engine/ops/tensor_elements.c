// What a Hopper GPU fills with, rounds to and can reduce, for each type of tensor.
#include "engine/ops/tensor_elements.h"

#include <math.h>

#include "base/minifloat.h"
#include "engine/ops/float.h"

enum { TF32_DROPPED_BITS = 13, TF32_NAN = 0x7fffe000 };

// Sets of enum atomic_operation.
enum {
    SUMS = 1 << ATOMIC_ADD,
    EXTREMES = 1 << ATOMIC_MINIMUM | 1 << ATOMIC_MAXIMUM,
    LOGIC = 1 << ATOMIC_AND | 1 << ATOMIC_OR | 1 << ATOMIC_XOR,
    COUNTING = 1 << ATOMIC_INCREMENT | 1 << ATOMIC_DECREMENT,
};

static const struct reducible_type {
    enum ptx_type type;
    unsigned operations;
    bool flushes_subnormals;
} reducible_types[CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B + 1] = {
    [CU_TENSOR_MAP_DATA_TYPE_UINT32] = {PTX_U32, SUMS | EXTREMES | LOGIC | COUNTING},
    [CU_TENSOR_MAP_DATA_TYPE_INT32] = {PTX_S32, SUMS | EXTREMES | LOGIC},
    [CU_TENSOR_MAP_DATA_TYPE_UINT64] = {PTX_U64, SUMS | EXTREMES | LOGIC},
    [CU_TENSOR_MAP_DATA_TYPE_INT64] = {PTX_S64, EXTREMES},
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT16] = {PTX_F16, SUMS | EXTREMES},
    [CU_TENSOR_MAP_DATA_TYPE_BFLOAT16] = {PTX_BF16, SUMS | EXTREMES},
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT32] = {PTX_F32, SUMS},
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ] = {PTX_F32, SUMS, .flushes_subnormals = true},
    [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32] = {PTX_F32, SUMS},
    [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ] = {PTX_F32, SUMS, .flushes_subnormals = true},
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT64] = {PTX_F64, SUMS},
};

void tensor_fill(const struct tensor_map *map, uint8_t *bytes, size_t size)
{
    if (!map->fills_with_nan) {
        memset(bytes, 0, size);
        return;
    }

    const uint16_t nan = OUT_OF_BOUNDS_NAN;
    for (size_t at = 0; at + sizeof nan <= size; at += sizeof nan)
        memcpy(bytes + at, &nan, sizeof nan);
}

// To the nearest, with ties to even. Subnormals are kept, even by the type that flushes them in a sum.
static uint32_t round_to_tf32(uint32_t bits)
{
    if (isnan(float_from_bits(bits)))
        return TF32_NAN;

    uint32_t under_half = (1U << (TF32_DROPPED_BITS - 1)) - 1;
    uint32_t is_odd = bits >> TF32_DROPPED_BITS & 1;
    return (bits + under_half + is_odd) >> TF32_DROPPED_BITS << TF32_DROPPED_BITS;
}

void tensor_round_loaded(const struct tensor_map *map, uint8_t *bytes, size_t size)
{
    if (!tensor_map_is_tf32(map))
        return;

    uint32_t bits;
    for (size_t at = 0; at + sizeof bits <= size; at += sizeof bits) {
        memcpy(&bits, bytes + at, sizeof bits);
        bits = round_to_tf32(bits);
        memcpy(bytes + at, &bits, sizeof bits);
    }
}

bool tensor_reduction(const struct tensor_map *map, enum atomic_operation operation, struct bulk_reduction *result)
{
    const struct reducible_type *type = &reducible_types[map->type];
    *result = (struct bulk_reduction){operation, type->type, type->flushes_subnormals};
    return type->operations >> operation & 1;
}
