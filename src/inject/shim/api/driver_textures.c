// The driver API: arrays, textures and surfaces.
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/handles.h"
#include "inject/shim/textures.h"

DRIVER(cuArrayCreate_v2, (struct shim_array * *result, const CUDA_ARRAY_DESCRIPTOR *array), (result, array))
{
    REQUIRE(array, INVALID_VALUE);
    cudaExtent extent = {array->Width, array->Height, 0};
    return array_create(result, format_from_driver(array->Format, array->NumChannels), extent, 0);
}

DRIVER(cuArray3DCreate_v2, (struct shim_array * *result, const CUDA_ARRAY3D_DESCRIPTOR *array), (result, array))
{
    REQUIRE(array, INVALID_VALUE);
    cudaExtent extent = {array->Width, array->Height, array->Depth};
    return array_create(result, format_from_driver(array->Format, array->NumChannels), extent, array->Flags);
}

DRIVER(cuArray3DGetDescriptor_v2, (CUDA_ARRAY3D_DESCRIPTOR * result, const struct shim_array *array), (result, array))
{
    REQUIRE(result && handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
    *result = (CUDA_ARRAY3D_DESCRIPTOR){
        .Width = array->extent.width,
        .Height = array->extent.height,
        .Depth = array->extent.depth,
        .Format = driver_format_of(array->format),
        .NumChannels = channel_count_of(array->format),
        .Flags = array->flags,
    };
    return SUCCESS;
}

DRIVER(cuArrayDestroy, (struct shim_array * array), (array))
{
    return array_destroy(array);
}

// Every kind of resource begins as a pitched one does, as far as it goes.
static struct texture_resource resource_from_driver(const CUDA_RESOURCE_DESC *description)
{
    struct texture_resource resource = {
        .kind = description->resType,
        .source = (void *)(uintptr_t)description->res.pitch2D.devPtr,
        .width = description->res.pitch2D.width,
        .height = description->res.pitch2D.height,
        .pitch = description->res.pitch2D.pitchInBytes,
    };

    if (resource.kind != CU_RESOURCE_TYPE_ARRAY && resource.kind != CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        resource.format = format_from_driver(description->res.pitch2D.format, description->res.pitch2D.numChannels);
    return resource;
}

static int bits_per_channel(const struct texture_resource *resource)
{
    if (handle_is(HANDLE_ARRAY, resource->source))
        return ((const struct shim_array *)resource->source)->format.x;
    return resource->format.x;
}

DRIVER(cuTexObjectCreate,
       (CUtexObject * object, const CUDA_RESOURCE_DESC *description, const CUDA_TEXTURE_DESC *sampling,
        const CUDA_RESOURCE_VIEW_DESC *view),
       (object, description, sampling, view))
{
    REQUIRE(description && sampling, INVALID_VALUE);
    if (view || sampling->flags & CU_TRSF_SRGB)
        refuse("cuTexObjectCreate with %s is not supported by the virtual GPU",
               view ? "a resource view" : "sRGB conversion");

    // The driver reads integers as fractions unless told not to, except those of 32 bits.
    struct texture_resource resource = resource_from_driver(description);
    bool normalized_reads = !(sampling->flags & CU_TRSF_READ_AS_INTEGER) && bits_per_channel(&resource) < 32;

    struct texture texture = {.linear_filter = sampling->filterMode != CU_TR_FILTER_MODE_POINT,
                              .linear_mip_filter = sampling->mipmapFilterMode != CU_TR_FILTER_MODE_POINT,
                              .normalized_coordinates = sampling->flags & CU_TRSF_NORMALIZED_COORDINATES,
                              .normalized_reads = normalized_reads,
                              .level_bias = sampling->mipmapLevelBias,
                              .lowest_level = sampling->minMipmapLevelClamp,
                              .highest_level = sampling->maxMipmapLevelClamp};
    texture_set_addressing(&texture, sampling->addressMode);
    memcpy(texture.border, sampling->borderColor, sizeof texture.border);
    return texture_create(object, resource, texture);
}

DRIVER(cuTexObjectDestroy, (CUtexObject object), (object))
{
    return texture_destroy(object);
}
DRIVER_ALIAS(cuSurfObjectDestroy, cuTexObjectDestroy);
