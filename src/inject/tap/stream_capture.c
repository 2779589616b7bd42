// Counts the captures in the shared header, so that the device does not spoil one by waiting for a whole context.
#include "inject/tap/stream_capture.h"

#include "inject/tap/connection.h"
#include "inject/tap/hooks.h"

bool stream_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    if (DRIVER(cuStreamIsCapturing)(stream, &state) != SUCCESS)
        return false;
    return state != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUstreamCaptureMode capture_mode_relax(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
    return mode;
}

void capture_mode_restore(CUstreamCaptureMode mode)
{
    DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
}

static bool counts_as_capturing(const struct hook *hook, CUstream stream)
{
    return shared_header()->watching && stream_is_capturing(hook_explicit_stream(hook, stream));
}

// A call that fails may still have ended a capture, so the count follows the stream's state and not the status.
static void update_count(const struct hook *hook, CUstream stream, bool was_capturing)
{
    bool is_capturing = counts_as_capturing(hook, stream);
    if (is_capturing && !was_capturing)
        __atomic_add_fetch(&shared_header()->captures, 1, __ATOMIC_RELAXED);
    else if (was_capturing && !is_capturing)
        __atomic_sub_fetch(&shared_header()->captures, 1, __ATOMIC_RELAXED);
}

STREAM_HOOK(cuStreamBeginCapture_v2, _ptsz, 10010, (CUstream stream, CUstreamCaptureMode mode), (stream, mode))
{
    bool was_capturing = counts_as_capturing(hook, stream);
    enum status status = original(stream, mode);
    update_count(hook, stream, was_capturing);
    return status;
}

STREAM_HOOK(cuStreamBeginCaptureToGraph, _ptsz, 12030,
            (CUstream stream, CUgraph graph, const CUgraphNode *dependencies, const CUgraphEdgeData *edges,
             size_t count, CUstreamCaptureMode mode),
            (stream, graph, dependencies, edges, count, mode))
{
    bool was_capturing = counts_as_capturing(hook, stream);
    enum status status = original(stream, graph, dependencies, edges, count, mode);
    update_count(hook, stream, was_capturing);
    return status;
}

STREAM_HOOK(cuStreamEndCapture, _ptsz, 10000, (CUstream stream, CUgraph *graph), (stream, graph))
{
    bool was_capturing = counts_as_capturing(hook, stream);
    enum status status = original(stream, graph);
    update_count(hook, stream, was_capturing);
    return status;
}
