// Describes the program's texture objects to the engine. An array has no address on the GPU, so it is given one.
#include "device/real/internal.h"

#define ARRAY_BASE UINT64_C(0x150000000000)
enum { RESOURCE_ARRAY, RESOURCE_MIPMAP, RESOURCE_BUFFER, RESOURCE_PITCHED };
enum { LARGEST_HANDLE = 1 << 24, ARRAY_GAP = 1 << 21 };

void textures_forget(struct real_gpu *real, unsigned context, uint64_t handle)
{
    for (size_t i = real->textures.count; i-- > 0;) {
        const struct texture_record *record = &real->textures.items[i];
        if (record->context != context || (handle && record->handle != handle))
            continue;
        if (record->array)
            free_region(real->process, record->array);
        VEC_REMOVE(real->textures, i);
    }
}

static bool read_format(uint32_t format, uint32_t channels, struct texture *texture)
{
    enum { FIRST_SIGNED = 8, HALF = 0x10, FLOAT = 0x20 };
    static const unsigned sizes[FLOAT + 1] = {0, 1, 2, 4, [FIRST_SIGNED] = 1, 2, 4, [HALF] = 2, [FLOAT] = 4};
    texture->kind = format >= HALF ? TEXEL_FLOAT : format >= FIRST_SIGNED ? TEXEL_SIGNED : TEXEL_UNSIGNED;
    texture->channels = channels;
    texture->channel_bytes = format <= FLOAT ? sizes[format] : 0;
    return texture->channel_bytes && channels - 1 < 4;
}

static bool describe_array(struct real_gpu *real, struct texture_record *record, struct texture *texture)
{
    struct {
        uint64_t width, height, depth;
        uint32_t format, channels, flags;
    } array;
    int status = DRIVE(real, cuArray3DGetDescriptor_v2, word_address(real, 0), record->description.resource.source);
    memcpy(&array, shared_words(real), sizeof array);
    if (status != SUCCESS || !read_format(array.format, array.channels, texture))
        return false;
    struct texture_level *level = texture->levels;
    *level = (struct texture_level){0, array.width * texture->channels * texture->channel_bytes, (uint32_t)array.width,
                                    (uint32_t)MAX(array.height, 1), (uint32_t)MAX(array.depth, 1)};
    if (!record->array) {
        uint64_t size = level->pitch * level->height * level->depth;
        record->array = remote_region_add(
            real, (struct memory_info){ARRAY_BASE + real->next_array, size, .flags = REGION_NOT_OWNED, MOST_GPUS},
            REGION_ARRAY);
        real->next_array += align_up(size, ARRAY_GAP) + ARRAY_GAP;
    }
    level->address = record->array->start;
    return true;
}

static bool describe(struct real_gpu *real, struct texture_record *record, struct texture *texture)
{
    enum { READ_AS_INTEGER = 1, NORMALIZED_COORDINATES = 2, SRGB = 0x10 };
    const struct tap_texture *from = &record->description;
    *texture = (struct texture){.level_count = 1, .is_buffer = from->resource.kind == RESOURCE_BUFFER};
    if (from->has_view || from->sampling.flags & SRGB || from->resource.kind == RESOURCE_MIPMAP ||
        record->handle >= LARGEST_HANDLE ||
        !(from->resource.kind == RESOURCE_ARRAY ? describe_array(real, record, texture)
                                                : read_format(from->resource.format, from->resource.channels, texture)))
        return false;
    uint64_t width = from->resource.width / (texture->is_buffer ? texture->channels * texture->channel_bytes : 1);
    if (from->resource.kind != RESOURCE_ARRAY)
        texture->levels[0] = (struct texture_level){from->resource.source, from->resource.pitch, (uint32_t)width,
                                                    texture->is_buffer ? 1 : (uint32_t)from->resource.height, 1};
    texture->linear_filter = from->sampling.linear_filter && !texture->is_buffer;
    texture->normalized_coordinates = from->sampling.flags & NORMALIZED_COORDINATES;
    texture->normalized_reads =
        !(from->sampling.flags & READ_AS_INTEGER) && texture->kind != TEXEL_FLOAT && texture->channel_bytes < 4;
    for (unsigned axis = 0; axis < 3; axis++)
        texture->addressing[axis] = from->sampling.addressing[axis] % (TEXTURE_BORDER + 1);
    memcpy(texture->border, from->sampling.border, sizeof texture->border);
    return true;
}

const char *textures_prepare(struct real_gpu *real, unsigned context)
{
    struct gpu *gpu = &real->process->gpu;
    VEC_EACH(texture, gpu->textures)
        free(*texture);
    gpu->textures.count = 0;
    VEC_EACH(record, real->textures) {
        struct texture texture;
        if (record->context != context)
            continue;
        if (!describe(real, record, &texture))
            return "samples textures, and the program has one with mipmaps, a view, sRGB or a packed format";
        while (gpu->textures.count <= record->handle)
            VEC_PUSH(gpu->textures, NULL);
        gpu->textures.items[record->handle] = memcpy(NEW(struct texture), &texture, sizeof texture);
    }
    return NULL;
}

// The driver's CUDA_MEMCPY3D.
struct volume_copy {
    struct {
        uint64_t x, y, z, level, kind, host, device, array, reserved, pitch, height;
    } from, to;
    uint64_t width, height, depth;
};

int texture_read_array(struct real_gpu *real, const struct region *region)
{
    enum { IN_HOST = 1, IN_ARRAY = 3 };
    const struct texture_record *record = real->textures.items;
    while (record->array != region)
        record++;
    const struct texture_level *level = real->process->gpu.textures.items[record->handle]->levels;
    int status = SUCCESS;
    for (uint64_t z = 0; z < level->depth; z++) {
        for (uint64_t y = 0, rows; y < level->height && status == SUCCESS; y += rows) {
            rows = MIN(level->height - y, TAP_BULK_SIZE / level->pitch);
            *(struct volume_copy *)shared_words(real) =
                (struct volume_copy){{0, y, z, .kind = IN_ARRAY, .array = record->description.resource.source},
                                     {.kind = IN_HOST, bulk_address(real), .pitch = level->pitch, rows},
                                     level->pitch,
                                     rows,
                                     1};
            status = DRIVE(real, cuMemcpy3D_v2, word_address(real, 0));
            memcpy(region->bytes + (z * level->height + y) * level->pitch, shared_bulk(real), rows * level->pitch);
        }
    }
    return status;
}
