// Begins and ends captures, and keeps to the rules that hold during one.
#include "inject/shim/stream_capture.h"

#include "inject/shim/require.h"
#include "inject/shim/threads.h"

static VEC(struct stream_capture *) captures;

struct stream_capture *find_capture(uint64_t id)
{
    SHIM_LOCKED;
    VEC_EACH(capture, captures)
        if ((*capture)->id == id)
            return *capture;
    return NULL;
}

enum status capture_invalidate(struct stream_capture *capture, enum status status)
{
    capture->is_invalid = true;
    return status;
}

// Work in the legacy stream would have to wait for every blocking stream, and none can wait for a captured one.
enum status captures_allow_legacy_stream(unsigned device)
{
    SHIM_LOCKED;
    VEC_EACH(capture, captures) {
        const struct shim_stream *origin = (*capture)->origin;
        if (origin->device == device && !(origin->flags & CU_STREAM_NON_BLOCKING))
            return capture_invalidate(*capture, CAPTURE_IMPLICIT);
    }
    return SUCCESS;
}

enum status captures_allow_device_wait(unsigned device)
{
    SHIM_LOCKED;
    VEC_EACH(capture, captures)
        if ((*capture)->origin->device == device)
            return capture_invalidate(*capture, CAPTURE_UNSUPPORTED);
    return SUCCESS;
}

static enum status check_capturable(struct stream_capture *capture, const struct work_item *work)
{
    REQUIRE(!capture->is_invalid, CAPTURE_INVALIDATED);
    if (work->request.waiting != WAIT_NEVER || work->host_call.callback)
        return capture_invalidate(capture, CAPTURE_UNSUPPORTED);
    return SUCCESS;
}

enum status capture_add_work(struct shim_stream *stream, struct work_item work)
{
    enum status status = check_capturable(stream->capture, &work);
    if (status != SUCCESS) {
        free(work.parameters);
        return status;
    }

    struct shim_node *node;
    CHECK(graph_add(stream->capture->graph, stream->frontier.items, stream->frontier.count, work, &node));
    stream->frontier.count = 0;
    VEC_PUSH(stream->frontier, node);
    return SUCCESS;
}

enum status capture_begin(CUstream handle, struct shim_graph *graph, struct shim_node *const *frontier, size_t count)
{
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    REQUIRE(stream->id != LEGACY_STREAM, CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, ILLEGAL_STATE);

    SHIM_LOCKED;
    struct stream_capture *capture = NEW(struct stream_capture);
    *capture =
        (struct stream_capture){.id = new_unique_id(), .graph = graph ? graph : graph_create(), .origin = stream};
    VEC_PUSH(capture->streams, stream);
    VEC_PUSH(captures, capture);

    stream->capture = capture;
    node_list_add_missing(&stream->frontier, frontier, count);
    return SUCCESS;
}

// Whether the origin has waited for all that the other streams did in the capture.
static bool is_joined(const struct stream_capture *capture)
{
    if (capture->streams.count == 1)
        return true;

    // The list grows as it is walked, until it holds every node that the origin's frontier depends on.
    node_list awaited = {0};
    node_list_add_missing(&awaited, capture->origin->frontier.items, capture->origin->frontier.count);
    for (size_t i = 0; i < awaited.count; i++)
        node_list_add_missing(&awaited, awaited.items[i]->dependencies.items, awaited.items[i]->dependencies.count);

    size_t awaited_count = awaited.count;
    VEC_EACH(stream, capture->streams)
        node_list_add_missing(&awaited, (*stream)->frontier.items, (*stream)->frontier.count);
    bool were_all_awaited = awaited.count == awaited_count;

    VEC_FREE(awaited);
    return were_all_awaited;
}

// The graph is left to the caller.
static void destroy_capture(struct stream_capture *capture)
{
    VEC_EACH(stream, capture->streams) {
        (*stream)->capture = NULL;
        (*stream)->frontier.count = 0;
        if ((*stream)->ends_with_capture)
            stream_destroy(*stream);
    }

    for (size_t i = 0; i < captures.count; i++)
        if (captures.items[i] == capture)
            VEC_REMOVE(captures, i);
    VEC_FREE(capture->streams);
    free(capture);
}

enum status capture_end(CUstream handle, struct shim_graph **graph)
{
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    struct stream_capture *capture = stream->capture;
    REQUIRE(capture, ILLEGAL_STATE);
    REQUIRE(capture->origin == stream, CAPTURE_UNMATCHED);

    SHIM_LOCKED;
    enum status status = SUCCESS;
    if (capture->is_invalid)
        status = CAPTURE_INVALIDATED;
    else if (!is_joined(capture))
        status = CAPTURE_UNJOINED;

    if (status != SUCCESS)
        graph_destroy(capture->graph);
    if (graph)
        *graph = status == SUCCESS ? capture->graph : NULL;
    destroy_capture(capture);
    return status;
}
