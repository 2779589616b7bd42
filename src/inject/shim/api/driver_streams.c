// The driver API: streams and events. Only the default streams need a current context.
#include "inject/shim/calls.h"
#include "inject/shim/contexts.h"
#include "inject/shim/events.h"
#include "inject/shim/handles.h"
#include "inject/shim/streams.h"
#include "inject/shim/work.h"

DRIVER_NO_CONTEXT(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *data), (stream, function, data))
{
    return stream_call_host(stream, (struct stream_host_call){.function = function, .data = data});
}
DRIVER_ALIAS(cuLaunchHostFunc_ptsz, cuLaunchHostFunc);

// This form also says whether the thread of host functions spins or sleeps.
DRIVER_ALIAS(cuLaunchHostFunc_v2, cuLaunchHostFunc);
DRIVER_ALIAS(cuLaunchHostFunc_v2_ptsz, cuLaunchHostFunc);

DRIVER(cuStreamCreate, (struct shim_stream * *stream, unsigned flags), (stream, flags))
{
    return stream_create(stream, flags, 0);
}

DRIVER(cuStreamCreateWithPriority, (struct shim_stream * *stream, unsigned flags, int priority),
       (stream, flags, priority))
{
    return stream_create(stream, flags, priority);
}

DRIVER_NO_CONTEXT(cuStreamGetCtx, (CUstream handle, struct shim_context **context), (handle, context))
{
    struct shim_stream *stream;
    REQUIRE(context, INVALID_VALUE);
    CHECK(stream_find(handle, &stream));

    bool is_default = !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
    *context = is_default ? current_context() : stream->context;
    return SUCCESS;
}
DRIVER_ALIAS(cuStreamGetCtx_ptsz, cuStreamGetCtx);

DRIVER_NO_CONTEXT(cuStreamGetCtx_v2, (CUstream stream, struct shim_context **context, struct shim_context **green),
                  (stream, context, green))
{
    struct shim_context *found;
    REQUIRE(context || green, INVALID_VALUE);
    CHECK(do_cuStreamGetCtx(stream, &found));

    // A green context is a part of its GPU's primary context.
    bool is_green = context_is_green(found);
    if (context)
        *context = is_green ? primary_context(found->device) : found;
    if (green)
        *green = is_green ? found : NULL;
    return SUCCESS;
}
DRIVER_ALIAS(cuStreamGetCtx_v2_ptsz, cuStreamGetCtx_v2);

DRIVER_NO_CONTEXT(cuStreamGetGreenCtx, (CUstream stream, struct shim_context **green), (stream, green))
{
    return do_cuStreamGetCtx_v2(stream, NULL, green);
}

DRIVER_NO_CONTEXT(cuStreamDestroy_v2, (struct shim_stream * stream), (stream))
{
    return stream_destroy(stream);
}
DRIVER_ALIAS(cuStreamDestroy, cuStreamDestroy_v2);

DRIVER_NO_CONTEXT(cuStreamSynchronize, (CUstream stream), (stream))
{
    return stream_wait(stream, WAIT_UNTIL_DONE);
}
DRIVER_ALIAS(cuStreamSynchronize_ptsz, cuStreamSynchronize);

DRIVER_NO_CONTEXT(cuStreamQuery, (CUstream stream), (stream))
{
    return stream_wait(stream, WAIT_ONLY_ASK);
}
DRIVER_ALIAS(cuStreamQuery_ptsz, cuStreamQuery);

DRIVER(cuEventCreate, (struct shim_event * *event, unsigned flags), (event, flags))
{
    return event_create(event, flags);
}

DRIVER_NO_CONTEXT(cuEventRecord, (struct shim_event * event, CUstream stream), (event, stream))
{
    return event_record(event, stream);
}
DRIVER_ALIAS(cuEventRecord_ptsz, cuEventRecord);

DRIVER_NO_CONTEXT(cuEventSynchronize, (struct shim_event * event), (event))
{
    return event_wait(event, WAIT_UNTIL_DONE);
}

DRIVER_NO_CONTEXT(cuEventQuery, (struct shim_event * event), (event))
{
    return event_wait(event, WAIT_ONLY_ASK);
}

DRIVER_NO_CONTEXT(cuEventElapsedTime, (float *milliseconds, struct shim_event *start, struct shim_event *end),
                  (milliseconds, start, end))
{
    return event_elapsed(milliseconds, start, end);
}
DRIVER_ALIAS(cuEventElapsedTime_v2, cuEventElapsedTime);

DRIVER_NO_CONTEXT(cuEventDestroy_v2, (struct shim_event * event), (event))
{
    return event_destroy(event);
}
DRIVER_ALIAS(cuEventDestroy, cuEventDestroy_v2);

// These wait for more than they need to, since the contexts of a GPU share its streams.
BOTH_APIS(cudaExecutionCtxRecordEvent, cuCtxRecordEvent, (const struct shim_context *context, struct shim_event *event),
          (context, event))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, context), INVALID_CONTEXT);
    return device_record_event(context->device, event);
}
DRIVER_ALIAS(cuGreenCtxRecordEvent, cuCtxRecordEvent);

BOTH_APIS(cudaExecutionCtxWaitEvent, cuCtxWaitEvent, (const struct shim_context *context, struct shim_event *event),
          (context, event))
{
    REQUIRE(handle_is(HANDLE_CONTEXT, context), INVALID_CONTEXT);
    return device_wait_event(context->device, event);
}
DRIVER_ALIAS(cuGreenCtxWaitEvent, cuCtxWaitEvent);
