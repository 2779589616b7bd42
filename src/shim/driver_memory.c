// The driver API: memory, copies, arrays and textures.
#include "shim/driver.h"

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

DRIVER(cuMemFree_v2, (void *pointer), (pointer))
{
    return memory_free(pointer, 1 << MEMORY_KIND_DEVICE | 1 << MEMORY_KIND_MANAGED);
}

DRIVER(cuMemFreeHost, (void *pointer), (pointer))
{
    return memory_free(pointer, 1 << MEMORY_KIND_PINNED);
}

DRIVER(cuMemFreeAsync, (void *pointer, void *stream), (pointer, stream))
{
    return memory_free_in_stream(pointer, stream);
}

DRIVER(cuMemHostRegister_v2, (void *pointer, size_t size, unsigned flags), (pointer, size, flags))
{
    return memory_register(pointer, size, flags);
}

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

#define FILL(bits) \
    DRIVER(cuMemsetD##bits##Async, (uint64_t to, uint##bits##_t value, size_t count, void *stream), \
           (to, value, count, stream)) \
    { \
        return fill_memory((struct fill_request){to, 0, count, 1, value, (bits) / 8}, stream); \
    } \
    DRIVER(cuMemsetD##bits##_v2, (uint64_t to, uint##bits##_t value, size_t count), (to, value, count)) \
    { \
        return do_cuMemsetD##bits##Async(to, value, count, NULL); \
    }

FILL(8)
FILL(16)
FILL(32)

struct plane_copy {
    struct plane {
        size_t x, y;
        enum { IN_HOST = 1, IN_DEVICE, IN_ARRAY } kind;
        uint64_t host, device;
        const struct array *array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

static enum status plane_side(const struct plane *plane, const struct copy_request *copy, struct copy_side *side)
{
    if (plane->kind == IN_ARRAY)
        return array_side(plane->array, (struct extent){plane->x, plane->y, 0}, copy, side);
    size_t pitch = plane->pitch ? plane->pitch : copy->width;
    *side = (struct copy_side){(plane->kind == IN_HOST ? plane->host : plane->device) + plane->y * pitch + plane->x,
                               pitch, 0, plane->kind == IN_DEVICE};
    return SUCCESS;
}

static enum status copy_plane(const struct plane_copy *parameters, void *stream, enum waiting waiting)
{
    REQUIRE(parameters, INVALID_VALUE);
    struct copy_request copy = {.width = parameters->width, .height = parameters->height, .depth = 1};
    CHECK(plane_side(&parameters->to, &copy, &copy.to));
    CHECK(plane_side(&parameters->from, &copy, &copy.from));
    return copy_memory(copy, EITHER_WAY, stream, waiting);
}

DRIVER(cuMemcpy2D_v2, (const struct plane_copy *parameters), (parameters))
{
    return copy_plane(parameters, NULL, WAIT_UNTIL_DONE);
}
DRIVER_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2);

DRIVER(cuMemcpy2DAsync_v2, (const struct plane_copy *parameters, void *stream), (parameters, stream))
{
    return copy_plane(parameters, stream, WAIT_NEVER);
}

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
