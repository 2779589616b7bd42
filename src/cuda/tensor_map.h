// CUDA's types for tensor maps, and what the 128 bytes of a map mean.
//
// The bytes are those that the driver and tensormap.replace give on a Hopper GPU, because on a real GPU the engine and
// the hardware use each other's maps. What only Blackwell has lies in bits that Hopper leaves clear, at places that no
// hardware has confirmed.
#pragma once

#include <stdbool.h>

#include "cuda/abi.h"

typedef struct {
    uint64_t opaque[16];
} CUtensorMap;
ASSERT_SIZE(CUtensorMap, 128);

typedef enum {
    CU_TENSOR_MAP_DATA_TYPE_UINT8,
    CU_TENSOR_MAP_DATA_TYPE_UINT16,
    CU_TENSOR_MAP_DATA_TYPE_UINT32,
    CU_TENSOR_MAP_DATA_TYPE_INT32,
    CU_TENSOR_MAP_DATA_TYPE_UINT64,
    CU_TENSOR_MAP_DATA_TYPE_INT64,
    CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
    CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
    CU_TENSOR_MAP_DATA_TYPE_FLOAT64,
    CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
    CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ,
    CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
    CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ,
    CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B,
    CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN16B,
    CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B,
} CUtensorMapDataType;

typedef enum {
    CU_TENSOR_MAP_INTERLEAVE_NONE,
    CU_TENSOR_MAP_INTERLEAVE_16B,
    CU_TENSOR_MAP_INTERLEAVE_32B,
} CUtensorMapInterleave;

typedef enum {
    CU_TENSOR_MAP_SWIZZLE_NONE,
    CU_TENSOR_MAP_SWIZZLE_32B,
    CU_TENSOR_MAP_SWIZZLE_64B,
    CU_TENSOR_MAP_SWIZZLE_128B,
    CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B,
    CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B_FLIP_8B,
    CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B,
} CUtensorMapSwizzle;

typedef enum {
    CU_TENSOR_MAP_L2_PROMOTION_NONE,
    CU_TENSOR_MAP_L2_PROMOTION_L2_64B,
    CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
    CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
} CUtensorMapL2promotion;

typedef enum {
    CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
    CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA,
} CUtensorMapFloatOOBfill;

typedef enum { CU_TENSOR_MAP_IM2COL_WIDE_MODE_W, CU_TENSOR_MAP_IM2COL_WIDE_MODE_W128 } CUtensorMapIm2ColWideMode;

// These are macros because every enumerator in this folder is one of CUDA's.
#define TENSOR_MOST_DIMENSIONS 5
#define TENSOR_MOST_IMAGE_DIMENSIONS 3 // Width, height and depth.
#define TENSOR_CHUNK_BYTES 16          // Copies, strides and swizzles all work in units of this size.
#define TENSOR_CHUNK_BITS 128

// A map's fields. Dimension 0 is the innermost. Those past the rank have a size, a box and a step of 1.
struct tensor_map {
    uint64_t address;
    unsigned rank;
    CUtensorMapDataType type;
    uint64_t sizes[TENSOR_MOST_DIMENSIONS];       // In elements.
    uint64_t strides[TENSOR_MOST_DIMENSIONS - 1]; // In bytes, of dimension 1 and up.
    uint32_t box[TENSOR_MOST_DIMENSIONS];         // An im2col map has only the first, which is its channels per pixel.
    uint32_t steps[TENSOR_MOST_DIMENSIONS];       // CUDA calls these the element strides.

    CUtensorMapInterleave interleave;
    CUtensorMapSwizzle swizzle; // One of the first four. The others are the 128-byte swizzle with an atomicity.
    unsigned atomicity;         // 0 for 16 bytes, 1 for 32, 2 for 32 with 8 flipped, and 3 for 64.
    CUtensorMapL2promotion promotion;
    bool fills_with_nan;
    bool was_tf32; // A GPU keeps the bit that marks tf32 when tensormap.replace gives the map another type.

    bool is_im2col;
    bool is_wide; // Its corners are those of the width alone. The bytes do not record this.
    int32_t lower_corner[TENSOR_MOST_IMAGE_DIMENSIONS], upper_corner[TENSOR_MOST_IMAGE_DIMENSIONS];
    uint32_t pixels;
};

// Any bytes can be decoded. The functions that follow these three need a map that has no problem.
struct tensor_map tensor_map_decode(const CUtensorMap *bytes);
// Cuts each value to its field's width, and leaves the bits that belong to no field as they are.
void tensor_map_encode(const struct tensor_map *map, CUtensorMap *bytes);
// Says why no copy can use the map, in words that follow "the tensor map is invalid: ". Gives null if one can.
const char *tensor_map_problem(const struct tensor_map *map);

// Makes the bytes as the driver does, which also notes two sizes that copies do not depend on.
void tensor_map_create(const struct tensor_map *map, CUtensorMap *bytes);

// The size of the box as the driver reckons it. It rounds each dimension down, although a copy rounds it up.
uint64_t tensor_map_nominal_bytes(const struct tensor_map *map);
unsigned tensor_map_alignment(const struct tensor_map *map); // Of the address and the strides.
unsigned tensor_map_element_bits(const struct tensor_map *map);
bool tensor_map_is_tf32(const struct tensor_map *map);
const char *tensor_map_type_name(const struct tensor_map *map); // Such as "bf16".

// How many of the dimensions of an im2col map have corners, and how many bits a corner or an offset has.
unsigned tensor_map_corner_count(const struct tensor_map *map);
unsigned tensor_map_corner_bits(const struct tensor_map *map);

// The dimension that an im2col map's first corner is about. An interleaved tensor has its channels after its images.
static inline unsigned tensor_map_width_dimension(const struct tensor_map *map)
{
    return map->interleave ? 0 : 1;
}

// Whether each 16 of its elements, which have 4 or 6 bits, take up a whole chunk in shared memory.
static inline bool tensor_map_is_padded(const struct tensor_map *map)
{
    return map->type == CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN16B || map->type == CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B;
}

// The width of the rows that a swizzle permutes. Without a swizzle, it is one chunk.
static inline unsigned tensor_map_swizzle_bytes(const struct tensor_map *map)
{
    return TENSOR_CHUNK_BYTES << map->swizzle;
}
