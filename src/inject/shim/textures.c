// Checks formats, allocates arrays, and describes textures to warpstep.
#include "inject/shim/textures.h"

#include "inject/shim/connection.h"
#include "inject/shim/handles.h"
#include "inject/shim/memory.h"
#include "inject/shim/require.h"

enum { MOST_CHANNELS = 4, LONGEST_ARRAY_SIDE = 1 << 17, CUBE_FACES = 6, TEXTURE_ADDRESS_ALIGNMENT = 256 };

#define ASSERT_SAME_VALUE(a, b) static_assert((int)(a) == (int)(b), "CUDA's values are passed on as they are")
ASSERT_SAME_VALUE(TEXEL_SIGNED, cudaChannelFormatKindSigned);
ASSERT_SAME_VALUE(TEXEL_UNSIGNED, cudaChannelFormatKindUnsigned);
ASSERT_SAME_VALUE(TEXEL_FLOAT, cudaChannelFormatKindFloat);
ASSERT_SAME_VALUE(TEXTURE_WRAP, CU_TR_ADDRESS_MODE_WRAP);
ASSERT_SAME_VALUE(TEXTURE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP);
ASSERT_SAME_VALUE(TEXTURE_MIRROR, CU_TR_ADDRESS_MODE_MIRROR);
ASSERT_SAME_VALUE(TEXTURE_BORDER, CU_TR_ADDRESS_MODE_BORDER);

// These are all the formats that the virtual GPU has.
static const struct channel_type {
    CUarray_format driver_format;
    int kind;
    int bits;
} channel_types[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
};

static const struct channel_type *find_channel_type(cudaChannelFormatDesc format)
{
    for (size_t i = 0; i < COUNT_OF(channel_types); i++)
        if (channel_types[i].kind == format.f && channel_types[i].bits == format.x)
            return &channel_types[i];
    return NULL;
}

cudaChannelFormatDesc format_from_driver(CUarray_format format, unsigned channels)
{
    for (size_t i = 0; i < COUNT_OF(channel_types); i++) {
        if (channel_types[i].driver_format != format)
            continue;
        int bits[MOST_CHANNELS] = {0};
        for (unsigned channel = 0; channel < MIN(channels, MOST_CHANNELS); channel++)
            bits[channel] = channel_types[i].bits;
        return (cudaChannelFormatDesc){bits[0], bits[1], bits[2], bits[3], channel_types[i].kind};
    }

    // The higher values are real formats. The lower ones are mistakes, which fail where the result is used.
    if (format > CU_AD_FORMAT_SIGNED_INT32)
        refuse("the array format 0x%x is not supported by the virtual GPU", format);
    return (cudaChannelFormatDesc){0};
}

// Gives zero for a format that is not valid.
CUarray_format driver_format_of(cudaChannelFormatDesc format)
{
    const struct channel_type *type = find_channel_type(format);
    return type ? type->driver_format : 0;
}

unsigned channel_count_of(cudaChannelFormatDesc format)
{
    const int later_channels[] = {format.y, format.z, format.w};
    unsigned count = 1;
    for (size_t i = 0; i < COUNT_OF(later_channels); i++)
        if (later_channels[i])
            count++;
    return count;
}

// A texel has one, two or four channels, all of one size.
static enum status read_format(cudaChannelFormatDesc format, struct texture *texture)
{
    if (format.f > cudaChannelFormatKindNone)
        refuse("the channel format kind %d (a normalised, compressed or planar format) is not supported by the virtual "
               "GPU",
               format.f);
    REQUIRE(find_channel_type(format), INVALID_CHANNEL_DESCRIPTOR);

    const int bits[MOST_CHANNELS] = {format.x, format.y, format.z, format.w};
    unsigned channels = 1;
    while (channels < MOST_CHANNELS && bits[channels] == format.x)
        channels++;
    if (channels < MOST_CHANNELS)
        REQUIRE(channels != 3 && !bits[channels] && !format.w, INVALID_CHANNEL_DESCRIPTOR);

    texture->kind = (enum texel_kind)format.f;
    texture->channels = channels;
    texture->channel_bytes = (unsigned)format.x / 8;
    return SUCCESS;
}

enum status format_texel_size(cudaChannelFormatDesc format, unsigned *size)
{
    struct texture layout;
    CHECK(read_format(format, &layout));
    *size = layout.channels * layout.channel_bytes;
    return SUCCESS;
}

static enum status check_extent(cudaExtent extent, unsigned flags)
{
    size_t longest_side = MAX(MAX(extent.width, extent.height), extent.depth);
    REQUIRE(extent.width && longest_side <= LONGEST_ARRAY_SIDE, INVALID_VALUE);
    if (flags & CUDA_ARRAY3D_CUBEMAP)
        REQUIRE(extent.width == extent.height && extent.depth && extent.depth % CUBE_FACES == 0, INVALID_VALUE);
    return SUCCESS;
}

enum status array_create(struct shim_array **result, cudaChannelFormatDesc format, cudaExtent extent, unsigned flags)
{
    if (flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        refuse("an array that is sparse, or is given its memory later, is not supported by the virtual GPU");

    unsigned texel_size;
    REQUIRE(result, INVALID_VALUE);
    CHECK(check_extent(extent, flags));
    CHECK(format_texel_size(format, &texel_size));

    struct texture_level level = {.pitch = extent.width * texel_size,
                                  .width = (uint32_t)extent.width,
                                  .height = (uint32_t)MAX(extent.height, 1),
                                  .depth = (uint32_t)MAX(extent.depth, 1)};
    void *texels;
    CHECK(memory_allocate(&texels, level.pitch * level.height * level.depth, MEMORY_KIND_ARRAY, 0));
    level.address = (uintptr_t)texels;

    *result = handle_new(HANDLE_ARRAY, sizeof **result);
    **result = (struct shim_array){format, extent, flags, texel_size, level};
    return SUCCESS;
}

enum status array_destroy(struct shim_array *array)
{
    if (!array)
        return SUCCESS;
    REQUIRE(handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);

    enum status status = memory_free((void *)(uintptr_t)array->level.address, KIND_BIT(MEMORY_KIND_ARRAY));
    handle_free(array);
    return status;
}

static size_t halved(size_t size)
{
    return size > 1 ? size / 2 : size;
}

// It stops early at a level of one texel. Layers and cube faces count as depth, but are not halved.
static enum status create_levels(struct shim_mipmap *mipmap, unsigned count, cudaChannelFormatDesc format,
                                 cudaExtent size, unsigned flags)
{
    bool has_layers = flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    while (mipmap->level_count < count) {
        CHECK(array_create(&mipmap->levels[mipmap->level_count], format, size, flags));
        mipmap->level_count++;
        if (size.width <= 1 && size.height <= 1 && (has_layers || size.depth <= 1))
            break;

        size.width = halved(size.width);
        size.height = halved(size.height);
        if (!has_layers)
            size.depth = halved(size.depth);
    }
    return SUCCESS;
}

enum status mipmap_create(struct shim_mipmap **result, cudaChannelFormatDesc format, cudaExtent size, unsigned levels,
                          unsigned flags)
{
    REQUIRE(result, INVALID_VALUE);
    *result = handle_new(HANDLE_MIPMAP, sizeof **result);

    enum status status = create_levels(*result, MIN(MAX(levels, 1), MOST_MIP_LEVELS), format, size, flags);
    if (status != SUCCESS)
        mipmap_destroy(*result);
    return status;
}

enum status mipmap_destroy(struct shim_mipmap *mipmap)
{
    REQUIRE(handle_is(HANDLE_MIPMAP, mipmap), INVALID_HANDLE);
    for (unsigned i = 0; i < mipmap->level_count; i++)
        array_destroy(mipmap->levels[i]);
    handle_free(mipmap);
    return SUCCESS;
}

enum status array_side(const struct shim_array *array, cudaPos at, const struct copy_request *copy,
                       struct copy_side *side)
{
    REQUIRE(handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
    const struct texture_level *level = &array->level;
    REQUIRE(at.x + copy->width <= level->pitch, INVALID_VALUE);
    REQUIRE(at.y + copy->height <= level->height, INVALID_VALUE);
    REQUIRE(at.z + copy->depth <= level->depth, INVALID_VALUE);

    *side = (struct copy_side){.address = level->address + (at.z * level->height + at.y) * level->pitch + at.x,
                               .pitch = level->pitch,
                               .slice_pitch = level->pitch * level->height,
                               .must_be_device = true};
    return SUCCESS;
}

static enum status read_levels(const struct shim_mipmap *mipmap, struct texture *texture)
{
    texture->level_count = mipmap->level_count;
    for (unsigned i = 0; i < mipmap->level_count; i++)
        texture->levels[i] = mipmap->levels[i]->level;
    return read_format(mipmap->levels[0]->format, texture);
}

static enum status read_memory_resource(struct texture_resource resource, struct texture *texture)
{
    uintptr_t address = (uintptr_t)resource.source;
    REQUIRE(address && address % TEXTURE_ADDRESS_ALIGNMENT == 0, INVALID_VALUE);
    CHECK(read_format(resource.format, texture));

    struct texture_level level = {.address = address, .pitch = resource.pitch, .depth = 1};
    if (resource.kind == CU_RESOURCE_TYPE_LINEAR) {
        texture->is_buffer = true;
        texture->linear_filter = false;
        level.width = (uint32_t)(resource.width / (texture->channels * texture->channel_bytes));
        level.height = 1;
    } else {
        level.width = (uint32_t)resource.width;
        level.height = (uint32_t)resource.height;
    }

    texture->levels[0] = level;
    texture->level_count = 1;
    return SUCCESS;
}

static enum status read_resource(struct texture_resource resource, struct texture *texture)
{
    switch (resource.kind) {
    case CU_RESOURCE_TYPE_ARRAY:
        REQUIRE(handle_is(HANDLE_ARRAY, resource.source), INVALID_HANDLE);
        return read_levels(&(struct shim_mipmap){.levels = {resource.source}, .level_count = 1}, texture);
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        REQUIRE(handle_is(HANDLE_MIPMAP, resource.source), INVALID_HANDLE);
        return read_levels(resource.source, texture);
    case CU_RESOURCE_TYPE_LINEAR:
    case CU_RESOURCE_TYPE_PITCH2D:
        return read_memory_resource(resource, texture);
    default:
        return INVALID_VALUE;
    }
}

void texture_set_addressing(struct texture *texture, const CUaddress_mode modes[3])
{
    for (size_t axis = 0; axis < COUNT_OF(texture->addressing); axis++)
        texture->addressing[axis] = (enum texture_addressing)modes[axis];
}

enum status texture_create(CUtexObject *object, struct texture_resource resource, struct texture texture)
{
    REQUIRE(object, INVALID_VALUE);
    CHECK(read_resource(resource, &texture));

    // Only narrow integers can be read as fractions, and only what is read as a float can be filtered.
    if (texture.kind == TEXEL_FLOAT)
        texture.normalized_reads = false;
    if (texture.normalized_reads)
        REQUIRE(texture.channel_bytes < sizeof(uint32_t), INVALID_NORM_SETTING);
    if (texture.linear_filter)
        REQUIRE(texture.kind == TEXEL_FLOAT || texture.normalized_reads, INVALID_FILTER_SETTING);

    struct reply reply;
    CHECK(exchange(&(struct request){.kind = REQUEST_TEXTURE, .payload_size = sizeof texture}, &texture, &reply, NULL));
    *object = reply.texture;
    return SUCCESS;
}

enum status texture_destroy(CUtexObject object)
{
    return ask((struct request){.kind = REQUEST_TEXTURE, .texture = object}, NULL);
}
