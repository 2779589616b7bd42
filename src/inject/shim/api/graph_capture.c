// Both APIs: the capture of a stream's work into a graph.
#include "inject/shim/calls.h"
#include "inject/shim/graphs.h"
#include "inject/shim/handles.h"
#include "inject/shim/stream_capture.h"
#include "inject/shim/streams.h"
#include "inject/shim/threads.h"

BOTH_APIS(cudaStreamBeginCapture, cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode), (stream, mode))
{
    REQUIRE((unsigned)mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    return capture_begin(stream, NULL, NULL, 0);
}
DRIVER_ALIAS(cuStreamBeginCapture_v2_ptsz, cuStreamBeginCapture_v2);

BOTH_APIS(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph,
          (CUstream stream, struct shim_graph *graph, struct shim_node *const *after, const CUgraphEdgeData *edges,
           size_t count),
          (stream, graph, after, edges, count))
{
    REQUIRE(handle_is(HANDLE_GRAPH, graph) && (after || !count), INVALID_VALUE);
    return capture_begin(stream, graph, after, count);
}
DRIVER_ALIAS(cuStreamBeginCaptureToGraph_ptsz, cuStreamBeginCaptureToGraph);

BOTH_APIS(cudaStreamEndCapture, cuStreamEndCapture, (CUstream stream, struct shim_graph **graph), (stream, graph))
{
    return capture_end(stream, graph);
}
DRIVER_ALIAS(cuStreamEndCapture_ptsz, cuStreamEndCapture);

// The mode is only remembered.
BOTH_APIS(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode * mode), (mode))
{
    static THREAD_LOCAL CUstreamCaptureMode current;
    REQUIRE(mode, INVALID_VALUE);
    CUstreamCaptureMode wanted = *mode;
    *mode = current;
    current = wanted;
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

    *state = capture_state(stream->capture);
    if (stream->capture && id)
        *id = stream->capture->id;
    if (stream->capture && graph)
        *graph = stream->capture->graph;

    if (frontier)
        *frontier = stream->frontier.items;
    if (edges)
        *edges = NULL;
    if (count)
        *count = stream->frontier.count;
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

BOTH_APIS_AS(set_frontier, cudaStreamUpdateCaptureDependencies, 0, 13, cuStreamUpdateCaptureDependencies,
             (CUstream handle, struct shim_node **nodes, size_t count, unsigned replaces),
             (handle, nodes, count, replaces))
{
    struct shim_stream *stream;
    CHECK(stream_find(handle, &stream));
    REQUIRE(stream->capture, ILLEGAL_STATE);

    if (replaces)
        stream->frontier.count = 0;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(stream->frontier, nodes[i]);
    return SUCCESS;
}
DRIVER_ALIAS(cuStreamUpdateCaptureDependencies_ptsz, cuStreamUpdateCaptureDependencies);

BOTH_APIS_AS(set_frontier_edges, cudaStreamUpdateCaptureDependencies, 13, 0, cuStreamUpdateCaptureDependencies_v2,
             (CUstream stream, struct shim_node **nodes, const CUgraphEdgeData *edges, size_t count, unsigned replaces),
             (stream, nodes, edges, count, replaces))
{
    return do_set_frontier(stream, nodes, count, replaces);
}
RUNTIME_ALIAS(cudaStreamUpdateCaptureDependencies_v2, set_frontier_edges);
DRIVER_ALIAS(cuStreamUpdateCaptureDependencies_v2_ptsz, cuStreamUpdateCaptureDependencies_v2);
