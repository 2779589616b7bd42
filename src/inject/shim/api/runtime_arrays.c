// The runtime API: arrays, and copies to and from them.
#include "inject/shim/calls.h"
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
    return mipmap ? mipmap_destroy(mipmap) : SUCCESS;
}

RUNTIME(cudaMallocMipmappedArray,
        (struct shim_mipmap * *result, const cudaChannelFormatDesc *format, cudaExtent size, unsigned levels,
         unsigned flags),
        (result, format, size, levels, flags))
{
    REQUIRE(format, INVALID_VALUE);
    return mipmap_create(result, *format, size, levels, flags);
}

BOTH_APIS(cudaGetMipmappedArrayLevel, cuMipmappedArrayGetLevel,
          (struct shim_array * *result, const struct shim_mipmap *mipmap, unsigned level), (result, mipmap, level))
{
    REQUIRE(handle_is(HANDLE_MIPMAP, mipmap), INVALID_HANDLE);
    REQUIRE(result && level < mipmap->level_count, INVALID_VALUE);
    *result = mipmap->levels[level];
    return SUCCESS;
}

// These are about arrays that are sparse, planar or mapped later, and no such array can be made.
BOTH_APIS(cudaArrayGetSparseProperties, cuArrayGetSparseProperties, (void *result, const void *array), (result, array))
{
    REQUIRE(handle_is(HANDLE_ARRAY, array) || handle_is(HANDLE_MIPMAP, array), INVALID_HANDLE);
    return INVALID_VALUE;
}
RUNTIME_ALIAS(cudaArrayGetMemoryRequirements, cudaArrayGetSparseProperties);
RUNTIME_ALIAS(cudaArrayGetPlane, cudaArrayGetSparseProperties);
RUNTIME_ALIAS(cudaMipmappedArrayGetMemoryRequirements, cudaArrayGetSparseProperties);
RUNTIME_ALIAS(cudaMipmappedArrayGetSparseProperties, cudaArrayGetSparseProperties);
DRIVER_ALIAS(cuArrayGetMemoryRequirements, cuArrayGetSparseProperties);
DRIVER_ALIAS(cuArrayGetPlane, cuArrayGetSparseProperties);
DRIVER_ALIAS(cuMipmappedArrayGetMemoryRequirements, cuArrayGetSparseProperties);
DRIVER_ALIAS(cuMipmappedArrayGetSparseProperties, cuArrayGetSparseProperties);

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
    return copy_memory(copy, direction, NULL, WAIT_BY_MEMORY);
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

RUNTIME(cudaMemcpyArrayToArray,
        (struct shim_array * to, size_t x, size_t y, const struct shim_array *array, size_t from_x, size_t from_y,
         size_t size, cudaMemcpyKind direction),
        (to, x, y, array, from_x, from_y, size, direction))
{
    void *from;
    CHECK(array_address(array, from_x, from_y, &from));
    return transfer_cudaMemcpyToArray(to, x, y, from, size, direction, NULL, WAIT_BY_MEMORY);
}
