// Events. warpstep keeps the state of each by its id, except that one recorded during a capture only remembers nodes.
#pragma once

#include "inject/shim/graphs.h"

struct shim_event {
    uint64_t id;
    unsigned flags;
    unsigned device;
    bool is_imported; // It belongs to another process.

    bool was_recorded; // warpstep has been told to record it.

    uint64_t capture_id;       // Of the capture that it was last recorded in, or zero.
    struct edge_list frontier; // The frontier of the stream at that time.
};

enum status event_create(struct shim_event **result, unsigned flags);
enum status event_destroy(struct shim_event *event);

// `kind` is REQUEST_RECORD or REQUEST_WAIT_EVENT. The event is valid.
struct work_item event_work(enum request_kind kind, struct shim_event *event);

// Such work to record an event is about to be sent to warpstep.
void event_note_record(const struct work_item *work);

enum status event_record(struct shim_event *event, CUstream handle);

// With these, the flag that says "external" makes a node of the graph that is being captured.
enum status event_record_with_flags(struct shim_event *event, CUstream handle, unsigned flags);
enum status stream_wait_event_with_flags(CUstream handle, struct shim_event *event, unsigned flags);

// These are for a launch's attribute that names an event, before the launch is submitted and after.
enum status event_check_for_launch(const CUlaunchAttribute *attribute, bool is_captured);
enum status event_record_for_launch(const CUlaunchAttribute *attribute, CUstream handle);

// The host waits.
enum status event_wait(struct shim_event *event, enum waiting waiting);

// The stream's later work waits.
enum status stream_wait_event(CUstream handle, struct shim_event *event);

// These are for all the streams of a device. To make their later work wait, the second holds the calling thread.
enum status device_record_event(unsigned device, struct shim_event *event);
enum status device_wait_event(unsigned device, struct shim_event *event);

enum status event_elapsed(float *milliseconds, const struct shim_event *start, const struct shim_event *end);
