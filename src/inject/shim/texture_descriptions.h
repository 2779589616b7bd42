// Converts between the runtime's and the driver's descriptions of a texture.
#pragma once

#include "inject/shim/textures.h"

struct texture_resource resource_from_runtime(const cudaResourceDesc *description);
struct texture_resource resource_from_driver(const CUDA_RESOURCE_DESC *description);
cudaResourceDesc resource_for_runtime(struct texture_resource resource);
CUDA_RESOURCE_DESC resource_for_driver(struct texture_resource resource);

// The format of the resource's texels. It is all zeros if the resource is not valid.
cudaChannelFormatDesc resource_format(struct texture_resource resource);

// Whether the driver reads texels of this format as fractions. It does so for narrow integers, unless told not to.
bool reads_fractions(const CUDA_TEXTURE_DESC *sampling, cudaChannelFormatDesc format);

// `version` is the runtime's major version, which says how long its struct is.
CUDA_TEXTURE_DESC sampling_for_driver(const cudaTextureDesc *sampling, cudaChannelFormatDesc format, unsigned version);
void sampling_for_runtime(cudaTextureDesc *result, const CUDA_TEXTURE_DESC *sampling, cudaChannelFormatDesc format,
                          unsigned version);
