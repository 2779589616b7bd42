#include "inject/tap/shaped_transfers.h"

#include "inject/tap/hooks.h"
#include "inject/tap/recording.h"

#define SPREAD(...) __VA_ARGS__

// Hooks a call and its form that takes a stream as well. `work` describes either, in terms of the parameters.
#define TRANSFER_HOOKS(name, async_name, since, parameters, arguments, work) \
    STREAM_HOOK(name, _ptds, since, parameters, arguments) \
    { \
        return FORWARD_AND_RECORD(work, NULL, SPREAD arguments); \
    } \
    STREAM_HOOK(async_name, _ptsz, since, (SPREAD parameters, CUstream stream), (SPREAD arguments, stream)) \
    { \
        return FORWARD_AND_RECORD(work, stream, SPREAD arguments, stream); \
    }

// The work is described only once the driver has seen its parameters.
#define FORWARD_AND_RECORD(work, stream, ...) \
    (count_submission(), RECORDED((struct request[]){work}, WHY_ARRAY_COPY_IS_UNDESCRIBED, \
                                  hook_explicit_stream(hook, stream), original(__VA_ARGS__)))

// Fills

static struct request fill_work(CUdeviceptr to, size_t pitch, uint32_t value, size_t size, size_t width, size_t height)
{
    return (struct request){.kind = REQUEST_FILL, .fill = {to, pitch, width, height, value, (uint32_t)size}};
}

#define ROW_FILL_HOOKS(bits) \
    TRANSFER_HOOKS(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, 3020, \
                   (CUdeviceptr to, uint##bits##_t value, size_t width), (to, value, width), \
                   fill_work(to, 0, value, sizeof value, width, 1))

#define PLANE_FILL_HOOKS(bits) \
    TRANSFER_HOOKS(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async, 3020, \
                   (CUdeviceptr to, size_t pitch, uint##bits##_t value, size_t width, size_t height), \
                   (to, pitch, value, width, height), fill_work(to, pitch, value, sizeof value, width, height))

ROW_FILL_HOOKS(16)
ROW_FILL_HOOKS(32)
PLANE_FILL_HOOKS(8)
PLANE_FILL_HOOKS(16)
PLANE_FILL_HOOKS(32)

// Copies

// `side` is `src` or `dst`, which begin the names of the members of either kind of copy.
#define SIDE_OF(copy, side, slice, rows) \
    (struct copy_side) \
    { \
        .address = \
            ((copy)->side##MemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)(copy)->side##Host : (copy)->side##Device) + \
            ((slice) * (rows) + (copy)->side##Y) * (copy)->side##Pitch + (copy)->side##XInBytes, \
        .pitch = (copy)->side##Pitch, .slice_pitch = (rows) * (copy)->side##Pitch \
    }

#define CAN_BE_DESCRIBED(copy) \
    ((copy) && (copy)->srcMemoryType != CU_MEMORYTYPE_ARRAY && (copy)->dstMemoryType != CU_MEMORYTYPE_ARRAY)

struct request volume_copy_work(const CUDA_MEMCPY3D *copy)
{
    if (!CAN_BE_DESCRIBED(copy))
        return undescribed_work;

    struct copy_side to = SIDE_OF(copy, dst, copy->dstZ, copy->dstHeight);
    struct copy_side from = SIDE_OF(copy, src, copy->srcZ, copy->srcHeight);
    return (struct request){.kind = REQUEST_COPY, .copy = {to, from, copy->WidthInBytes, copy->Height, copy->Depth}};
}

static struct request plane_copy_work(const CUDA_MEMCPY2D *copy)
{
    if (!CAN_BE_DESCRIBED(copy))
        return undescribed_work;

    struct copy_side to = SIDE_OF(copy, dst, 0, 0);
    struct copy_side from = SIDE_OF(copy, src, 0, 0);
    return (struct request){.kind = REQUEST_COPY, .copy = {to, from, copy->WidthInBytes, copy->Height, 1}};
}

static struct request peer_copy_work(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return (struct request){.kind = REQUEST_COPY, .copy = {{.address = to}, {.address = from}, size, 1, 1}};
}

TRANSFER_HOOKS(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, 3020, (const CUDA_MEMCPY3D *copy), (copy), volume_copy_work(copy))
TRANSFER_HOOKS(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, 3020, (const CUDA_MEMCPY2D *copy), (copy), plane_copy_work(copy))
TRANSFER_HOOKS(cuMemcpyPeer, cuMemcpyPeerAsync, 4000,
               (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size),
               (to, to_context, from, from_context, size), peer_copy_work(to, from, size))

STREAM_HOOK(cuMemcpy2DUnaligned_v2, _ptds, 3020, (const CUDA_MEMCPY2D *copy), (copy))
{
    return FORWARD_AND_RECORD(plane_copy_work(copy), NULL, copy);
}

// Words

static struct request word_work(CUdeviceptr address, uint64_t value, size_t size)
{
    return (struct request){.kind = REQUEST_WRITE_WORD, .word = {address, value, (uint32_t)size}};
}

#define WORD_HOOK(bits) \
    STREAM_HOOK(cuStreamWriteValue##bits##_v2, _ptsz, 11070, \
                (CUstream stream, CUdeviceptr address, uint##bits##_t value, unsigned flags), \
                (stream, address, value, flags)) \
    { \
        return FORWARD_AND_RECORD(word_work(address, value, sizeof value), stream, stream, address, value, flags); \
    }

WORD_HOOK(32)
WORD_HOOK(64)
