// The capture of streams' work into a graph.
//
// A capture begins in one stream, its origin. Another stream joins it by waiting for an event that was recorded in it,
// and the origin must wait for that stream's work before the capture ends. A call that a capture forbids fails, and
// also invalidates the capture.
#pragma once

#include "inject/shim/streams.h"

struct stream_capture {
    uint64_t id;
    struct shim_graph *graph;
    struct shim_stream *origin;
    VEC(struct shim_stream *) streams; // The origin is among them.
    bool is_invalid;
};

// The captured nodes go into `graph`, or into a new one if that is null, after the nodes of `frontier`.
enum status capture_begin(CUstream handle, struct shim_graph *graph, struct shim_node *const *frontier, size_t count);
enum status capture_end(CUstream handle, struct shim_graph **graph);

// Gives null if the capture has ended, or the id is zero.
struct stream_capture *find_capture(uint64_t id);

// Gives the status back.
enum status capture_invalidate(struct stream_capture *capture, enum status status);

// Adds the work as a node, which becomes the stream's frontier.
enum status capture_add_work(struct shim_stream *stream, struct work_item work);

// These fail if a capture on the device forbids the use.
enum status captures_allow_legacy_stream(unsigned device);
enum status captures_allow_device_wait(unsigned device);
