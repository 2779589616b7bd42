// The runtime API: devices, errors, streams and events.
#include <stdio.h>

#include "inject/shim/driver.h"

static enum status peek_at_error(void)
{
    return this_thread.last_error;
}
ENTRY_POINT(cudaPeekAtLastError, peek_at_error);

static enum status take_error(void)
{
    enum status status = peek_at_error();
    this_thread.last_error = SUCCESS;
    return status;
}
ENTRY_POINT(cudaGetLastError, take_error);

RUNTIME(cudaDriverGetVersion, (int *version), (version))
{
    return give(version, DRIVER_VERSION);
}

RUNTIME(cudaGetDeviceCount, (int *count), (count))
{
    return give(count, (int)session()->model.count);
}

RUNTIME(cudaGetDevice, (int *device), (device))
{
    return give(device, (int)this_thread.device);
}

RUNTIME(cudaSetDevice, (int device), (device))
{
    CHECK(device_check(device));
    this_thread.device = (unsigned)device;
    return SUCCESS;
}

RUNTIME(cudaInitDevice, (int device), (device))
{
    return device_check(device);
}

RUNTIME(cudaChooseDevice, (int *device), (device))
{
    return give(device, 0); // They are all alike.
}

RUNTIME(cudaGetDeviceProperties, (void *properties, int device), (properties, device))
{
    REQUIRE(properties, INVALID_VALUE);
    CHECK(device_check(device));
    device_properties(properties, device,
                      current_call->version == 12 && !ends_with(current_call->name, "_v2") ? 11
                                                                                           : current_call->version);
    return SUCCESS;
}
ALIAS(cudaGetDeviceProperties_v2, cudaGetDeviceProperties);

RUNTIME(cudaDeviceGetAttribute, (int *value, int attribute, int device), (value, attribute, device))
{
    return device_attribute(attribute, device, value);
}

BOTH_APIS(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char *text, int size, int device), (text, size, device))
{
    REQUIRE(text && size > 0, INVALID_VALUE);
    snprintf(text, (size_t)size, "0000:%02X:00.0", device + 1);
    return device_check(device);
}

BOTH_APIS(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, (int *device, const char *text), (device, text))
{
    REQUIRE(text && strchr(text, ':'), INVALID_VALUE);
    bool has_domain = strchr(text, ':') != strrchr(text, ':');
    int bus = (uint8_t)strtoul(has_domain ? strchr(text, ':') + 1 : text, NULL, 16);
    CHECK(device_check(bus - 1));
    return give(device, bus - 1);
}

RUNTIME(cudaDeviceSynchronize, (void), ())
{
    return device_wait();
}
ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);

RUNTIME(cudaDeviceReset, (void), ())
{
    return device_reset();
}
ALIAS(cudaThreadExit, cudaDeviceReset);

static unsigned device_flags[MOST_GPUS];

RUNTIME(cudaSetDeviceFlags, (unsigned flags), (flags))
{
    REQUIRE(flags <= 0xff, INVALID_VALUE);
    device_flags[this_thread.device] = flags;
    return SUCCESS;
}

RUNTIME(cudaGetDeviceFlags, (int *flags), (flags))
{
    enum { MAPS_HOST_MEMORY = 8 };
    return give(flags, (int)device_flags[this_thread.device] | MAPS_HOST_MEMORY);
}

RUNTIME(cudaDeviceSetLimit, (int limit, size_t value), (limit, value))
{
    return device_set_limit(limit, value);
}

RUNTIME(cudaDeviceGetLimit, (size_t * value, int limit), (value, limit))
{
    return device_get_limit(value, limit);
}

// These tune caches or drive a profiler, and change no result.
BOTH_APIS(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, (void), ())
{
    return session()->sticky_status;
}
ALIAS(cudaDeviceSetSharedMemConfig, cudaDeviceSetCacheConfig);
ALIAS(cudaCtxResetPersistingL2Cache, cudaDeviceSetCacheConfig);
ALIAS(cudaProfilerStart, cudaDeviceSetCacheConfig);
ALIAS(cudaProfilerStop, cudaDeviceSetCacheConfig);
DRIVER_ALIAS(cuCtxSetSharedMemConfig, cuCtxSetCacheConfig);
DRIVER_ALIAS(cuCtxResetPersistingL2Cache, cuCtxSetCacheConfig);

BOTH_APIS(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, (int *config), (config))
{
    return give(config, 0);
}

BOTH_APIS(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, (int *config), (config))
{
    enum { FOUR_BYTE_BANKS = 1 };
    return give(config, FOUR_BYTE_BANKS);
}

RUNTIME(cudaDeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))
{
    CHECK(device_check(device));
    CHECK(device_check(peer));
    return give(can, device != peer);
}

BOTH_APIS(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute, (int *value, int attribute, int device, int peer),
          (value, attribute, device, peer))
{
    enum { PERFORMANCE_RANK = 1, ARRAY_ACCESS = 4 };
    CHECK(device_check(device));
    CHECK(device_check(peer));
    REQUIRE(device != peer, INVALID_DEVICE);
    return give(value, attribute > PERFORMANCE_RANK && attribute <= ARRAY_ACCESS);
}

RUNTIME(cudaDeviceEnablePeerAccess, (int peer, unsigned flags), (peer, flags))
{
    REQUIRE(!flags, INVALID_VALUE);
    return device_set_peer(peer, true);
}

RUNTIME(cudaDeviceDisablePeerAccess, (int peer), (peer))
{
    return device_set_peer(peer, false);
}

BOTH_APIS(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, (int *least, int *greatest), (least, greatest))
{
    give(least, 0);
    give(greatest, HIGHEST_PRIORITY);
    return SUCCESS;
}

RUNTIME(cudaStreamCreate, (struct stream * *stream), (stream))
{
    return stream_create(stream, 0, 0);
}

RUNTIME(cudaStreamCreateWithFlags, (struct stream * *stream, unsigned flags), (stream, flags))
{
    return stream_create(stream, flags, 0);
}

RUNTIME(cudaStreamCreateWithPriority, (struct stream * *stream, unsigned flags, int priority),
        (stream, flags, priority))
{
    return stream_create(stream, flags, priority);
}

RUNTIME(cudaStreamDestroy, (struct stream * stream), (stream))
{
    return stream_destroy(stream);
}

RUNTIME(cudaStreamSynchronize, (void *stream), (stream))
{
    return stream_wait(stream, WAIT_UNTIL_DONE);
}

RUNTIME(cudaStreamQuery, (void *stream), (stream))
{
    return stream_wait(stream, WAIT_ONLY_ASK);
}

BOTH_APIS(cudaStreamGetFlags, cuStreamGetFlags, (void *handle, int *flags), (handle, flags))
{
    struct stream *stream;
    CHECK(stream_find(handle, &stream));
    return give(flags, (int)stream->flags);
}
DRIVER_ALIAS(cuStreamGetFlags_ptsz, cuStreamGetFlags);

BOTH_APIS(cudaStreamGetPriority, cuStreamGetPriority, (void *handle, int *priority), (handle, priority))
{
    struct stream *stream;
    CHECK(stream_find(handle, &stream));
    return give(priority, stream->priority);
}
DRIVER_ALIAS(cuStreamGetPriority_ptsz, cuStreamGetPriority);

BOTH_APIS(cudaStreamGetDevice, cuStreamGetDevice, (void *handle, int *device), (handle, device))
{
    struct stream *stream;
    CHECK(stream_find(handle, &stream));
    return give(device, (int)stream->device);
}
DRIVER_ALIAS(cuStreamGetDevice_ptsz, cuStreamGetDevice);

BOTH_APIS(cudaStreamGetId, cuStreamGetId, (void *handle, uint64_t *id), (handle, id))
{
    struct stream *stream;
    REQUIRE(id, INVALID_VALUE);
    CHECK(stream_find(handle, &stream));
    *id = stream->id ? stream->id : stream->device + 1;
    return SUCCESS;
}
DRIVER_ALIAS(cuStreamGetId_ptsz, cuStreamGetId);

// A stream's attributes tune caches and scheduling, and all managed memory is open to every stream.
BOTH_APIS(cudaStreamSetAttribute, cuStreamSetAttribute, (void *handle), (handle))
{
    struct stream *stream;
    return stream_find(handle, &stream);
}
ALIAS(cudaStreamAttachMemAsync, cudaStreamSetAttribute);
DRIVER_ALIAS(cuStreamSetAttribute_ptsz, cuStreamSetAttribute);
DRIVER_ALIAS(cuStreamAttachMemAsync, cuStreamSetAttribute);
DRIVER_ALIAS(cuStreamAttachMemAsync_ptsz, cuStreamSetAttribute);

RUNTIME(cudaStreamWaitEvent, (void *stream, struct event *event), (stream, event))
{
    return stream_wait_event(stream, event);
}

RUNTIME(cudaLaunchHostFunc, (void *stream, void (*function)(void *), void *data), (stream, function, data))
{
    return stream_call_host(stream, (struct host_call){.function = function, .data = data});
}

BOTH_APIS(cudaStreamAddCallback, cuStreamAddCallback, (void *stream, void (*callback)(void *, int, void *), void *data),
          (stream, callback, data))
{
    return stream_call_host(stream, (struct host_call){NULL, callback, stream, data});
}
DRIVER_ALIAS(cuStreamAddCallback_ptsz, cuStreamAddCallback);

RUNTIME(cudaEventCreate, (struct event * *event), (event))
{
    return event_create(event, 0);
}

RUNTIME(cudaEventCreateWithFlags, (struct event * *event, unsigned flags), (event, flags))
{
    return event_create(event, flags);
}

RUNTIME(cudaEventRecord, (struct event * event, void *stream), (event, stream))
{
    return event_record(event, stream);
}

BOTH_APIS(cudaEventRecordWithFlags, cuEventRecordWithFlags, (struct event * event, void *stream, unsigned external),
          (event, stream, external))
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    return external
               ? stream_submit(stream, (struct command){.request = {.kind = REQUEST_RECORD, .values = {event->id}}})
               : event_record(event, stream);
}
DRIVER_ALIAS(cuEventRecordWithFlags_ptsz, cuEventRecordWithFlags);

RUNTIME(cudaEventSynchronize, (struct event * event), (event))
{
    return event_wait(event, WAIT_UNTIL_DONE);
}

RUNTIME(cudaEventQuery, (struct event * event), (event))
{
    return event_wait(event, WAIT_ONLY_ASK);
}

RUNTIME(cudaEventElapsedTime, (float *milliseconds, struct event *start, struct event *end), (milliseconds, start, end))
{
    return event_elapsed(milliseconds, start, end);
}
ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime);

RUNTIME(cudaEventDestroy, (struct event * event), (event))
{
    return event_destroy(event);
}

BOTH_APIS(cudaIpcGetEventHandle, cuIpcGetEventHandle, (struct shared_handle * handle, struct event *event),
          (handle, event))
{
    REQUIRE(handle_is(HANDLE_EVENT, event) && event->flags & EVENT_INTERPROCESS, INVALID_HANDLE);
    REQUIRE(handle, INVALID_VALUE);
    *handle = (struct shared_handle){{event->id}};
    return SUCCESS;
}

BOTH_APIS(cudaIpcOpenEventHandle, cuIpcOpenEventHandle, (struct event * *event, struct shared_handle handle),
          (event, handle))
{
    CHECK(event_create(event, EVENT_INTERPROCESS | EVENT_NO_TIMING));
    (*event)->id = handle.words[0];
    (*event)->imported = true;
    return SUCCESS;
}
