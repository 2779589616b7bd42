// Both APIs: green contexts, which have a share of a GPU's multiprocessors. The runtime calls them, and primary
// contexts too, execution contexts. Every handle of either kind is a shim_context.
#include "cuda/later.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/contexts.h"
#include "inject/shim/devices.h"
#include "inject/shim/handles.h"
#include "inject/shim/streams.h"

enum {
    ALL_SPLIT_FLAGS =
        CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING | CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE,
    SMALLEST_SHARE = 2, // Multiprocessors come in pairs.
};

// What a descriptor's handle points to.
struct green_share {
    unsigned multiprocessors;
};

static enum status describe_resource(CUdevResource *resource, CUdevResourceType type, unsigned multiprocessors)
{
    if ((int)type == CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG || (int)type == CU_DEV_RESOURCE_TYPE_WORKQUEUE)
        refuse("work queues as a resource of a context are not supported by the virtual GPU");
    REQUIRE(resource, INVALID_VALUE);
    REQUIRE(type == CU_DEV_RESOURCE_TYPE_SM, INVALID_RESOURCE_TYPE);

    // From Hopper on, a share must be able to hold a cluster.
    unsigned architecture = session()->model.architecture;
    *resource = (CUdevResource){.type = type, .sm = {multiprocessors, SMALLEST_SHARE, SMALLEST_SHARE}};
    if (architecture >= 80)
        resource->sm.minSmPartitionSize = 2 * SMALLEST_SHARE;
    if (architecture >= 90) {
        resource->sm.minSmPartitionSize = PORTABLE_CLUSTER;
        resource->sm.smCoscheduledAlignment = PORTABLE_CLUSTER;
    }
    return SUCCESS;
}

BOTH_APIS(cudaDeviceGetDevResource, cuDeviceGetDevResource,
          (int device, CUdevResource *resource, CUdevResourceType type), (device, resource, type))
{
    CHECK(device_check(device));
    return describe_resource(resource, type, session()->model.multiprocessors);
}

BOTH_APIS(cudaExecutionCtxGetDevResource, cuCtxGetDevResource,
          (struct shim_context * context, CUdevResource *resource, CUdevResourceType type), (context, resource, type))
{
    CHECK(context_find(&context));
    if (context->green_share)
        return describe_resource(resource, type, context->green_share);
    return describe_resource(resource, type, session()->model.multiprocessors);
}
DRIVER_ALIAS(cuGreenCtxGetDevResource, cuCtxGetDevResource);

BOTH_APIS(cudaStreamGetDevResource, cuStreamGetDevResource,
          (CUstream handle, CUdevResource *resource, CUdevResourceType type), (handle, resource, type))
{
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    return do_cudaExecutionCtxGetDevResource(stream->context, resource, type);
}
DRIVER_ALIAS(cuStreamGetDevResource_ptsz, cuStreamGetDevResource);

// A part has no alignment, which is how it is known that it cannot be split again.
static CUdevResource part_of_split(unsigned multiprocessors)
{
    CUdevResourceType type = multiprocessors ? CU_DEV_RESOURCE_TYPE_SM : CU_DEV_RESOURCE_TYPE_INVALID;
    return (CUdevResource){.type = type, .sm.smCount = multiprocessors};
}

// With no place for the groups, this only says how many there could be.
BOTH_APIS(cudaDevSmResourceSplitByCount, cuDevSmResourceSplitByCount,
          (CUdevResource * groups, unsigned *count, const CUdevResource *input, CUdevResource *rest, unsigned flags,
           unsigned least),
          (groups, count, input, rest, flags, least))
{
    REQUIRE(count && input && flags <= ALL_SPLIT_FLAGS && (!groups || *count), INVALID_VALUE);
    REQUIRE(input->type == CU_DEV_RESOURCE_TYPE_SM, INVALID_RESOURCE_TYPE);
    unsigned total = input->sm.smCount;
    REQUIRE(input->sm.smCoscheduledAlignment && least <= total, INVALID_RESOURCE_SHARE);

    unsigned size = (unsigned)align_up(MAX(least, input->sm.minSmPartitionSize), input->sm.smCoscheduledAlignment);
    if (flags & CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING)
        size = (unsigned)align_up(MAX(least, SMALLEST_SHARE), SMALLEST_SHARE);
    REQUIRE(size && size <= total, INVALID_RESOURCE_SHARE);
    if (!groups) {
        *count = total / size;
        return SUCCESS;
    }

    *count = MIN(*count, total / size);
    for (unsigned i = 0; i < *count; i++)
        groups[i] = part_of_split(size);
    if (rest)
        *rest = part_of_split(total - *count * size);
    return SUCCESS;
}

// CUDA has no call that frees a descriptor.
BOTH_APIS(cudaDevResourceGenerateDesc, cuDevResourceGenerateDesc,
          (struct green_share * *share, const CUdevResource *resources, unsigned count), (share, resources, count))
{
    REQUIRE(share && resources && count, INVALID_VALUE);
    uint64_t total = 0;
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(resources[i].type == CU_DEV_RESOURCE_TYPE_SM, INVALID_RESOURCE_TYPE);
        total += resources[i].sm.smCount;
    }
    REQUIRE(total && total <= session()->model.multiprocessors, INVALID_RESOURCE_SHARE);

    *share = handle_new(HANDLE_SHARE, sizeof **share);
    (*share)->multiprocessors = (unsigned)total;
    return SUCCESS;
}

static enum status create_green_context(struct shim_context **context, const struct green_share *share, int device)
{
    static bool has_warned;
    CHECK(device_check(device));
    REQUIRE(context && handle_is(HANDLE_SHARE, share), INVALID_VALUE);

    SHIM_LOCKED;
    unsigned all = session()->model.multiprocessors;
    if (share->multiprocessors < all && !has_warned) {
        notice("A green context has %u multiprocessors, but the virtual GPU runs its kernels on all %u. That shows in "
               "%%smid, in occupancy, and in how large a cooperative launch may be.",
               share->multiprocessors, all);
        has_warned = true;
    }

    primary_context((unsigned)device)->retain_count++;
    *context = context_create((unsigned)device, 0);
    (*context)->green_share = share->multiprocessors;
    return SUCCESS;
}

#define CREATION_PARAMETERS \
    (struct shim_context * *context, const struct green_share *share, int device, unsigned flags)

RUNTIME(cudaGreenCtxCreate, CREATION_PARAMETERS, (context, share, device, flags))
{
    REQUIRE(!flags, INVALID_VALUE);
    return create_green_context(context, share, device);
}

DRIVER_NO_CONTEXT(cuGreenCtxCreate, CREATION_PARAMETERS, (context, share, device, flags))
{
    REQUIRE(flags == CU_GREEN_CTX_DEFAULT_STREAM, INVALID_VALUE);
    return create_green_context(context, share, device);
}

BOTH_APIS(cudaExecutionCtxDestroy, cuGreenCtxDestroy, (struct shim_context * context), (context))
{
    SHIM_LOCKED;
    REQUIRE(context_is_green(context), INVALID_CONTEXT);
    if (context == current_context())
        context_pop();

    struct shim_context *primary = primary_context(context->device);
    if (primary->retain_count)
        primary->retain_count--;
    handle_free(context);
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuCtxFromGreenCtx, (struct shim_context * *context, struct shim_context *green), (context, green))
{
    REQUIRE(context_is_green(green), INVALID_CONTEXT);
    REQUIRE(context, INVALID_VALUE);
    *context = green;
    return SUCCESS;
}

RUNTIME(cudaDeviceGetExecutionCtx, (struct shim_context * *context, int device), (context, device))
{
    CHECK(device_check(device));
    REQUIRE(context, INVALID_VALUE);
    *context = primary_context((unsigned)device);
    return SUCCESS;
}

RUNTIME(cudaExecutionCtxGetDevice, (int *device, struct shim_context *context), (device, context))
{
    CHECK(context_find(&context));
    return store_result(device, (int)context->device);
}

RUNTIME(cudaExecutionCtxSynchronize, (struct shim_context * context), (context))
{
    CHECK(context_find(&context));
    return context_wait(context);
}

BOTH_APIS(cudaExecutionCtxGetId, cuCtxGetId, (struct shim_context * context, uint64_t *id), (context, id))
{
    CHECK(context_find(&context));
    REQUIRE(id, INVALID_VALUE);
    *id = context->id;
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuGreenCtxGetId, (struct shim_context * context, uint64_t *id), (context, id))
{
    CHECK(context_find(&context));
    REQUIRE(context_is_green(context), INVALID_CONTEXT);
    return do_cudaExecutionCtxGetId(context, id);
}

#define STREAM_PARAMETERS (struct shim_stream * *stream, struct shim_context * context, unsigned flags, int priority)

// A green context's streams never take turns with the legacy stream.
RUNTIME(cudaExecutionCtxStreamCreate, STREAM_PARAMETERS, (stream, context, flags, priority))
{
    if (context_is_green(context))
        flags |= CU_STREAM_NON_BLOCKING;

    CHECK(context_push(context));
    enum status status = stream_create(stream, flags, priority);
    context_pop();
    return status;
}

DRIVER_NO_CONTEXT(cuGreenCtxStreamCreate, STREAM_PARAMETERS, (stream, context, flags, priority))
{
    REQUIRE(context_is_green(context), INVALID_CONTEXT);
    REQUIRE(flags == CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    return do_cudaExecutionCtxStreamCreate(stream, context, flags, priority);
}
