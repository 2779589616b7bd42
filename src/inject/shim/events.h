// Events. warpstep keeps the state of each by its id, except that one recorded during a capture only remembers nodes.
#pragma once

#include "inject/shim/graphs.h"

struct shim_event {
    uint64_t id;
    unsigned flags;
    unsigned device;
    bool is_imported; // It belongs to another process.

    uint64_t capture_id; // Of the capture that it was last recorded in, or zero.
    node_list frontier;  // The frontier of the stream at that time.
};

enum status event_create(struct shim_event **result, unsigned flags);
enum status event_destroy(struct shim_event *event);
enum status event_record(struct shim_event *event, CUstream handle);

// The host waits.
enum status event_wait(struct shim_event *event, enum waiting waiting);

// The stream's later work waits.
enum status stream_wait_event(CUstream handle, struct shim_event *event);

enum status event_elapsed(float *milliseconds, const struct shim_event *start, const struct shim_event *end);
