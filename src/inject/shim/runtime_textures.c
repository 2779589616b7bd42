// The runtime API: arrays, textures and surfaces.
#include "inject/shim/runtime.h"

RUNTIME(cudaMalloc3DArray,
        (struct array * *result, const struct channel_format *format, struct extent extent, unsigned flags),
        (result, format, extent, flags))
{
    REQUIRE(format, INVALID_VALUE);
    return array_create(result, *format, extent, flags);
}

RUNTIME(cudaMallocArray,
        (struct array * *result, const struct channel_format *format, size_t width, size_t height, unsigned flags),
        (result, format, width, height, flags))
{
    return do_cudaMalloc3DArray(result, format, (struct extent){width, height, 0}, flags);
}

RUNTIME(cudaFreeArray, (struct array * array), (array))
{
    return array_destroy(array);
}

RUNTIME(cudaArrayGetInfo,
        (struct channel_format * format, struct extent *extent, unsigned *flags, const struct array *array),
        (format, extent, flags, array))
{
    REQUIRE(handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
    if (format)
        *format = array->format;
    if (extent)
        *extent = array->extent;
    if (flags)
        *flags = array->flags;
    return SUCCESS;
}

RUNTIME(cudaGetChannelDesc, (struct channel_format * format, const struct array *array), (format, array))
{
    return do_cudaArrayGetInfo(format, NULL, NULL, array);
}

RUNTIME(cudaFreeMipmappedArray, (struct mipmap * mipmap), (mipmap))
{
    REQUIRE(handle_is(HANDLE_MIPMAP, mipmap), mipmap ? INVALID_HANDLE : SUCCESS);
    for (unsigned i = 0; mipmap && i < mipmap->level_count; i++)
        array_destroy(mipmap->levels[i]);
    handle_free(mipmap);
    return SUCCESS;
}

static size_t halved(size_t size)
{
    return size > 1 ? size / 2 : size;
}

RUNTIME(cudaMallocMipmappedArray,
        (struct mipmap * *result, const struct channel_format *format, struct extent size, unsigned levels,
         unsigned flags),
        (result, format, size, levels, flags))
{
    REQUIRE(result && format, INVALID_VALUE);
    struct mipmap mipmap = {0};
    bool has_layers = flags & (ARRAY_LAYERED | ARRAY_CUBEMAP), smallest = false;
    enum status status = SUCCESS;
    while (status == SUCCESS && mipmap.level_count < MIN(MAX(levels, 1), MOST_MIP_LEVELS) && !smallest) {
        status = array_create(&mipmap.levels[mipmap.level_count++], *format, size, flags);
        smallest = size.width <= 1 && size.height <= 1 && (has_layers || size.depth <= 1);
        size = (struct extent){halved(size.width), halved(size.height), has_layers ? size.depth : halved(size.depth)};
    }
    *result = memcpy(handle_new(HANDLE_MIPMAP, sizeof mipmap), &mipmap, sizeof mipmap);
    if (status != SUCCESS)
        do_cudaFreeMipmappedArray(*result);
    return status;
}

RUNTIME(cudaGetMipmappedArrayLevel, (struct array * *result, const struct mipmap *mipmap, unsigned level),
        (result, mipmap, level))
{
    REQUIRE(handle_is(HANDLE_MIPMAP, mipmap), INVALID_HANDLE);
    REQUIRE(result && level < mipmap->level_count, INVALID_VALUE);
    *result = mipmap->levels[level];
    return SUCCESS;
}

TRANSFER(cudaMemcpy2DToArray,
         (struct array * to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
          int direction),
         (to, x, y, from, pitch, width, height, direction))
{
    struct copy_request copy = {.from = {(uintptr_t)from, pitch}, width, height, 1};
    CHECK(array_side(to, (struct extent){x, y, 0}, &copy, &copy.to));
    return copy_memory(copy, direction, stream, waiting);
}

TRANSFER(cudaMemcpy2DFromArray,
         (void *to, size_t pitch, const struct array *from, size_t x, size_t y, size_t width, size_t height,
          int direction),
         (to, pitch, from, x, y, width, height, direction))
{
    struct copy_request copy = {.to = {(uintptr_t)to, pitch}, .width = width, height, 1};
    CHECK(array_side(from, (struct extent){x, y, 0}, &copy, &copy.from));
    return copy_memory(copy, direction, stream, waiting);
}

RUNTIME(cudaMemcpy2DArrayToArray,
        (struct array * to, size_t x, size_t y, const struct array *from, size_t from_x, size_t from_y, size_t width,
         size_t height, int direction),
        (to, x, y, from, from_x, from_y, width, height, direction))
{
    struct copy_request copy = {.width = width, height, 1};
    CHECK(array_side(to, (struct extent){x, y, 0}, &copy, &copy.to));
    CHECK(array_side(from, (struct extent){from_x, from_y, 0}, &copy, &copy.from));
    return copy_memory(copy, direction, NULL, WAIT_UNTIL_DONE);
}

// An array's rows have no gaps, so a copy that runs on from one to the next is flat.
static enum status array_place(const struct array *array, size_t x, size_t y, void **place)
{
    struct copy_side side;
    CHECK(array_side(array, (struct extent){x, y, 0}, &(struct copy_request){0}, &side));
    *place = (void *)(uintptr_t)side.address;
    return SUCCESS;
}

TRANSFER(cudaMemcpyToArray, (struct array * array, size_t x, size_t y, const void *from, size_t size, int direction),
         (array, x, y, from, size, direction))
{
    void *to;
    CHECK(array_place(array, x, y, &to));
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

TRANSFER(cudaMemcpyFromArray, (void *to, const struct array *array, size_t x, size_t y, size_t size, int direction),
         (to, array, x, y, size, direction))
{
    void *from;
    CHECK(array_place(array, x, y, &from));
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

struct sampling {
    enum texture_addressing addressing[3];
    int linear_filter, normalized_reads, srgb;
    float border[4];
    int normalized_coordinates;
    unsigned anisotropy;
    int linear_mip_filter;
    float level_bias, lowest_level, highest_level;
};

// cudaResourceDesc has the layout of struct resource.
RUNTIME(cudaCreateTextureObject,
        (uint64_t * handle, const struct resource *resource, const struct sampling *sampling, const void *view),
        (handle, resource, sampling, view))
{
    REQUIRE(resource && sampling, INVALID_VALUE);
    if (view || sampling->srgb)
        refuse("cudaCreateTextureObject with %s is not supported by the virtual GPU",
               view ? "a resource view" : "sRGB conversion");
    struct texture texture = {.linear_filter = sampling->linear_filter,
                              .linear_mip_filter = sampling->linear_mip_filter,
                              .normalized_coordinates = sampling->normalized_coordinates,
                              .normalized_reads = sampling->normalized_reads,
                              .level_bias = sampling->level_bias,
                              .lowest_level = sampling->lowest_level,
                              .highest_level = sampling->highest_level};
    memcpy(texture.addressing, sampling->addressing, sizeof texture.addressing);
    memcpy(texture.border, sampling->border, sizeof texture.border);
    return texture_create(handle, *resource, texture);
}
ALIAS(cudaCreateTextureObject_v2, cudaCreateTextureObject);

BOTH_APIS(cudaCreateSurfaceObject, cuSurfObjectCreate, (uint64_t * handle, const struct resource *resource),
          (handle, resource))
{
    REQUIRE(resource && resource->kind == RESOURCE_ARRAY, INVALID_VALUE);
    return texture_create(handle, *resource, (struct texture){0});
}

RUNTIME(cudaDestroyTextureObject, (uint64_t handle), (handle))
{
    return ask(REQUEST_TEXTURE, handle, 0, NULL);
}
ALIAS(cudaDestroySurfaceObject, cudaDestroyTextureObject);
