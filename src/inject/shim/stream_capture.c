// Begins and ends captures, and keeps to the rules that hold during one.
#include "inject/shim/stream_capture.h"

#include "base/map.h"
#include "inject/shim/handles.h"
#include "inject/shim/require.h"
#include "inject/shim/threads.h"

static VEC(struct stream_capture *) captures;
static THREAD_LOCAL CUstreamCaptureMode thread_mode;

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

// The rules

struct stream_capture *capture_in_way_of(const struct shim_stream *stream)
{
    if (stream->id != LEGACY_STREAM)
        return NULL;

    SHIM_LOCKED;
    VEC_EACH(capture, captures)
        VEC_EACH(member, (*capture)->streams)
            if ((*member)->device == stream->device && !((*member)->flags & CU_STREAM_NON_BLOCKING))
                return *capture;
    return NULL;
}

enum status captures_allow_use_of(const struct shim_stream *stream)
{
    SHIM_LOCKED;
    struct stream_capture *capture = capture_in_way_of(stream);
    return capture ? capture_invalidate(capture, CAPTURE_IMPLICIT) : SUCCESS;
}

enum status captures_allow_device_wait(unsigned device)
{
    SHIM_LOCKED;
    enum status status = SUCCESS;
    VEC_EACH(capture, captures)
        if ((*capture)->origin->device == device)
            status = capture_invalidate(*capture, CAPTURE_UNSUPPORTED);
    return status;
}

static bool is_of_this_thread(const struct stream_capture *capture)
{
    return pthread_equal(capture->thread, pthread_self());
}

static bool forbids_unsafe_calls(const struct stream_capture *capture)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (is_of_this_thread(capture))
        return true;
    return thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

enum status captures_allow_unsafe_call(void)
{
    SHIM_LOCKED;
    enum status status = SUCCESS;
    VEC_EACH(capture, captures)
        if (forbids_unsafe_calls(*capture))
            status = capture_invalidate(*capture, CAPTURE_UNSUPPORTED);
    return status;
}

CUstreamCaptureMode capture_exchange_mode(CUstreamCaptureMode mode)
{
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = mode;
    return previous;
}

// Adding to a capture

void capture_join(struct stream_capture *capture, struct shim_stream *stream)
{
    SHIM_LOCKED;
    stream->capture = capture;
    VEC_PUSH(capture->streams, stream);
}

// Only an edge between two kernels can be programmatic.
static void adapt_edges(struct edge_list *edges, CUgraphNodeType target, bool may_start_early)
{
    const CUgraphEdgeData early = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                   .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    for (size_t i = 0; i < edges->nodes.count; i++) {
        CUgraphEdgeData *data = &edges->data.items[i];
        if (data->type && target != CU_GRAPH_NODE_TYPE_KERNEL)
            *data = (CUgraphEdgeData){0};
        else if (may_start_early && node_has_type(edges->nodes.items[i], CU_GRAPH_NODE_TYPE_KERNEL))
            *data = early;
    }
}

enum status capture_add_work(struct shim_stream *stream, const struct work_item *work, bool may_start_early)
{
    struct stream_capture *capture = stream->capture;
    if (work->request.waiting != WAIT_NEVER || work->host_call.callback)
        return capture_invalidate(capture, CAPTURE_UNSUPPORTED);
    REQUIRE(!capture->is_invalid, CAPTURE_INVALIDATED);

    struct shim_node *node;
    adapt_edges(&stream->frontier, node_type_for(work), may_start_early);
    struct node_place place = {&node, capture->graph, edge_list_span(&stream->frontier)};
    enum status status = graph_add(place, work_duplicate(*work));

    // On a GPU too, a bad launch spoils the capture, and other bad work does not.
    if (status != SUCCESS)
        return work->request.kind == REQUEST_LAUNCH ? capture_invalidate(capture, status) : status;

    edge_list_clear(&stream->frontier);
    edge_list_push(&stream->frontier, node, (CUgraphEdgeData){0});
    return SUCCESS;
}

// Beginning and ending

enum status capture_begin(CUstream handle, CUstreamCaptureMode mode, struct shim_graph *graph,
                          struct edge_span frontier)
{
    struct shim_stream *stream;
    REQUIRE((unsigned)mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    CHECK(stream_find(handle, &stream));
    REQUIRE(stream->id != LEGACY_STREAM, CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, ILLEGAL_STATE);

    SHIM_LOCKED;
    struct stream_capture *capture = NEW(struct stream_capture);
    *capture = (struct stream_capture){.id = new_unique_id(),
                                       .graph = graph ? graph : graph_create(),
                                       .owns_graph = !graph,
                                       .origin = stream,
                                       .mode = mode,
                                       .thread = pthread_self()};
    capture->graph->is_captured = true;
    VEC_PUSH(captures, capture);

    capture_join(capture, stream);
    edge_list_add_missing(&stream->frontier, frontier);
    return SUCCESS;
}

// Marks the nodes of the frontier, and all that they depend on. The program may have destroyed some of the first.
static void mark_ancestors(struct number_map *marked, const node_list *frontier)
{
    node_list pending = {0};
    VEC_EACH(node, *frontier)
        VEC_PUSH(pending, *node);

    while (pending.count) {
        struct shim_node *node = VEC_LAST(pending);
        pending.count--;
        if (number_map_get(marked, (uintptr_t)node) || !handle_is(HANDLE_NODE, node))
            continue;

        number_map_put(marked, (uintptr_t)node, node);
        VEC_EACH(dependency, node->dependencies.nodes)
            VEC_PUSH(pending, *dependency);
    }
    VEC_FREE(pending);
}

// Whether the origin has waited for all that the other streams did in the capture.
static bool is_joined(const struct stream_capture *capture)
{
    if (capture->streams.count == 1)
        return true;

    struct number_map marked = {0};
    mark_ancestors(&marked, &capture->origin->frontier.nodes);
    size_t awaited_count = marked.count;
    VEC_EACH(stream, capture->streams)
        mark_ancestors(&marked, &(*stream)->frontier.nodes);
    bool were_all_awaited = marked.count == awaited_count;

    number_map_release(&marked);
    return were_all_awaited;
}

// The graph is left to the caller.
static void destroy_capture(struct stream_capture *capture)
{
    SHIM_LOCKED;
    if (is_plain_graph(capture->graph))
        capture->graph->is_captured = false;

    VEC_EACH(stream, capture->streams) {
        (*stream)->capture = NULL;
        edge_list_clear(&(*stream)->frontier);
        if ((*stream)->ends_with_capture)
            stream_destroy(*stream);
    }

    for (size_t i = 0; i < captures.count; i++)
        if (captures.items[i] == capture)
            VEC_REMOVE(captures, i);
    VEC_FREE(capture->streams);
    free(capture);
}

void capture_abandon(struct stream_capture *capture)
{
    if (capture->owns_graph && is_plain_graph(capture->graph) && !capture->graph->is_child)
        graph_destroy(capture->graph);
    destroy_capture(capture);
}

static enum status check_ending(const struct stream_capture *capture)
{
    REQUIRE(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || is_of_this_thread(capture), CAPTURE_WRONG_THREAD);
    REQUIRE(!capture->is_invalid, CAPTURE_INVALIDATED);
    return is_joined(capture) ? SUCCESS : CAPTURE_UNJOINED;
}

enum status capture_end(CUstream handle, struct shim_graph **graph)
{
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    struct stream_capture *capture = stream->capture;
    REQUIRE(capture, ILLEGAL_STATE);
    if (capture->origin != stream)
        return capture_invalidate(capture, CAPTURE_UNMATCHED);

    enum status status = check_ending(capture);
    if (graph)
        *graph = status == SUCCESS ? capture->graph : NULL;

    if (status == SUCCESS)
        destroy_capture(capture);
    else
        capture_abandon(capture);
    return status;
}
