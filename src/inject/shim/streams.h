// Streams. Work that is submitted to one goes to warpstep, which keeps the order, or into a graph while the stream is
// being captured.
//
// A CUstream is the handle that the program passed, which may be one of those for the default streams.
#pragma once

#include "inject/shim/graphs.h"

struct shim_stream {
    uint64_t id; // It is LEGACY_STREAM for each device's legacy stream.
    unsigned device;
    struct shim_context *context; // The one that was current when it was made. Null for a legacy stream.
    unsigned flags;
    struct work_attributes attributes;

    struct stream_capture *capture; // It is null unless the stream is being captured.
    struct edge_list frontier;      // The nodes that the next captured one will depend on.
    bool ends_with_capture;         // The program destroyed it during the capture.
};

// Gives an id for a stream, an event or a capture. It is unique among the program's processes, since an event can be
// shared between them.
uint64_t new_unique_id(void);

enum status stream_create(struct shim_stream **result, unsigned flags, int priority);
enum status stream_destroy(struct shim_stream *stream);
enum status stream_find(CUstream handle, struct shim_stream **stream);

// This is for calls that cannot be captured. It fails and invalidates the capture if the stream is being captured, or
// is a legacy stream that would have to wait for one.
enum status stream_find_uncaptured(CUstream handle, struct shim_stream **stream);

enum status stream_submit(CUstream handle, struct work_item work);

// Submits a launch, and deals with those of its attributes that concern streams, events and graphs.
enum status stream_submit_launch(CUstream handle, struct work_item work, const CUlaunchAttribute *attributes,
                                 unsigned count);

enum status stream_call_host(CUstream handle, struct stream_host_call call);
enum status stream_wait(CUstream handle, enum waiting waiting);

// Until it is called with zero, the work that this thread submits is that of a graph's node. See REQUEST_ENTER_NODE.
void stream_set_node(uint64_t node);

// Sends a routine's request in the stream, which is not being captured. `reply` may be null.
enum status stream_exchange(const struct shim_stream *stream, struct request *request, const void *payload,
                            struct reply *reply);

// Runs the work in a stream of its own, so that it waits for nothing.
enum status stream_run_apart(const struct work_item *work);

// Waits for all the streams of the current device.
enum status device_wait(void);
