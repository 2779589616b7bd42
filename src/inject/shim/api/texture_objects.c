// Both APIs: texture and surface objects.
#include "base/map.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/texture_descriptions.h"

// What an object was made from, which the program can ask for again.
struct texture_recipe {
    struct texture_resource resource;
    CUDA_TEXTURE_DESC sampling;
};

static struct number_map recipes; // By object.

static enum status create_object(CUtexObject *object, struct texture_recipe recipe, const void *view)
{
    const CUDA_TEXTURE_DESC *sampling = &recipe.sampling;
    if (view)
        refuse("a texture with a resource view is not supported by the virtual GPU");
    if (sampling->flags & CU_TRSF_SRGB)
        refuse("a texture with sRGB conversion is not supported by the virtual GPU");
    if (sampling->flags & CU_TRSF_SEAMLESS_CUBEMAP && sampling->filterMode != CU_TR_FILTER_MODE_POINT)
        refuse("filtering across the edges of a cubemap's faces is not supported by the virtual GPU");

    struct texture texture = {.linear_filter = sampling->filterMode != CU_TR_FILTER_MODE_POINT,
                              .linear_mip_filter = sampling->mipmapFilterMode != CU_TR_FILTER_MODE_POINT,
                              .normalized_coordinates = sampling->flags & CU_TRSF_NORMALIZED_COORDINATES,
                              .normalized_reads = reads_fractions(sampling, resource_format(recipe.resource)),
                              .level_bias = sampling->mipmapLevelBias,
                              .lowest_level = sampling->minMipmapLevelClamp,
                              .highest_level = sampling->maxMipmapLevelClamp};
    texture_set_addressing(&texture, sampling->addressMode);
    memcpy(texture.border, sampling->borderColor, sizeof texture.border);
    CHECK(texture_create(object, recipe.resource, texture));

    SHIM_LOCKED;
    struct texture_recipe *kept = NEW(struct texture_recipe);
    *kept = recipe;
    free(number_map_remove(&recipes, *object));
    number_map_put(&recipes, *object, kept);
    return SUCCESS;
}

RUNTIME(cudaCreateTextureObject,
        (CUtexObject * object, const cudaResourceDesc *description, const cudaTextureDesc *sampling, const void *view),
        (object, description, sampling, view))
{
    REQUIRE(description && sampling, INVALID_VALUE);
    struct texture_recipe recipe = {.resource = resource_from_runtime(description)};
    cudaChannelFormatDesc format = resource_format(recipe.resource);
    recipe.sampling = sampling_for_driver(sampling, format, current_call->version);

    // The driver would simply read wide integers as they are.
    if (sampling->readMode != cudaReadModeElementType && format.f != cudaChannelFormatKindFloat)
        REQUIRE(reads_fractions(&recipe.sampling, format), INVALID_NORM_SETTING);
    return create_object(object, recipe, view);
}
RUNTIME_ALIAS(cudaCreateTextureObject_v2, cudaCreateTextureObject);

DRIVER(cuTexObjectCreate,
       (CUtexObject * object, const CUDA_RESOURCE_DESC *description, const CUDA_TEXTURE_DESC *sampling,
        const CUDA_RESOURCE_VIEW_DESC *view),
       (object, description, sampling, view))
{
    REQUIRE(description && sampling, INVALID_VALUE);
    return create_object(object, (struct texture_recipe){resource_from_driver(description), *sampling}, view);
}

// The driver's description of an array is laid out as the runtime's is.
BOTH_APIS(cudaCreateSurfaceObject, cuSurfObjectCreate, (CUtexObject * object, const cudaResourceDesc *description),
          (object, description))
{
    REQUIRE(description && description->resType == CU_RESOURCE_TYPE_ARRAY, INVALID_VALUE);
    struct texture_recipe recipe = {resource_from_runtime(description), {.flags = CU_TRSF_READ_AS_INTEGER}};
    return create_object(object, recipe, NULL);
}

BOTH_APIS(cudaDestroyTextureObject, cuTexObjectDestroy, (CUtexObject object), (object))
{
    shim_lock();
    free(number_map_remove(&recipes, object));
    shim_unlock();
    return texture_destroy(object);
}
RUNTIME_ALIAS(cudaDestroySurfaceObject, cudaDestroyTextureObject);
DRIVER_ALIAS(cuSurfObjectDestroy, cuTexObjectDestroy);

// `result` is where the call is to put its answer.
static enum status find_recipe(CUtexObject object, const void *result, struct texture_recipe *recipe)
{
    SHIM_LOCKED;
    const struct texture_recipe *kept = number_map_get(&recipes, object);
    REQUIRE(kept && result, INVALID_VALUE);
    *recipe = *kept;
    return SUCCESS;
}

RUNTIME(cudaGetTextureObjectResourceDesc, (cudaResourceDesc * result, CUtexObject object), (result, object))
{
    struct texture_recipe recipe;
    CHECK(find_recipe(object, result, &recipe));
    *result = resource_for_runtime(recipe.resource);
    return SUCCESS;
}
RUNTIME_ALIAS(cudaGetSurfaceObjectResourceDesc, cudaGetTextureObjectResourceDesc);

DRIVER(cuTexObjectGetResourceDesc, (CUDA_RESOURCE_DESC * result, CUtexObject object), (result, object))
{
    struct texture_recipe recipe;
    CHECK(find_recipe(object, result, &recipe));
    *result = resource_for_driver(recipe.resource);
    return SUCCESS;
}
DRIVER_ALIAS(cuSurfObjectGetResourceDesc, cuTexObjectGetResourceDesc);

RUNTIME(cudaGetTextureObjectTextureDesc, (cudaTextureDesc * result, CUtexObject object), (result, object))
{
    struct texture_recipe recipe;
    CHECK(find_recipe(object, result, &recipe));
    sampling_for_runtime(result, &recipe.sampling, resource_format(recipe.resource), current_call->version);
    return SUCCESS;
}
RUNTIME_ALIAS(cudaGetTextureObjectTextureDesc_v2, cudaGetTextureObjectTextureDesc);

DRIVER(cuTexObjectGetTextureDesc, (CUDA_TEXTURE_DESC * result, CUtexObject object), (result, object))
{
    struct texture_recipe recipe;
    CHECK(find_recipe(object, result, &recipe));
    *result = recipe.sampling;
    return SUCCESS;
}

// No texture has a view. For such a one, the driver succeeds and describes nothing.
BOTH_APIS(cudaGetTextureObjectResourceViewDesc, cuTexObjectGetResourceViewDesc, (void *result, CUtexObject object),
          (result, object))
{
    struct texture_recipe recipe;
    return find_recipe(object, result, &recipe);
}
