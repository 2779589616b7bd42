// Tells warpstep of the program's texture objects, so that the virtual GPU can sample them.
#include "inject/tap/connection.h"
#include "inject/tap/contexts.h"
#include "inject/tap/failures.h"

static struct tap_texture describe_texture(const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling)
{
    // Every kind of resource begins as a pitched one does, as far as it goes.
    struct tap_texture texture = {
        .resource = {.kind = resource->resType,
                     .source = resource->res.pitch2D.devPtr,
                     .format = resource->res.pitch2D.format,
                     .channels = resource->res.pitch2D.numChannels,
                     .width = resource->res.pitch2D.width,
                     .height = resource->res.pitch2D.height,
                     .pitch = resource->res.pitch2D.pitchInBytes},

        .sampling = {.linear_filter = sampling->filterMode,
                     .flags = sampling->flags,
                     .anisotropy = sampling->maxAnisotropy,
                     .linear_mip_filter = sampling->mipmapFilterMode,
                     .level_bias = sampling->mipmapLevelBias,
                     .lowest_level = sampling->minMipmapLevelClamp,
                     .highest_level = sampling->maxMipmapLevelClamp},
    };

    memcpy(texture.sampling.addressing, sampling->addressMode, sizeof texture.sampling.addressing);
    memcpy(texture.sampling.border, sampling->borderColor, sizeof texture.sampling.border);
    return texture;
}

HOOK(cuTexObjectCreate, 5000,
     (CUtexObject * object, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling,
      const CUDA_RESOURCE_VIEW_DESC *view),
     (object, resource, sampling, view))
{
    enum status status = FORWARD(object, resource, sampling, view);
    if (status != SUCCESS)
        return status;

    struct tap_notification notification = {
        .kind = NOTIFY_TEXTURE,
        .memory = {.address = *object, .device = current_context_number(NULL)},
        .texture = describe_texture(resource, sampling),
    };
    notification.texture.has_view = view != NULL;
    connection_notify(notification);
    return SUCCESS;
}

HOOK(cuTexObjectDestroy, 5000, (CUtexObject object), (object))
{
    connection_notify((struct tap_notification){
        .kind = NOTIFY_TEXTURE_GONE,
        .memory = {.address = object, .device = current_context_number(NULL)},
    });
    return original(object);
}
