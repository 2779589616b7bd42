// Records events and waits for them, in running streams and in captured ones.
#include "inject/shim/events.h"

#include "inject/shim/connection.h"
#include "inject/shim/handles.h"
#include "inject/shim/require.h"
#include "inject/shim/stream_capture.h"
#include "inject/shim/streams.h"
#include "inject/shim/threads.h"

enum { ALL_EVENT_FLAGS = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS };

enum status event_create(struct shim_event **result, unsigned flags)
{
    REQUIRE(result && flags <= ALL_EVENT_FLAGS, INVALID_VALUE);
    if (flags & CU_EVENT_INTERPROCESS)
        REQUIRE(flags & CU_EVENT_DISABLE_TIMING, INVALID_VALUE);
    CHECK(session()->sticky_status);

    *result = handle_new(HANDLE_EVENT, sizeof **result);
    **result = (struct shim_event){.id = new_unique_id(), .flags = flags, .device = this_thread.device};
    return SUCCESS;
}

enum status event_destroy(struct shim_event *event)
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    enum status status = SUCCESS;
    if (!event->is_imported)
        status = ask((struct request){.kind = REQUEST_FORGET_EVENT, .event = event->id}, NULL);

    VEC_FREE(event->frontier);
    handle_free(event);
    return status;
}

enum status event_record(struct shim_event *event, CUstream handle)
{
    struct shim_stream *stream;
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    CHECK(stream_find(handle, &stream));
    REQUIRE(event->device == stream->device || event->is_imported, INVALID_HANDLE);

    event->frontier.count = 0;
    if (!stream->capture) {
        event->capture_id = 0;
        return stream_submit(handle, event_work(REQUEST_RECORD, event->id));
    }

    event->capture_id = stream->capture->id;
    node_list_add_missing(&event->frontier, stream->frontier.items, stream->frontier.count);
    return SUCCESS;
}

enum status event_wait(struct shim_event *event, enum waiting waiting)
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    struct stream_capture *capture = find_capture(event->capture_id);
    if (capture)
        return capture_invalidate(capture, CAPTURED_EVENT);

    struct request request = {
        .kind = REQUEST_WAIT_EVENT, .stream = NO_STREAM, .waiting = (uint8_t)waiting, .event = event->id};
    return exchange(&request, NULL, NULL, NULL);
}

enum status stream_wait_event(CUstream handle, struct shim_event *event)
{
    struct shim_stream *stream;
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    CHECK(stream_find(handle, &stream));

    struct stream_capture *capture = find_capture(event->capture_id);
    if (stream->capture && stream->capture != capture)
        return capture_invalidate(stream->capture, CAPTURE_ISOLATION);
    if (!capture)
        return stream_submit(handle, event_work(REQUEST_WAIT_EVENT, event->id));

    // This is how a stream joins a capture.
    if (!stream->capture) {
        REQUIRE(stream->id != LEGACY_STREAM, CAPTURE_UNSUPPORTED);
        stream->capture = capture;
        VEC_PUSH(capture->streams, stream);
    }
    node_list_add_missing(&stream->frontier, event->frontier.items, event->frontier.count);
    return SUCCESS;
}

static bool is_timed_event(const struct shim_event *event)
{
    return handle_is(HANDLE_EVENT, event) && !(event->flags & CU_EVENT_DISABLE_TIMING);
}

enum status event_elapsed(float *milliseconds, const struct shim_event *start, const struct shim_event *end)
{
    REQUIRE(milliseconds, INVALID_VALUE);
    REQUIRE(is_timed_event(start) && is_timed_event(end), INVALID_HANDLE);

    struct reply reply;
    CHECK(ask((struct request){.kind = REQUEST_ELAPSED, .elapsed = {start->id, end->id}}, &reply));
    *milliseconds = (float)((double)reply.nanoseconds * 1e-6);
    return SUCCESS;
}
