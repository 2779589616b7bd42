// Streams, events, host functions, and the capture of a stream's work into a graph.
#include <pthread.h>
#include <unistd.h>

#include "inject/shim/shim.h"

enum { LEGACY_HANDLE = 1, PER_THREAD_HANDLE = 2 };

static VEC(struct capture *) captures;
static bool has_host_call_thread;

// Unique among the program's processes, since an event can be shared between them.
static uint64_t new_id(void)
{
    static uint32_t count;
    return (uint64_t)getpid() << 32 | __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
}

enum status stream_create(struct stream **result, unsigned flags, int priority)
{
    REQUIRE(result && flags <= STREAM_NON_BLOCKING, INVALID_VALUE);
    CHECK(session()->sticky_status);
    session()->has_streams = true;
    *result = handle_new(HANDLE_STREAM, sizeof **result);
    **result = (struct stream){.id = new_id(),
                               .device = this_thread.device,
                               .flags = flags,
                               .priority = MAX(MIN(priority, 0), HIGHEST_PRIORITY)};
    return SUCCESS;
}

enum status stream_find(void *handle, struct stream **stream)
{
    static struct stream legacy[MOST_GPUS];
    uintptr_t number = (uintptr_t)handle;
    if (number == PER_THREAD_HANDLE || (!number && current_call && current_call->per_thread_stream)) {
        struct stream **own = &this_thread.own_streams[this_thread.device];
        if (!*own)
            CHECK(stream_create(own, 0, 0));
        *stream = *own;
    } else if (number <= LEGACY_HANDLE) {
        *stream = &legacy[this_thread.device];
        (*stream)->device = this_thread.device;
    } else {
        REQUIRE(handle_is(HANDLE_STREAM, handle), INVALID_HANDLE);
        *stream = handle;
    }
    return SUCCESS;
}

enum status stream_destroy(struct stream *stream)
{
    REQUIRE(handle_is(HANDLE_STREAM, stream), INVALID_HANDLE);
    if (stream->capture) { // The capture's end must still see whether its work was joined.
        REQUIRE(stream->capture->origin != stream, CAPTURE_UNSUPPORTED);
        stream->ends_with_capture = true;
        return SUCCESS;
    }
    VEC_FREE(stream->frontier);
    handle_free(stream);
    return session()->sticky_status;
}

static void *make_host_calls(void *unused)
{
    for (struct reply reply; ask(REQUEST_NEXT_HOST_CALL, 0, 0, &reply) == SUCCESS;) {
        AUTO_FREE struct host_call *call = (struct host_call *)(uintptr_t)reply.values[0];
        if (call->function)
            call->function(call->data);
        else
            call->callback(call->stream, SUCCESS, call->data);
    }
    return unused;
}

static enum status need_host_call_thread(void)
{
    LOCKED;
    pthread_t thread;
    if (!has_host_call_thread) {
        REQUIRE(pthread_create(&thread, NULL, make_host_calls, NULL) == 0, OUT_OF_MEMORY);
        pthread_detach(thread);
    }
    has_host_call_thread = true;
    return SUCCESS;
}

void streams_forget_threads(void)
{
    has_host_call_thread = false;
}

static uint8_t *reach(uint64_t address, uint64_t pool_offset)
{
    return pool_offset == NOT_IN_POOL ? (uint8_t *)(uintptr_t)address : session()->pool + pool_offset;
}

static enum status stream_run(const struct stream *stream, const struct command *command)
{
    struct request request = command->request;
    struct reply reply;
    request.stream = stream->id;
    request.device = stream->device;
    request.non_blocking = stream->flags & STREAM_NON_BLOCKING;
    if (session()->checking && !request.origin[0] && request.kind <= REQUEST_FREE)
        record_origin(&request);
    if (request.kind == REQUEST_HOST_CALL) {
        CHECK(need_host_call_thread());
        request.values[0] = (uintptr_t)memcpy(NEW(struct host_call), &command->host_call, sizeof command->host_call);
    }
    CHECK(exchange(&request, command->parameters, &reply, NULL));
    if (request.kind == REQUEST_COPY && reply.copy.by_shim)
        transfer_copy(&request.copy, reach(request.copy.to.address, reply.copy.to),
                      reach(request.copy.from.address, reply.copy.from));
    else if (request.kind == REQUEST_FILL && reply.copy.by_shim)
        transfer_fill(&request.fill, reach(request.fill.address, reply.copy.to));
    return SUCCESS;
}

static enum status spoil(struct capture *capture, enum status status)
{
    capture->invalid = true;
    return status;
}

// Work in the legacy stream would have to wait for every blocking stream, which one that is being captured forbids.
static enum status check_legacy_use(const struct stream *stream)
{
    LOCKED;
    VEC_EACH(capture, captures)
        if (stream->id == LEGACY_STREAM && (*capture)->origin->device == stream->device &&
            !((*capture)->origin->flags & STREAM_NON_BLOCKING))
            return spoil(*capture, CAPTURE_IMPLICIT);
    return SUCCESS;
}

enum status stream_submit(void *handle, struct command command)
{
    AUTO_FREE void *parameters = command.parameters;
    struct stream *stream;
    CHECK(stream_find(handle, &stream));
    if (command.request.kind == REQUEST_LAUNCH)
        REQUIRE(command.request.device == stream->device, INVALID_HANDLE);
    if (!stream->capture) {
        CHECK(check_legacy_use(stream));
        return stream_run(stream, &command);
    }
    REQUIRE(!stream->capture->invalid, CAPTURE_INVALIDATED);
    if (command.request.waiting != WAIT_NEVER || command.host_call.callback)
        return spoil(stream->capture, CAPTURE_UNSUPPORTED);
    struct node *node;
    parameters = NULL;
    CHECK(graph_add(stream->capture->graph, stream->frontier.items, stream->frontier.count, command, &node));
    stream->frontier.count = 0;
    VEC_PUSH(stream->frontier, node);
    return SUCCESS;
}

enum status stream_call_host(void *handle, struct host_call call)
{
    REQUIRE(call.function || call.callback, INVALID_VALUE);
    return stream_submit(handle, (struct command){.request = {.kind = REQUEST_HOST_CALL}, .host_call = call});
}

enum status stream_wait(void *handle, enum waiting waiting)
{
    return stream_submit(handle,
                         (struct command){.request = {.kind = REQUEST_WAIT_STREAM, .waiting = (uint8_t)waiting}});
}

enum status device_wait(void)
{
    {
        LOCKED;
        VEC_EACH(capture, captures)
            if ((*capture)->origin->device == this_thread.device)
                return spoil(*capture, CAPTURE_UNSUPPORTED);
    }
    struct request request = {
        .kind = REQUEST_WAIT_DEVICE, .device = this_thread.device, .stream = NO_STREAM, .waiting = WAIT_UNTIL_DONE};
    return exchange(&request, NULL, NULL, NULL);
}

enum status event_create(struct event **result, unsigned flags)
{
    REQUIRE(result && flags < 8 && (!(flags & EVENT_INTERPROCESS) || flags & EVENT_NO_TIMING), INVALID_VALUE);
    CHECK(session()->sticky_status);
    *result = handle_new(HANDLE_EVENT, sizeof **result);
    **result = (struct event){.id = new_id(), .flags = flags, .device = this_thread.device};
    return SUCCESS;
}

static void add_missing(node_list *list, struct node *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool present = false;
        VEC_EACH(node, *list)
            present |= *node == nodes[i];
        if (!present)
            VEC_PUSH(*list, nodes[i]);
    }
}

enum status event_record(struct event *event, void *handle)
{
    struct stream *stream;
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    CHECK(stream_find(handle, &stream));
    REQUIRE(event->device == stream->device || event->imported, INVALID_HANDLE);
    event->frontier.count = 0;
    event->capture_id = stream->capture ? stream->capture->id : 0;
    if (!stream->capture)
        return stream_submit(stream->id ? stream : handle,
                             (struct command){.request = {.kind = REQUEST_RECORD, .values = {event->id}}});
    add_missing(&event->frontier, stream->frontier.items, stream->frontier.count);
    return SUCCESS;
}

static struct capture *capture_of(const struct event *event)
{
    LOCKED;
    VEC_EACH(capture, captures)
        if ((*capture)->id == event->capture_id)
            return *capture;
    return NULL;
}

enum status stream_wait_event(void *handle, struct event *event)
{
    struct stream *stream;
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    CHECK(stream_find(handle, &stream));
    struct capture *capture = capture_of(event);
    if (!capture && !stream->capture)
        return stream_submit(handle, (struct command){.request = {.kind = REQUEST_WAIT_EVENT, .values = {event->id}}});
    if (stream->capture && stream->capture != capture)
        return spoil(stream->capture, CAPTURE_ISOLATION);
    if (capture && !stream->capture) {
        REQUIRE(stream->id != LEGACY_STREAM, CAPTURE_UNSUPPORTED);
        stream->capture = capture;
        VEC_PUSH(capture->streams, stream);
    }
    add_missing(&stream->frontier, event->frontier.items, event->frontier.count);
    return SUCCESS;
}

enum status event_wait(struct event *event, enum waiting waiting)
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    struct capture *capture = capture_of(event);
    if (capture)
        return spoil(capture, CAPTURED_EVENT);
    struct request request = {
        .kind = REQUEST_WAIT_EVENT, .stream = NO_STREAM, .waiting = (uint8_t)waiting, .values = {event->id}};
    return exchange(&request, NULL, NULL, NULL);
}

enum status event_elapsed(float *milliseconds, const struct event *start, const struct event *end)
{
    struct reply reply;
    REQUIRE(milliseconds, INVALID_VALUE);
    REQUIRE(handle_is(HANDLE_EVENT, start) && handle_is(HANDLE_EVENT, end) &&
                !((start->flags | end->flags) & EVENT_NO_TIMING),
            INVALID_HANDLE);
    CHECK(ask(REQUEST_ELAPSED, start->id, end->id, &reply));
    *milliseconds = (float)((double)(int64_t)reply.values[0] * 1e-6);
    return SUCCESS;
}

enum status event_destroy(struct event *event)
{
    REQUIRE(handle_is(HANDLE_EVENT, event), INVALID_HANDLE);
    enum status status = event->imported ? SUCCESS : ask(REQUEST_FORGET_EVENT, event->id, 0, NULL);
    VEC_FREE(event->frontier);
    handle_free(event);
    return status;
}

enum status capture_begin(void *handle, struct graph *graph, struct node *const *frontier, size_t count)
{
    struct stream *stream;
    CHECK(stream_find(handle, &stream));
    REQUIRE(stream->id != LEGACY_STREAM, CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, ILLEGAL_STATE);
    LOCKED;
    stream->capture = NEW(struct capture);
    *stream->capture = (struct capture){.graph = graph ? graph : graph_create(), .origin = stream, .id = new_id()};
    VEC_PUSH(stream->capture->streams, stream);
    VEC_PUSH(captures, stream->capture);
    add_missing(&stream->frontier, frontier, count);
    return SUCCESS;
}

// Whether the stream that began the capture has waited for all that the others did in it.
static bool is_joined(const struct capture *capture)
{
    node_list awaited = {0};
    add_missing(&awaited, capture->origin->frontier.items, capture->origin->frontier.count);
    for (size_t i = 0; i < awaited.count && capture->streams.count > 1; i++)
        add_missing(&awaited, awaited.items[i]->dependencies.items, awaited.items[i]->dependencies.count);
    size_t count = awaited.count;
    VEC_EACH(stream, capture->streams)
        add_missing(&awaited, (*stream)->frontier.items, (*stream)->frontier.count);
    bool joined = count == awaited.count;
    VEC_FREE(awaited);
    return joined;
}

enum status capture_end(void *handle, struct graph **graph)
{
    struct stream *stream;
    CHECK(stream_find(handle, &stream));
    struct capture *capture = stream->capture;
    REQUIRE(capture, ILLEGAL_STATE);
    REQUIRE(capture->origin == stream, CAPTURE_UNMATCHED);
    LOCKED;
    enum status status = capture->invalid ? CAPTURE_INVALIDATED : is_joined(capture) ? SUCCESS : CAPTURE_UNJOINED;
    VEC_EACH(member, capture->streams) {
        (*member)->capture = NULL;
        (*member)->frontier.count = 0;
        if ((*member)->ends_with_capture)
            stream_destroy(*member);
    }
    for (size_t i = 0; i < captures.count; i++)
        if (captures.items[i] == capture)
            VEC_REMOVE(captures, i);
    if (status != SUCCESS)
        graph_destroy(capture->graph);
    if (graph)
        *graph = status == SUCCESS ? capture->graph : NULL;
    VEC_FREE(capture->streams);
    free(capture);
    return status;
}
