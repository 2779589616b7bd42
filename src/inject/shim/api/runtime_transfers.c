// The runtime API: copies and fills.
#include "inject/shim/calls.h"
#include "inject/shim/devices.h"
#include "inject/shim/modules.h"
#include "inject/shim/transfers.h"

RUNTIME_TRANSFER(cudaMemcpy, (void *to, const void *from, size_t size, cudaMemcpyKind direction),
                 (to, from, size, direction))
{
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size),
                 (to, to_device, from, from_device, size))
{
    CHECK(device_check(to_device));
    CHECK(device_check(from_device));

    struct copy_request copy = flat_copy(to, from, size);
    copy.peer_gpus = gpu_bit((unsigned)to_device) | gpu_bit((unsigned)from_device);
    return copy_memory(copy, cudaMemcpyDeviceToDevice, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemcpy2D,
                 (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                  cudaMemcpyKind direction),
                 (to, to_pitch, from, from_pitch, width, height, direction))
{
    struct copy_request copy = {pitched_side(to, to_pitch), pitched_side(from, from_pitch), width, height, .depth = 1};
    return copy_memory(copy, direction, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemcpyToSymbol,
                 (const void *symbol, const void *from, size_t size, size_t offset, cudaMemcpyKind direction),
                 (symbol, from, size, offset, direction))
{
    void *to;
    CHECK(symbol_range(symbol, size, offset, &to));
    REQUIRE(direction != cudaMemcpyHostToHost && direction != cudaMemcpyDeviceToHost, INVALID_DIRECTION);
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemcpyFromSymbol,
                 (void *to, const void *symbol, size_t size, size_t offset, cudaMemcpyKind direction),
                 (to, symbol, size, offset, direction))
{
    void *from;
    CHECK(symbol_range(symbol, size, offset, &from));
    REQUIRE(direction != cudaMemcpyHostToHost && direction != cudaMemcpyHostToDevice, INVALID_DIRECTION);
    return copy_memory(flat_copy(to, from, size), direction, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemcpy3D, (const cudaMemcpy3DParms *parameters), (parameters))
{
    struct copy_request copy;
    CHECK(read_runtime_copy(parameters, &copy));
    return copy_memory(copy, cudaMemcpyDefault, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemcpy3DPeer, (const cudaMemcpy3DPeerParms *copy), (copy))
{
    REQUIRE(copy, INVALID_VALUE);
    CHECK(device_check(copy->srcDevice));
    CHECK(device_check(copy->dstDevice));

    cudaMemcpy3DParms parameters = {
        .srcArray = copy->srcArray,
        .srcPos = copy->srcPos,
        .srcPtr = copy->srcPtr,
        .dstArray = copy->dstArray,
        .dstPos = copy->dstPos,
        .dstPtr = copy->dstPtr,
        .extent = copy->extent,
        .kind = cudaMemcpyDeviceToDevice,
    };

    struct copy_request request;
    CHECK(read_runtime_copy(&parameters, &request));
    request.peer_gpus = gpu_bit((unsigned)copy->dstDevice) | gpu_bit((unsigned)copy->srcDevice);
    return copy_memory(request, cudaMemcpyDefault, stream, waiting);
}

static enum status fill_rows(void *to, size_t pitch, int value, size_t width, size_t height, CUstream stream,
                             enum waiting waiting)
{
    struct fill_request fill = {.address = (uintptr_t)to,
                                .pitch = pitch,
                                .width = width,
                                .height = height,
                                .value = (uint32_t)value,
                                .element_size = 1};
    return waiting == WAIT_NEVER ? fill_memory(fill, stream) : fill_in_default_stream(fill);
}

RUNTIME_TRANSFER(cudaMemset, (void *to, int value, size_t size), (to, value, size))
{
    return fill_rows(to, size, value, size, 1, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
                 (to, pitch, value, width, height))
{
    return fill_rows(to, pitch, value, width, height, stream, waiting);
}

RUNTIME_TRANSFER(cudaMemset3D, (cudaPitchedPtr to, int value, cudaExtent size), (to, value, size))
{
    for (size_t z = 0; z < size.depth; z++)
        CHECK(fill_rows((char *)to.ptr + z * to.pitch * to.ysize, to.pitch, value, size.width, size.height, stream,
                        waiting));
    return SUCCESS;
}
