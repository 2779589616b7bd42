// Reads and writes the fields of a tensor map, and says which maps are valid.
#include "cuda/tensor_map.h"

#include <string.h>

#include "base/memory.h"

// A run of bits within one of the map's 32-bit words. The fields of an array follow each other.
struct map_field {
    unsigned word, shift, bits;
};

static const struct map_field im2col_field = {2, 0, 1};
static const struct map_field type_field = {2, 7, 4};
static const struct map_field interleave_field = {2, 11, 2};
static const struct map_field swizzle_field = {2, 13, 2};
static const struct map_field fill_field = {2, 15, 1};
static const struct map_field tf32_field = {2, 16, 1};
static const struct map_field promotion_field = {2, 17, 2};
static const struct map_field atomicity_field = {2, 19, 2};

// Strides count chunks, and have 36 bits.
static const struct map_field low_stride_fields = {3, 0, 32};
static const struct map_field high_stride_fields = {7, 0, 4};

// These hold one less than their values.
static const struct map_field rank_field = {2, 4, 3};
static const struct map_field size_fields = {8, 0, 32};
static const struct map_field step_fields = {13, 0, 3};
static const struct map_field box_fields = {13, 24, 8};
static const struct map_field pixels_field = {15, 0, 10};

// Only the driver writes these.
static const struct map_field box_bytes_field = {16, 0, 32};
static const struct map_field swizzle_period_field = {18, 0, 32};

// An im2col map keeps its corners where a tiled one has most of its box. Each corner has half of the word.
enum { WORD_BITS = 32, CORNERS_WORD = 14, CORNER_BITS = 16, SWIZZLE_PERIOD_ROWS = 8 };

static const struct element_type {
    const char *name;
    unsigned bits, code;
    bool is_float, is_tf32;
} element_types[] = {
    [CU_TENSOR_MAP_DATA_TYPE_UINT8] = {"u8", 8, 0},
    [CU_TENSOR_MAP_DATA_TYPE_UINT16] = {"u16", 16, 1},
    [CU_TENSOR_MAP_DATA_TYPE_UINT32] = {"u32", 32, 2},
    [CU_TENSOR_MAP_DATA_TYPE_INT32] = {"s32", 32, 3},
    [CU_TENSOR_MAP_DATA_TYPE_UINT64] = {"u64", 64, 4},
    [CU_TENSOR_MAP_DATA_TYPE_INT64] = {"s64", 64, 5},
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT16] = {"f16", 16, 6, .is_float = true},
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT32] = {"f32", 32, 7, .is_float = true},
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT64] = {"f64", 64, 9, .is_float = true},
    [CU_TENSOR_MAP_DATA_TYPE_BFLOAT16] = {"bf16", 16, 10, .is_float = true},
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ] = {"f32.ftz", 32, 8, .is_float = true},
    [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32] = {"tf32", 32, 7, .is_float = true, .is_tf32 = true},
    [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ] = {"tf32.ftz", 32, 8, .is_float = true, .is_tf32 = true},
    [CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B] = {"b4x16", 4, 11},
    [CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN16B] = {"b4x16_p64", 4, 12},
    [CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B] = {"b6x16_p32", 6, 13},
};

static const struct element_type unknown_type = {"unknown", 0, 15};

static const struct element_type *type_of(const struct tensor_map *map)
{
    return map->type < COUNT_OF(element_types) ? &element_types[map->type] : &unknown_type;
}

static struct map_field nth(struct map_field first, unsigned index)
{
    unsigned position = first.shift + index * first.bits;
    return (struct map_field){first.word + position / WORD_BITS, position % WORD_BITS, first.bits};
}

static uint32_t mask_of(struct map_field field)
{
    return UINT32_MAX >> (WORD_BITS - field.bits) << field.shift;
}

// A program's map need not be aligned, so its words are copied.
static uint32_t get(const CUtensorMap *bytes, struct map_field field)
{
    uint32_t word;
    memcpy(&word, (const char *)bytes + field.word * sizeof word, sizeof word);
    return (word & mask_of(field)) >> field.shift;
}

static int32_t get_signed(const CUtensorMap *bytes, struct map_field field)
{
    unsigned spare_bits = WORD_BITS - field.bits;
    return (int32_t)(get(bytes, field) << spare_bits) >> spare_bits;
}

static void set(CUtensorMap *bytes, struct map_field field, uint64_t value)
{
    uint32_t word = get(bytes, (struct map_field){field.word, 0, WORD_BITS}) & ~mask_of(field);
    word |= (uint32_t)(value << field.shift) & mask_of(field);
    memcpy((char *)bytes + field.word * sizeof word, &word, sizeof word);
}

unsigned tensor_map_element_bits(const struct tensor_map *map)
{
    return type_of(map)->bits;
}

bool tensor_map_is_tf32(const struct tensor_map *map)
{
    return type_of(map)->is_tf32;
}

const char *tensor_map_type_name(const struct tensor_map *map)
{
    return type_of(map)->name;
}

unsigned tensor_map_alignment(const struct tensor_map *map)
{
    bool needs_two_chunks = map->interleave == CU_TENSOR_MAP_INTERLEAVE_32B || tensor_map_is_padded(map);
    return needs_two_chunks ? 2 * TENSOR_CHUNK_BYTES : TENSOR_CHUNK_BYTES;
}

unsigned tensor_map_corner_count(const struct tensor_map *map)
{
    if (!map->is_im2col || map->rank < 3 || map->rank > TENSOR_MOST_DIMENSIONS)
        return 0;
    return map->is_wide ? 1 : map->rank - 2;
}

unsigned tensor_map_corner_bits(const struct tensor_map *map)
{
    return CORNER_BITS / MAX(tensor_map_corner_count(map), 1U);
}

static struct map_field lower_corner_field(const struct tensor_map *map, unsigned index)
{
    return nth((struct map_field){CORNERS_WORD, 0, tensor_map_corner_bits(map)}, index);
}

static struct map_field upper_corner_field(const struct tensor_map *map, unsigned index)
{
    return nth((struct map_field){CORNERS_WORD, CORNER_BITS, tensor_map_corner_bits(map)}, index);
}

static unsigned box_dimensions(const struct tensor_map *map)
{
    return map->is_im2col ? 1 : TENSOR_MOST_DIMENSIONS;
}

static CUtensorMapDataType decode_type(const CUtensorMap *bytes)
{
    unsigned code = get(bytes, type_field);
    bool is_tf32 = get(bytes, tf32_field);

    // The tf32 types come after those whose codes they share.
    unsigned found = COUNT_OF(element_types);
    for (unsigned type = 0; type < COUNT_OF(element_types); type++)
        if (element_types[type].code == code && (is_tf32 || !element_types[type].is_tf32))
            found = type;
    return (CUtensorMapDataType)found;
}

struct tensor_map tensor_map_decode(const CUtensorMap *bytes)
{
    struct tensor_map map = {
        .rank = get(bytes, rank_field) + 1,
        .type = decode_type(bytes),
        .interleave = get(bytes, interleave_field),
        .swizzle = get(bytes, swizzle_field),
        .atomicity = get(bytes, atomicity_field),
        .promotion = get(bytes, promotion_field),
        .fills_with_nan = get(bytes, fill_field),
        .is_im2col = get(bytes, im2col_field),
        .was_tf32 = get(bytes, tf32_field),
        .pixels = get(bytes, pixels_field) + 1,
    };
    memcpy(&map.address, bytes, sizeof map.address);

    for (unsigned i = 0; i < TENSOR_MOST_DIMENSIONS; i++) {
        map.sizes[i] = (uint64_t)get(bytes, nth(size_fields, i)) + 1;
        map.steps[i] = get(bytes, nth(step_fields, i)) + 1;
        map.box[i] = i < box_dimensions(&map) ? get(bytes, nth(box_fields, i)) + 1 : 1;
    }

    for (unsigned i = 0; i < COUNT_OF(map.strides); i++) {
        uint64_t high = get(bytes, nth(high_stride_fields, i));
        map.strides[i] = (high << WORD_BITS | get(bytes, nth(low_stride_fields, i))) * TENSOR_CHUNK_BYTES;
    }

    for (unsigned i = 0; i < tensor_map_corner_count(&map); i++) {
        map.lower_corner[i] = get_signed(bytes, lower_corner_field(&map, i));
        map.upper_corner[i] = get_signed(bytes, upper_corner_field(&map, i));
    }
    return map;
}

void tensor_map_encode(const struct tensor_map *map, CUtensorMap *bytes)
{
    memcpy(bytes, &map->address, sizeof map->address);
    set(bytes, rank_field, map->rank - 1);
    set(bytes, type_field, type_of(map)->code);
    set(bytes, tf32_field, type_of(map)->is_tf32 || map->was_tf32);
    set(bytes, interleave_field, map->interleave);
    set(bytes, swizzle_field, map->swizzle);
    set(bytes, atomicity_field, map->atomicity);
    set(bytes, promotion_field, map->promotion);
    set(bytes, fill_field, map->fills_with_nan);
    set(bytes, im2col_field, map->is_im2col);
    if (map->is_im2col)
        set(bytes, pixels_field, map->pixels - 1);

    for (unsigned i = 0; i < TENSOR_MOST_DIMENSIONS; i++) {
        set(bytes, nth(size_fields, i), map->sizes[i] - 1);
        set(bytes, nth(step_fields, i), map->steps[i] - 1);
        if (i < box_dimensions(map))
            set(bytes, nth(box_fields, i), map->box[i] - 1);
    }

    for (unsigned i = 0; i < COUNT_OF(map->strides); i++) {
        uint64_t chunks = map->strides[i] / TENSOR_CHUNK_BYTES;
        set(bytes, nth(low_stride_fields, i), chunks);
        set(bytes, nth(high_stride_fields, i), chunks >> WORD_BITS);
    }

    for (unsigned i = 0; i < tensor_map_corner_count(map); i++) {
        set(bytes, lower_corner_field(map, i), (uint32_t)map->lower_corner[i]);
        set(bytes, upper_corner_field(map, i), (uint32_t)map->upper_corner[i]);
    }
}

uint64_t tensor_map_nominal_bytes(const struct tensor_map *map)
{
    uint64_t bits = tensor_map_element_bits(map);
    if (map->is_im2col)
        return bits * map->box[0] * map->pixels / 8;

    for (unsigned i = 0; i < map->rank; i++)
        bits *= map->box[i] / map->steps[i];
    return bits / 8;
}

void tensor_map_create(const struct tensor_map *map, CUtensorMap *bytes)
{
    memset(bytes, 0, sizeof *bytes);
    tensor_map_encode(map, bytes);

    unsigned rows = map->swizzle ? SWIZZLE_PERIOD_ROWS : 1;
    set(bytes, swizzle_period_field, (uint64_t)rows * tensor_map_swizzle_bytes(map));
    set(bytes, box_bytes_field, tensor_map_nominal_bytes(map));
}

static const char *layout_problem(const struct tensor_map *map)
{
    if (map->rank < 1 || map->rank > TENSOR_MOST_DIMENSIONS)
        return "its rank is not from 1 to 5";
    if (type_of(map) == &unknown_type)
        return "its element type is unknown";
    if (map->interleave > CU_TENSOR_MAP_INTERLEAVE_32B)
        return "its interleave is unknown";
    if (map->interleave && map->rank < 3)
        return "an interleaved tensor needs at least 3 dimensions";
    if (map->is_im2col && map->rank < 3)
        return "an im2col tensor needs at least 3 dimensions";
    return NULL;
}

const char *tensor_map_problem(const struct tensor_map *map)
{
    const char *problem = layout_problem(map);
    if (problem)
        return problem;

    uint64_t row_bits = (uint64_t)map->box[0] * tensor_map_element_bits(map);
    if (!map->interleave && row_bits % TENSOR_CHUNK_BITS)
        return "the rows of its box are not a multiple of 16 bytes";
    if (map->swizzle && !map->interleave && row_bits / 8 > tensor_map_swizzle_bytes(map))
        return "the rows of its box are wider than its swizzle";
    if (map->atomicity && map->swizzle != CU_TENSOR_MAP_SWIZZLE_128B)
        return "only the 128-byte swizzle can have an atomicity";
    if (map->fills_with_nan && !type_of(map)->is_float)
        return "it fills with NaN, but its elements are integers";

    for (unsigned i = 0; i + 1 < map->rank; i++)
        if (map->strides[i] % tensor_map_alignment(map))
            return "its interleave or its type needs strides that are multiples of 32 bytes";
    return NULL;
}
