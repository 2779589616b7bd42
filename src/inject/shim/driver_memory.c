// The driver API: memory, copies, arrays and textures.
#include "inject/shim/driver.h"

DRIVER(cuMemAlloc_v2, (void **result, size_t size), (result, size))
{
    return size ? memory_allocate(result, size, MEMORY_KIND_DEVICE, 0) : INVALID_VALUE;
}

DRIVER(cuMemAllocPitch_v2, (void **result, size_t *pitch, size_t width, size_t height), (result, pitch, width, height))
{
    return memory_allocate_pitched(result, pitch, width, height);
}

DRIVER(cuMemAllocManaged, (void **result, size_t size), (result, size))
{
    return size ? memory_allocate(result, size, MEMORY_KIND_MANAGED, 0) : INVALID_VALUE;
}

DRIVER(cuMemHostAlloc, (void **result, size_t size, unsigned flags), (result, size, flags))
{
    return memory_allocate(result, size, MEMORY_KIND_PINNED, flags & 7);
}

DRIVER(cuMemAllocHost_v2, (void **result, size_t size), (result, size))
{
    return memory_allocate(result, size, MEMORY_KIND_PINNED, 0);
}

DRIVER(cuMemAllocAsync, (void **result, size_t size, void *stream), (result, size, stream))
{
    return memory_allocate_in_stream(result, size, stream);
}
DRIVER_ALIAS(cuMemAllocAsync_ptsz, cuMemAllocAsync);

DRIVER(cuMemFree_v2, (void *pointer), (pointer))
{
    return memory_free(pointer, 1 << MEMORY_KIND_DEVICE | 1 << MEMORY_KIND_MANAGED);
}
DRIVER_ALIAS(cuIpcCloseMemHandle, cuMemFree_v2);

DRIVER(cuMemFreeHost, (void *pointer), (pointer))
{
    return memory_free(pointer, 1 << MEMORY_KIND_PINNED);
}

DRIVER(cuMemFreeAsync, (void *pointer, void *stream), (pointer, stream))
{
    return memory_free_in_stream(pointer, stream);
}
DRIVER_ALIAS(cuMemFreeAsync_ptsz, cuMemFreeAsync);

DRIVER(cuMemHostRegister_v2, (void *pointer, size_t size, unsigned flags), (pointer, size, flags))
{
    return memory_register(pointer, size, flags);
}
DRIVER_ALIAS(cuMemHostRegister, cuMemHostRegister_v2);

DRIVER(cuMemHostUnregister, (void *pointer), (pointer))
{
    return memory_unregister(pointer);
}

DRIVER(cuMemHostGetDevicePointer_v2, (void **result, void *host), (result, host))
{
    return memory_device_pointer(result, host);
}

DRIVER(cuMemGetInfo_v2, (size_t * free_bytes, size_t *total), (free_bytes, total))
{
    return memory_usage(free_bytes, total);
}

DRIVER(cuMemGetAddressRange_v2, (uint64_t * start, size_t *size, const void *pointer), (start, size, pointer))
{
    struct memory_info memory = memory_locate(pointer);
    REQUIRE(memory.kind != MEMORY_KIND_NONE, NOT_FOUND);
    if (start)
        *start = memory.address;
    if (size)
        *size = memory.size;
    return SUCCESS;
}

DRIVER_ANYWHERE(cuPointerGetAttribute, (void *value, int attribute, const void *pointer), (value, attribute, pointer))
{
    enum { TYPE = 2, DEVICE_POINTER, HOST_POINTER, IS_MANAGED = 8, DEVICE, RANGE_START = 11, RANGE_SIZE };
    struct memory_info memory = memory_locate(pointer);
    bool on_host = memory.kind == MEMORY_KIND_PINNED || memory.kind == MEMORY_KIND_REGISTERED;
    REQUIRE(value && memory.kind != MEMORY_KIND_NONE, INVALID_VALUE);
    REQUIRE(attribute != HOST_POINTER || on_host || memory.kind == MEMORY_KIND_MANAGED, INVALID_VALUE);
    switch (attribute) {
    case TYPE:
        return give(value, on_host ? IN_HOST : IN_DEVICE);
    case IS_MANAGED:
        return give(value, memory.kind == MEMORY_KIND_MANAGED);
    case DEVICE:
        return give(value, (int)memory.device);
    case DEVICE_POINTER:
    case HOST_POINTER:
        *(const void **)value = pointer;
        return SUCCESS;
    case RANGE_START:
    case RANGE_SIZE:
        *(uint64_t *)value = attribute == RANGE_START ? memory.address : memory.size;
        return SUCCESS;
    default:
        refuse("cuPointerGetAttribute with the attribute %d is not supported by the virtual GPU", attribute);
    }
}

#define COPY(name, async_name, direction) \
    DRIVER(name, (void *to, const void *from, size_t size), (to, from, size)) \
    { \
        return copy_memory(flat_copy(to, from, size), direction, NULL, WAIT_UNTIL_DONE); \
    } \
    DRIVER(async_name, (void *to, const void *from, size_t size, void *stream), (to, from, size, stream)) \
    { \
        return copy_memory(flat_copy(to, from, size), direction, stream, WAIT_NEVER); \
    } \
    DRIVER_ALIAS(name##_ptds, name); \
    DRIVER_ALIAS(async_name##_ptsz, async_name)

COPY(cuMemcpy, cuMemcpyAsync, EITHER_WAY);
COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, HOST_TO_DEVICE);
COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, DEVICE_TO_HOST);
COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, DEVICE_TO_DEVICE);

DRIVER(cuMemcpyPeerAsync, (void *to, void *to_context, const void *from, void *from_context, size_t size, void *stream),
       (to, to_context, from, from_context, size, stream))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, to_context) && handle_is(HANDLE_CONTEXT, from_context), INVALID_CONTEXT);
    return copy_memory(flat_copy(to, from, size), DEVICE_TO_DEVICE, stream, WAIT_NEVER);
}
DRIVER_ALIAS(cuMemcpyPeerAsync_ptsz, cuMemcpyPeerAsync);

// A copy between devices never holds the host.
DRIVER(cuMemcpyPeer, (void *to, void *to_context, const void *from, void *from_context, size_t size),
       (to, to_context, from, from_context, size))
{
    return do_cuMemcpyPeerAsync(to, to_context, from, from_context, size, NULL);
}
DRIVER_ALIAS(cuMemcpyPeer_ptds, cuMemcpyPeer);

// Defines NAME_v2, and NAMEAsync, which takes a stream as well.
#define FILL_CALLS(name, parameters, arguments, ...) \
    DRIVER(name##Async, (SPREAD parameters, void *stream), (SPREAD arguments, stream)) \
    { \
        return fill_memory((struct fill_request){__VA_ARGS__}, stream); \
    } \
    DRIVER(name##_v2, parameters, arguments) \
    { \
        return do_##name##Async(SPREAD arguments, NULL); \
    } \
    DRIVER_ALIAS(name##Async_ptsz, name##Async); \
    DRIVER_ALIAS(name##_v2_ptds, name##_v2)
#define FILL(bits) \
    FILL_CALLS(cuMemsetD##bits, (uint64_t to, uint##bits##_t value, size_t count), (to, value, count), to, 0, count, \
               1, value, (bits) / 8); \
    FILL_CALLS(cuMemsetD2D##bits, (uint64_t to, size_t pitch, uint##bits##_t value, size_t width, size_t height), \
               (to, pitch, value, width, height), to, pitch, width, height, value, (bits) / 8)

FILL(8);
FILL(16);
FILL(32);

static enum status volume_side(const struct driver_volume *volume, const struct copy_request *copy,
                               struct copy_side *side)
{
    if (volume->kind == IN_ARRAY)
        return array_side(volume->array, (struct extent){volume->x, volume->y, volume->z}, copy, side);
    size_t pitch = volume->pitch ? volume->pitch : copy->width;
    size_t slice_pitch = pitch * (volume->height ? volume->height : copy->height);
    uint64_t start = volume->kind == IN_HOST ? volume->host : volume->device;
    *side = (struct copy_side){start + volume->z * slice_pitch + volume->y * pitch + volume->x, pitch, slice_pitch,
                               volume->kind == IN_DEVICE};
    return SUCCESS;
}

enum status read_driver_copy(const struct driver_volume_copy *parameters, struct copy_request *copy)
{
    REQUIRE(parameters, INVALID_VALUE);
    struct extent size = parameters->extent;
    *copy = (struct copy_request){.width = size.width, .height = size.height, .depth = size.depth};
    CHECK(volume_side(&parameters->to, copy, &copy->to));
    CHECK(volume_side(&parameters->from, copy, &copy->from));
    return direct_copy(copy, EITHER_WAY);
}

static enum status copy_volume(const struct driver_volume_copy *parameters, void *stream, enum waiting waiting)
{
    struct copy_request copy;
    CHECK(read_driver_copy(parameters, &copy));
    return copy_memory(copy, EITHER_WAY, stream, waiting);
}

DRIVER(cuMemcpy3D_v2, (const struct driver_volume_copy *parameters), (parameters))
{
    return copy_volume(parameters, NULL, WAIT_UNTIL_DONE);
}
DRIVER_ALIAS(cuMemcpy3D_v2_ptds, cuMemcpy3D_v2);

DRIVER(cuMemcpy3DAsync_v2, (const struct driver_volume_copy *parameters, void *stream), (parameters, stream))
{
    return copy_volume(parameters, stream, WAIT_NEVER);
}
DRIVER_ALIAS(cuMemcpy3DAsync_v2_ptsz, cuMemcpy3DAsync_v2);

struct plane_copy {
    struct plane {
        size_t x, y;
        enum driver_memory kind;
        uint64_t host, device;
        const struct array *array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

static struct driver_volume volume_of(struct plane plane)
{
    return (struct driver_volume){plane.x,      plane.y,     .kind = plane.kind,  plane.host,
                                  plane.device, plane.array, .pitch = plane.pitch};
}

static enum status copy_plane(const struct plane_copy *copy, void *stream, enum waiting waiting)
{
    REQUIRE(copy, INVALID_VALUE);
    struct driver_volume_copy volume = {volume_of(copy->from), volume_of(copy->to), {copy->width, copy->height, 1}};
    return copy_volume(&volume, stream, waiting);
}

DRIVER(cuMemcpy2D_v2, (const struct plane_copy *parameters), (parameters))
{
    return copy_plane(parameters, NULL, WAIT_UNTIL_DONE);
}
DRIVER_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2);
DRIVER_ALIAS(cuMemcpy2D_v2_ptds, cuMemcpy2D_v2);
DRIVER_ALIAS(cuMemcpy2DUnaligned_v2_ptds, cuMemcpy2D_v2);

DRIVER(cuMemcpy2DAsync_v2, (const struct plane_copy *parameters, void *stream), (parameters, stream))
{
    return copy_plane(parameters, stream, WAIT_NEVER);
}
DRIVER_ALIAS(cuMemcpy2DAsync_v2_ptsz, cuMemcpy2DAsync_v2);

static struct channel_format channel_format(unsigned format, unsigned channels)
{
    enum { FIRST_SIGNED = 8, LAST_SIGNED = 10, HALF = 0x10, FLOAT = 0x20 };
    if (format > LAST_SIGNED && format != HALF && format != FLOAT)
        refuse("the array format 0x%x is not supported by the virtual GPU", format);
    struct channel_format result = {.kind = format >= HALF           ? TEXEL_FLOAT
                                            : format >= FIRST_SIGNED ? TEXEL_SIGNED
                                                                     : TEXEL_UNSIGNED};
    for (unsigned i = 0; i < MIN(channels, 4); i++)
        result.bits[i] = format >= HALF           ? (int)format
                         : format >= FIRST_SIGNED ? 8 << (format - FIRST_SIGNED)
                                                  : 4 << format;
    return result;
}

struct array_description {
    size_t width, height;
    unsigned format, channels;
};

DRIVER(cuArrayCreate_v2, (struct array * *result, const struct array_description *array), (result, array))
{
    REQUIRE(array, INVALID_VALUE);
    return array_create(result, channel_format(array->format, array->channels),
                        (struct extent){array->width, array->height, 0}, 0);
}

struct volume_description {
    struct extent extent;
    unsigned format, channels, flags;
};

DRIVER(cuArray3DCreate_v2, (struct array * *result, const struct volume_description *array), (result, array))
{
    REQUIRE(array, INVALID_VALUE);
    return array_create(result, channel_format(array->format, array->channels), array->extent, array->flags);
}

DRIVER(cuArrayDestroy, (struct array * array), (array))
{
    return array_destroy(array);
}

struct driver_resource {
    int kind;
    void *source;
    unsigned format, channels;
    size_t width, height, pitch;
};

struct driver_sampling {
    enum texture_addressing addressing[3];
    int linear_filter;
    unsigned flags, anisotropy;
    int linear_mip_filter;
    float level_bias, lowest_level, highest_level, border[4];
};

DRIVER(cuTexObjectCreate,
       (uint64_t * handle, const struct driver_resource *from, const struct driver_sampling *sampling,
        const void *view),
       (handle, from, sampling, view))
{
    enum { READ_AS_INTEGER = 1, NORMALIZED_COORDINATES = 2, SRGB = 0x10 };
    REQUIRE(from && sampling, INVALID_VALUE);
    if (view || sampling->flags & SRGB)
        refuse("cuTexObjectCreate with %s is not supported by the virtual GPU",
               view ? "a resource view" : "sRGB conversion");
    struct resource resource = {from->kind, from->source, .width = from->width, from->height, from->pitch};
    if (resource.kind >= RESOURCE_BUFFER)
        resource.format = channel_format(from->format, from->channels);
    int bits = handle_is(HANDLE_ARRAY, from->source) ? ((const struct array *)from->source)->format.bits[0]
                                                     : resource.format.bits[0];
    struct texture texture = {.linear_filter = sampling->linear_filter,
                              .linear_mip_filter = sampling->linear_mip_filter,
                              .normalized_coordinates = sampling->flags & NORMALIZED_COORDINATES,
                              .normalized_reads = !(sampling->flags & READ_AS_INTEGER) && bits < 32,
                              .level_bias = sampling->level_bias,
                              .lowest_level = sampling->lowest_level,
                              .highest_level = sampling->highest_level};
    memcpy(texture.addressing, sampling->addressing, sizeof texture.addressing);
    memcpy(texture.border, sampling->border, sizeof texture.border);
    return texture_create(handle, resource, texture);
}

DRIVER(cuTexObjectDestroy, (uint64_t handle), (handle))
{
    return ask(REQUEST_TEXTURE, handle, 0, NULL);
}
DRIVER_ALIAS(cuSurfObjectDestroy, cuTexObjectDestroy);

void describe_format(struct channel_format format, uint32_t *code, uint32_t *channels)
{
    enum { FIRST_UNSIGNED = 1, FIRST_SIGNED = 8 };
    uint32_t bits = (uint32_t)format.bits[0];
    *code =
        format.kind == TEXEL_FLOAT ? bits : (format.kind == TEXEL_SIGNED ? FIRST_SIGNED : FIRST_UNSIGNED) + bits / 16;
    *channels = 1U + (format.bits[1] != 0) + (format.bits[2] != 0) + (format.bits[3] != 0);
}

struct described_array {
    struct extent extent;
    uint32_t format, channels, flags;
};

DRIVER(cuArray3DGetDescriptor_v2, (struct described_array * result, const struct array *array), (result, array))
{
    REQUIRE(result && handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
    *result = (struct described_array){array->extent, .flags = array->flags};
    describe_format(array->format, &result->format, &result->channels);
    return SUCCESS;
}
