// Allocations, transfers, arrays and textures.
#include "inject/shim/shim.h"

enum status memory_allocate(void **result, size_t size, enum memory_kind kind, unsigned flags)
{
    REQUIRE(result, INVALID_VALUE);
    *result = NULL;
    if (!size)
        return session()->sticky_status;
    struct request request = {
        .kind = REQUEST_ALLOCATE, .device = this_thread.device, .memory = {.size = size, .kind = kind, .flags = flags}};
    struct reply reply;
    record_origin(&request);
    CHECK(exchange(&request, NULL, &reply, NULL));
    *result = (void *)(uintptr_t)reply.memory.address;
    return SUCCESS;
}

enum status memory_allocate_pitched(void **result, size_t *pitch, size_t width, size_t height)
{
    size_t size;
    REQUIRE(pitch, INVALID_VALUE);
    *pitch = align_up(width, PITCH_ALIGNMENT);
    REQUIRE(!__builtin_mul_overflow(*pitch, height, &size), OUT_OF_MEMORY);
    return memory_allocate(result, size, MEMORY_KIND_DEVICE, 0);
}

struct command free_command(void *pointer, unsigned kinds)
{
    return (struct command){
        .request = {.kind = REQUEST_FREE, .memory = {.address = (uintptr_t)pointer, .kind = kinds}}};
}

static enum status free_now(void *pointer, unsigned kinds, uint64_t stream)
{
    struct request request = free_command(pointer, kinds).request;
    request.device = this_thread.device;
    request.stream = stream;
    request.non_blocking = true;
    request.waiting = WAIT_UNTIL_DONE;
    record_origin(&request);
    return exchange(&request, NULL, NULL, NULL);
}

enum status memory_free(void *pointer, unsigned kinds)
{
    return pointer ? free_now(pointer, kinds, NO_STREAM) : session()->sticky_status;
}

// A graph's memory has its address from now on, but exists only from each launch until it is freed.
enum status graph_memory_command(void **result, size_t size, struct command *command)
{
    const uint64_t private_stream = UINT64_MAX;
    REQUIRE(size, INVALID_VALUE);
    CHECK(memory_allocate(result, size, MEMORY_KIND_DEVICE, MEMORY_OF_GRAPH));
    *command = (struct command){.request = {.kind = REQUEST_REVIVE, .values = {(uintptr_t)*result}}};
    return free_now(*result, 1 << MEMORY_KIND_DEVICE, private_stream);
}

enum status memory_allocate_in_stream(void **result, size_t size, void *handle)
{
    struct stream *stream;
    struct command command;
    CHECK(stream_find(handle, &stream));
    if (!stream->capture)
        return memory_allocate(result, size, MEMORY_KIND_DEVICE, 0);
    CHECK(graph_memory_command(result, size, &command));
    return stream_submit(handle, command);
}

enum status memory_free_in_stream(void *pointer, void *stream)
{
    return pointer ? stream_submit(stream, free_command(pointer, 1 << MEMORY_KIND_DEVICE)) : SUCCESS;
}

struct memory_info memory_locate(const void *pointer)
{
    struct reply reply;
    ask(REQUEST_LOCATE, (uintptr_t)pointer, 0, &reply);
    return reply.memory;
}

struct memory_info memory_expose(const void *pointer)
{
    struct reply reply;
    ask(REQUEST_LOCATE, (uintptr_t)pointer, true, &reply);
    return reply.memory;
}

enum status memory_register(void *pointer, size_t size, unsigned flags)
{
    REQUIRE(pointer && flags < 16, INVALID_VALUE);
    struct memory_info memory = {
        .address = (uintptr_t)pointer, .size = size, .kind = MEMORY_KIND_REGISTERED, .flags = flags};
    return exchange(&(struct request){.kind = REQUEST_ALLOCATE, .device = this_thread.device, .memory = memory}, NULL,
                    NULL, NULL);
}

enum status memory_unregister(void *pointer)
{
    REQUIRE(pointer, INVALID_VALUE);
    REQUIRE(memory_locate(pointer).kind != MEMORY_KIND_NONE, NOT_REGISTERED);
    return memory_free(pointer, 1 << MEMORY_KIND_REGISTERED);
}

enum status memory_device_pointer(void **result, void *host)
{
    uint32_t kind = memory_locate(host).kind;
    REQUIRE(result && (kind == MEMORY_KIND_PINNED || kind == MEMORY_KIND_REGISTERED), INVALID_VALUE);
    *result = host;
    return SUCCESS;
}

enum status memory_usage(size_t *free_bytes, size_t *total)
{
    struct reply reply;
    CHECK(ask(REQUEST_USAGE, 0, 0, &reply));
    if (free_bytes)
        *free_bytes = session()->model.memory - reply.values[0];
    if (total)
        *total = session()->model.memory;
    return SUCCESS;
}

struct copy_request flat_copy(void *to, const void *from, size_t size)
{
    return (struct copy_request){{(uintptr_t)to, size}, {(uintptr_t)from, size}, size, 1, 1};
}

enum status direct_copy(struct copy_request *copy, int direction)
{
    REQUIRE(direction >= HOST_TO_HOST && direction <= EITHER_WAY, INVALID_DIRECTION);
    REQUIRE(copy->height <= 1 || (copy->width <= copy->to.pitch && copy->width <= copy->from.pitch), INVALID_PITCH);
    copy->to.must_be_device |= direction == HOST_TO_DEVICE || direction == DEVICE_TO_DEVICE;
    copy->from.must_be_device |= direction == DEVICE_TO_HOST || direction == DEVICE_TO_DEVICE;
    return SUCCESS;
}

struct command copy_command(struct copy_request copy)
{
    return (struct command){.request = {.kind = REQUEST_COPY, .copy = copy}};
}

// How much of a range lies in its first mapping, if it goes on into another that touches it. Otherwise zero.
static uint64_t first_mapping_of(uint64_t address, uint64_t size)
{
    struct memory_info memory = memory_locate((void *)(uintptr_t)address);
    uint64_t end = memory.address + memory.size;
    bool goes_on = memory.flags & MEMORY_IMPORTED && end - address < size &&
                   memory_locate((void *)(uintptr_t)end).flags & MEMORY_IMPORTED;
    return goes_on ? end - address : 0;
}

static enum status copy_across_mappings(struct copy_request copy, void *stream, enum waiting waiting)
{
    uint64_t first = first_mapping_of(copy.to.address, copy.width);
    first = first ? first : first_mapping_of(copy.from.address, copy.width);
    REQUIRE(first && copy.height * copy.depth == 1, INVALID_VALUE);
    struct copy_request rest = copy;
    copy.width = first;
    rest.width -= first;
    rest.to.address += first;
    rest.from.address += first;
    CHECK(copy_memory(copy, EITHER_WAY, stream, waiting));
    return copy_memory(rest, EITHER_WAY, stream, waiting);
}

enum status copy_memory(struct copy_request copy, int direction, void *stream, enum waiting waiting)
{
    CHECK(direct_copy(&copy, direction));
    if (!copy.width || !copy.height || !copy.depth)
        return session()->sticky_status;
    struct command command = copy_command(copy);
    command.request.waiting = (uint8_t)waiting;
    enum status status = stream_submit(stream, command);
    return status == INVALID_VALUE ? copy_across_mappings(copy, stream, waiting) : status;
}

enum status fill_memory(struct fill_request fill, void *stream)
{
    if (!fill.width || !fill.height)
        return session()->sticky_status;
    REQUIRE(fill.height == 1 || fill.width * fill.element_size <= fill.pitch, INVALID_VALUE);
    enum status status = stream_submit(stream, (struct command){.request = {.kind = REQUEST_FILL, .fill = fill}});
    uint64_t first = status == INVALID_VALUE && fill.height == 1
                         ? first_mapping_of(fill.address, fill.width * fill.element_size)
                         : 0;
    if (!fill.element_size || first < fill.element_size)
        return status;
    struct fill_request rest = fill;
    fill.width = first / fill.element_size;
    rest.width -= fill.width;
    rest.address += first;
    CHECK(fill_memory(fill, stream));
    return fill_memory(rest, stream);
}

static enum status read_format(struct channel_format format, struct texture *texture)
{
    if (format.kind > TEXEL_FLOAT + 1)
        refuse("the channel format kind %d (a normalised, compressed or planar format) is not supported by the virtual "
               "GPU",
               format.kind);
    unsigned channels = 0;
    while (channels < 4 && format.bits[channels] == format.bits[0])
        channels++;
    bool whole = channels == 4 || (channels != 3 && !format.bits[channels] && !format.bits[3]);
    bool sized = format.bits[0] == 32 || format.bits[0] == 16 || (format.bits[0] == 8 && format.kind != TEXEL_FLOAT);
    REQUIRE(whole && sized && format.kind >= TEXEL_SIGNED && format.kind <= TEXEL_FLOAT, INVALID_CHANNEL_DESCRIPTOR);
    texture->kind = (enum texel_kind)format.kind;
    texture->channels = channels;
    texture->channel_bytes = (unsigned)format.bits[0] / 8;
    return SUCCESS;
}

enum status array_create(struct array **result, struct channel_format format, struct extent extent, unsigned flags)
{
    enum { LONGEST_SIDE = 1 << 17 };
    struct texture layout;
    void *texels;
    REQUIRE(result && extent.width && MAX(MAX(extent.width, extent.height), extent.depth) <= LONGEST_SIDE,
            INVALID_VALUE);
    REQUIRE(!(flags & ARRAY_CUBEMAP) || (extent.width == extent.height && extent.depth && extent.depth % 6 == 0),
            INVALID_VALUE);
    CHECK(read_format(format, &layout));
    unsigned texel_size = layout.channels * layout.channel_bytes;
    struct texture_level level = {0, extent.width * texel_size, (uint32_t)extent.width, (uint32_t)MAX(extent.height, 1),
                                  (uint32_t)MAX(extent.depth, 1)};
    CHECK(memory_allocate(&texels, level.pitch * level.height * level.depth, MEMORY_KIND_ARRAY, 0));
    level.address = (uintptr_t)texels;
    *result = handle_new(HANDLE_ARRAY, sizeof **result);
    **result = (struct array){format, extent, flags, texel_size, level};
    return SUCCESS;
}

enum status array_destroy(struct array *array)
{
    if (!array)
        return SUCCESS;
    REQUIRE(handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
    enum status status = memory_free((void *)(uintptr_t)array->level.address, 1 << MEMORY_KIND_ARRAY);
    handle_free(array);
    return status;
}

enum status array_side(const struct array *array, struct extent at, const struct copy_request *copy,
                       struct copy_side *side)
{
    REQUIRE(handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
    const struct texture_level *level = &array->level;
    REQUIRE(at.width + copy->width <= level->pitch && at.height + copy->height <= level->height &&
                at.depth + copy->depth <= level->depth,
            INVALID_VALUE);
    *side = (struct copy_side){level->address + (at.depth * level->height + at.height) * level->pitch + at.width,
                               level->pitch, level->pitch * level->height, true};
    return SUCCESS;
}

static enum status read_resource(struct resource resource, struct texture *texture)
{
    texture->level_count = 1;
    if (resource.kind == RESOURCE_ARRAY || resource.kind == RESOURCE_MIPMAP) {
        REQUIRE(handle_is(resource.kind == RESOURCE_ARRAY ? HANDLE_ARRAY : HANDLE_MIPMAP, resource.source),
                INVALID_HANDLE);
        struct mipmap levels =
            resource.kind == RESOURCE_ARRAY ? (struct mipmap){{resource.source}, 1} : *(struct mipmap *)resource.source;
        texture->level_count = levels.level_count;
        for (unsigned i = 0; i < levels.level_count; i++)
            texture->levels[i] = levels.levels[i]->level;
        return read_format(levels.levels[0]->format, texture);
    }
    REQUIRE(resource.kind <= RESOURCE_PITCHED && resource.source && (uintptr_t)resource.source % 256 == 0,
            INVALID_VALUE);
    CHECK(read_format(resource.format, texture));
    texture->is_buffer = resource.kind == RESOURCE_BUFFER;
    size_t width = resource.width / (texture->is_buffer ? texture->channels * texture->channel_bytes : 1);
    texture->levels[0] = (struct texture_level){(uintptr_t)resource.source, resource.pitch, (uint32_t)width,
                                                texture->is_buffer ? 1 : (uint32_t)resource.height, 1};
    texture->linear_filter &= !texture->is_buffer;
    return SUCCESS;
}

enum status texture_create(uint64_t *handle, struct resource resource, struct texture texture)
{
    struct reply reply;
    REQUIRE(handle, INVALID_VALUE);
    CHECK(read_resource(resource, &texture));
    texture.normalized_reads &= texture.kind != TEXEL_FLOAT;
    REQUIRE(!texture.normalized_reads || texture.channel_bytes < 4, INVALID_NORM_SETTING);
    REQUIRE(!texture.linear_filter || texture.kind == TEXEL_FLOAT || texture.normalized_reads, INVALID_FILTER_SETTING);
    CHECK(exchange(&(struct request){.kind = REQUEST_TEXTURE, .payload_size = sizeof texture}, &texture, &reply, NULL));
    *handle = reply.values[0];
    return SUCCESS;
}
