// The driver API: contexts.
#include "inject/shim/calls.h"
#include "inject/shim/contexts.h"
#include "inject/shim/devices.h"
#include "inject/shim/handles.h"
#include "inject/shim/streams.h"
#include "inject/shim/threads.h"

DRIVER_NO_CONTEXT(cuCtxPushCurrent_v2, (struct shim_context * context), (context))
{
    return context_push(context);
}
DRIVER_ALIAS(cuCtxPushCurrent, cuCtxPushCurrent_v2);

DRIVER(cuCtxPopCurrent_v2, (struct shim_context * *context), (context))
{
    if (context)
        *context = current_context();
    context_pop();
    return SUCCESS;
}
DRIVER_ALIAS(cuCtxPopCurrent, cuCtxPopCurrent_v2);

DRIVER_NO_CONTEXT(cuCtxSetCurrent, (struct shim_context * context), (context))
{
    return context_set_current(context);
}

DRIVER_NO_CONTEXT(cuCtxGetCurrent, (struct shim_context * *context), (context))
{
    REQUIRE(context, INVALID_VALUE);
    *context = current_context();
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuCtxCreate_v2, (struct shim_context * *context, unsigned flags, int device),
                  (context, flags, device))
{
    REQUIRE(context, INVALID_VALUE);
    CHECK(device_check(device));
    *context = handle_new(HANDLE_CONTEXT, sizeof **context);
    **context = (struct shim_context){.device = (unsigned)device, .flags = flags};
    return context_push(*context);
}

DRIVER_NO_CONTEXT(cuCtxCreate_v3,
                  (struct shim_context * *context, const void *affinity, int count, unsigned flags, int device),
                  (context, affinity, count, flags, device))
{
    return do_cuCtxCreate_v2(context, flags, device);
}

DRIVER_NO_CONTEXT(cuCtxCreate_v4, (struct shim_context * *context, const void *parameters, unsigned flags, int device),
                  (context, parameters, flags, device))
{
    return do_cuCtxCreate_v2(context, flags, device);
}

DRIVER_NO_CONTEXT(cuCtxDestroy_v2, (struct shim_context * context), (context))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, context) && !context_is_primary(context), INVALID_CONTEXT);
    if (context == current_context()) {
        device_wait();
        context_pop();
    }
    handle_free(context);
    return SUCCESS;
}
DRIVER_ALIAS(cuCtxDestroy, cuCtxDestroy_v2);

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxRetain, (struct shim_context * *context, int device), (context, device))
{
    REQUIRE(context, INVALID_VALUE);
    CHECK(device_check(device));
    *context = primary_context((unsigned)device);
    (*context)->retain_count++;
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxRelease, (int device), (device))
{
    CHECK(device_check(device));
    struct shim_context *context = primary_context((unsigned)device);
    REQUIRE(context->retain_count, INVALID_CONTEXT);
    context->retain_count--;
    return SUCCESS;
}
DRIVER_ALIAS(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease);

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxSetFlags, (int device, unsigned flags), (device, flags))
{
    CHECK(device_check(device));
    primary_context((unsigned)device)->flags = flags;
    return SUCCESS;
}
DRIVER_ALIAS(cuDevicePrimaryCtxSetFlags_v2, cuDevicePrimaryCtxSetFlags);

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxGetState, (int device, int *flags, int *active), (device, flags, active))
{
    CHECK(device_check(device));
    const struct shim_context *context = primary_context((unsigned)device);
    CHECK(store_result(flags, (int)context->flags));
    return store_result(active, context->retain_count || context == current_context());
}

static enum status on_device(unsigned device, enum status (*action)(void))
{
    unsigned previous_device = switch_device(device);
    enum status status = action();
    switch_device(previous_device);
    return status;
}

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxReset, (int device), (device))
{
    CHECK(device_check(device));
    return on_device((unsigned)device, device_reset);
}
DRIVER_ALIAS(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset);

// A null context stands for the current one.
static enum status find_context(const struct shim_context **context)
{
    if (!*context)
        *context = current_context();
    return handle_is(HANDLE_CONTEXT, *context) ? SUCCESS : INVALID_CONTEXT;
}

DRIVER_NO_CONTEXT(cuCtxGetApiVersion, (const struct shim_context *context, int *version), (context, version))
{
    enum { LAST_CHANGE_TO_CONTEXTS = 3020 };
    CHECK(find_context(&context));
    return store_result(version, LAST_CHANGE_TO_CONTEXTS);
}

DRIVER_NO_CONTEXT(cuCtxGetDevice_v2, (int *device, const struct shim_context *context), (device, context))
{
    CHECK(find_context(&context));
    return store_result(device, (int)context->device);
}

DRIVER_NO_CONTEXT(cuCtxSynchronize_v2, (const struct shim_context *context), (context))
{
    CHECK(find_context(&context));
    return on_device(context->device, device_wait);
}

DRIVER(cuCtxGetFlags, (int *flags), (flags))
{
    return store_result(flags, (int)current_context()->flags);
}

DRIVER(cuCtxGetDevice, (int *device), (device))
{
    return store_result(device, (int)this_thread.device);
}

DRIVER(cuCtxSynchronize, (void), ())
{
    return device_wait();
}

DRIVER(cuCtxSetLimit, (CUlimit limit, size_t value), (limit, value))
{
    return device_set_limit(limit, value);
}

DRIVER(cuCtxGetLimit, (size_t * value, CUlimit limit), (value, limit))
{
    return device_get_limit(value, limit);
}

DRIVER(cuCtxEnablePeerAccess, (const struct shim_context *peer), (peer))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, peer), INVALID_CONTEXT);
    return device_set_peer_access((int)peer->device, true);
}

DRIVER(cuCtxDisablePeerAccess, (const struct shim_context *peer), (peer))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, peer), INVALID_CONTEXT);
    return device_set_peer_access((int)peer->device, false);
}
