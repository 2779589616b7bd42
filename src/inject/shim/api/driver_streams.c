// The driver API: streams and events.
#include "inject/shim/calls.h"
#include "inject/shim/contexts.h"
#include "inject/shim/events.h"
#include "inject/shim/streams.h"
#include "inject/shim/work.h"

DRIVER(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *data), (stream, function, data))
{
    return stream_call_host(stream, (struct stream_host_call){.function = function, .data = data});
}
DRIVER_ALIAS(cuLaunchHostFunc_ptsz, cuLaunchHostFunc);

DRIVER(cuStreamCreate, (struct shim_stream * *stream, unsigned flags), (stream, flags))
{
    return stream_create(stream, flags, 0);
}

DRIVER(cuStreamCreateWithPriority, (struct shim_stream * *stream, unsigned flags, int priority),
       (stream, flags, priority))
{
    return stream_create(stream, flags, priority);
}

DRIVER(cuStreamGetCtx, (CUstream handle, struct shim_context **context), (handle, context))
{
    struct shim_stream *stream;
    REQUIRE(context, INVALID_VALUE);
    CHECK(stream_find(handle, &stream));

    bool is_default = !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
    *context = is_default ? current_context() : stream->context;
    return SUCCESS;
}
DRIVER_ALIAS(cuStreamGetCtx_ptsz, cuStreamGetCtx);

DRIVER(cuStreamDestroy_v2, (struct shim_stream * stream), (stream))
{
    return stream_destroy(stream);
}
DRIVER_ALIAS(cuStreamDestroy, cuStreamDestroy_v2);

DRIVER(cuStreamSynchronize, (CUstream stream), (stream))
{
    return stream_wait(stream, WAIT_UNTIL_DONE);
}
DRIVER_ALIAS(cuStreamSynchronize_ptsz, cuStreamSynchronize);

DRIVER(cuStreamQuery, (CUstream stream), (stream))
{
    return stream_wait(stream, WAIT_ONLY_ASK);
}
DRIVER_ALIAS(cuStreamQuery_ptsz, cuStreamQuery);

DRIVER(cuStreamWaitEvent, (CUstream stream, struct shim_event *event), (stream, event))
{
    return stream_wait_event(stream, event);
}
DRIVER_ALIAS(cuStreamWaitEvent_ptsz, cuStreamWaitEvent);

DRIVER(cuEventCreate, (struct shim_event * *event, unsigned flags), (event, flags))
{
    return event_create(event, flags);
}

DRIVER(cuEventRecord, (struct shim_event * event, CUstream stream), (event, stream))
{
    return event_record(event, stream);
}
DRIVER_ALIAS(cuEventRecord_ptsz, cuEventRecord);

DRIVER(cuEventSynchronize, (struct shim_event * event), (event))
{
    return event_wait(event, WAIT_UNTIL_DONE);
}

DRIVER(cuEventQuery, (struct shim_event * event), (event))
{
    return event_wait(event, WAIT_ONLY_ASK);
}

DRIVER(cuEventElapsedTime, (float *milliseconds, struct shim_event *start, struct shim_event *end),
       (milliseconds, start, end))
{
    return event_elapsed(milliseconds, start, end);
}
DRIVER_ALIAS(cuEventElapsedTime_v2, cuEventElapsedTime);

DRIVER(cuEventDestroy_v2, (struct shim_event * event), (event))
{
    return event_destroy(event);
}
DRIVER_ALIAS(cuEventDestroy, cuEventDestroy_v2);
