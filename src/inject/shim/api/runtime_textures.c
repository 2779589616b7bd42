// The runtime API: arrays, textures and surfaces.
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/handles.h"
#include "inject/shim/textures.h"
#include "inject/shim/transfers.h"

RUNTIME(cudaMalloc3DArray,
        (struct shim_array * *result, const cudaChannelFormatDesc *format, cudaExtent extent, unsigned flags),
        (result, format, extent, flags))
{
    REQUIRE(format, INVALID_VALUE);
    return array_create(result, *format, extent, flags);
}

RUNTIME(cudaMallocArray,
        (struct shim_array * *result, const cudaChannelFormatDesc *format, size_t width, size_t height, unsigned flags),
        (result, format, width, height, flags))
{
    return do_cudaMalloc3DArray(result, format, (cudaExtent){width, height, 0}, flags);
}

RUNTIME(cudaFreeArray, (struct shim_array * array), (array))
{
    return array_destroy(array);
}

RUNTIME(cudaArrayGetInfo,
        (cudaChannelFormatDesc * format, cudaExtent *extent, unsigned *flags, const struct shim_array *array),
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

RUNTIME(cudaGetChannelDesc, (cudaChannelFormatDesc * format, const struct shim_array *array), (format, array))
{
    return do_cudaArrayGetInfo(format, NULL, NULL, array);
}

RUNTIME(cudaFreeMipmappedArray, (struct shim_mipmap * mipmap), (mipmap))
{
    if (!mipmap)
        return SUCCESS;
    REQUIRE(handle_is(HANDLE_MIPMAP, mipmap), INVALID_HANDLE);

    for (unsigned i = 0; i < mipmap->level_count; i++)
        array_destroy(mipmap->levels[i]);
    handle_free(mipmap);
    return SUCCESS;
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

RUNTIME(cudaMallocMipmappedArray,
        (struct shim_mipmap * *result, const cudaChannelFormatDesc *format, cudaExtent size, unsigned levels,
         unsigned flags),
        (result, format, size, levels, flags))
{
    REQUIRE(result && format, INVALID_VALUE);
    *result = handle_new(HANDLE_MIPMAP, sizeof **result);

    enum status status = create_levels(*result, MIN(MAX(levels, 1), MOST_MIP_LEVELS), *format, size, flags);
    if (status != SUCCESS)
        do_cudaFreeMipmappedArray(*result);
    return status;
}

RUNTIME(cudaGetMipmappedArrayLevel, (struct shim_array * *result, const struct shim_mipmap *mipmap, unsigned level),
        (result, mipmap, level))
{
    REQUIRE(handle_is(HANDLE_MIPMAP, mipmap), INVALID_HANDLE);
    REQUIRE(result && level < mipmap->level_count, INVALID_VALUE);
    *result = mipmap->levels[level];
    return SUCCESS;
}

RUNTIME_TRANSFER(cudaMemcpy2DToArray,
                 (struct shim_array * to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                  size_t height, cudaMemcpyKind direction),
                 (to, x, y, from, pitch, width, height, direction))
{
    struct copy_request copy = {.from = pitched_side(from, pitch), .width = width, .height = height, .depth = 1};
    CHECK(array_side(to, (cudaPos){x, y, 0}, &copy, &copy.to));
    return copy_memory(copy, direction, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemcpy2DFromArray,
                 (void *to, size_t pitch, const struct shim_array *from, size_t x, size_t y, size_t width,
                  size_t height, cudaMemcpyKind direction),
                 (to, pitch, from, x, y, width, height, direction))
{
    struct copy_request copy = {.to = pitched_side(to, pitch), .width = width, .height = height, .depth = 1};
    CHECK(array_side(from, (cudaPos){x, y, 0}, &copy, &copy.from));
    return copy_memory(copy, direction, stream, waiting);
}

RUNTIME(cudaMemcpy2DArrayToArray,
        (struct shim_array * to, size_t x, size_t y, const struct shim_array *from, size_t from_x, size_t from_y,
         size_t width, size_t height, cudaMemcpyKind direction),
        (to, x, y, from, from_x, from_y, width, height, direction))
{
    struct copy_request copy = {.width = width, .height = height, .depth = 1};
    CHECK(array_side(to, (cudaPos){x, y, 0}, &copy, &copy.to));
    CHECK(array_side(from, (cudaPos){from_x, from_y, 0}, &copy, &copy.from));
    return copy_memory(copy, direction, NULL, WAIT_UNTIL_DONE);
}

// An array's rows have no gaps, so a copy that runs on from one to the next is flat.
static enum status array_address(const struct shim_array *array, size_t x, size_t y, void **address)
{
    struct copy_side side;
    CHECK(array_side(array, (cudaPos){x, y, 0}, &(struct copy_request){0}, &side));
    *address = (void *)(uintptr_t)side.address;
    return SUCCESS;
}

RUNTIME_TRANSFER(cudaMemcpyToArray,
                 (struct shim_array * array, size_t x, size_t y, const void *from, size_t size,
                  cudaMemcpyKind direction),
                 (array, x, y, from, size, direction))
{
    void *to;
    CHECK(array_address(array, x, y, &to));
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemcpyFromArray,
                 (void *to, const struct shim_array *array, size_t x, size_t y, size_t size, cudaMemcpyKind direction),
                 (to, array, x, y, size, direction))
{
    void *from;
    CHECK(array_address(array, x, y, &from));
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

// Every kind of resource begins as a pitched one does, as far as it goes.
static struct texture_resource resource_from_runtime(const cudaResourceDesc *description)
{
    return (struct texture_resource){
        .kind = description->resType,
        .source = description->res.pitch2D.devPtr,
        .format = description->res.pitch2D.desc,
        .width = description->res.pitch2D.width,
        .height = description->res.pitch2D.height,
        .pitch = description->res.pitch2D.pitchInBytes,
    };
}

RUNTIME(cudaCreateTextureObject,
        (CUtexObject * handle, const cudaResourceDesc *resource, const cudaTextureDesc *sampling, const void *view),
        (handle, resource, sampling, view))
{
    REQUIRE(resource && sampling, INVALID_VALUE);
    if (view || sampling->sRGB)
        refuse("cudaCreateTextureObject with %s is not supported by the virtual GPU",
               view ? "a resource view" : "sRGB conversion");

    struct texture texture = {.linear_filter = sampling->filterMode != CU_TR_FILTER_MODE_POINT,
                              .linear_mip_filter = sampling->mipmapFilterMode != CU_TR_FILTER_MODE_POINT,
                              .normalized_coordinates = sampling->normalizedCoords,
                              .normalized_reads = sampling->readMode != cudaReadModeElementType,
                              .level_bias = sampling->mipmapLevelBias,
                              .lowest_level = sampling->minMipmapLevelClamp,
                              .highest_level = sampling->maxMipmapLevelClamp};
    texture_set_addressing(&texture, sampling->addressMode);
    memcpy(texture.border, sampling->borderColor, sizeof texture.border);
    return texture_create(handle, resource_from_runtime(resource), texture);
}
RUNTIME_ALIAS(cudaCreateTextureObject_v2, cudaCreateTextureObject);

// The driver's description of an array is laid out as the runtime's is.
BOTH_APIS(cudaCreateSurfaceObject, cuSurfObjectCreate, (CUtexObject * handle, const cudaResourceDesc *resource),
          (handle, resource))
{
    REQUIRE(resource && resource->resType == CU_RESOURCE_TYPE_ARRAY, INVALID_VALUE);
    return texture_create(handle, resource_from_runtime(resource), (struct texture){0});
}

RUNTIME(cudaDestroyTextureObject, (CUtexObject handle), (handle))
{
    return texture_destroy(handle);
}
RUNTIME_ALIAS(cudaDestroySurfaceObject, cudaDestroyTextureObject);
