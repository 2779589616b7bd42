// The runtime API: streams and events.
#include "inject/shim/calls.h"
#include "inject/shim/events.h"
#include "inject/shim/handles.h"
#include "inject/shim/memory.h"
#include "inject/shim/stream_capture.h"
#include "inject/shim/work.h"

BOTH_APIS(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, (int *least, int *greatest), (least, greatest))
{
    if (least)
        *least = LOWEST_PRIORITY;
    if (greatest)
        *greatest = HIGHEST_PRIORITY;
    return SUCCESS;
}

RUNTIME(cudaStreamCreate, (struct shim_stream * *stream), (stream))
{
    return stream_create(stream, 0, 0);
}

RUNTIME(cudaStreamCreateWithFlags, (struct shim_stream * *stream, unsigned flags), (stream, flags))
{
    return stream_create(stream, flags, 0);
}

RUNTIME(cudaStreamCreateWithPriority, (struct shim_stream * *stream, unsigned flags, int priority),
        (stream, flags, priority))
{
    return stream_create(stream, flags, priority);
}

RUNTIME(cudaStreamDestroy, (struct shim_stream * stream), (stream))
{
    return stream_destroy(stream);
}

RUNTIME(cudaStreamSynchronize, (CUstream stream), (stream))
{
    return stream_wait(stream, WAIT_UNTIL_DONE);
}

RUNTIME(cudaStreamQuery, (CUstream stream), (stream))
{
    return stream_wait(stream, WAIT_ONLY_ASK);
}

BOTH_APIS(cudaStreamGetFlags, cuStreamGetFlags, (CUstream handle, int *flags), (handle, flags))
{
    struct shim_stream *stream;
    CHECK(stream_find_uncaptured(handle, &stream));
    return store_result(flags, (int)stream->flags);
}
DRIVER_ALIAS(cuStreamGetFlags_ptsz, cuStreamGetFlags);

BOTH_APIS(cudaStreamGetPriority, cuStreamGetPriority, (CUstream handle, int *priority), (handle, priority))
{
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    CHECK(captures_allow_use_of(stream));
    return store_result(priority, stream->attributes.priority);
}
DRIVER_ALIAS(cuStreamGetPriority_ptsz, cuStreamGetPriority);

BOTH_APIS(cudaStreamGetDevice, cuStreamGetDevice, (CUstream handle, int *device), (handle, device))
{
    struct shim_stream *stream;
    CHECK(stream_find_uncaptured(handle, &stream));
    return store_result(device, (int)stream->device);
}
DRIVER_ALIAS(cuStreamGetDevice_ptsz, cuStreamGetDevice);

BOTH_APIS(cudaStreamGetId, cuStreamGetId, (CUstream handle, uint64_t *id), (handle, id))
{
    struct shim_stream *stream;
    REQUIRE(id, INVALID_VALUE);
    CHECK(stream_find_uncaptured(handle, &stream));
    *id = stream->id == LEGACY_STREAM ? stream->device + 1 : stream->id; // Each device's legacy stream is its own.
    return SUCCESS;
}
DRIVER_ALIAS(cuStreamGetId_ptsz, cuStreamGetId);

BOTH_APIS(cudaStreamGetAttribute, cuStreamGetAttribute,
          (CUstream handle, CUlaunchAttributeID id, CUlaunchAttributeValue *value), (handle, id, value))
{
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    return attribute_get(&stream->attributes, OF_STREAM, id, value);
}
DRIVER_ALIAS(cuStreamGetAttribute_ptsz, cuStreamGetAttribute);

BOTH_APIS(cudaStreamSetAttribute, cuStreamSetAttribute,
          (CUstream handle, CUlaunchAttributeID id, const CUlaunchAttributeValue *value), (handle, id, value))
{
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    return attribute_set(&stream->attributes, OF_STREAM, id, value);
}
DRIVER_ALIAS(cuStreamSetAttribute_ptsz, cuStreamSetAttribute);

BOTH_APIS(cudaStreamCopyAttributes, cuStreamCopyAttributes, (CUstream to, CUstream from), (to, from))
{
    struct shim_stream *target, *source;
    CHECK(stream_find(to, &target));
    CHECK(stream_find(from, &source));
    REQUIRE(target->device == source->device, INVALID_VALUE);

    target->attributes = source->attributes;
    return SUCCESS;
}
DRIVER_ALIAS(cuStreamCopyAttributes_ptsz, cuStreamCopyAttributes);

// All managed memory stays open to every stream, so only the arguments are checked.
BOTH_APIS(cudaStreamAttachMemAsync, cuStreamAttachMemAsync,
          (CUstream handle, const void *pointer, size_t size, unsigned flags), (handle, pointer, size, flags))
{
    struct shim_stream *stream;
    CHECK(stream_find_uncaptured(handle, &stream));
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST || flags == CU_MEM_ATTACH_SINGLE,
            INVALID_VALUE);

    struct memory_info memory = memory_locate(pointer);
    bool is_whole = memory.address == (uintptr_t)pointer && (!size || size == memory.size);
    bool may_be_managed = memory.kind == MEMORY_KIND_MANAGED || memory.kind == MEMORY_KIND_VARIABLE;
    return is_whole && may_be_managed ? SUCCESS : INVALID_VALUE;
}
DRIVER_ALIAS(cuStreamAttachMemAsync_ptsz, cuStreamAttachMemAsync);

BOTH_APIS(cudaStreamWaitEvent, cuStreamWaitEvent, (CUstream stream, struct shim_event *event, unsigned flags),
          (stream, event, flags))
{
    return stream_wait_event_with_flags(stream, event, flags);
}
DRIVER_ALIAS(cuStreamWaitEvent_ptsz, cuStreamWaitEvent);

RUNTIME(cudaLaunchHostFunc, (CUstream stream, CUhostFn function, void *data), (stream, function, data))
{
    return stream_call_host(stream, (struct stream_host_call){.function = function, .data = data});
}
RUNTIME_ALIAS(cudaLaunchHostFunc_v2, cudaLaunchHostFunc);

BOTH_APIS(cudaStreamAddCallback, cuStreamAddCallback,
          (CUstream stream, void (*callback)(CUstream, enum status, void *), void *data, unsigned flags),
          (stream, callback, data, flags))
{
    REQUIRE(!flags, INVALID_VALUE);
    return stream_call_host(stream, (struct stream_host_call){.callback = callback, .stream = stream, .data = data});
}
DRIVER_ALIAS(cuStreamAddCallback_ptsz, cuStreamAddCallback);

RUNTIME(cudaEventCreate, (struct shim_event * *event), (event))
{
    return event_create(event, 0);
}

RUNTIME(cudaEventCreateWithFlags, (struct shim_event * *event, unsigned flags), (event, flags))
{
    return event_create(event, flags);
}

RUNTIME(cudaEventRecord, (struct shim_event * event, CUstream stream), (event, stream))
{
    return event_record(event, stream);
}

BOTH_APIS(cudaEventRecordWithFlags, cuEventRecordWithFlags,
          (struct shim_event * event, CUstream stream, unsigned flags), (event, stream, flags))
{
    return event_record_with_flags(event, stream, flags);
}
DRIVER_ALIAS(cuEventRecordWithFlags_ptsz, cuEventRecordWithFlags);

RUNTIME(cudaEventSynchronize, (struct shim_event * event), (event))
{
    return event_wait(event, WAIT_UNTIL_DONE);
}

RUNTIME(cudaEventQuery, (struct shim_event * event), (event))
{
    return event_wait(event, WAIT_ONLY_ASK);
}

RUNTIME(cudaEventElapsedTime, (float *milliseconds, struct shim_event *start, struct shim_event *end),
        (milliseconds, start, end))
{
    return event_elapsed(milliseconds, start, end);
}
RUNTIME_ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime);

RUNTIME(cudaEventDestroy, (struct shim_event * event), (event))
{
    return event_destroy(event);
}

BOTH_APIS(cudaIpcGetEventHandle, cuIpcGetEventHandle, (CUipcEventHandle * handle, struct shim_event *event),
          (handle, event))
{
    REQUIRE(handle_is(HANDLE_EVENT, event) && event->flags & CU_EVENT_INTERPROCESS, INVALID_HANDLE);
    REQUIRE(handle, INVALID_VALUE);
    *handle = (CUipcEventHandle){0};
    memcpy(handle->reserved, &event->id, sizeof event->id);
    return SUCCESS;
}

BOTH_APIS(cudaIpcOpenEventHandle, cuIpcOpenEventHandle, (struct shim_event * *event, CUipcEventHandle handle),
          (event, handle))
{
    CHECK(event_create(event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
    memcpy(&(*event)->id, handle.reserved, sizeof(*event)->id);
    (*event)->is_imported = true;
    return SUCCESS;
}
