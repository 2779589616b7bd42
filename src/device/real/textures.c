#include "device/real/textures.h"

#include "base/assert.h"
#include "cuda/memory.h"
#include "cuda/textures.h"
#include "device/memory.h"
#include "device/real/commands.h"
#include "device/real/state.h"
#include "device/real/view.h"

#define ARRAY_BASE UINT64_C(0x150000000000)

enum {
    LARGEST_HANDLE = 1 << 24, // The engine keeps textures in an array, by their handles.
    MOST_CHANNELS = 4,
    NO_CONTEXT = MOST_GPUS, // An array's region is freed with its texture, and not with a context's memory.
};

void textures_add(struct real_gpu *real, unsigned context, uint64_t handle, const struct tap_texture *description)
{
    VEC_PUSH(real->textures.records, {.description = *description, .handle = handle, .context = context});
}

void textures_forget(struct real_gpu *real, unsigned context, uint64_t handle)
{
    for (size_t i = real->textures.records.count; i-- > 0;) {
        const struct texture_record *record = &real->textures.records.items[i];
        if (record->context != context || (handle && record->handle != handle))
            continue;

        if (record->array)
            memory_free(real->process, record->array);
        VEC_REMOVE(real->textures.records, i);
    }
}

// Translating. Each function gives false if the engine cannot have the texture.

static bool translate_format(uint32_t format, uint32_t channels, struct texture *texture)
{
    static const struct {
        enum texel_kind kind;
        unsigned bytes;
    } formats[] = {
        [CU_AD_FORMAT_UNSIGNED_INT8] = {TEXEL_UNSIGNED, 1},
        [CU_AD_FORMAT_UNSIGNED_INT16] = {TEXEL_UNSIGNED, 2},
        [CU_AD_FORMAT_UNSIGNED_INT32] = {TEXEL_UNSIGNED, 4},
        [CU_AD_FORMAT_SIGNED_INT8] = {TEXEL_SIGNED, 1},
        [CU_AD_FORMAT_SIGNED_INT16] = {TEXEL_SIGNED, 2},
        [CU_AD_FORMAT_SIGNED_INT32] = {TEXEL_SIGNED, 4},
        [CU_AD_FORMAT_HALF] = {TEXEL_FLOAT, 2},
        [CU_AD_FORMAT_FLOAT] = {TEXEL_FLOAT, 4},
    };

    if (format >= COUNT_OF(formats) || !formats[format].bytes || channels < 1 || channels > MOST_CHANNELS)
        return false;

    texture->kind = formats[format].kind;
    texture->channel_bytes = formats[format].bytes;
    texture->channels = channels;
    return true;
}

static struct region *add_array_region(struct real_gpu *real, uint64_t size)
{
    struct memory_info memory = {.address = ARRAY_BASE + real->textures.next_array_offset,
                                 .size = size,
                                 .flags = REGION_NOT_OWNED,
                                 .device = NO_CONTEXT};
    real->textures.next_array_offset += align_up(size, ADDRESS_GAP) + ADDRESS_GAP;
    return remote_region_add(real, memory, REGION_ARRAY);
}

static bool translate_array(struct real_gpu *real, struct texture_record *record, struct texture *texture)
{
    uint64_t handle = record->description.resource.source;
    if (CALL_DRIVER(real, cuArray3DGetDescriptor_v2, word_address(real, 0), handle) != SUCCESS)
        return false;

    CUDA_ARRAY3D_DESCRIPTOR array;
    memcpy(&array, shared_words(real), sizeof array);
    if (!translate_format(array.Format, array.NumChannels, texture))
        return false;

    struct texture_level level = {.pitch = array.Width * texture->channels * texture->channel_bytes,
                                  .width = (uint32_t)array.Width,
                                  .height = (uint32_t)MAX(array.Height, 1),
                                  .depth = (uint32_t)MAX(array.Depth, 1)};
    if (!record->array)
        record->array = add_array_region(real, level.pitch * level.height * level.depth);
    level.address = record->array->start;
    texture->levels[0] = level;
    return true;
}

// This is for a texture over ordinary memory, either linear or pitched.
static bool translate_memory(const struct tap_texture *from, struct texture *texture)
{
    if (!translate_format(from->resource.format, from->resource.channels, texture))
        return false;

    struct texture_level level = {.address = from->resource.source, .pitch = from->resource.pitch, .depth = 1};
    if (texture->is_buffer) {
        level.width = (uint32_t)(from->resource.width / (texture->channels * texture->channel_bytes));
        level.height = 1;
    } else {
        level.width = (uint32_t)from->resource.width;
        level.height = (uint32_t)from->resource.height;
    }
    texture->levels[0] = level;
    return true;
}

static void translate_sampling(const struct tap_texture *from, struct texture *texture)
{
    // Only integers of 8 or 16 bits can be read as fractions.
    bool can_normalize = texture->kind != TEXEL_FLOAT && texture->channel_bytes < sizeof(uint32_t);
    texture->normalized_reads = can_normalize && !(from->sampling.flags & CU_TRSF_READ_AS_INTEGER);
    texture->normalized_coordinates = from->sampling.flags & CU_TRSF_NORMALIZED_COORDINATES;
    texture->linear_filter = from->sampling.linear_filter && !texture->is_buffer;

    for (unsigned axis = 0; axis < COUNT_OF(texture->addressing); axis++)
        texture->addressing[axis] = from->sampling.addressing[axis] % (TEXTURE_BORDER + 1);
    memcpy(texture->border, from->sampling.border, sizeof texture->border);
}

static bool translate(struct real_gpu *real, struct texture_record *record, struct texture *texture)
{
    const struct tap_texture *from = &record->description;
    uint32_t kind = from->resource.kind;
    if (from->has_view || from->sampling.flags & CU_TRSF_SRGB || kind == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY ||
        record->handle >= LARGEST_HANDLE)
        return false;

    *texture = (struct texture){.level_count = 1, .is_buffer = kind == CU_RESOURCE_TYPE_LINEAR};
    bool has_texels =
        kind == CU_RESOURCE_TYPE_ARRAY ? translate_array(real, record, texture) : translate_memory(from, texture);
    if (has_texels)
        translate_sampling(from, texture);
    return has_texels;
}

const char *textures_prepare(struct real_gpu *real, unsigned context)
{
    struct gpu *gpu = &real->process->gpu;
    VEC_EACH(texture, gpu->textures)
        free(*texture);
    gpu->textures.count = 0;

    VEC_EACH(record, real->textures.records) {
        if (record->context != context)
            continue;

        struct texture texture;
        if (!translate(real, record, &texture))
            return "samples textures, and the program has one with mipmaps, a view, sRGB or a packed format";
        process_set_texture(real->process, record->handle, &texture);
    }
    return NULL;
}

// Reading an array

static const struct texture_record *record_of_array(const struct real_gpu *real, const struct region *region)
{
    VEC_EACH(record, real->textures.records)
        if (record->array == region)
            return record;
    UNREACHABLE();
}

// Copies some rows of one slice to the bulk area.
static int read_rows(struct real_gpu *real, const struct texture_record *record, uint64_t pitch, uint64_t y, uint64_t z,
                     uint64_t rows)
{
    CUDA_MEMCPY3D copy = {.srcY = y,
                          .srcZ = z,
                          .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                          .srcArray = (CUarray)record->description.resource.source,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = (void *)bulk_address(real),
                          .dstPitch = pitch,
                          .dstHeight = rows,
                          .WidthInBytes = pitch,
                          .Height = rows,
                          .Depth = 1};

    memcpy(shared_words(real), &copy, sizeof copy);
    return CALL_DRIVER(real, cuMemcpy3D_v2, word_address(real, 0));
}

int textures_read_array(struct real_gpu *real, const struct region *region)
{
    const struct texture_record *record = record_of_array(real, region);
    const struct texture_level *level = &real->process->gpu.textures.items[record->handle]->levels[0];
    uint64_t rows_at_once = TAP_BULK_SIZE / level->pitch;

    for (uint64_t z = 0; z < level->depth; z++) {
        for (uint64_t y = 0; y < level->height; y += rows_at_once) {
            uint64_t rows = MIN(level->height - y, rows_at_once);
            int status = read_rows(real, record, level->pitch, y, z, rows);
            if (status != SUCCESS)
                return status;
            memcpy(region->bytes + (z * level->height + y) * level->pitch, shared_bulk(real), rows * level->pitch);
        }
    }
    return SUCCESS;
}
