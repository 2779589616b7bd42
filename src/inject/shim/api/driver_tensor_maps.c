// The driver API: tensor maps. The rules are those that the driver enforces, which are fewer than it documents.
#include "base/memory.h"
#include "cuda/tensor_map.h"
#include "inject/shim/calls.h"
#include "inject/shim/devices.h"

enum { HOPPER = 9, BLACKWELL = 10 }; // Major compute capabilities.
enum { ADDRESS_BITS = 57, STRIDE_BITS = 40, SIZE_BITS = 32 };
enum { LARGEST_BOX = 256, LARGEST_STEP = 8, MOST_PIXELS = 1024, PADDED_ROW_ELEMENTS = 128, WIDE_MODE_PIXELS = 128 };

// The arguments that every kind of map has.
struct tensor_arguments {
    CUtensorMapDataType type;
    unsigned rank;
    void *address;
    const uint64_t *sizes, *strides;
    const uint32_t *steps;
    CUtensorMapInterleave interleave;
    CUtensorMapSwizzle swizzle;
    CUtensorMapL2promotion promotion;
    CUtensorMapFloatOOBfill fill;
};

// All of a process's GPUs are alike.
static unsigned gpu_attribute(CUdevice_attribute attribute)
{
    int value = 0;
    device_attribute(attribute, 0, &value);
    return (unsigned)value;
}

static bool gpu_is_at_least(unsigned major)
{
    return gpu_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= major;
}

static bool is_good_address(uint64_t address, unsigned alignment)
{
    return address % alignment == 0 && address >> ADDRESS_BITS == 0;
}

static enum status take_modes(struct tensor_map *map, const struct tensor_arguments *given)
{
    REQUIRE(given->swizzle <= CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B, INVALID_VALUE);
    REQUIRE(given->promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B, INVALID_VALUE);
    REQUIRE(given->fill <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA, INVALID_VALUE);

    map->type = given->type;
    map->interleave = given->interleave;
    map->swizzle = MIN(given->swizzle, CU_TENSOR_MAP_SWIZZLE_128B);
    map->atomicity = given->swizzle - map->swizzle;
    map->promotion = given->promotion;
    map->fills_with_nan = given->fill;

    bool needs_blackwell = map->atomicity || map->type >= CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B;
    REQUIRE(!needs_blackwell || gpu_is_at_least(BLACKWELL), INVALID_VALUE);
    return SUCCESS;
}

static enum status take_tensor(struct tensor_map *map, const struct tensor_arguments *given)
{
    REQUIRE(gpu_is_at_least(HOPPER), NOT_SUPPORTED);
    REQUIRE(given->rank >= 1 && given->rank <= TENSOR_MOST_DIMENSIONS, INVALID_VALUE);
    REQUIRE(given->sizes && given->steps && given->strides, INVALID_VALUE);
    CHECK(take_modes(map, given));

    map->rank = given->rank;
    map->address = (uintptr_t)given->address;
    REQUIRE(is_good_address(map->address, tensor_map_alignment(map)), INVALID_VALUE);

    for (unsigned i = 0; i < TENSOR_MOST_DIMENSIONS; i++) {
        map->sizes[i] = i < map->rank ? given->sizes[i] : 1;
        map->steps[i] = i < map->rank ? given->steps[i] : 1;
        map->box[i] = 1;
        REQUIRE(map->sizes[i] >= 1 && map->sizes[i] <= UINT64_C(1) << SIZE_BITS, INVALID_VALUE);
        REQUIRE(map->steps[i] >= 1 && map->steps[i] <= LARGEST_STEP, INVALID_VALUE);
    }

    for (unsigned i = 0; i + 1 < map->rank; i++) {
        map->strides[i] = given->strides[i];
        REQUIRE(map->strides[i] % TENSOR_CHUNK_BYTES == 0 && map->strides[i] >> STRIDE_BITS == 0, INVALID_VALUE);
    }
    return SUCCESS;
}

static enum status check_packed_type(const struct tensor_map *map)
{
    if (map->type == CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B)
        REQUIRE(map->sizes[0] % 2 == 0, INVALID_VALUE);
    if (!tensor_map_is_padded(map))
        return SUCCESS;

    REQUIRE(map->sizes[0] % PADDED_ROW_ELEMENTS == 0 && map->box[0] == PADDED_ROW_ELEMENTS, INVALID_VALUE);
    REQUIRE(map->swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || map->swizzle == CU_TENSOR_MAP_SWIZZLE_128B, INVALID_VALUE);
    return SUCCESS;
}

static enum status finish_map(CUtensorMap *result, const struct tensor_map *map)
{
    REQUIRE(result && !tensor_map_problem(map), INVALID_VALUE);
    for (unsigned i = 0; i < map->rank; i++)
        REQUIRE(map->box[i] >= 1 && map->box[i] <= LARGEST_BOX, INVALID_VALUE);
    CHECK(check_packed_type(map));

    // The driver wants whole chunks even of an interleaved box, although the GPU does not.
    REQUIRE(map->box[0] * tensor_map_element_bits(map) % TENSOR_CHUNK_BITS == 0, INVALID_VALUE);
    unsigned shared_bytes = gpu_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    REQUIRE(tensor_map_nominal_bytes(map) <= shared_bytes, INVALID_VALUE);

    tensor_map_create(map, result);
    return SUCCESS;
}

static enum status take_corners(struct tensor_map *map, const int *lower, const int *upper)
{
    REQUIRE(lower && upper, INVALID_VALUE);
    int limit = 1 << (tensor_map_corner_bits(map) - 1);

    for (unsigned i = 0; i < tensor_map_corner_count(map); i++) {
        REQUIRE(lower[i] >= -limit && lower[i] < limit && upper[i] >= -limit && upper[i] < limit, INVALID_VALUE);
        map->lower_corner[i] = lower[i];
        map->upper_corner[i] = upper[i];

        // The driver adds in 32 bits, so it also refuses an image that is too large for them.
        uint64_t size = map->sizes[tensor_map_width_dimension(map) + i];
        REQUIRE((int32_t)(size + (uint64_t)upper[i]) > lower[i], INVALID_VALUE);
    }
    return SUCCESS;
}

static enum status finish_im2col_map(CUtensorMap *result, struct tensor_map *map, unsigned channels, unsigned pixels)
{
    REQUIRE(pixels >= 1 && pixels <= MOST_PIXELS, INVALID_VALUE);
    map->box[0] = channels;
    map->pixels = pixels;
    return finish_map(result, map);
}

DRIVER(cuTensorMapEncodeTiled,
       (CUtensorMap * result, CUtensorMapDataType type, unsigned rank, void *address, const uint64_t *sizes,
        const uint64_t *strides, const uint32_t *box, const uint32_t *steps, CUtensorMapInterleave interleave,
        CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill),
       (result, type, rank, address, sizes, strides, box, steps, interleave, swizzle, promotion, fill))
{
    struct tensor_arguments given = {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill};
    struct tensor_map map = {0};
    CHECK(take_tensor(&map, &given));

    REQUIRE(box, INVALID_VALUE);
    for (unsigned i = 0; i < rank; i++)
        map.box[i] = box[i];
    return finish_map(result, &map);
}

DRIVER(cuTensorMapEncodeIm2col,
       (CUtensorMap * result, CUtensorMapDataType type, unsigned rank, void *address, const uint64_t *sizes,
        const uint64_t *strides, const int *lower, const int *upper, unsigned channels, unsigned pixels,
        const uint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
        CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill),
       (result, type, rank, address, sizes, strides, lower, upper, channels, pixels, steps, interleave, swizzle,
        promotion, fill))
{
    struct tensor_arguments given = {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill};
    struct tensor_map map = {.is_im2col = true};
    CHECK(take_tensor(&map, &given));
    CHECK(take_corners(&map, lower, upper));
    return finish_im2col_map(result, &map, channels, pixels);
}

DRIVER(cuTensorMapEncodeIm2colWide,
       (CUtensorMap * result, CUtensorMapDataType type, unsigned rank, void *address, const uint64_t *sizes,
        const uint64_t *strides, int lower, int upper, unsigned channels, unsigned pixels, const uint32_t *steps,
        CUtensorMapInterleave interleave, CUtensorMapIm2ColWideMode mode, CUtensorMapSwizzle swizzle,
        CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill),
       (result, type, rank, address, sizes, strides, lower, upper, channels, pixels, steps, interleave, mode, swizzle,
        promotion, fill))
{
    REQUIRE(mode <= CU_TENSOR_MAP_IM2COL_WIDE_MODE_W128, INVALID_VALUE);

    struct tensor_arguments given = {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill};
    struct tensor_map map = {.is_im2col = true, .is_wide = true};
    CHECK(take_tensor(&map, &given));
    CHECK(take_corners(&map, &lower, &upper));
    return finish_im2col_map(result, &map, channels,
                             mode == CU_TENSOR_MAP_IM2COL_WIDE_MODE_W ? pixels : WIDE_MODE_PIXELS);
}

DRIVER(cuTensorMapReplaceAddress, (CUtensorMap * bytes, void *address), (bytes, address))
{
    REQUIRE(gpu_is_at_least(HOPPER), NOT_SUPPORTED);
    REQUIRE(bytes && address && is_good_address((uintptr_t)address, TENSOR_CHUNK_BYTES), INVALID_VALUE);

    struct tensor_map map = tensor_map_decode(bytes);
    map.address = (uintptr_t)address;
    tensor_map_encode(&map, bytes);
    return SUCCESS;
}
