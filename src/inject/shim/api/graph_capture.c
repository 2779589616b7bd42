// Both APIs: the capture of a stream's work into a graph.
#include "inject/shim/calls.h"
#include "inject/shim/graphs.h"
#include "inject/shim/stream_capture.h"
#include "inject/shim/streams.h"

BOTH_APIS(cudaStreamBeginCapture, cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode), (stream, mode))
{
    return capture_begin(stream, mode, NULL, (struct edge_span){0});
}
DRIVER_ALIAS(cuStreamBeginCapture_v2_ptsz, cuStreamBeginCapture_v2);

DRIVER_NO_CONTEXT(cuStreamBeginCapture, (CUstream stream), (stream))
{
    return do_cudaStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}
DRIVER_ALIAS(cuStreamBeginCapture_ptsz, cuStreamBeginCapture);

BOTH_APIS(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph,
          (CUstream stream, struct shim_graph *graph, struct shim_node *const *after, const CUgraphEdgeData *edges,
           size_t count, CUstreamCaptureMode mode),
          (stream, graph, after, edges, count, mode))
{
    struct edge_span frontier = {after, edges, count};
    CHECK(graph_check_edges(graph, frontier, CU_GRAPH_NODE_TYPE_KERNEL));
    return capture_begin(stream, mode, graph, frontier);
}
DRIVER_ALIAS(cuStreamBeginCaptureToGraph_ptsz, cuStreamBeginCaptureToGraph);

BOTH_APIS(cudaStreamEndCapture, cuStreamEndCapture, (CUstream stream, struct shim_graph **graph), (stream, graph))
{
    return capture_end(stream, graph);
}
DRIVER_ALIAS(cuStreamEndCapture_ptsz, cuStreamEndCapture);

BOTH_APIS(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode * mode), (mode))
{
    REQUIRE(mode, INVALID_VALUE);
    *mode = capture_exchange_mode(*mode);
    return SUCCESS;
}

static CUstreamCaptureStatus capture_state(const struct stream_capture *capture)
{
    if (!capture)
        return CU_STREAM_CAPTURE_STATUS_NONE;
    return capture->is_invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

BOTH_APIS_AS(capture_details, cudaStreamGetCaptureInfo, 13, 0, cuStreamGetCaptureInfo_v3,
             (CUstream handle, CUstreamCaptureStatus *state, uint64_t *id, struct shim_graph **graph,
              struct shim_node ***frontier, const CUgraphEdgeData **edges, size_t *count),
             (handle, state, id, graph, frontier, edges, count))
{
    struct shim_stream *stream;
    REQUIRE(state, INVALID_VALUE);
    CHECK(stream_find(handle, &stream));
    REQUIRE(!capture_in_way_of(stream), CAPTURE_IMPLICIT);
    if (frontier && !edges)
        REQUIRE(!edge_span_has_data(edge_list_span(&stream->frontier)), LOSSY_QUERY);

    *state = capture_state(stream->capture);
    if (stream->capture && id)
        *id = stream->capture->id;
    if (stream->capture && graph)
        *graph = stream->capture->graph;

    if (frontier)
        *frontier = stream->frontier.nodes.items;
    if (edges)
        *edges = stream->frontier.data.items;
    if (count)
        *count = stream->frontier.nodes.count;
    return SUCCESS;
}
RUNTIME_ALIAS(cudaStreamGetCaptureInfo_v3, capture_details);
DRIVER_ALIAS(cuStreamGetCaptureInfo_v3_ptsz, cuStreamGetCaptureInfo_v3);

BOTH_APIS(cudaStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2,
          (CUstream stream, CUstreamCaptureStatus *state, uint64_t *id, struct shim_graph **graph,
           struct shim_node ***frontier, size_t *count),
          (stream, state, id, graph, frontier, count))
{
    return do_capture_details(stream, state, id, graph, frontier, NULL, count);
}
DRIVER_ALIAS(cuStreamGetCaptureInfo_v2_ptsz, cuStreamGetCaptureInfo_v2);

BOTH_APIS_AS(capture_id, cudaStreamGetCaptureInfo, 0, 13, cuStreamGetCaptureInfo,
             (CUstream stream, CUstreamCaptureStatus *state, uint64_t *id), (stream, state, id))
{
    return do_capture_details(stream, state, id, NULL, NULL, NULL, NULL);
}
DRIVER_ALIAS(cuStreamGetCaptureInfo_ptsz, cuStreamGetCaptureInfo);

BOTH_APIS(cudaStreamIsCapturing, cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *state), (stream, state))
{
    return do_capture_id(stream, state, NULL);
}
DRIVER_ALIAS(cuStreamIsCapturing_ptsz, cuStreamIsCapturing);

BOTH_APIS_AS(set_frontier_edges, cudaStreamUpdateCaptureDependencies, 13, 0, cuStreamUpdateCaptureDependencies_v2,
             (CUstream handle, struct shim_node **nodes, const CUgraphEdgeData *edges, size_t count, unsigned flags),
             (handle, nodes, edges, count, flags))
{
    struct shim_stream *stream;
    struct edge_span given = {nodes, edges, count};
    REQUIRE(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES, INVALID_VALUE);
    CHECK(stream_find(handle, &stream));
    REQUIRE(stream->capture, ILLEGAL_STATE);
    CHECK(graph_check_edges(stream->capture->graph, given, CU_GRAPH_NODE_TYPE_KERNEL));

    // The program may be passing the frontier's own arrays back, so the new one is built apart.
    struct edge_list frontier = {0};
    if (flags != CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        edge_list_add_missing(&frontier, edge_list_span(&stream->frontier));
    edge_list_add_missing(&frontier, given);

    edge_list_release(&stream->frontier);
    stream->frontier = frontier;
    return SUCCESS;
}
RUNTIME_ALIAS(cudaStreamUpdateCaptureDependencies_v2, set_frontier_edges);
DRIVER_ALIAS(cuStreamUpdateCaptureDependencies_v2_ptsz, cuStreamUpdateCaptureDependencies_v2);

BOTH_APIS_AS(set_frontier, cudaStreamUpdateCaptureDependencies, 0, 13, cuStreamUpdateCaptureDependencies,
             (CUstream stream, struct shim_node **nodes, size_t count, unsigned flags), (stream, nodes, count, flags))
{
    return do_set_frontier_edges(stream, nodes, NULL, count, flags);
}
DRIVER_ALIAS(cuStreamUpdateCaptureDependencies_ptsz, cuStreamUpdateCaptureDependencies);
