// CUDA arrays, and the texture and surface objects that read them or ordinary memory. An array's texels are a device
// allocation, row after row with no gaps.
#pragma once

#include "base/texture.h"
#include "cuda/memory.h"
#include "cuda/textures.h"
#include "protocol/messages.h"

struct shim_array {
    // These are as the program gave them.
    cudaChannelFormatDesc format;
    cudaExtent extent;
    unsigned flags;

    unsigned texel_size;
    struct texture_level level;
};

struct shim_mipmap {
    struct shim_array *levels[MOST_MIP_LEVELS];
    unsigned level_count;
};

// Convert between the driver's and the runtime's ways to describe a texel.
cudaChannelFormatDesc format_from_driver(CUarray_format format, unsigned channels);
CUarray_format driver_format_of(cudaChannelFormatDesc format);
unsigned channel_count_of(cudaChannelFormatDesc format);
enum status format_texel_size(cudaChannelFormatDesc format, unsigned *size);

enum status mipmap_create(struct shim_mipmap **result, cudaChannelFormatDesc format, cudaExtent size, unsigned levels,
                          unsigned flags);
enum status mipmap_destroy(struct shim_mipmap *mipmap);

enum status array_create(struct shim_array **result, cudaChannelFormatDesc format, cudaExtent extent, unsigned flags);
enum status array_destroy(struct shim_array *array);

// Describes the side of `copy` that starts at a place in the array, if all of the copy fits there. `at.x` counts bytes.
enum status array_side(const struct shim_array *array, cudaPos at, const struct copy_request *copy,
                       struct copy_side *side);

// What a texture or a surface reads from.
struct texture_resource {
    CUresourcetype kind;
    void *source; // An array, a mipmap, or device memory.

    // Only device memory has these.
    cudaChannelFormatDesc format;
    size_t width; // Of linear memory, this is its size in bytes.
    size_t height, pitch;
};

void texture_set_addressing(struct texture *texture, const CUaddress_mode modes[3]);

// `texture` says how to sample, and the rest of it is filled in from the resource.
enum status texture_create(CUtexObject *object, struct texture_resource resource, struct texture texture);
enum status texture_destroy(CUtexObject object);
