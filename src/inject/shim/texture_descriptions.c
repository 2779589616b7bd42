// The conversions. In both APIs, every kind of resource begins as a pitched one does, as far as it goes.
#include "inject/shim/texture_descriptions.h"

#include "inject/shim/handles.h"

// The runtime's description of sampling grew during CUDA 11, whose releases cannot be told apart.
enum { FIRST_WITH_WHOLE_SAMPLING = 12 };

static bool is_memory(CUresourcetype kind)
{
    return kind != CU_RESOURCE_TYPE_ARRAY && kind != CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
}

// The members that the kind lacks may hold anything.
static struct texture_resource without_unused_members(struct texture_resource resource)
{
    if (!is_memory(resource.kind))
        return (struct texture_resource){.kind = resource.kind, .source = resource.source};

    if (resource.kind == CU_RESOURCE_TYPE_LINEAR) {
        resource.height = 0;
        resource.pitch = 0;
    }
    return resource;
}

struct texture_resource resource_from_runtime(const cudaResourceDesc *description)
{
    return without_unused_members((struct texture_resource){
        .kind = description->resType,
        .source = description->res.pitch2D.devPtr,
        .format = description->res.pitch2D.desc,
        .width = description->res.pitch2D.width,
        .height = description->res.pitch2D.height,
        .pitch = description->res.pitch2D.pitchInBytes,
    });
}

struct texture_resource resource_from_driver(const CUDA_RESOURCE_DESC *description)
{
    struct texture_resource resource = {
        .kind = description->resType,
        .source = (void *)(uintptr_t)description->res.pitch2D.devPtr,
        .width = description->res.pitch2D.width,
        .height = description->res.pitch2D.height,
        .pitch = description->res.pitch2D.pitchInBytes,
    };

    if (is_memory(resource.kind))
        resource.format = format_from_driver(description->res.pitch2D.format, description->res.pitch2D.numChannels);
    return without_unused_members(resource);
}

cudaResourceDesc resource_for_runtime(struct texture_resource resource)
{
    return (cudaResourceDesc){
        .resType = resource.kind,
        .res.pitch2D = {resource.source, resource.format, resource.width, resource.height, resource.pitch},
    };
}

CUDA_RESOURCE_DESC resource_for_driver(struct texture_resource resource)
{
    return (CUDA_RESOURCE_DESC){
        .resType = resource.kind,
        .res.pitch2D = {.devPtr = (uintptr_t)resource.source,
                        .format = driver_format_of(resource.format),
                        .numChannels = is_memory(resource.kind) ? channel_count_of(resource.format) : 0,
                        .width = resource.width,
                        .height = resource.height,
                        .pitchInBytes = resource.pitch},
    };
}

cudaChannelFormatDesc resource_format(struct texture_resource resource)
{
    if (resource.kind == CU_RESOURCE_TYPE_ARRAY && handle_is(HANDLE_ARRAY, resource.source))
        return ((const struct shim_array *)resource.source)->format;
    if (resource.kind == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY && handle_is(HANDLE_MIPMAP, resource.source))
        return ((const struct shim_mipmap *)resource.source)->levels[0]->format;
    return resource.format;
}

bool reads_fractions(const CUDA_TEXTURE_DESC *sampling, cudaChannelFormatDesc format)
{
    bool is_narrow_integer = format.f != cudaChannelFormatKindFloat && format.x < 32;
    return is_narrow_integer && !(sampling->flags & CU_TRSF_READ_AS_INTEGER);
}

CUDA_TEXTURE_DESC sampling_for_driver(const cudaTextureDesc *sampling, cudaChannelFormatDesc format, unsigned version)
{
    CUDA_TEXTURE_DESC result = {.filterMode = sampling->filterMode,
                                .maxAnisotropy = sampling->maxAnisotropy,
                                .mipmapFilterMode = sampling->mipmapFilterMode,
                                .mipmapLevelBias = sampling->mipmapLevelBias,
                                .minMipmapLevelClamp = sampling->minMipmapLevelClamp,
                                .maxMipmapLevelClamp = sampling->maxMipmapLevelClamp};
    memcpy(result.addressMode, sampling->addressMode, sizeof result.addressMode);
    memcpy(result.borderColor, sampling->borderColor, sizeof result.borderColor);

    if (sampling->readMode == cudaReadModeElementType && format.f != cudaChannelFormatKindFloat)
        result.flags |= CU_TRSF_READ_AS_INTEGER;
    if (sampling->normalizedCoords)
        result.flags |= CU_TRSF_NORMALIZED_COORDINATES;
    if (sampling->sRGB)
        result.flags |= CU_TRSF_SRGB;
    if (version < FIRST_WITH_WHOLE_SAMPLING)
        return result;

    if (sampling->disableTrilinearOptimization)
        result.flags |= CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
    if (sampling->seamlessCubemap)
        result.flags |= CU_TRSF_SEAMLESS_CUBEMAP;
    return result;
}

void sampling_for_runtime(cudaTextureDesc *result, const CUDA_TEXTURE_DESC *sampling, cudaChannelFormatDesc format,
                          unsigned version)
{
    cudaTextureDesc whole = {
        .filterMode = sampling->filterMode,
        .readMode = reads_fractions(sampling, format) ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .normalizedCoords = (sampling->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0,
        .maxAnisotropy = sampling->maxAnisotropy,
        .mipmapFilterMode = sampling->mipmapFilterMode,
        .mipmapLevelBias = sampling->mipmapLevelBias,
        .minMipmapLevelClamp = sampling->minMipmapLevelClamp,
        .maxMipmapLevelClamp = sampling->maxMipmapLevelClamp,
        .disableTrilinearOptimization = (sampling->flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION) != 0,
        .seamlessCubemap = (sampling->flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0,
    };
    memcpy(whole.addressMode, sampling->addressMode, sizeof whole.addressMode);
    memcpy(whole.borderColor, sampling->borderColor, sizeof whole.borderColor);

    size_t shortest = offsetof(cudaTextureDesc, disableTrilinearOptimization);
    memcpy(result, &whole, version < FIRST_WITH_WHOLE_SAMPLING ? shortest : sizeof whole);
}
