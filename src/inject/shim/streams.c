// Creates and finds streams, and submits work to them.
#include "inject/shim/streams.h"

#include <unistd.h>

#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/contexts.h"
#include "inject/shim/handles.h"
#include "inject/shim/host_calls.h"
#include "inject/shim/memory.h"
#include "inject/shim/stream_capture.h"
#include "inject/shim/threads.h"

uint64_t new_unique_id(void)
{
    static uint32_t count;
    uint32_t number = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    return (uint64_t)getpid() << 32 | number;
}

enum status stream_create(struct shim_stream **result, unsigned flags, int priority)
{
    REQUIRE(result && flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    CHECK(session()->sticky_status);
    session()->has_streams = true;

    *result = handle_new(HANDLE_STREAM, sizeof **result);
    **result = (struct shim_stream){.id = new_unique_id(),
                                    .device = this_thread.device,
                                    .context = current_context(),
                                    .flags = flags,
                                    .priority = MAX(MIN(priority, LOWEST_PRIORITY), HIGHEST_PRIORITY)};
    return SUCCESS;
}

enum status stream_destroy(struct shim_stream *stream)
{
    REQUIRE(handle_is(HANDLE_STREAM, stream), INVALID_HANDLE);

    // The end of the capture must still see whether this stream's work was joined.
    if (stream->capture) {
        REQUIRE(stream->capture->origin != stream, CAPTURE_UNSUPPORTED);
        stream->ends_with_capture = true;
        return SUCCESS;
    }

    VEC_FREE(stream->frontier);
    handle_free(stream);
    return session()->sticky_status;
}

enum status stream_find(CUstream handle, struct shim_stream **stream)
{
    static struct shim_stream legacy_streams[MOST_GPUS];
    if (!handle)
        handle = current_call && current_call->per_thread_stream ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;

    if (handle == CU_STREAM_PER_THREAD) {
        struct shim_stream **own = &this_thread.default_streams[this_thread.device];
        if (!*own)
            CHECK(stream_create(own, 0, LOWEST_PRIORITY));
        *stream = *own;
    } else if (handle == CU_STREAM_LEGACY) {
        *stream = &legacy_streams[this_thread.device];
        (*stream)->device = this_thread.device;
    } else {
        REQUIRE(handle_is(HANDLE_STREAM, handle), INVALID_HANDLE);
        *stream = (struct shim_stream *)handle;
    }
    return SUCCESS;
}

// The checks name the place of the work that uses or frees memory.
static bool uses_memory(enum request_kind kind)
{
    return kind == REQUEST_LAUNCH || kind == REQUEST_COPY || kind == REQUEST_FILL || kind == REQUEST_FREE;
}

static void carry_out_transfer(const struct request *request, const struct reply *reply)
{
    if (request->kind == REQUEST_COPY)
        transfer_copy(&request->copy, memory_bytes(request->copy.to.address, reply->copy.to),
                      memory_bytes(request->copy.from.address, reply->copy.from));
    else
        transfer_fill(&request->fill, memory_bytes(request->fill.address, reply->copy.to));
}

static enum status run_in_stream(const struct shim_stream *stream, const struct work_item *work)
{
    struct request request = work->request;
    request.stream = stream->id;
    request.device = stream->device;
    request.non_blocking = (stream->flags & CU_STREAM_NON_BLOCKING) != 0;
    if (session()->checking && !request.origin[0] && uses_memory(request.kind))
        record_origin(&request);
    if (request.kind == REQUEST_HOST_CALL)
        CHECK(host_call_prepare(&work->host_call, &request.host_call));

    struct reply reply;
    CHECK(exchange(&request, work->parameters, &reply, NULL));

    bool is_transfer = request.kind == REQUEST_COPY || request.kind == REQUEST_FILL;
    if (is_transfer && reply.copy.by_shim)
        carry_out_transfer(&request, &reply);
    return SUCCESS;
}

enum status stream_submit(CUstream handle, struct work_item work)
{
    AUTO_FREE void *parameters = work.parameters;
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    if (work.request.kind == REQUEST_LAUNCH)
        REQUIRE(work.request.device == stream->device, INVALID_HANDLE);

    if (stream->capture) {
        parameters = NULL;
        return capture_add_work(stream, work);
    }

    if (stream->id == LEGACY_STREAM)
        CHECK(captures_allow_legacy_stream(stream->device));
    return run_in_stream(stream, &work);
}

enum status stream_call_host(CUstream handle, struct stream_host_call call)
{
    REQUIRE(call.function || call.callback, INVALID_VALUE);
    return stream_submit(handle, host_call_work(call));
}

enum status stream_wait(CUstream handle, enum waiting waiting)
{
    struct request request = {.kind = REQUEST_WAIT_STREAM, .waiting = (uint8_t)waiting};
    return stream_submit(handle, (struct work_item){.request = request});
}

enum status device_wait(void)
{
    CHECK(captures_allow_device_wait(this_thread.device));
    return ask((struct request){.kind = REQUEST_WAIT_DEVICE, .stream = NO_STREAM, .waiting = WAIT_UNTIL_DONE}, NULL);
}
