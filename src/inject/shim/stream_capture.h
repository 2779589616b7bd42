// The capture of streams' work into a graph.
//
// A capture begins in one stream, its origin. Another stream joins it by waiting for an event that was recorded in it,
// and the origin must wait for that stream's work before the capture ends. A call that a capture forbids fails, and
// also invalidates the capture.
#pragma once

#include <pthread.h>

#include "inject/shim/streams.h"

struct stream_capture {
    uint64_t id;
    struct shim_graph *graph;
    bool owns_graph; // The program did not bring a graph of its own.
    struct shim_stream *origin;
    VEC(struct shim_stream *) streams; // The origin is among them.

    CUstreamCaptureMode mode;
    pthread_t thread; // The one that began it.
    bool is_invalid;
};

// The captured nodes go into `graph`, or into a new one if that is null, after the nodes of `frontier`.
enum status capture_begin(CUstream handle, CUstreamCaptureMode mode, struct shim_graph *graph,
                          struct edge_span frontier);
enum status capture_end(CUstream handle, struct shim_graph **graph);

// Ends it with no result.
void capture_abandon(struct stream_capture *capture);

// Gives null if the capture has ended, or the id is zero.
struct stream_capture *find_capture(uint64_t id);

// Gives the status back.
enum status capture_invalidate(struct stream_capture *capture, enum status status);

void capture_join(struct stream_capture *capture, struct shim_stream *stream);

// Adds a copy of the work as a node, which becomes the stream's frontier. A kernel that may start early gets
// programmatic edges from the kernels before it.
enum status capture_add_work(struct shim_stream *stream, const struct work_item *work, bool may_start_early);

// Work in a legacy stream would have to wait for every blocking stream, and none can wait for a captured one. This
// gives such a capture, or null.
struct stream_capture *capture_in_way_of(const struct shim_stream *stream);

// These fail if a capture forbids the use.
enum status captures_allow_use_of(const struct shim_stream *stream);
enum status captures_allow_device_wait(unsigned device);

// A call is unsafe if a graph would not repeat it, as with one that allocates, frees or waits. The modes of the
// captures and of this thread say whether it is allowed.
enum status captures_allow_unsafe_call(void);

// Sets this thread's mode, and gives the one that it had.
CUstreamCaptureMode capture_exchange_mode(CUstreamCaptureMode mode);

static inline void capture_restore_mode(const CUstreamCaptureMode *mode)
{
    capture_exchange_mode(*mode);
}

// Allows unsafe calls until the end of the scope. It is for those that the shim makes for itself.
#define CAPTURES_RELAXED \
    __attribute__((cleanup(capture_restore_mode), unused)) CUstreamCaptureMode mode_before = \
        capture_exchange_mode(CU_STREAM_CAPTURE_MODE_RELAXED)
