// The driver API: copies and fills.
#include "inject/shim/calls.h"
#include "inject/shim/contexts.h"
#include "inject/shim/handles.h"
#include "inject/shim/textures.h"
#include "inject/shim/transfers.h"

// Defines a flat copy, its form that takes a stream, and the twins of both for per-thread default streams.
#define COPY(name, async_name, direction) \
    DRIVER(name, (void *to, const void *from, size_t size), (to, from, size)) \
    { \
        return copy_memory(flat_copy(to, from, size), direction, NULL, WAIT_BY_MEMORY); \
    } \
    DRIVER(async_name, (void *to, const void *from, size_t size, CUstream stream), (to, from, size, stream)) \
    { \
        return copy_memory(flat_copy(to, from, size), direction, stream, WAIT_NEVER); \
    } \
    DRIVER_ALIAS(name##_ptds, name); \
    DRIVER_ALIAS(async_name##_ptsz, async_name)

COPY(cuMemcpy, cuMemcpyAsync, cudaMemcpyDefault);
COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, cudaMemcpyHostToDevice);
COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, cudaMemcpyDeviceToHost);
COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, cudaMemcpyDeviceToDevice);

static enum status copy_between(struct copy_request copy, CUcontext to, CUcontext from, CUstream stream,
                                enum waiting waiting)
{
    REQUIRE(handle_is(HANDLE_CONTEXT, to) && handle_is(HANDLE_CONTEXT, from), INVALID_CONTEXT);
    copy.peer_gpus =
        gpu_bit(((const struct shim_context *)to)->device) | gpu_bit(((const struct shim_context *)from)->device);
    return copy_memory(copy, cudaMemcpyDeviceToDevice, stream, waiting);
}

DRIVER(cuMemcpyPeerAsync,
       (void *to, CUcontext to_context, const void *from, CUcontext from_context, size_t size, CUstream stream),
       (to, to_context, from, from_context, size, stream))
{
    return copy_between(flat_copy(to, from, size), to_context, from_context, stream, WAIT_NEVER);
}
DRIVER_ALIAS(cuMemcpyPeerAsync_ptsz, cuMemcpyPeerAsync);

DRIVER(cuMemcpyPeer, (void *to, CUcontext to_context, const void *from, CUcontext from_context, size_t size),
       (to, to_context, from, from_context, size))
{
    return copy_between(flat_copy(to, from, size), to_context, from_context, NULL, WAIT_BY_MEMORY);
}
DRIVER_ALIAS(cuMemcpyPeer_ptds, cuMemcpyPeer);

// Defines NAME_v2, and NAMEAsync, which takes a stream as well. The rest is the members of the fill_request.
#define FILL_CALLS(name, parameters, arguments, ...) \
    DRIVER(name##Async, (SPREAD parameters, CUstream stream), (SPREAD arguments, stream)) \
    { \
        return fill_memory((struct fill_request){__VA_ARGS__}, stream); \
    } \
    DRIVER(name##_v2, parameters, arguments) \
    { \
        return fill_in_default_stream((struct fill_request){__VA_ARGS__}); \
    } \
    DRIVER_ALIAS(name##Async_ptsz, name##Async); \
    DRIVER_ALIAS(name##_v2_ptds, name##_v2)

#define FILL(bits) \
    FILL_CALLS(cuMemsetD##bits, (CUdeviceptr to, uint##bits##_t element, size_t count), (to, element, count), \
               .address = to, .width = count, .height = 1, .value = element, .element_size = sizeof element); \
    FILL_CALLS(cuMemsetD2D##bits, \
               (CUdeviceptr to, size_t row_pitch, uint##bits##_t element, size_t count, size_t rows), \
               (to, row_pitch, element, count, rows), .address = to, .pitch = row_pitch, .width = count, \
               .height = rows, .value = element, .element_size = sizeof element)

FILL(8);
FILL(16);
FILL(32);

static enum status copy_volume(const CUDA_MEMCPY3D *parameters, CUstream stream, enum waiting waiting)
{
    struct copy_request copy;
    CHECK(read_driver_copy(parameters, &copy));
    return copy_memory(copy, cudaMemcpyDefault, stream, waiting);
}

DRIVER(cuMemcpy3D_v2, (const CUDA_MEMCPY3D *parameters), (parameters))
{
    return copy_volume(parameters, NULL, WAIT_BY_MEMORY);
}
DRIVER_ALIAS(cuMemcpy3D_v2_ptds, cuMemcpy3D_v2);

DRIVER(cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *parameters, CUstream stream), (parameters, stream))
{
    return copy_volume(parameters, stream, WAIT_NEVER);
}
DRIVER_ALIAS(cuMemcpy3DAsync_v2_ptsz, cuMemcpy3DAsync_v2);

// A CUDA_MEMCPY3D_PEER has its two contexts where a CUDA_MEMCPY3D has reserved members. The addresses say the same.
DRIVER_ALIAS(cuMemcpy3DPeer, cuMemcpy3D_v2);
DRIVER_ALIAS(cuMemcpy3DPeer_ptds, cuMemcpy3D_v2);
DRIVER_ALIAS(cuMemcpy3DPeerAsync, cuMemcpy3DAsync_v2);
DRIVER_ALIAS(cuMemcpy3DPeerAsync_ptsz, cuMemcpy3DAsync_v2);

static enum status copy_plane(const CUDA_MEMCPY2D *copy, CUstream stream, enum waiting waiting)
{
    REQUIRE(copy, INVALID_VALUE);
    CUDA_MEMCPY3D volume = {
        .srcXInBytes = copy->srcXInBytes,
        .srcY = copy->srcY,
        .srcMemoryType = copy->srcMemoryType,
        .srcHost = copy->srcHost,
        .srcDevice = copy->srcDevice,
        .srcArray = copy->srcArray,
        .srcPitch = copy->srcPitch,

        .dstXInBytes = copy->dstXInBytes,
        .dstY = copy->dstY,
        .dstMemoryType = copy->dstMemoryType,
        .dstHost = copy->dstHost,
        .dstDevice = copy->dstDevice,
        .dstArray = copy->dstArray,
        .dstPitch = copy->dstPitch,

        .WidthInBytes = copy->WidthInBytes,
        .Height = copy->Height,
        .Depth = 1,
    };
    return copy_volume(&volume, stream, waiting);
}

DRIVER(cuMemcpy2D_v2, (const CUDA_MEMCPY2D *parameters), (parameters))
{
    return copy_plane(parameters, NULL, WAIT_BY_MEMORY);
}
DRIVER_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2);
DRIVER_ALIAS(cuMemcpy2D_v2_ptds, cuMemcpy2D_v2);
DRIVER_ALIAS(cuMemcpy2DUnaligned_v2_ptds, cuMemcpy2D_v2);

DRIVER(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *parameters, CUstream stream), (parameters, stream))
{
    return copy_plane(parameters, stream, WAIT_NEVER);
}
DRIVER_ALIAS(cuMemcpy2DAsync_v2_ptsz, cuMemcpy2DAsync_v2);

// These copies reach only the first row of an array.

static enum status place_in_row(const struct shim_array *array, size_t offset, size_t size, void **address)
{
    struct copy_side side;
    CHECK(array_side(array, (cudaPos){.x = offset}, &(struct copy_request){.width = size}, &side));
    *address = (void *)(uintptr_t)side.address;
    return SUCCESS;
}

static enum status copy_to_row(const struct shim_array *array, size_t offset, const void *from, size_t size,
                               CUstream stream, enum waiting waiting)
{
    void *to;
    CHECK(place_in_row(array, offset, size, &to));
    return copy_memory(flat_copy(to, from, size), cudaMemcpyDefault, stream, waiting);
}

static enum status copy_from_row(void *to, const struct shim_array *array, size_t offset, size_t size, CUstream stream,
                                 enum waiting waiting)
{
    void *from;
    CHECK(place_in_row(array, offset, size, &from));
    return copy_memory(flat_copy(to, from, size), cudaMemcpyDefault, stream, waiting);
}

DRIVER(cuMemcpyHtoA_v2, (struct shim_array * to, size_t offset, const void *from, size_t size),
       (to, offset, from, size))
{
    return copy_to_row(to, offset, from, size, NULL, WAIT_BY_MEMORY);
}
DRIVER_ALIAS(cuMemcpyHtoA_v2_ptds, cuMemcpyHtoA_v2);
DRIVER_ALIAS(cuMemcpyDtoA_v2, cuMemcpyHtoA_v2);
DRIVER_ALIAS(cuMemcpyDtoA_v2_ptds, cuMemcpyHtoA_v2);

DRIVER(cuMemcpyHtoAAsync_v2, (struct shim_array * to, size_t offset, const void *from, size_t size, CUstream stream),
       (to, offset, from, size, stream))
{
    return copy_to_row(to, offset, from, size, stream, WAIT_NEVER);
}
DRIVER_ALIAS(cuMemcpyHtoAAsync_v2_ptsz, cuMemcpyHtoAAsync_v2);

DRIVER(cuMemcpyAtoH_v2, (void *to, struct shim_array *from, size_t offset, size_t size), (to, from, offset, size))
{
    return copy_from_row(to, from, offset, size, NULL, WAIT_BY_MEMORY);
}
DRIVER_ALIAS(cuMemcpyAtoH_v2_ptds, cuMemcpyAtoH_v2);
DRIVER_ALIAS(cuMemcpyAtoD_v2, cuMemcpyAtoH_v2);
DRIVER_ALIAS(cuMemcpyAtoD_v2_ptds, cuMemcpyAtoH_v2);

DRIVER(cuMemcpyAtoHAsync_v2, (void *to, struct shim_array *from, size_t offset, size_t size, CUstream stream),
       (to, from, offset, size, stream))
{
    return copy_from_row(to, from, offset, size, stream, WAIT_NEVER);
}
DRIVER_ALIAS(cuMemcpyAtoHAsync_v2_ptsz, cuMemcpyAtoHAsync_v2);

DRIVER(cuMemcpyAtoA_v2,
       (struct shim_array * to, size_t to_offset, struct shim_array *from, size_t from_offset, size_t size),
       (to, to_offset, from, from_offset, size))
{
    void *source;
    CHECK(place_in_row(from, from_offset, size, &source));
    return copy_to_row(to, to_offset, source, size, NULL, WAIT_BY_MEMORY);
}
DRIVER_ALIAS(cuMemcpyAtoA_v2_ptds, cuMemcpyAtoA_v2);
