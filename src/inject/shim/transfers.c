// Describes and submits copies and fills.
#include "inject/shim/transfers.h"

#include "inject/shim/allocations.h"
#include "inject/shim/connection.h"
#include "inject/shim/handles.h"
#include "inject/shim/memory.h"
#include "inject/shim/require.h"
#include "inject/shim/streams.h"
#include "inject/shim/textures.h"
#include "inject/shim/threads.h"
#include "inject/shim/work.h"

struct copy_side pitched_side(const void *start, size_t pitch)
{
    return (struct copy_side){.address = (uintptr_t)start, .pitch = pitch};
}

struct copy_request flat_copy(void *to, const void *from, size_t size)
{
    return (struct copy_request){
        .to = pitched_side(to, size), .from = pitched_side(from, size), .width = size, .height = 1, .depth = 1};
}

enum status copy_apply_direction(struct copy_request *copy, cudaMemcpyKind direction)
{
    REQUIRE((unsigned)direction <= cudaMemcpyDefault, INVALID_DIRECTION);
    if (copy->height > 1)
        REQUIRE(copy->width <= copy->to.pitch && copy->width <= copy->from.pitch, INVALID_PITCH);

    if (direction == cudaMemcpyHostToDevice || direction == cudaMemcpyDeviceToDevice)
        copy->to.must_be_device = true;
    if (direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyDeviceToDevice)
        copy->from.must_be_device = true;
    return SUCCESS;
}

// `at.x` counts bytes.
static struct copy_side side_in_volume(uint64_t start, cudaPos at, size_t pitch, size_t rows)
{
    size_t slice_pitch = pitch * rows;
    return (struct copy_side){
        .address = start + at.z * slice_pitch + at.y * pitch + at.x, .pitch = pitch, .slice_pitch = slice_pitch};
}

// A side is either an array or pitched memory.
static enum status read_runtime_side(CUarray handle, cudaPitchedPtr memory, cudaPos at, const struct copy_request *copy,
                                     struct copy_side *side)
{
    const struct shim_array *array = (const struct shim_array *)handle;
    REQUIRE((array != NULL) != (memory.ptr != NULL), INVALID_VALUE);
    if (!array) {
        *side = side_in_volume((uintptr_t)memory.ptr, at, memory.pitch, memory.ysize);
        return SUCCESS;
    }

    at.x *= array->texel_size;
    return array_side(array, at, copy, side);
}

enum status read_runtime_copy(const cudaMemcpy3DParms *parameters, struct copy_request *copy)
{
    REQUIRE(parameters, INVALID_VALUE);
    cudaExtent extent = parameters->extent;
    *copy = (struct copy_request){.width = extent.width, .height = extent.height, .depth = extent.depth};

    // If an array takes part, the width counts its texels.
    CUarray array = parameters->dstArray ? parameters->dstArray : parameters->srcArray;
    if (array) {
        REQUIRE(handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
        copy->width *= ((const struct shim_array *)array)->texel_size;
    }

    CHECK(read_runtime_side(parameters->dstArray, parameters->dstPtr, parameters->dstPos, copy, &copy->to));
    CHECK(read_runtime_side(parameters->srcArray, parameters->srcPtr, parameters->srcPos, copy, &copy->from));
    return copy_apply_direction(copy, parameters->kind);
}

// The members that a CUDA_MEMCPY3D has for each of its sides.
struct driver_copy_side {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    cudaPos at;
    size_t pitch, rows; // Zero means that of the copy itself.
};

static enum status read_driver_side(struct driver_copy_side given, const struct copy_request *copy,
                                    struct copy_side *side)
{
    if (given.type == CU_MEMORYTYPE_ARRAY)
        return array_side((const struct shim_array *)given.array, given.at, copy, side);

    uint64_t start = given.type == CU_MEMORYTYPE_HOST ? (uintptr_t)given.host : given.device;
    size_t pitch = given.pitch ? given.pitch : copy->width;
    size_t rows = given.rows ? given.rows : copy->height;
    *side = side_in_volume(start, given.at, pitch, rows);
    side->must_be_device = given.type == CU_MEMORYTYPE_DEVICE;
    return SUCCESS;
}

static struct driver_copy_side source_of(const CUDA_MEMCPY3D *copy)
{
    return (struct driver_copy_side){.type = copy->srcMemoryType,
                                     .host = copy->srcHost,
                                     .device = copy->srcDevice,
                                     .array = copy->srcArray,
                                     .at = {copy->srcXInBytes, copy->srcY, copy->srcZ},
                                     .pitch = copy->srcPitch,
                                     .rows = copy->srcHeight};
}

static struct driver_copy_side destination_of(const CUDA_MEMCPY3D *copy)
{
    return (struct driver_copy_side){.type = copy->dstMemoryType,
                                     .host = copy->dstHost,
                                     .device = copy->dstDevice,
                                     .array = copy->dstArray,
                                     .at = {copy->dstXInBytes, copy->dstY, copy->dstZ},
                                     .pitch = copy->dstPitch,
                                     .rows = copy->dstHeight};
}

enum status read_driver_copy(const CUDA_MEMCPY3D *parameters, struct copy_request *copy)
{
    REQUIRE(parameters, INVALID_VALUE);
    *copy = (struct copy_request){
        .width = parameters->WidthInBytes, .height = parameters->Height, .depth = parameters->Depth};
    CHECK(read_driver_side(destination_of(parameters), copy, &copy->to));
    CHECK(read_driver_side(source_of(parameters), copy, &copy->from));
    return copy_apply_direction(copy, cudaMemcpyDefault);
}

// To warpstep each mapping of virtual memory is an allocation of its own, so it turns down a transfer that runs from
// one into the next. Such a transfer is split. This gives how much of the range lies in the first of two mappings that
// touch, or zero if the range does not cross from one to another.
static uint64_t size_in_first_mapping(uint64_t address, uint64_t size)
{
    struct memory_info first = memory_locate((void *)(uintptr_t)address);
    uint64_t end = first.address + first.size;
    if (!(first.flags & MEMORY_IMPORTED) || size <= end - address)
        return 0;

    struct memory_info next = memory_locate((void *)(uintptr_t)end);
    return next.flags & MEMORY_IMPORTED ? end - address : 0;
}

static enum status copy_across_mappings(struct copy_request copy, CUstream stream, enum waiting waiting)
{
    uint64_t first_size = size_in_first_mapping(copy.to.address, copy.width);
    if (!first_size)
        first_size = size_in_first_mapping(copy.from.address, copy.width);
    REQUIRE(first_size && copy.height * copy.depth == 1, INVALID_VALUE);

    struct copy_request rest = copy;
    copy.width = first_size;
    rest.width -= first_size;
    rest.to.address += first_size;
    rest.from.address += first_size;

    CHECK(copy_memory(copy, cudaMemcpyDefault, stream, waiting));
    return copy_memory(rest, cudaMemcpyDefault, stream, waiting);
}

// Whether the program has set CU_POINTER_ATTRIBUTE_SYNC_MEMOPS for the allocation that holds the address.
static bool wants_synchronous_transfers(uint64_t address)
{
    if (!session()->has_synchronous_memory)
        return false;

    struct memory_info memory = memory_locate((void *)(uintptr_t)address);
    SHIM_LOCKED;
    const struct allocation_notes *notes = allocation_find(memory.address);
    return notes && notes->has_synchronous_copies;
}

enum status copy_memory(struct copy_request copy, cudaMemcpyKind direction, CUstream stream, enum waiting waiting)
{
    CHECK(copy_apply_direction(&copy, direction));
    if (!copy.width || !copy.height || !copy.depth)
        return session()->sticky_status;

    if (waiting == WAIT_BY_MEMORY &&
        (wants_synchronous_transfers(copy.to.address) || wants_synchronous_transfers(copy.from.address)))
        waiting = WAIT_UNTIL_DONE;

    struct work_item work = copy_work(copy);
    work.request.waiting = (uint8_t)waiting;
    enum status status = stream_submit(stream, work);
    if (status == INVALID_VALUE)
        return copy_across_mappings(copy, stream, waiting);
    return status;
}

static enum status submit_fill(struct fill_request fill, CUstream stream, enum waiting waiting);

static enum status fill_across_mappings(struct fill_request fill, CUstream stream, enum waiting waiting)
{
    REQUIRE(fill.height == 1, INVALID_VALUE);
    uint64_t first_size = size_in_first_mapping(fill.address, fill.width * fill.element_size);
    REQUIRE(fill.element_size && first_size >= fill.element_size, INVALID_VALUE);

    struct fill_request rest = fill;
    fill.width = first_size / fill.element_size;
    rest.width -= fill.width;
    rest.address += first_size;

    CHECK(submit_fill(fill, stream, waiting));
    return submit_fill(rest, stream, waiting);
}

static enum status submit_fill(struct fill_request fill, CUstream stream, enum waiting waiting)
{
    if (!fill.width || !fill.height)
        return session()->sticky_status;
    REQUIRE(fill.height == 1 || fill.width * fill.element_size <= fill.pitch, INVALID_VALUE);

    struct work_item work = fill_work(fill);
    work.request.waiting = (uint8_t)waiting;
    enum status status = stream_submit(stream, work);
    if (status == INVALID_VALUE)
        return fill_across_mappings(fill, stream, waiting);
    return status;
}

enum status fill_memory(struct fill_request fill, CUstream stream)
{
    return submit_fill(fill, stream, WAIT_NEVER);
}

enum status fill_in_default_stream(struct fill_request fill)
{
    struct shim_stream *stream;
    CHECK(stream_find_uncaptured(NULL, &stream));
    return submit_fill(fill, NULL, wants_synchronous_transfers(fill.address) ? WAIT_UNTIL_DONE : WAIT_BY_MEMORY);
}
