// The driver API: arrays.
#include "inject/shim/calls.h"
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

DRIVER(cuArrayGetDescriptor_v2, (CUDA_ARRAY_DESCRIPTOR * result, const struct shim_array *array), (result, array))
{
    CUDA_ARRAY3D_DESCRIPTOR whole;
    REQUIRE(result, INVALID_VALUE);
    CHECK(do_cuArray3DGetDescriptor_v2(&whole, array));
    *result = (CUDA_ARRAY_DESCRIPTOR){whole.Width, whole.Height, whole.Format, whole.NumChannels};
    return SUCCESS;
}

DRIVER(cuArrayDestroy, (struct shim_array * array), (array))
{
    return array_destroy(array);
}

DRIVER(cuMipmappedArrayCreate, (struct shim_mipmap * *result, const CUDA_ARRAY3D_DESCRIPTOR *array, unsigned levels),
       (result, array, levels))
{
    REQUIRE(array, INVALID_VALUE);
    cudaExtent extent = {array->Width, array->Height, array->Depth};
    return mipmap_create(result, format_from_driver(array->Format, array->NumChannels), extent, levels, array->Flags);
}

DRIVER(cuMipmappedArrayDestroy, (struct shim_mipmap * mipmap), (mipmap))
{
    return mipmap_destroy(mipmap);
}
