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

    edge_list_release(&event->frontier);
    handle_free(event);
    return status;
}

struct work_item event_work(enum request_kind kind, struct shim_event *event)
{
    return (struct work_item){.request = {.kind = kind, .event = event->id}, .event = event};
}

void event_note_record(const struct work_item *work)
{
    SHIM_LOCKED;
    struct shim_event *event = work->event;
    if (handle_is(HANDLE_EVENT, event) && event->id == work->request.event) {
        event->was_recorded = true;
        event->capture_id = 0;
    }
}

// `edge` is how whatever waits for the event depends on the launch that came just before.
static enum status record_with_edge(struct shim_event *event, CUstream handle, enum edge_kind edge)
{
    struct shim_stream *stream;
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    CHECK(stream_find(handle, &stream));
    REQUIRE(event->device == stream->device || event->is_imported, INVALID_HANDLE);
    if (!stream->capture) {
        struct work_item work = event_work(REQUEST_RECORD, event);
        work.request.edge = (uint8_t)edge;
        return stream_submit(handle, work);
    }

    REQUIRE(!stream->capture->is_invalid, CAPTURE_INVALIDATED);
    event->capture_id = stream->capture->id;
    edge_list_clear(&event->frontier);
    edge_list_add_missing(&event->frontier, edge_list_span(&stream->frontier));
    return SUCCESS;
}

enum status event_record(struct shim_event *event, CUstream handle)
{
    return record_with_edge(event, handle, EDGE_ORDINARY);
}

enum status event_wait(struct shim_event *event, enum waiting waiting)
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    struct stream_capture *capture = find_capture(event->capture_id);
    if (capture)
        return capture_invalidate(capture, CAPTURED_EVENT);
    CHECK(captures_allow_unsafe_call());

    // A record in a capture means nothing once that has ended.
    REQUIRE(!event->capture_id, INVALID_VALUE);
    struct request request = {
        .kind = REQUEST_WAIT_EVENT, .stream = NO_STREAM, .waiting = (uint8_t)waiting, .event = event->id};
    return exchange(&request, NULL, NULL, NULL);
}

// This is also how a stream joins a capture.
static enum status wait_for_captured_event(struct shim_stream *stream, const struct shim_event *event)
{
    struct stream_capture *capture = find_capture(event->capture_id);
    if (!capture || capture->is_invalid)
        return stream->capture ? capture_invalidate(stream->capture, INVALID_VALUE) : INVALID_VALUE;
    if (stream->id == LEGACY_STREAM)
        return capture_invalidate(capture, CAPTURE_IMPLICIT);

    if (stream->capture && stream->capture != capture) {
        capture_invalidate(capture, CAPTURE_MERGE);
        return capture_invalidate(stream->capture, CAPTURE_MERGE);
    }

    if (!stream->capture)
        capture_join(capture, stream);
    edge_list_add_missing(&stream->frontier, edge_list_span(&event->frontier));
    return SUCCESS;
}

enum status stream_wait_event(CUstream handle, struct shim_event *event)
{
    struct shim_stream *stream;
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    CHECK(stream_find(handle, &stream));
    if (event->capture_id)
        return wait_for_captured_event(stream, event);
    if (!stream->capture)
        return stream_submit(handle, event_work(REQUEST_WAIT_EVENT, event));

    if (event->was_recorded || event->is_imported)
        return capture_invalidate(stream->capture, CAPTURE_ISOLATION);
    return SUCCESS;
}

static enum status add_external_node(CUstream handle, enum request_kind kind, struct shim_event *event)
{
    struct shim_stream *stream;
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    CHECK(stream_find(handle, &stream));
    REQUIRE(stream->capture, ILLEGAL_STATE);
    return stream_submit(handle, event_work(kind, event));
}

enum status event_record_with_flags(struct shim_event *event, CUstream handle, unsigned flags)
{
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL, INVALID_VALUE);
    return flags ? add_external_node(handle, REQUEST_RECORD, event) : event_record(event, handle);
}

enum status stream_wait_event_with_flags(CUstream handle, struct shim_event *event, unsigned flags)
{
    REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL, INVALID_VALUE);
    return flags ? add_external_node(handle, REQUEST_WAIT_EVENT, event) : stream_wait_event(handle, event);
}

enum status event_check_for_launch(const CUlaunchAttribute *attribute, bool is_captured)
{
    const struct shim_event *event = (const struct shim_event *)attribute->value.programmaticEvent.event;
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    REQUIRE(!attribute->value.programmaticEvent.flags || is_captured, ILLEGAL_STATE);

    bool is_suitable = event->flags & CU_EVENT_DISABLE_TIMING && !(event->flags & CU_EVENT_INTERPROCESS);
    return is_suitable ? SUCCESS : NOT_SUPPORTED;
}

enum status event_record_for_launch(const CUlaunchAttribute *attribute, CUstream handle)
{
    struct shim_event *event = (struct shim_event *)attribute->value.programmaticEvent.event;
    unsigned flags = (unsigned)attribute->value.programmaticEvent.flags;
    if (flags)
        return event_record_with_flags(event, handle, flags);

    bool is_programmatic = attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT;
    CHECK(record_with_edge(event, handle, is_programmatic ? EDGE_PROGRAMMATIC : EDGE_LAUNCH_ORDER));
    if (!event->capture_id)
        return SUCCESS;

    // The frontier is the kernel's node, and whatever waits for the event gets an edge with this data.
    CUgraphEdgeData data = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER};
    if (is_programmatic) {
        data.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
        if (!attribute->value.programmaticEvent.triggerAtBlockStart)
            data.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
    }
    VEC_EACH(each, event->frontier.data)
        *each = data;
    return SUCCESS;
}

enum status device_record_event(unsigned device, struct shim_event *event)
{
    REQUIRE(handle_is(HANDLE_EVENT, event) && event->device == device, INVALID_HANDLE);
    CHECK(captures_allow_device_wait(device));

    struct work_item work = event_work(REQUEST_RECORD, event);
    work.request.device = device;
    work.request.stream = NO_STREAM;
    event_note_record(&work);
    return exchange(&work.request, NULL, NULL, NULL);
}

enum status device_wait_event(unsigned device, struct shim_event *event)
{
    CHECK(captures_allow_device_wait(device));
    CAPTURES_RELAXED;
    return event_wait(event, WAIT_UNTIL_DONE);
}

static bool is_timed_event(const struct shim_event *event)
{
    return handle_is(HANDLE_EVENT, event) && !(event->flags & CU_EVENT_DISABLE_TIMING);
}

enum status event_elapsed(float *milliseconds, const struct shim_event *start, const struct shim_event *end)
{
    REQUIRE(milliseconds, INVALID_VALUE);
    REQUIRE(is_timed_event(start) && is_timed_event(end), INVALID_HANDLE);
    REQUIRE(!find_capture(start->capture_id) && !find_capture(end->capture_id), CAPTURED_EVENT);
    REQUIRE(!start->capture_id && !end->capture_id, INVALID_VALUE);

    struct reply reply;
    CHECK(ask((struct request){.kind = REQUEST_ELAPSED, .elapsed = {start->id, end->id}}, &reply));
    *milliseconds = (float)((double)reply.nanoseconds * 1e-6);
    return SUCCESS;
}
