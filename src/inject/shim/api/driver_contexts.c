// The driver API: contexts.
#include "inject/shim/calls.h"
#include "inject/shim/contexts.h"
#include "inject/shim/devices.h"
#include "inject/shim/handles.h"
#include "inject/shim/streams.h"
#include "inject/shim/threads.h"

DRIVER_NO_CONTEXT(cuCtxPushCurrent_v2, (struct shim_context * context), (context))
{
    REQUIRE(context, INVALID_VALUE);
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
    CHECK(context_check_flags(flags));
    *context = context_create((unsigned)device, flags);
    return context_push(*context);
}

DRIVER_NO_CONTEXT(cuCtxCreate_v3,
                  (struct shim_context * *context, const void *affinity, int count, unsigned flags, int device),
                  (context, affinity, count, flags, device))
{
    REQUIRE(!affinity || !count, UNSUPPORTED_AFFINITY);
    return do_cuCtxCreate_v2(context, flags, device);
}

DRIVER_NO_CONTEXT(cuCtxCreate_v4, (struct shim_context * *context, const void *parameters, unsigned flags, int device),
                  (context, parameters, flags, device))
{
    return do_cuCtxCreate_v2(context, flags, device);
}

DRIVER_NO_CONTEXT(cuCtxDestroy_v2, (struct shim_context * context), (context))
{
    REQUIRE(context, INVALID_VALUE);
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

    SHIM_LOCKED;
    *context = primary_context((unsigned)device);
    (*context)->retain_count++;
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxRelease, (int device), (device))
{
    CHECK(device_check(device));
    SHIM_LOCKED;
    struct shim_context *context = primary_context((unsigned)device);
    REQUIRE(context_is_active(context), INVALID_CONTEXT);

    if (context->retain_count)
        context->retain_count--;
    else
        context->is_held_by_runtime = false;
    return SUCCESS;
}
DRIVER_ALIAS(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease);

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxSetFlags, (int device, unsigned flags), (device, flags))
{
    CHECK(device_check(device));
    CHECK(context_check_flags(flags));
    primary_context((unsigned)device)->flags = flags;
    return SUCCESS;
}
DRIVER_ALIAS(cuDevicePrimaryCtxSetFlags_v2, cuDevicePrimaryCtxSetFlags);

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxGetState, (int device, int *flags, int *active), (device, flags, active))
{
    CHECK(device_check(device));
    const struct shim_context *context = primary_context((unsigned)device);
    CHECK(store_result(flags, (int)context->flags));
    return store_result(active, context_is_active(context));
}

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxReset, (int device), (device))
{
    CHECK(device_check(device));
    return primary_context_reset((unsigned)device);
}
DRIVER_ALIAS(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset);

DRIVER_NO_CONTEXT(cuCtxGetApiVersion, (struct shim_context * context, int *version), (context, version))
{
    enum { LAST_CHANGE_TO_CONTEXTS = 3020 };
    CHECK(context_find(&context));
    return store_result(version, LAST_CHANGE_TO_CONTEXTS);
}

DRIVER_NO_CONTEXT(cuCtxGetDevice_v2, (int *device, struct shim_context *context), (device, context))
{
    CHECK(context_find(&context));
    return store_result(device, (int)context->device);
}

DRIVER_NO_CONTEXT(cuCtxSynchronize_v2, (struct shim_context * context), (context))
{
    CHECK(context_find(&context));
    return context_wait(context);
}

DRIVER(cuCtxGetFlags, (int *flags), (flags))
{
    return store_result(flags, (int)context_flags(current_context()));
}

DRIVER(cuCtxSetFlags, (unsigned flags), (flags))
{
    CHECK(context_check_flags(flags));
    current_context()->flags = flags;
    return SUCCESS;
}

// A context can be kept to some multiprocessors in this way only under NVIDIA's MPS server.
DRIVER_NO_CONTEXT(cuDeviceGetExecAffinitySupport, (int *supported, CUexecAffinityType type, int device),
                  (supported, type, device))
{
    CHECK(device_check(device));
    REQUIRE(type == CU_EXEC_AFFINITY_TYPE_SM_COUNT, INVALID_VALUE);
    return store_result(supported, false);
}

DRIVER(cuCtxGetExecAffinity, (void), ())
{
    return UNSUPPORTED_AFFINITY;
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

DRIVER(cuCtxEnablePeerAccess, (const struct shim_context *peer, unsigned flags), (peer, flags))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, peer), INVALID_CONTEXT);
    REQUIRE(!flags, INVALID_VALUE);
    return device_set_peer_access((int)peer->device, true);
}

DRIVER(cuCtxDisablePeerAccess, (const struct shim_context *peer), (peer))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, peer), INVALID_CONTEXT);
    return device_set_peer_access((int)peer->device, false);
}
